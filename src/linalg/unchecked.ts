// `{ check: false }`: a matrix that fails gives NaN, and the others of its stack are not held up.
import type { NDArray } from "../array/ndarray.js";
import { mapTrees } from "../array/tree.js";
import { isComplex } from "../core/dtype.js";
import { where } from "../numpy/choosing.js";
import { isFinite as finite } from "../numpy/elementwise.js";
import { all } from "../numpy/reductions.js";
import { reshape } from "../numpy/shapes.js";

/** Options of what can fail for some matrices. */
export interface CheckOptions {
  /** With false, such a matrix gives NaN, and no `LinAlgError`. */
  check?: boolean;
}

export const isChecked = (options: CheckOptions | undefined): boolean => Boolean(options?.check ?? true);

/** `isFine` has the leading axes of each array. */
export const orNaN = <T>(isFine: NDArray, results: T): T =>
  mapTrees([results], ([a]) => {
    const spread = reshape(isFine, [...isFine.shape, ...Array(a.ndim - isFine.ndim).fill(1)]);
    return where(spread, a, isComplex(a.dtype) ? { re: Number.NaN, im: Number.NaN } : Number.NaN);
  }) as T;

/** A zero pivot leaves an infinity or a NaN in every column of a solution. */
export const solvedOrNaN = (x: NDArray, isVector: boolean): NDArray =>
  where(all(finite(x), { axis: isVector ? -1 : -2, keepDims: true }), x, Number.NaN);

/** For a factorisation that fails only if an element is not finite. Unchecked, zeros stand in for such a matrix. */
export function ofFinite<T>(options: CheckOptions | undefined, a: NDArray, factorise: (a: NDArray) => T): T {
  if (isChecked(options) || a.ndim < 2) return factorise(a);
  const isFine = all(finite(a), { axis: [-2, -1] });
  return orNaN(isFine, factorise(where(reshape(isFine, [...isFine.shape, 1, 1]), a, false)));
}
