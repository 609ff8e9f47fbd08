// Counting floats by the bins that they fall into.
import { filled, positions } from "../../array/make.js";
import { addMethods, describeValue, type NDArray, nodeOf } from "../../array/ndarray.js";
import { fromNested } from "../../array/nested.js";
import { astype, le, sub, where } from "../../array/operators.js";
import { record } from "../../array/record.js";
import { max, min } from "../../array/reduce.js";
import { upload } from "../../array/upload.js";
import { type DType, type FloatDType, isComplex } from "../../core/dtype.js";
import { DTypeError } from "../../core/errors.js";
import { checkOptions, checkWhole } from "../../core/options.js";
import { type Rule, uniqueRule } from "../../graph/rule.js";
import type { Value } from "../../ir/value.js";
import type { Indexing } from "../index/accumulate.js";
import { countBins } from "./bincount.js";
import { searchsorted } from "./search.js";

const HISTOGRAM: Indexing = { name: "histogram", negativesCountBack: false };

interface EvenBins {
  /** Whether floats can tell all the edges apart. */
  readonly distinct: Value;
  edge(bin: Value): Value;
  guess(x: Value): Value;
}

/** Equal ends are moved apart, as in NumPy. */
function evenBins(low: Value, high: Value, count: Value): EvenBins {
  const margin = low.eq(high).select(low.like(0.5), 0);
  const [start, stop] = [low.sub(margin), high.add(margin)];
  const bins = count.cast(low.type);
  // The span of huge ends would overflow, and so would the density between tiny ones.
  const size = start.abs().max(stop.abs());
  const scale = size.gt(2 ** 100).select(size.like(0.25), size.lt(2 ** -60).select(size.like(2 ** 64), 1));
  const [first, unit] = [start.mul(scale), scale.like(1).div(scale)];
  const span = stop.mul(scale).sub(first);
  const [width, density] = [span.div(bins), bins.div(span)];
  const inner = (bin: Value): Value => bin.cast(low.type).mul(width).add(first).mul(unit);
  const step = width.mul(unit);
  return {
    distinct: start.add(step).gt(start).and(stop.sub(step).lt(stop)),
    edge: (bin) => bin.eq(count).select(stop, bin.eq(0).select(start, inner(bin))),
    guess: (x) => x.cast(low.type).mul(scale).sub(first).mul(density).cast(count.type),
  };
}

const explainRange = (site: number, bins: bigint): Error =>
  new RangeError(
    site === 0
      ? "histogram: the array holds a NaN or an infinity, so it has no range of its own. Give one."
      : `histogram: floats can't cut the range into ${bins} equal bins. Give another range, or fewer bins.`,
  );

/** Both rules take the low and high end as inputs 1 and 2, and the number of bins. */
const evenRule = (name: string, emit: (x: Value, bins: EvenBins, count: Value) => Value): Rule =>
  uniqueRule({
    kind: "map",
    name,
    cost: 12,
    scalarTypes: ["int32"],
    explainFault: explainRange,
    emit({ args: [[x], [low], [high]], scalars: [count], fail }) {
      const bins = evenBins(low, high, count);
      fail(low.isFinite().and(high.isFinite()).not(), count, 0);
      fail(bins.distinct.not(), count, 1);
      return [emit(x, bins, count)];
    },
  });

const edgeRule = evenRule("edges", (bin, { edge }) => edge(bin));

/** The guess may be one off, so the edges have the last word. An element outside them gets -1. */
const binRule = evenRule("bin", (x, bins, count) => {
  const edge = (bin: Value): Value => bins.edge(bin).cast(x.type);
  const near = bins.guess(x).min(count.minus(1)).max(0);
  const above = x.ge(edge(near.plus(1))).and(near.plus(1).lt(count));
  const bin = near.plus(above.cast("int32")).minus(x.lt(edge(near)).cast("int32"));
  return x.le(edge(count)).select(bin, -1);
});

/** The bins and weights of `histogram`. */
export interface HistogramOptions {
  /** The number of equal bins, 10 by default, or a rising list of edges. */
  bins?: number | readonly number[];
  /** The outer edges of equal bins. By default, the least and the greatest element. */
  range?: readonly [number, number];
  /** One for each element, to be summed in place of ones. */
  weights?: NDArray;
}

/** What `histogram` gives. */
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
  // As in NumPy, the edges of a given range are worked out in float64, and then rounded.
  const precision = given && placement.device.traits.float64 ? "float64" : dtype;
  const ends = (given?.map((end) => filled("histogram", [], end, precision, placement)) ?? [min(x), max(x)]).map(
    ({ node }) => node,
  );
  return [
    record(binRule, [x.node, ...ends], shape, "int32", [bins]),
    astype(record(edgeRule, [positions([bins + 1], placement).node, ...ends], [bins + 1], precision, [bins]), dtype),
  ];
}

/** The least float32 that is not below `x`. */
function roundUpToFloat32(x: number): number {
  const nearest = Float32Array.of(x);
  if (nearest[0] < x) new Int32Array(nearest.buffer)[0] += x > 0 ? 1 : -1;
  return nearest[0];
}

function binByEdges(x: NDArray, list: readonly number[]): [bins: NDArray, edges: NDArray] {
  if (
    !Array.isArray(list) ||
    list.length < 2 ||
    !list.every((edge, k) => typeof edge === "number" && edge >= (list[k - 1] ?? edge))
  )
    throw new RangeError(
      `histogram: bins must be a number, or a rising list of two edges or more; got ${describeValue(list)}.`,
    );
  const single = x.dtype === "float32";
  const onDevice = (numbers: readonly number[]): NDArray =>
    upload(fromNested(numbers, single ? "float32" : "float64"), x.node.placement);
  // A float32 reaches an edge just when it reaches the next float32 up, so the comparisons are exact without float64.
  const up = single ? roundUpToFloat32 : Number;
  const bins = sub(searchsorted(onDevice(list.slice(0, -1).map(up)), x, { side: "right" }), 1);
  const top = filled("histogram", [], -up(-list[list.length - 1]), single ? "float32" : "float64", x.node.placement);
  return [where(le(x, top), bins, -1), onDevice(list)];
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
  const { bins = 10 } = options;
  const [binned, edges] =
    typeof bins === "number"
      ? binEvenly(astype(a, dtype === "float32" ? dtype : "float64"), bins, options.range)
      : binByEdges(a, bins);
  return { counts: countBins(HISTOGRAM, binned, edges.size - 1, options.weights), edges };
}

declare module "../../array/ndarray.js" {
  interface NDArray<D> {
    histogram<E extends DType>(
      this: NDArray<E>,
      options?: HistogramOptions & { weights?: undefined },
    ): Histogram<"int64", E>;
    histogram<E extends DType>(this: NDArray<E>, options: HistogramOptions): Histogram<"float64", E>;
  }
}
addMethods({ histogram });
