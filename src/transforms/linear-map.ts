// A linear function that transforms take as one step, and that may read its arrays, as an iterative solver does.
import type { NDArray } from "../array/ndarray.js";
import { atLevel } from "../array/transforming.js";
import { stack } from "../numpy/joining.js";
import { apply, typed, typeOf } from "./program.js";
import { type Entry, linear, rules } from "./rule.js";

/** Both keep the shape and the dtype. Whatever else they use counts as a constant. */
export interface LinearMap {
  forward(x: NDArray): NDArray;
  adjoint(x: NDArray): NDArray;
}

export function applyLinearMap(map: LinearMap, x: NDArray): NDArray {
  const run = ([own]: readonly NDArray[]): NDArray[] => [atLevel(undefined, () => map.forward(own))];
  return apply(typed("linearMap", map, [typeOf(x)], run), [x])[0];
}

export const linearMapRules = (): Entry =>
  rules<LinearMap>("linearMap", {
    jvp: linear,
    transpose: ({ params: { forward, adjoint } }, ct) => applyLinearMap({ forward: adjoint, adjoint: forward }, ct),
    // A traced loop over the rows could not read them.
    batch: (use) => stack([...use.inputs[0]].map((row) => use.again(row))),
  });
