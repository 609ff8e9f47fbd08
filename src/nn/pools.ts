import type { NDArray } from "../array/ndarray.js";
import { sliceOf } from "../array/selection.js";
import { range } from "../core/shape.js";
import { pad } from "../numpy/padding.js";
import { max, mean } from "../numpy/reductions.js";
import { reshape } from "../numpy/shapes.js";
import { windowsAlong } from "../numpy/windows.js";
import { ofFloats } from "./floats.js";
import { type Padding, type PerAxis, paddingOf, perAxis, spatialLengths, windowCount } from "./windows.js";

/** The options of `maxPool` and `avgPool`. */
export interface PoolOptions {
  /** From one window to the next. By default, their size. */
  stride?: PerAxis;
  /** How much to add at both ends. "valid", the default, is none, and "same" is enough for a window at every stride. */
  padding?: Padding;
}

/** The axis becomes two: the windows along it, and the elements of each. */
function windowsOf(x: NDArray, axis: number, size: number, stride: number): NDArray {
  const { shape } = x.node;
  const count = windowCount(shape[axis], size, stride);
  if (stride !== size) return windowsAlong(x, axis, size, stride);
  return reshape(sliceOf(x, [...Array(axis).fill(":"), `:${count * size}`]), shape.toSpliced(axis, 1, count, size));
}

function pooled(
  x: NDArray,
  size: PerAxis,
  { stride = size, padding = "valid" }: PoolOptions,
  fold: typeof max | typeof mean,
  value: number,
): NDArray {
  const lengths = spatialLengths(x);
  const count = lengths.length;
  const [sizes, strides] = [perAxis("size", size, count, 1), perAxis("stride", stride, count, 1)];
  const widths = paddingOf(padding, lengths, sizes, strides);
  const padded = widths.flat().some(Boolean) ? pad(x, [[0, 0], ...widths, [0, 0]], { value }) : x;
  const windows = range(count).reduceRight((a, k) => windowsOf(a, k + 1, sizes[k], strides[k]), padded);
  return fold(windows, { axis: range(count).map((k) => 2 * k + 2) });
}

/** The greatest element of each window of `[batch, ..., channels]`. A partial window is dropped. */
export const maxPool = ofFloats(
  "maxPool",
  ["value", ["stride", "padding"]],
  (x, size: PerAxis, options: PoolOptions = {}) => pooled(x, size, options, max, -Infinity),
);

/** The mean of each window of `[batch, ..., channels]`. A partial window is dropped, and padding counts as zeros. */
export const avgPool = ofFloats(
  "avgPool",
  ["value", ["stride", "padding"]],
  (x, size: PerAxis, options: PoolOptions = {}) => pooled(x, size, options, mean, 0),
);
