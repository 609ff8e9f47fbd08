// Hamiltonian Monte Carlo for the weights of a logistic regression, with a standard normal prior.
// Its noise is drawn beforehand, so that every library walks the same chain.
import * as cl from "clarray";
import { normal, rand } from "../inputs.js";

const LEAPS = 10;
const sigmoid = (z) => cl.div(1, z.neg().exp().add(1));

export const hamiltonian = {
  inputs(rows, features, draws) {
    const X = normal(rows, features);
    const chance = sigmoid(X.matmul(normal(features)).div(Math.sqrt(features)));
    return [X, rand(rows).lt(chance).astype("float64"), normal(draws, features), rand(draws)];
  },
  run(X, y, momenta, uniforms) {
    const [rows, features] = X.shape;
    const step = 1.2 / Math.sqrt(rows);
    const gradient = (w) =>
      X.transpose()
        .matmul(sigmoid(X.matmul(w)).sub(y))
        .add(w);
    const potential = (w) => {
      const z = X.matmul(w);
      return z.exp().log1p().sub(y.mul(z)).sum().add(w.matmul(w).div(2));
    };
    const chain = cl.zeros(momenta.shape);
    let w = cl.zeros([features]);
    let [energy, accepted] = [potential(w), 0];
    for (let i = 0; i < uniforms.size; i++) {
      const start = momenta.get(i);
      let q = w;
      let p = start.sub(gradient(q).mul(step / 2));
      for (let leap = 1; leap <= LEAPS; leap++) {
        q = q.add(p.mul(step));
        p = p.sub(gradient(q).mul(leap < LEAPS ? step : step / 2));
      }
      const proposed = potential(q);
      const gain = energy.sub(proposed).add(start.matmul(start).sub(p.matmul(p)).div(2));
      if (uniforms.get(i).log().lt(gain).item()) {
        [w, energy] = [q, proposed];
        accepted++;
      }
      chain.set([i], w);
    }
    return [chain, cl.array([accepted])];
  },
};
