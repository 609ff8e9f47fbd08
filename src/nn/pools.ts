// Pooling over the spatial axes of `[batch, ..., channels]`.
import { strided } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { sliceOf } from "../array/selection.js";
import { named } from "../core/call.js";
import { checkChoice, checkWhole } from "../core/check.js";
import { ShapeError } from "../core/errors.js";
import { range, showShape } from "../core/shape.js";
import { gatherAlong } from "../numpy/index-arrays.js";
import { pad } from "../numpy/padding.js";
import { max, mean } from "../numpy/reductions.js";
import { reshape } from "../numpy/shapes.js";
import { ofFloats } from "./floats.js";

/** One number for all spatial axes, or one for each. */
export type PerAxis = number | readonly number[];

/** The options of `maxPool` and `avgPool`. */
export interface PoolOptions {
  /** From one window to the next. By default, their size. */
  stride?: PerAxis;
  /** How much to add at both ends. "valid", the default, is none, and "same" is enough for a window at every stride. */
  padding?: PerAxis | "same" | "valid";
}

function perAxis(name: string, given: PerAxis, count: number, least: number): number[] {
  const list = Array.isArray(given) ? given : Array(count).fill(given);
  if (list.length !== count)
    throw new ShapeError(named(`${name} has ${list.length} numbers for ${count} spatial axes.`));
  return list.map((each) => checkWhole(name, each, least));
}

/** The axis becomes two: the windows along it, and the elements of each. */
function windowsAlong(x: NDArray, axis: number, size: number, stride: number): NDArray {
  const { shape, placement } = x.node;
  if (size > shape[axis])
    throw new ShapeError(named(`a window of ${size} doesn't fit an axis of length ${shape[axis]}.`));
  const count = Math.floor((shape[axis] - size) / stride) + 1;
  if (stride !== size) return gatherAlong(x, strided([count, size], [stride, 1], 0, shape[axis], placement), axis);
  return reshape(sliceOf(x, [...Array(axis).fill(":"), `:${count * size}`]), shape.toSpliced(axis, 1, count, size));
}

function pooled(
  x: NDArray,
  size: PerAxis,
  { stride = size, padding = "valid" }: PoolOptions,
  fold: typeof max | typeof mean,
  value: number,
): NDArray {
  const count = x.ndim - 2;
  if (count < 1)
    throw new ShapeError(named(`expected [batch, ..., channels] with a spatial axis; got ${showShape(x.shape)}.`));
  const [sizes, strides] = [perAxis("size", size, count, 1), perAxis("stride", stride, count, 1)];
  const isSame = typeof padding === "string" && checkChoice("padding", padding, ["same", "valid"]) === "same";
  const widths = perAxis("padding", typeof padding === "string" ? 0 : padding, count, 0).map((width, k) => {
    const length = x.shape[k + 1];
    const total = isSame
      ? Math.max(0, (Math.ceil(length / strides[k]) - 1) * strides[k] + sizes[k] - length)
      : 2 * width;
    return [total >> 1, total - (total >> 1)];
  });
  const padded = widths.flat().some(Boolean) ? pad(x, [[0, 0], ...widths, [0, 0]], { value }) : x;
  const windows = range(count).reduceRight((a, k) => windowsAlong(a, k + 1, sizes[k], strides[k]), padded);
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
