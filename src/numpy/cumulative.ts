// Running sums, products and extremes along an axis, and differences.

import { bind } from "../array/bind.js";
import { define, sameDType } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import type { AxisOptions } from "../array/reduce.js";
import { sliceOf } from "../array/selection.js";
import { checkAxis, checkWhole } from "../core/check.js";
import type { DType, SumOf } from "../core/dtype.js";
import { type ScanName, scan } from "../ops/scan.js";
import { ne, sub } from "./elementwise.js";
import { copy, flatten } from "./shapes.js";

/** The kinds of result that scans give for elements of `D`. */
interface Results<D extends DType> {
  sum: SumOf<D>;
  same: D;
  position: "int64";
}

type Scan<Kind extends keyof Results<DType>> = <D extends DType>(
  a: NDArray<D>,
  options?: AxisOptions,
) => NDArray<Results<D>[Kind]>;

/** Without an axis, a scan runs over the flattened array. */
const scanning = <Kind extends keyof Results<DType>>(name: ScanName): Scan<Kind> =>
  define(name, ["array", ["axis"]], (a: NDArray, { axis }: AxisOptions = {}): NDArray => {
    const { node } = axis === undefined || a.ndim === 0 ? flatten(a) : a;
    return bind(scan, { name, axis: checkAxis(axis ?? 0, node.shape.length) }, [node]);
  }) as Scan<Kind>;

/** The running sum. Integers are added in 64 bits. The error of a float sum doesn't grow with its length. */
export const cumsum = scanning<"sum">("cumsum");
/** The running product. Integers are multiplied in 64 bits. */
export const cumprod = scanning<"sum">("cumprod");
/** The least element so far, or NaN from the first one on. */
export const cummin = scanning<"same">("cummin");
/** The greatest element so far, or NaN from the first one on. */
export const cummax = scanning<"same">("cummax");
/** The first position of the least element so far, or of a NaN. */
export const cumargmin = scanning<"position">("cumargmin");
/** The first position of the greatest element so far, or of a NaN. */
export const cumargmax = scanning<"position">("cumargmax");

/** Options of `diff`. */
export interface DiffOptions extends AxisOptions {
  /** How many times to take differences. 1 by default. */
  n?: number;
}

/** Each element less the one before it along an axis, by default the last. For bools, whether the two differ. */
export const diff = sameDType("diff", [["axis", "n"]], (a, options: DiffOptions = {}) => {
  const { node } = a;
  const axis = checkAxis(options.axis ?? -1, node.shape.length);
  const ahead = Array(axis).fill(":");
  const n = checkWhole("n", options.n ?? 1, 0);
  if (n >= node.shape[axis]) return sliceOf(a, [...ahead, ":0"]);
  let result: NDArray = copy(a);
  for (let left = n; left > 0; left--) {
    const [later, earlier] = ["1:", ":-1"].map((part) => sliceOf(result, [...ahead, part]));
    result = a.dtype === "bool" ? ne(later, earlier) : sub(later, earlier);
  }
  return result;
});
