// Counting elements by value and by range.
import { item } from "../../array/download.js";
import { filled, positions } from "../../array/make.js";
import { addMethods, describeValue, type NDArray, nodeOf } from "../../array/ndarray.js";
import { fromNested } from "../../array/nested.js";
import { astype, eq, sub, where } from "../../array/operators.js";
import { record } from "../../array/record.js";
import { max, min } from "../../array/reduce.js";
import { flatten, reshape } from "../../array/reshape.js";
import { sliceOf } from "../../array/selection.js";
import { upload } from "../../array/upload.js";
import { type DType, type FloatDType, isComplex, isInexact, promote } from "../../core/dtype.js";
import { DTypeError, IndexError, ShapeError } from "../../core/errors.js";
import { checkOptions, checkWhole } from "../../core/options.js";
import { checkShape, sameShape, showShape } from "../../core/shape.js";
import { type Rule, uniqueRule } from "../../graph/rule.js";
import type { Value } from "../../ir/value.js";
import { accumulate, type Indexing } from "../index/accumulate.js";
import { searchsorted } from "./search.js";

const BINCOUNT: Indexing = {
  name: "bincount",
  negativesCountBack: false,
  explain: (value, length) =>
    new IndexError(
      value < 0
        ? `bincount: ${value} is negative, and only values from 0 on can be counted.`
        : `bincount: ${value} is out of range for a length of ${length}. Give a greater length, or none.`,
    ),
};
const HISTOGRAM: Indexing = { name: "histogram", negativesCountBack: false };

/** How many elements of `bins` name each bin, as int64, or the sum of their weights, in float64. */
function tally(indexing: Indexing, bins: NDArray, length: number, weights: NDArray | undefined): NDArray {
  const { name } = indexing;
  const { shape, size, placement } = bins.node;
  if (weights !== undefined && !sameShape(nodeOf(name, weights).shape, shape))
    throw new ShapeError(
      `${name}: the weights have the shape ${showShape(weights.shape)}, and the array ${showShape(shape)}.`,
    );
  const dtype = weights ? promote(weights.dtype, "float64") : "int64";
  if (size === 0) return filled(name, checkShape(name, length), 0, dtype, placement);
  const working = weights || size >= 2 ** 31 ? dtype : "int32";
  const values = weights
    ? reshape(astype(weights, working), [size, 1])
    : filled(name, [size, 1], 1, working, placement);
  const zeros = filled(name, checkShape(name, [length, 1]), 0, working, placement);
  return astype(flatten(accumulate(indexing, zeros, flatten(bins), values)), dtype);
}

export interface BincountOptions {
  /** The length of the result. A value that doesn't fit is an error. Without it, the call blocks to find the greatest. */
  length?: number;
  /** One for each element, to be summed in place of ones. */
  weights?: NDArray;
}

/** How often each of the values 0, 1, 2, ... is in a vector of integers. With weights, the result is float64. */
export function bincount(a: NDArray, options?: BincountOptions & { weights?: undefined }): NDArray<"int64">;
export function bincount(a: NDArray, options: BincountOptions): NDArray<"float64">;
export function bincount(a: NDArray, options: BincountOptions = {}): NDArray {
  checkOptions("bincount", options, ["length", "weights"]);
  const { shape, dtype, size } = nodeOf("bincount", a);
  if (isInexact(dtype) && size > 0)
    throw new DTypeError(
      `bincount: the array must hold integers, not ${dtype}. Convert it with astype, or use histogram.`,
    );
  if (shape.length !== 1)
    throw new ShapeError(`bincount: expected a vector, got the shape ${showShape(shape)}. Flatten it first.`);
  const length = options.length ?? (size === 0 ? 0 : Math.max(0, Number(item(max(a)))) + 1);
  return tally(BINCOUNT, a, checkWhole("bincount", "length", length, Math.min(size, 1)), options.weights);
}

/** Equal ends are moved apart, as in NumPy. */
function evenBins(low: Value, high: Value, count: Value): { edge(bin: Value): Value; guess(x: Value): Value } {
  const margin = low.eq(high).select(low.like(0.5), 0);
  const [start, stop] = [low.sub(margin), high.add(margin)];
  const bins = count.cast(low.type);
  const [width, density] = [stop.sub(start).div(bins), bins.div(stop.sub(start))];
  return {
    edge: (bin) => bin.eq(count).select(stop, bin.cast(low.type).mul(width).add(start)),
    guess: (x) => x.sub(start).mul(density).cast(count.type),
  };
}

const explainRange = (): Error =>
  new RangeError("histogram: the array holds a NaN or an infinity, so it has no range of its own. Give one.");

/** Both rules take the low and high end as inputs 1 and 2, and the number of bins. */
const evenRule = (name: string, emit: (x: Value, bins: ReturnType<typeof evenBins>, count: Value) => Value): Rule =>
  uniqueRule({
    kind: "map",
    name,
    cost: 12,
    scalarTypes: ["int32"],
    explainFault: explainRange,
    emit({ args: [[x], [low], [high]], scalars: [count], fail }) {
      fail(low.isFinite().and(high.isFinite()).not(), count);
      return [emit(x, evenBins(low, high, count), count)];
    },
  });

const edgeRule = evenRule("edges", (bin, { edge }) => edge(bin));

/** The guess may be one off, so the edges have the last word. An element outside them gets -1. */
const binRule = evenRule("bin", (x, { edge, guess }, count) => {
  const near = guess(x).min(count.minus(1)).max(0);
  const above = x.ge(edge(near.plus(1))).and(near.plus(1).lt(count));
  const bin = near.plus(above.cast("int32")).minus(x.lt(edge(near)).cast("int32"));
  return x.le(edge(count)).select(bin, -1);
});

export interface HistogramOptions {
  /** The number of equal bins, 10 by default, or a rising list of edges. */
  bins?: number | readonly number[];
  /** The outer edges of equal bins. By default, the least and the greatest element. */
  range?: readonly [number, number];
  /** One for each element, to be summed in place of ones. */
  weights?: NDArray;
}

export interface Histogram<Counts extends DType, D extends DType> {
  counts: NDArray<Counts>;
  /** One more than there are bins. */
  edges: NDArray<D extends "float32" ? D : "float64">;
}

const MAX_BINS = 2 ** 30;

function binEvenly(
  x: NDArray<FloatDType>,
  bins: number,
  range: HistogramOptions["range"],
): [bins: NDArray, edges: NDArray] {
  const { shape, dtype, placement, size } = x.node;
  if (checkWhole("histogram", "bins", bins, 1) > MAX_BINS)
    throw new RangeError(`histogram: ${bins} bins are more than the limit of 2^30.`);
  if (
    range !== undefined &&
    !(Array.isArray(range) && range.length === 2 && range.every(Number.isFinite) && range[0] <= range[1])
  )
    throw new RangeError(`histogram: range must be two finite numbers in rising order; got ${String(range)}.`);
  const given = range ?? (size === 0 ? [0, 1] : undefined);
  const ends = (given?.map((end) => filled("histogram", [], end, dtype, placement)) ?? [min(x), max(x)]).map(
    ({ node }) => node,
  );
  return [
    record(binRule, [x.node, ...ends], shape, "int32", [bins]),
    record(edgeRule, [positions([bins + 1], placement).node, ...ends], [bins + 1], dtype, [bins]),
  ];
}

function binByEdges(x: NDArray<FloatDType>, list: readonly number[]): [bins: NDArray, edges: NDArray] {
  if (
    !Array.isArray(list) ||
    list.length < 2 ||
    !list.every((edge, k) => typeof edge === "number" && edge >= (list[k - 1] ?? edge))
  )
    throw new RangeError(
      `histogram: bins must be a number, or a rising list of two edges or more; got ${describeValue(list)}.`,
    );
  const edges = upload(fromNested(list, x.dtype), x.node.placement);
  const bins = sub(searchsorted(edges, x, { side: "right" }), 1);
  return [where(eq(x, sliceOf(edges, [-1])), list.length - 2, bins), edges];
}

/**
 * How many elements fall into each bin. A bin includes its lower edge, and the last one its upper edge too. Elements
 * outside all bins, and NaN, are not counted.
 */
export function histogram<D extends DType>(
  a: NDArray<D>,
  options?: HistogramOptions & { weights?: undefined },
): Histogram<"int64", D>;
export function histogram<D extends DType>(a: NDArray<D>, options: HistogramOptions): Histogram<"float64", D>;
export function histogram(a: NDArray, options: HistogramOptions = {}): { counts: NDArray; edges: NDArray } {
  checkOptions("histogram", options, ["bins", "range", "weights"]);
  const { dtype } = nodeOf("histogram", a);
  if (isComplex(dtype)) throw new DTypeError(`histogram: ${dtype} has no order to bin by. Take abs or real first.`);
  const x = astype(a, dtype === "float32" ? dtype : "float64");
  const { bins = 10 } = options;
  const [binned, edges] = typeof bins === "number" ? binEvenly(x, bins, options.range) : binByEdges(x, bins);
  return { counts: tally(HISTOGRAM, binned, edges.size - 1, options.weights), edges };
}

declare module "../../array/ndarray.js" {
  interface NDArray<D> {
    bincount(options?: BincountOptions & { weights?: undefined }): NDArray<"int64">;
    bincount(options: BincountOptions): NDArray<"float64">;
    histogram<E extends DType>(
      this: NDArray<E>,
      options?: HistogramOptions & { weights?: undefined },
    ): Histogram<"int64", E>;
    histogram<E extends DType>(this: NDArray<E>, options: HistogramOptions): Histogram<"float64", E>;
  }
}
addMethods({ bincount, histogram });
