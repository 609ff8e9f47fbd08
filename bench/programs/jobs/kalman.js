// Tracks a point from noisy positions: a Kalman filter forwards, and Rauch, Tung and Striebel's smoother backwards.
import * as cl from "clarray";
import { normal } from "../inputs.js";

const DT = 0.1;
const { inv, solve } = cl.linalg;

export const kalman = {
  inputs(axes, steps) {
    const track = normal(steps, axes)
      .cumsum({ axis: 0 })
      .cumsum({ axis: 0 })
      .mul(DT * DT);
    return [track.add(normal(steps, axes)), normal(axes, axes)];
  },
  run(readings, mixing) {
    const [steps, m] = readings.shape;
    const n = 2 * m; // positions, then velocities
    const I = cl.eye(n);
    const F = I.add(cl.eye(n, { k: m }).mul(DT));
    const H = cl.eye([m, n]);
    const Q = I.mul(0.01);
    const R = mixing.matmul(mixing.transpose()).div(m).add(cl.eye(m));
    const means = cl.zeros([steps, n]);
    const covariances = cl.zeros([steps, n, n]);
    let [x, P] = [cl.zeros([n]), I.mul(10)];
    let misfit = cl.zeros([]);
    for (let t = 0; t < steps; t++) {
      x = F.matmul(x);
      P = F.matmul(P).matmul(F.transpose()).add(Q);
      const residual = readings.get(t).sub(H.matmul(x));
      const precision = inv(H.matmul(P).matmul(H.transpose()).add(R));
      const K = P.matmul(H.transpose()).matmul(precision);
      x = x.add(K.matmul(residual));
      P = I.sub(K.matmul(H)).matmul(P);
      misfit = misfit.add(residual.matmul(precision).matmul(residual));
      means.set([t], x);
      covariances.set([t], P);
    }
    for (let t = steps - 2; t >= 0; t--) {
      const FP = F.matmul(covariances.get(t));
      const gain = solve(FP.matmul(F.transpose()).add(Q), FP).transpose();
      means.set([t], means.get(t).add(gain.matmul(means.get(t + 1).sub(F.matmul(means.get(t))))));
    }
    return [means, P, misfit];
  },
};
