// The options of layers that slide a window over the spatial axes of `[batch, ..., channels]`.
import type { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { checkChoice, checkWhole } from "../core/check.js";
import { ShapeError } from "../core/errors.js";
import { showShape } from "../core/shape.js";

/** One number for all spatial axes, or one for each. */
export type PerAxis = number | readonly number[];

/** How many zeros to add at both ends. "valid" is none, and "same" is enough for a window at every stride. */
export type Padding = PerAxis | "same" | "valid";

export function spatialLengths({ shape }: NDArray): number[] {
  if (shape.length > 2) return shape.slice(1, -1);
  throw new ShapeError(named(`expected [batch, ..., channels] with a spatial axis; got ${showShape(shape)}.`));
}

export function perAxis(name: string, given: PerAxis, count: number, least: number): number[] {
  const list = Array.isArray(given) ? given : Array(count).fill(given);
  if (list.length !== count)
    throw new ShapeError(named(`${name} has ${list.length} numbers for ${count} spatial axes.`));
  return list.map((each) => checkWhole(name, each, least));
}

/** The padding ahead of each axis, and behind it. With "same", an odd zero goes behind. */
export function paddingOf(padding: Padding, lengths: number[], windows: number[], strides: number[]): number[][] {
  const isSame = typeof padding === "string" && checkChoice("padding", padding, ["same", "valid"]) === "same";
  return perAxis("padding", typeof padding === "string" ? 0 : padding, lengths.length, 0).map((width, k) => {
    const reach = (Math.ceil(lengths[k] / strides[k]) - 1) * strides[k] + windows[k];
    const total = isSame ? Math.max(0, reach - lengths[k]) : 2 * width;
    return [total >> 1, total - (total >> 1)];
  });
}

/** How many whole windows an axis has. */
export function windowCount(length: number, window: number, stride: number): number {
  if (window <= length) return Math.floor((length - window) / stride) + 1;
  throw new ShapeError(named(`a window of ${window} doesn't fit an axis of length ${length}.`));
}
