// Reductions along axes.

import { define } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import { ddofOf, REDUCE_OPTIONS, type ReduceOptions, reduced } from "../array/reduce.js";
import type { Size } from "../array/sizes.js";
import { type DType, isComplex, isInexact, type PartOf, type QuotientOf, type SumOf } from "../core/dtype.js";
import { type ReductionName, sumOf } from "../ops/reduce.js";
import { astype } from "./choosing.js";
import { type DTypeOptions, inDType, type Stated } from "./conformed.js";
import { add, imag, mul, real, square, sub } from "./elementwise.js";

/** Options of `var` and `std`. */
export interface SpreadOptions extends ReduceOptions {
  /** The divisor is the count less this: 0 by default, and 1 for the sample variance. */
  ddof?: Size;
  /** The array API standard's name for `ddof`. */
  correction?: Size;
}

/** The kinds of result that reductions give for elements of `D`. */
interface Results<D extends DType> {
  sum: SumOf<D>;
  mean: QuotientOf<D>;
  same: D;
  position: "int64";
  test: "bool";
  squares: PartOf<SumOf<D>>;
  spread: PartOf<QuotientOf<D>>;
}

/** All have the same type parameters, so that a union of them can be called. */
type Reduction<Kind extends keyof Results<DType>, Options = ReduceOptions, TakesDType = false> = <
  D extends DType,
  E extends DType = never,
>(
  a: NDArray<D>,
  options?: Options & DTypeOptions<E> & (TakesDType extends true ? unknown : { dtype?: never }),
) => NDArray<Stated<NoInfer<E>, Results<D>[Kind]>>;

const reduction = <Kind extends keyof Results<DType>>(name: ReductionName): Reduction<Kind> =>
  define(name, ["array", REDUCE_OPTIONS], (a: NDArray, options?: ReduceOptions) =>
    reduced(name, a, options),
  ) as Reduction<Kind>;

type Typed<Kind extends "sum" | "mean"> = Reduction<Kind, ReduceOptions, true>;

const typed = <Kind extends "sum" | "mean">(name: ReductionName): Typed<Kind> =>
  define(name, ["array", [...REDUCE_OPTIONS, "dtype"]], (a: NDArray, options?: ReduceOptions & DTypeOptions<DType>) =>
    inDType(a, options?.dtype, (x) => reduced(name, x, options)),
  ) as Typed<Kind>;

/** The sum. Integers are added in 64 bits, and floats at least as accurately as by pairwise summation. */
export const sum = typed<"sum">("sum");
/** The product. Integers are multiplied in 64 bits. */
export const prod = typed<"sum">("prod");
/** The mean. That of integers is float64. */
export const mean = typed<"mean">("mean");
/** The least element, or NaN if there is one. */
export const min = reduction<"same">("min");
/** The greatest element, or NaN if there is one. */
export const max = reduction<"same">("max");
/** The first position of the least element or of a NaN. Without an axis, it is in the flattened array. */
export const argmin = reduction<"position">("argmin");
/** The first position of the greatest element or of a NaN. Without an axis, it is in the flattened array. */
export const argmax = reduction<"position">("argmax");
/** Whether any element is non-zero. */
export const any = reduction<"test">("any");
/** Whether all elements are non-zero. */
export const all = reduction<"test">("all");
/** The position of the first non-zero element, or -1. */
export const findFirst = reduction<"position">("findFirst");
/** The position of the last non-zero element, or -1. */
export const findLast = reduction<"position">("findLast");
/** The mean of the squared magnitudes. */
export const meansq = reduction<"spread">("meansq");

/** The sum of the squared magnitudes. */
export const sumsq = define(
  "sumsq",
  ["array", REDUCE_OPTIONS],
  (a: NDArray, options?: ReduceOptions): NDArray =>
    sum(isComplex(a.dtype) ? add(square(real(a)), square(imag(a))) : square(astype(a, sumOf(a.dtype))), options),
) as Reduction<"squares">;

function spreadOf(name: "var" | "std"): Reduction<"spread", SpreadOptions> {
  const isRoot = name === "std";
  return define(
    name,
    ["array", [...REDUCE_OPTIONS, "ddof", "correction"]],
    (a: NDArray, given: SpreadOptions = {}): NDArray => {
      const [ddof, options] = [ddofOf(given), { axis: given.axis, keepDims: given.keepDims }];
      // A deviation may overflow though the standard deviation fits. Half of one can't.
      const halves = isRoot && isInexact(a.dtype);
      const x = halves ? mul(a, 0.5) : a;
      const whole = Number.isInteger(ddof) && ddof > 0 ? ddof : 0;
      const result = reduced(name, sub(x, mean(x, { ...options, keepDims: true })), options, whole);
      const count = a.size / result.size;
      const correction = whole === ddof ? 1 : count / Math.max(count - ddof, 0);
      const factor = isRoot ? (halves ? 2 : 1) * Math.sqrt(correction) : correction;
      return factor === 1 ? result : mul(result, factor);
    },
  ) as Reduction<"spread", SpreadOptions>;
}

/** The variance. A large mean costs it no digits, and equal elements give exactly 0. */
export const variance = spreadOf("var");
export { variance as var };
/** The standard deviation. */
export const std = spreadOf("std");
