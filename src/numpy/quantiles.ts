// Medians and quantiles, from the elements of a few ranks.

import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import { filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { REDUCE_OPTIONS, type ReduceOptions } from "../array/reduce.js";
import { sliceOf } from "../array/selection.js";
import { named } from "../core/call.js";
import { checkAxes } from "../core/check.js";
import { type DType, isComplex, isInexact, type QuotientOf, quotientOf } from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import { range, sizeOf } from "../core/shape.js";
import { select, suitsSelection } from "../ops/select.js";
import { astype, where } from "./choosing.js";
import { add, div, isFinite as finite, mul, ne, sub } from "./elementwise.js";
import { stack } from "./joining.js";
import { reshape, transpose } from "./shapes.js";
import { checkShares } from "./shares.js";
import { sort } from "./sort.js";

/** A statistic lies at a rank from 0 to `last`, or between two. It is made of the elements on either side. */
interface Statistic {
  rank(last: number): number;
  between(below: NDArray, above: NDArray, share: number): NDArray;
}

/** Gives the function from each of these ranks to the element that has it in each row. */
function rankedIn(rows: NDArray, ranks: readonly number[]): (rank: number) => NDArray {
  const { node } = rows;
  if (suitsSelection(node.placement.device.traits, node.shape, node.dtype, ranks.length)) {
    const selected = bind(select, ranks.length, [node], ranks);
    return (rank) => sliceOf(selected, [":", ranks.indexOf(rank)]);
  }
  const sorted = sort(rows);
  return (rank) => sliceOf(sorted, [":", rank]);
}

/** A line that is empty or holds a NaN gives NaN. */
function statisticsOf(a: NDArray, options: ReduceOptions, statistics: readonly Statistic[]): NDArray[] {
  const { shape, dtype, placement } = a.node;
  const axes = checkAxes(options.axis, shape.length).sort((x, y) => x - y);
  const kept = range(shape.length).filter((axis) => !axes.includes(axis));
  const [lines, length] = [kept, axes].map((some) => sizeOf(some.map((axis) => shape[axis])));
  const resultShape = shape.flatMap((own, axis) => (axes.includes(axis) ? (options.keepDims ? 1 : []) : own));
  const resultDType = quotientOf(dtype);
  if (length === 0) return statistics.map(() => filled(resultShape, NaN, resultDType, placement));

  const inPlace = kept.every((axis, position) => axis === position);
  const rows = reshape(inPlace ? a : transpose(a, [...kept, ...axes]), [lines, length]);
  const places = statistics.map((statistic) => statistic.rank(length - 1));
  // NaN sorts last.
  const mayHaveNaN = isInexact(dtype);
  const ranks = [...places.map(Math.floor), ...places.map(Math.ceil), ...(mayHaveNaN ? [length - 1] : [])];
  const elementOf = rankedIn(rows, [...new Set(ranks)]);
  const ranked = (rank: number): NDArray => astype(elementOf(rank), resultDType);
  const greatest = mayHaveNaN ? ranked(length - 1) : undefined;
  return places.map((place, number) => {
    const rank = Math.floor(place);
    const value =
      rank === place ? ranked(rank) : statistics[number].between(ranked(rank), ranked(rank + 1), place - rank);
    return reshape(greatest ? where(ne(greatest, greatest), greatest, value) : value, resultShape);
  });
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
    const middle: Statistic = { rank: (last) => last / 2, between: midpoint };
    return statisticsOf(a, options, [middle])[0] as NDArray<QuotientOf<D>>;
  },
);

/** Goes from the nearer of the two neighbours, as NumPy does, so that the result never passes the other. */
function interpolated(below: NDArray, above: NDArray, share: number): NDArray {
  const gap = sub(above, below);
  const usual = share < 0.5 ? add(below, mul(gap, share)) : sub(above, mul(gap, 1 - share));
  return where(finite(gap), usual, weighted(below, above, share));
}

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
      const statistics = checkShares(q, whole).map(
        (share): Statistic => ({ rank: (last) => share * last, between: interpolated }),
      );
      const results = statisticsOf(a, options, statistics);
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
