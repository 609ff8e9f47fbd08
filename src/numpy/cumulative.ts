// Running sums, products and extremes along an axis, and differences.

import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import { NDArray } from "../array/ndarray.js";
import type { AxisOptions } from "../array/reduce.js";
import { numbersOf, type Scalar } from "../array/scalar.js";
import { sliceOf } from "../array/selection.js";
import { readSizes, type Size } from "../array/sizes.js";
import { type Values, valuesFor } from "../array/values.js";
import { named } from "../core/call.js";
import { checkAxis, checkWhole } from "../core/check.js";
import type { DType, Promote, SumOf } from "../core/dtype.js";
import { type ScanName, scan } from "../ops/scan.js";
import { type DTypeOptions, inDType, type Stated } from "./conformed.js";
import { ne, sub } from "./elementwise.js";
import { concat } from "./joining.js";
import { broadcastTo, copy, flatten } from "./shapes.js";

/** The kinds of result that scans give for elements of `D`. */
interface Results<D extends DType> {
  sum: SumOf<D>;
  same: D;
  position: "int64";
}

/** All have the same type parameters, so that a union of them can be called. */
type Scan<Kind extends keyof Results<DType>, Options = AxisOptions, TakesDType = false> = <
  D extends DType,
  E extends DType = never,
>(
  a: NDArray<D>,
  options?: Options & DTypeOptions<E> & (TakesDType extends true ? unknown : { dtype?: never }),
) => NDArray<Stated<NoInfer<E>, Results<D>[Kind]>>;

/** Without an axis, a scan runs over the flattened array. */
function scanned(name: ScanName, a: NDArray, axis: number | undefined): NDArray {
  const { node } = axis === undefined || a.ndim === 0 ? flatten(a) : a;
  return bind(scan, { name, axis: checkAxis(axis ?? 0, node.shape.length) }, [node]);
}

const scanning = <Kind extends keyof Results<DType>>(name: ScanName): Scan<Kind> =>
  define(name, ["array", ["axis"]], (a: NDArray, options: AxisOptions = {}) =>
    scanned(name, a, options.axis),
  ) as Scan<Kind>;

type Total<Options> = Scan<"sum", Options, true>;

const totalling = (name: ScanName): Total<AxisOptions> =>
  define(name, ["array", ["axis", "dtype"]], (a: NDArray, options: AxisOptions & DTypeOptions<DType> = {}) =>
    inDType(a, options.dtype, (x) => scanned(name, x, options.axis)),
  ) as Total<AxisOptions>;

/** The running sum. Integers are added in 64 bits. The error of a float sum doesn't grow with its length. */
export const cumsum = totalling("cumsum");
/** The running product. Integers are multiplied in 64 bits. */
export const cumprod = totalling("cumprod");
/** Options of `cumulativeSum` and `cumulativeProd`. */
export interface CumulativeOptions extends AxisOptions {
  /** Starts with the result for no elements, so that the axis is longer by one. */
  includeInitial?: boolean;
}

const cumulative = (name: string, running: Total<AxisOptions>, initial: number): Total<CumulativeOptions> =>
  define(
    name,
    ["array", ["axis", "includeInitial", "dtype"]],
    (a: NDArray, options: CumulativeOptions & DTypeOptions<DType> = {}) => {
      if (options.axis === undefined && a.ndim > 1)
        throw new TypeError(named(`an array of ${a.ndim} axes needs the option axis.`));
      const axis = checkAxis(options.axis ?? 0, Math.max(1, a.ndim));
      return extended(running(a, { axis, dtype: options.dtype }), axis, {
        prepend: options.includeInitial ? initial : undefined,
      });
    },
  ) as Total<CumulativeOptions>;

/** `cumsum` as the array API standard has it: only a vector needs no axis, and it can start with 0. */
export const cumulativeSum = cumulative("cumulativeSum", cumsum, 0);
/** `cumprod` as the array API standard has it: only a vector needs no axis, and it can start with 1. */
export const cumulativeProd = cumulative("cumulativeProd", cumprod, 1);

/** The least element so far, or NaN from the first one on. */
export const cummin = scanning<"same">("cummin");
/** The greatest element so far, or NaN from the first one on. */
export const cummax = scanning<"same">("cummax");
/** The first position of the least element so far, or of a NaN. */
export const cumargmin = scanning<"position">("cumargmin");
/** The first position of the greatest element so far, or of a NaN. */
export const cumargmax = scanning<"position">("cumargmax");

/** Options of `diff`. */
export interface DiffOptions<E extends DType = DType> extends AxisOptions {
  /** How many times to take differences. 1 by default. */
  n?: Size;
  /** What to put ahead of the array first. Numbers take its dtype, and must fit that. A single value makes one slice. */
  prepend?: NDArray<E> | HostValues;
  /** What to put after it. */
  append?: NDArray<E> | HostValues;
}

type HostValues = Exclude<Values, NDArray>;

/** Unlike in `set`, nothing is cut to fit the array's dtype. */
function endFor({ node }: NDArray, values: Values): NDArray {
  if (values instanceof NDArray) return values;
  const list = ArrayBuffer.isView(values) ? Array.from(values as Float64Array) : values;
  for (const value of [list].flat(Infinity as 1)) numbersOf(value as Scalar, node.dtype);
  return valuesFor(node, values);
}

function extended(a: NDArray, axis: number, { prepend, append }: DiffOptions): NDArray {
  if (prepend === undefined && append === undefined) return a;
  const parts = [prepend, a, append].flatMap((values) => (values === undefined ? [] : endFor(a, values)));
  return concat(
    parts.map((part) => (part.ndim === 0 ? broadcastTo(part, a.shape.with(axis, 1)) : part)),
    { axis },
  );
}

/** Each element less the one before it along an axis, by default the last. For bools, whether the two differ. */
export const diff = define(
  "diff",
  ["array", ["axis", "n", "prepend", "append"]],
  (a: NDArray, options: DiffOptions = {}) => {
    const axis = checkAxis(options.axis ?? -1, a.ndim);
    const ahead = Array(axis).fill(":");
    const n = checkWhole("n", readSizes(options.n) ?? 1, 0);
    let result: NDArray = n === 0 ? copy(a) : extended(a, axis, options);
    if (n >= result.shape[axis]) return sliceOf(result, [...ahead, ":0"]);
    for (let left = n; left > 0; left--) {
      const [later, earlier] = ["1:", ":-1"].map((part) => sliceOf(result, [...ahead, part]));
      result = result.dtype === "bool" ? ne(later, earlier) : sub(later, earlier);
    }
    return result;
  },
) as <D extends DType, E extends DType = never>(
  a: NDArray<D>,
  options?: DiffOptions<E>,
) => NDArray<[E] extends [never] ? D : Promote<D, E>>;
