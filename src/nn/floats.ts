// The dtype that the layers of a network compute in.

import { define, type Parameter } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import { type InexactOf, promote, type RealDType } from "../core/dtype.js";
import { realFloat } from "../numpy/arguments.js";
import { conformed } from "../numpy/conformed.js";

/** Calls `body` on real arrays, in the float dtype that they promote to. */
export function inCommonFloat(arrays: readonly NDArray[], body: (floats: NDArray[]) => NDArray): NDArray {
  const dtype = realFloat(arrays.map(({ dtype }) => dtype).reduce((a, b) => promote(a, b)));
  return body(arrays.map((a) => conformed(a, dtype)));
}

/**
 * `define` for a function of a real array and these `parameters`. Integers become floats, as they do for `sqrt`.
 *
 * @__NO_SIDE_EFFECTS__
 */
export function ofFloats<Rest extends unknown[]>(
  name: string,
  parameters: readonly Parameter[],
  body: (x: NDArray, ...rest: Rest) => NDArray,
): <D extends RealDType>(x: NDArray<D>, ...rest: Rest) => NDArray<InexactOf<D>> {
  return define(name, ["array", ...parameters], (x: NDArray, ...rest: Rest) =>
    inCommonFloat([x], ([float]) => body(float, ...rest)),
  ) as never;
}
