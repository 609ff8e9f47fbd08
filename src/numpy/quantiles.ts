// Medians and quantiles, read from sorted lines.

import { define } from "../array/define.js";
import { filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { REDUCE_OPTIONS, type ReduceOptions } from "../array/reduce.js";
import { sliceOf } from "../array/selection.js";
import { named } from "../core/call.js";
import { checkAxes } from "../core/check.js";
import { type DType, isComplex, type QuotientOf, quotientOf } from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import { range, sizeOf } from "../core/shape.js";
import { astype, where } from "./choosing.js";
import { add, div, isFinite as finite, mul, ne, sub } from "./elementwise.js";
import { stack } from "./joining.js";
import { reshape, transpose } from "./shapes.js";
import { checkShares } from "./shares.js";
import { sort } from "./sort.js";

/** Makes a statistic of the elements of given ranks, from 0 to `last`. */
type Statistic = (ranked: (rank: number) => NDArray, last: number) => NDArray;

/** Sorts once, and gives the function that works out a statistic. A line that is empty or holds a NaN gives NaN. */
function statisticsOf(a: NDArray, options: ReduceOptions): (statistic: Statistic) => NDArray {
  const { shape, dtype, placement } = a.node;
  const axes = checkAxes(options.axis, shape.length).sort((x, y) => x - y);
  const kept = range(shape.length).filter((axis) => !axes.includes(axis));
  const [lines, length] = [kept, axes].map((some) => sizeOf(some.map((axis) => shape[axis])));
  const resultShape = shape.flatMap((own, axis) => (axes.includes(axis) ? (options.keepDims ? 1 : []) : own));
  const resultDType = quotientOf(dtype);
  if (length === 0) return () => filled(resultShape, NaN, resultDType, placement);

  const inPlace = kept.every((axis, position) => axis === position);
  const sorted = sort(reshape(inPlace ? a : transpose(a, [...kept, ...axes]), [lines, length]));
  const ranked = (rank: number): NDArray => astype(sliceOf(sorted, [":", rank]), resultDType);
  const greatest = ranked(length - 1);
  return (statistic) => reshape(where(ne(greatest, greatest), greatest, statistic(ranked, length - 1)), resultShape);
}

/** Slightly less accurate than the usual ways, but right where a sum or a difference of the two is not finite. */
const weighted = (below: NDArray, above: NDArray, share: number): NDArray =>
  add(mul(below, 1 - share), mul(above, share));

function midpoint(below: NDArray, above: NDArray): NDArray {
  const sum = add(below, above);
  return where(finite(sum), div(sum, 2), weighted(below, above, 0.5));
}

/** The middle element along the given axes, or along all. Of an even number, it is the mean of the middle two. */
export const median = define(
  "median",
  ["array", REDUCE_OPTIONS],
  <D extends DType>(a: NDArray<D>, options: ReduceOptions = {}): NDArray<QuotientOf<D>> => {
    const middle: Statistic = (ranked, last) =>
      last % 2 === 0 ? ranked(last / 2) : midpoint(ranked((last - 1) / 2), ranked((last + 1) / 2));
    return statisticsOf(a, options)(middle) as NDArray<QuotientOf<D>>;
  },
);

/** Goes from the nearer of the two neighbours, as NumPy does, so that the result never passes the other. */
const interpolated =
  (q: number): Statistic =>
  (ranked, last) => {
    const rank = Math.floor(q * last);
    const share = q * last - rank;
    if (share === 0) return ranked(rank);
    const [below, above] = [ranked(rank), ranked(rank + 1)];
    const gap = sub(above, below);
    const usual = share < 0.5 ? add(below, mul(gap, share)) : sub(above, mul(gap, 1 - share));
    return where(finite(gap), usual, weighted(below, above, share));
  };

const quantiles = (name: string, whole: number) =>
  define(
    name,
    ["array", "value", REDUCE_OPTIONS],
    <D extends DType>(
      a: NDArray<D>,
      q: number | readonly number[],
      options: ReduceOptions = {},
    ): NDArray<QuotientOf<D>> => {
      const { dtype } = a;
      if (isComplex(dtype)) throw new DTypeError(named(`${dtype} has no quantiles. Take abs or real first.`));
      const results = checkShares(q, whole).map(interpolated).map(statisticsOf(a, options));
      return (typeof q === "number" ? results[0] : stack(results)) as NDArray<QuotientOf<D>>;
    },
  );

/**
 * The value below which the share `q` of the elements lies, interpolated linearly, along the given axes or along all.
 * A list of shares adds a first axis to the result.
 */
export const quantile = quantiles("quantile", 1);

/** `quantile`, with `q` from 0 to 100. */
export const percentile = quantiles("percentile", 100);
