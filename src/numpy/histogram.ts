// Counting integers by value, and floats by the bins that they fall into.

import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import { filled, positions } from "../array/fill.js";
import { describeValue, type NDArray, nodeOf } from "../array/ndarray.js";
import { fromNested } from "../array/nested.js";
import { readSizes, type Size, type Sizes } from "../array/sizes.js";
import { upload } from "../array/storage.js";
import { named } from "../core/call.js";
import { checkShape, checkWhole } from "../core/check.js";
import {
  type DType,
  type FloatDType,
  type HalfDType,
  isComplex,
  isInexact,
  positionTypeFor,
  promote,
} from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { sameShape, showShape } from "../core/shape.js";
import { checkIndex, checkIndexParams } from "../ops/check-index.js";
import { evenBins, evenBinsParams } from "../ops/even-bins.js";
import { astype, complex, where } from "./choosing.js";
import { item } from "./download.js";
import { le, sub } from "./elementwise.js";
import { max, min } from "./reductions.js";
import { addRows, type Job } from "./scatter-add.js";
import { flatten, reshape } from "./shapes.js";
import { searchsorted } from "./sort.js";

/** How many elements of `bins` name each bin, as int64, or the sum of their weights, in float64. */
export function countBins(job: Job, bins: NDArray, length: number, weights: NDArray | undefined): NDArray {
  const { shape, size, placement } = bins.node;
  if (weights !== undefined && !sameShape(nodeOf(weights).shape, shape))
    throw new ShapeError(
      named(`the weights have the shape ${showShape(weights.shape)}, and the array ${showShape(shape)}.`),
    );
  const dtype = weights ? promote(weights.dtype, "float64") : "int64";
  if (size === 0) return filled(checkShape(length), 0, dtype, placement);
  const working = weights || size >= 2 ** 31 ? dtype : "int32";
  const values = weights ? reshape(astype(weights, working), [size, 1]) : filled([size, 1], 1, working, placement);
  const zeros = filled(checkShape([length, 1]), 0, working, placement);
  return astype(flatten(addRows(job, zeros, flatten(bins), values)), dtype);
}

/** Options of `bincount`. */
export interface BincountOptions {
  /** The length of the result. A value that doesn't fit is an error. Without it, the call blocks to find the greatest. */
  length?: Size;
  /** Without `length`, the result is at least this long. */
  minlength?: Size;
  /** One for each element, to be summed in place of ones. */
  weights?: NDArray;
}

interface Bincount {
  (a: NDArray, options?: BincountOptions & { weights?: undefined }): NDArray<"int64">;
  (a: NDArray, options: BincountOptions): NDArray<"float64">;
  /** The type of the method. */
  method?: {
    (options?: BincountOptions & { weights?: undefined }): NDArray<"int64">;
    (options: BincountOptions): NDArray<"float64">;
  };
}

/** How often each of the values 0, 1, 2, ... is in a vector of integers. With weights, the result is float64. */
export const bincount = define(
  "bincount",
  ["array", ["length", "minlength", "weights"]],
  (a: NDArray, options: BincountOptions = {}): NDArray => {
    const { shape, dtype, size } = a.node;
    if (isInexact(dtype) && size > 0)
      throw new DTypeError(
        named(`the array must hold integers, not ${dtype}. Convert it with astype, or use histogram.`),
      );
    if (shape.length !== 1)
      throw new ShapeError(named(`expected a vector, got the shape ${showShape(shape)}. Flatten it first.`));
    const length =
      readSizes(options.length) ??
      Math.max(
        checkWhole("minlength", readSizes(options.minlength) ?? 0, 0),
        size === 0 ? 0 : Math.max(0, Number(item(max(a), { bigint: true }))) + 1,
      );
    checkWhole("length", length, Math.min(size, 1));
    const bins = bind(checkIndex, checkIndexParams(dtype, positionTypeFor(length), "bins"), [a.node], [length]);
    return countBins({ name: "bincount", skips: false }, bins, length, options.weights);
  },
) as Bincount;

/** The bins and weights of `histogram`. */
export interface HistogramOptions {
  /** The number of equal bins, 10 by default, or a rising list of edges. */
  bins?: Sizes;
  /** The outer edges of equal bins. By default, the least and the greatest element. */
  range?: readonly [Size, Size];
  /** One for each element, to be summed in place of ones. */
  weights?: NDArray;
}

/** What `histogram` gives. */
export interface Histogram<Counts extends DType, D extends DType> {
  counts: NDArray<Counts>;
  /** One more than there are bins. */
  edges: NDArray<D extends "float32" | HalfDType ? "float32" : "float64">;
}

const MAX_BINS = 2 ** 30;

function binEvenly(
  x: NDArray<FloatDType>,
  bins: number,
  range: readonly [number, number] | undefined,
): [bins: NDArray, edges: NDArray] {
  const { dtype, size } = x;
  const { placement } = x.node;
  if (checkWhole("bins", bins, 1) > MAX_BINS)
    throw new RangeError(named(`${bins} bins are more than the limit of 2^30.`));
  const isRising = Array.isArray(range) && range.length === 2 && range.every(Number.isFinite) && range[0] <= range[1];
  if (range !== undefined && !isRising)
    throw new RangeError(named(`range must be two finite numbers in rising order; got ${String(range)}.`));
  const given = range ?? (size === 0 ? [0, 1] : undefined);
  // As in NumPy, the edges of a given range are worked out in float64, and then rounded.
  const precision = given && placement.device.traits.float64 ? "float64" : dtype;
  const [low, high] = given?.map((end) => filled([], end, precision, placement)) ?? [min(x), max(x)];
  const ends = complex(low, high);
  const find = (what: "bin" | "edges", { node }: NDArray): NDArray =>
    bind(evenBins, evenBinsParams(what, node.dtype, precision), [node, ends.node], [bins]);
  return [find("bin", x), astype(find("edges", positions([bins + 1], placement)), dtype)];
}

/** The least float32 that is not below `x`. */
function roundUpToFloat32(x: number): number {
  const nearest = Float32Array.of(x);
  if (nearest[0] < x) new Int32Array(nearest.buffer)[0] += x > 0 ? 1 : -1;
  return nearest[0];
}

function binByEdges(x: NDArray, list: readonly number[]): [bins: NDArray, edges: NDArray] {
  const rises = (edge: number, k: number): boolean => typeof edge === "number" && edge >= (list[k - 1] ?? edge);
  if (!Array.isArray(list) || list.length < 2 || !list.every(rises))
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
    const { bins: given = 10 } = options;
    const bins = readSizes(given);
    const [binned, edges] =
      typeof bins === "number"
        ? binEvenly(astype(a, dtype === "float32" ? dtype : "float64"), bins, readSizes(options.range))
        : binByEdges(a, bins);
    return { counts: countBins({ name: "histogram", skips: true }, binned, edges.size - 1, options.weights), edges };
  },
) as HistogramFunction;
