// Reductions that leave out NaN, as for data with gaps.
import { define } from "../array/define.js";
import { filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { ddofOf, REDUCE_OPTIONS, type ReduceOptions, reduced } from "../array/reduce.js";
import { checkAxes } from "../core/check.js";
import { type DType, isComplex, isInexact, partOf, quotientOf } from "../core/dtype.js";
import { range, sizeOf } from "../core/shape.js";
import { checkReal } from "./arguments.js";
import { moveaxis } from "./axes.js";
import { blend } from "./blend.js";
import { astype, where } from "./choosing.js";
import { type DTypeOptions, inDType } from "./conformed.js";
import {
  ceil,
  div,
  eq,
  isFinite as finite,
  floor,
  gt,
  isNaN as isNan,
  maximum,
  mul,
  sqrt,
  sub,
} from "./elementwise.js";
import { takeAlongAxis } from "./indexing.js";
import { stack } from "./joining.js";
import { median, quantile } from "./quantiles.js";
import {
  all,
  argmax,
  argmin,
  findFirst,
  max,
  mean,
  meansq,
  min,
  prod,
  type SpreadOptions,
  std,
  sum,
  variance,
} from "./reductions.js";
import { reshape } from "./shapes.js";
import { checkShares } from "./shares.js";
import { sort } from "./sort.js";

type Body = (a: NDArray, options: SpreadOptions) => NDArray;

/** Integers and empty arrays have no NaN, so they take the `plain` function. */
const skipping = <F>(name: string, plain: F, body: Body, known = REDUCE_OPTIONS): F =>
  define(name, ["array", known], (a: NDArray, options: SpreadOptions = {}) =>
    (isInexact(a.dtype) && a.size > 0 ? body : (plain as Body))(a, options),
  ) as F;

const TYPED = [...REDUCE_OPTIONS, "dtype"];
const SPREAD = [...REDUCE_OPTIONS, "ddof", "correction"];

const replaced = (a: NDArray, value: number): NDArray => where(isNan(a), value, a);

/** How many numbers each line has, as floats. */
const countOf = (a: NDArray, options: ReduceOptions): NDArray => astype(sum(eq(a, a), options), partOf(a.dtype));

/** The sum, with NaN counted as 0. */
export const nansum = skipping("nansum", sum, (a, options) => sum(replaced(a, 0), options), TYPED);
/** The product, with NaN counted as 1. */
export const nanprod = skipping("nanprod", prod, (a, options) => prod(replaced(a, 1), options), TYPED);

/** The mean of the elements that are not NaN, or NaN if there are none. */
export const nanmean = skipping(
  "nanmean",
  mean,
  (a, { dtype, ...options }: ReduceOptions & DTypeOptions<DType>) =>
    inDType(a, dtype, (x) => meanOfNumbers(x, options)),
  TYPED,
);

function meanOfNumbers(a: NDArray, options: ReduceOptions): NDArray {
  const [x, count] = [replaced(a, 0), countOf(a, options)];
  const total = sum(x, options);
  // The sum may overflow though the mean fits.
  return where(finite(total), div(total, count), mul(mean(x, options), div(a.size / count.size, count)));
}

const extreme =
  (name: "nanmin" | "nanmax", pick: Body, loser: number): Body =>
  (a, options) =>
    isComplex(a.dtype)
      ? where(all(isNan(a), options), NaN, pick(replaced(a, loser), options))
      : reduced(name, a, options);

/** The least element that is not NaN, or NaN if there is none. */
export const nanmin = skipping("nanmin", min, extreme("nanmin", min, Infinity));
/** The greatest element that is not NaN, or NaN if there is none. */
export const nanmax = skipping("nanmax", max, extreme("nanmax", max, -Infinity));

const placeOf =
  (pick: Body): Body =>
  (a, options) =>
    findFirst(eq(a, pick(a, { ...options, keepDims: true })), options);

/** The first position of the least element that is not NaN, or -1 if there is none. */
export const nanargmin = skipping("nanargmin", argmin, placeOf(nanmin));
/** The first position of the greatest element that is not NaN, or -1 if there is none. */
export const nanargmax = skipping("nanargmax", argmax, placeOf(nanmax));

const spread =
  (isRoot: boolean): Body =>
  (a, given) => {
    const options = { axis: given.axis, keepDims: given.keepDims };
    // A deviation may overflow though the standard deviation fits. Half of one can't.
    const x = isRoot ? mul(a, 0.5) : a;
    const deviations = where(isNan(x), 0, sub(x, nanmean(x, { ...options, keepDims: true })));
    const freedom = sub(countOf(a, options), ddofOf(given));
    const correction = where(gt(freedom, 0), div(a.size / freedom.size, freedom), NaN);
    return isRoot
      ? mul(reduced("std", deviations, options), mul(sqrt(correction), 2))
      : mul(meansq(deviations, options), correction);
  };

/** The variance of the elements that are not NaN, or NaN if there are no more than `ddof`. */
export const nanvar = skipping("nanvar", variance, spread(false), SPREAD);
/** The standard deviation of the elements that are not NaN, or NaN if there are no more than `ddof`. */
export const nanstd = skipping("nanstd", std, spread(true), SPREAD);

/** NaN sorts last, so a line's numbers come first. */
function quantilesOf(a: NDArray, shares: readonly number[], options: ReduceOptions): NDArray[] {
  const { shape, dtype, placement } = a.node;
  const axes = checkAxes(options.axis, shape.length);
  const resultShape = shape.flatMap((own, axis) => (axes.includes(axis) ? (options.keepDims ? 1 : []) : own));
  if (a.size === 0) return shares.map(() => filled(resultShape, NaN, quotientOf(checkReal(dtype)), placement));
  const lines = reshape(
    moveaxis(
      a,
      axes,
      range(axes.length).map((k) => k - axes.length),
    ),
    [sizeOf(resultShape), -1],
  );
  const sorted = sort(lines);
  const last = maximum(sub(sum(eq(lines, lines), { axis: 1, keepDims: true }), 1), 0);
  const ranked = (rank: NDArray): NDArray => takeAlongAxis(sorted, astype(rank, "int64"));
  return shares.map((share) => {
    const rank = mul(astype(last, placement.device.traits.float64 ? "float64" : partOf(dtype)), share);
    const between = blend(ranked(floor(rank)), ranked(ceil(rank)), astype(sub(rank, floor(rank)), partOf(dtype)));
    return reshape(between, resultShape);
  });
}

/** The median of the elements that are not NaN, or NaN if there are none. */
export const nanmedian = skipping("nanmedian", median, (a, options) => quantilesOf(a, [0.5], options)[0]);

const quantiles = (name: string, whole: number): typeof quantile =>
  define(
    name,
    ["array", "value", REDUCE_OPTIONS],
    (a: NDArray, q: number | readonly number[], options: ReduceOptions = {}): NDArray => {
      const shares = checkShares(q, whole);
      if (!isInexact(checkReal(a.dtype)))
        return quantile<DType>(a, typeof q === "number" ? shares[0] : shares, options);
      const results = quantilesOf(a, shares, options);
      return typeof q === "number" ? results[0] : stack(results);
    },
  ) as typeof quantile;

/** `quantile` of the elements that are not NaN. */
export const nanquantile = quantiles("nanquantile", 1);
/** `percentile` of the elements that are not NaN. */
export const nanpercentile = quantiles("nanpercentile", 100);
