// What the filters over windows share.
import { named } from "../core/call.js";
import type { DType } from "../core/dtype.js";
import type { ScalarType } from "../ir/kernel.js";
import {
  type AlphaOptions,
  BORDER_OPTIONS,
  type BorderOptions,
  bordered,
  type Image,
  type RoundingOptions,
  roundingOf,
  usesAlpha,
  withAlpha,
} from "./image.js";
import type { Rounding } from "./ops/to-pixels.js";
import type { Extent } from "./ops/window.js";

/** Keeps a window's sums within 64 bits, and the border of a small image within memory. */
export const MAX_WINDOW = 4095;

/** Options of `median`, `erode` and `dilate`. */
export interface WindowOptions extends BorderOptions, AlphaOptions {}

/** Options of the filters that take a weighted mean of pixels. */
export interface MeanOptions extends WindowOptions, RoundingOptions {}

export const WINDOW_OPTIONS = [...BORDER_OPTIONS, "alpha"];
export const MEAN_OPTIONS = [...WINDOW_OPTIONS, "rounding"];

/** The side of a square window, or `[height, width]`. */
export type WindowSize = number | readonly number[];

/** A window with a pixel in its middle. */
export function checkWindow(size: WindowSize, limit = MAX_WINDOW): Extent {
  const sides = Array.isArray(size) ? size : [size, size];
  if (sides.length === 2 && sides.every((side) => Number.isInteger(side) && side % 2 === 1 && side <= limit))
    return [sides[0], sides[1]];
  const rule = `must be odd, from 1 to ${limit}, or [height, width] of such numbers`;
  throw new RangeError(named(`a window's size ${rule}; got ${String(size)}.`));
}

/** Checks the options, and gives `filter` the image with its border, premultiplied if the options ask for that. */
export function filterWindows(
  source: Image,
  [height, width]: Extent,
  options: MeanOptions & { dtype?: DType },
  filter: (image: Image, rounding: Rounding, dtype: ScalarType) => Image,
): Image {
  const [rounding, dtype] = [roundingOf(options), (options.dtype ?? source.dtype) as ScalarType];
  const image = bordered(source, [height - 1, width - 1], options);
  return usesAlpha(source, options)
    ? withAlpha(image, dtype, rounding, (floats) => filter(floats, rounding, floats.dtype))
    : filter(image, rounding, dtype);
}
