// A ring of masses on nonlinear springs, by Dormand and Prince's method with an adaptive step.
import * as cl from "clarray";
import { rand } from "../inputs.js";

// The last row gives the new state, so its slope is also the first of the next step.
const STAGES = [
  [1 / 5],
  [3 / 40, 9 / 40],
  [44 / 45, -56 / 15, 32 / 9],
  [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729],
  [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656],
  [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
];
const ERROR = [71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40];
const TOLERANCE = 1e-7;

/** `y` has a row of positions and one of velocities. */
function slope(y) {
  const stretch = y.get(0).roll(-1).sub(y.get(0));
  const tension = stretch.add(stretch.pow(3));
  return cl.stack([y.get(1), tension.sub(tension.roll(1))]);
}

const combine = (weights, k) => weights.flatMap((w, i) => (w === 0 ? [] : [k[i].mul(w)])).reduce((a, b) => a.add(b));

export const runge_kutta = {
  inputs: (masses, end) => [rand(2, masses).sub(0.5), end],
  run(y, end) {
    let [t, h, accepted, rejected] = [0, 1, 0, 0];
    let first = slope(y);
    while (t < end) {
      h = Math.min(h, end - t);
      const k = [first];
      let next;
      for (const weights of STAGES) {
        next = y.add(combine(weights, k).mul(h));
        k.push(slope(next));
      }
      const scale = y.abs().maximum(next.abs()).add(1).mul(TOLERANCE);
      const error = combine(ERROR, k).mul(h).div(scale).pow(2).mean().sqrt().item();
      if (error <= 1) {
        [t, y, first] = [t + h, next, k[6]];
        accepted++;
      } else rejected++;
      h *= Math.min(5, Math.max(0.2, 0.9 * error ** -0.2));
    }
    return [y, cl.array([accepted, rejected])];
  },
};
