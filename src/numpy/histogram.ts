// Counting floats by the bins that they fall into.
import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import { filled, positions } from "../array/fill.js";
import { describeValue, type NDArray } from "../array/ndarray.js";
import { fromNested } from "../array/nested.js";
import { upload } from "../array/storage.js";
import { named } from "../core/call.js";
import { checkWhole } from "../core/check.js";
import { type DType, type FloatDType, isComplex } from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import { evenBins, evenBinsParams } from "../ops/even-bins.js";
import { countBins } from "./accumulating.js";
import { astype, where } from "./choosing.js";
import { le, sub } from "./elementwise.js";
import { max, min } from "./reductions.js";
import { searchsorted } from "./search.js";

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
  const { dtype, size } = x;
  const { placement } = x.node;
  if (checkWhole("bins", bins, 1) > MAX_BINS)
    throw new RangeError(named(`${bins} bins are more than the limit of 2^30.`));
  if (
    range !== undefined &&
    !(Array.isArray(range) && range.length === 2 && range.every(Number.isFinite) && range[0] <= range[1])
  )
    throw new RangeError(named(`range must be two finite numbers in rising order; got ${String(range)}.`));
  const given = range ?? (size === 0 ? [0, 1] : undefined);
  // As in NumPy, the edges of a given range are worked out in float64, and then rounded.
  const precision = given && placement.device.traits.float64 ? "float64" : dtype;
  const [low, high] = given?.map((end) => filled([], end, precision, placement)) ?? [min(x), max(x)];
  const find = (what: "bin" | "edges", { node }: NDArray): NDArray =>
    bind(evenBins, evenBinsParams(what, node.dtype, precision), [node, low.node, high.node], [bins]);
  return [find("bin", x), astype(find("edges", positions([bins + 1], placement)), dtype)];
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
      named(`bins must be a number, or a rising list of two edges or more; got ${describeValue(list)}.`),
    );
  const single = x.dtype === "float32";
  const onDevice = (numbers: readonly number[]): NDArray =>
    upload(fromNested(numbers, single ? "float32" : "float64"), x.node.placement);
  // A float32 reaches an edge just when it reaches the next float32 up, so the comparisons are exact without float64.
  const up = single ? roundUpToFloat32 : Number;
  const bins = sub(searchsorted(onDevice(list.slice(0, -1).map(up)), x, { side: "right" }), 1);
  const top = filled([], -up(-list[list.length - 1]), single ? "float32" : "float64", x.node.placement);
  return [where(le(x, top), bins, -1), onDevice(list)];
}

interface HistogramFunction {
  <D extends DType>(a: NDArray<D>, options?: HistogramOptions & { weights?: undefined }): Histogram<"int64", D>;
  <D extends DType>(a: NDArray<D>, options: HistogramOptions): Histogram<"float64", D>;
  /** The type of the method. */
  method?: {
    <D extends DType>(this: NDArray<D>, options?: HistogramOptions & { weights?: undefined }): Histogram<"int64", D>;
    <D extends DType>(this: NDArray<D>, options: HistogramOptions): Histogram<"float64", D>;
  };
}

/**
 * How many elements fall into each bin. A bin includes its lower edge, and the last one its upper edge too. Elements
 * outside all bins, and NaN, are not counted.
 */
export const histogram = define(
  "histogram",
  ["array", ["bins", "range", "weights"]],
  (a: NDArray, options: HistogramOptions = {}): unknown => {
    const { dtype } = a;
    if (isComplex(dtype)) throw new DTypeError(named(`${dtype} has no order to bin by. Take abs or real first.`));
    const { bins = 10 } = options;
    const [binned, edges] =
      typeof bins === "number"
        ? binEvenly(astype(a, dtype === "float32" ? dtype : "float64"), bins, options.range)
        : binByEdges(a, bins);
    return { counts: countBins({ name: "histogram", skips: true }, binned, edges.size - 1, options.weights), edges };
  },
) as HistogramFunction;
