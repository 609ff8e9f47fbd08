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
const MAX_WINDOW = 4095;

/** Options of `median`, `erode` and `dilate`. */
export interface WindowOptions extends BorderOptions, AlphaOptions {}

/** Options of the filters that take a weighted mean of pixels. */
export interface MeanOptions extends WindowOptions, RoundingOptions {}

export const WINDOW_OPTIONS = [...BORDER_OPTIONS, "alpha"];
export const MEAN_OPTIONS = [...WINDOW_OPTIONS, "rounding"];

export function checkWindow(size: number, limit = MAX_WINDOW): number {
  if (Number.isInteger(size) && size % 2 === 1 && size <= limit) return size;
  throw new RangeError(named(`a window's size must be odd, from 1 to ${limit}; got ${String(size)}.`));
}

/** Checks the window and the options, and gives `filter` the image with its border, premultiplied if the options ask for that. */
export function filterWindows(
  source: Image,
  [height, width]: Extent,
  options: MeanOptions & { dtype?: DType },
  filter: (image: Image, rounding: Rounding, dtype: ScalarType) => Image,
): Image {
  const [rounding, dtype] = [roundingOf(options), (options.dtype ?? source.dtype) as ScalarType];
  const image = bordered(source, checkWindow(height) >> 1, checkWindow(width) >> 1, options);
  return usesAlpha(source, options)
    ? withAlpha(image, dtype, rounding, (floats) => filter(floats, rounding, floats.dtype))
    : filter(image, rounding, dtype);
}
