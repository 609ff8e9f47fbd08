// Filters that change pixels' values and leave them where they are.

import { bind } from "../array/bind.js";
import { filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { isFloat } from "../core/dtype.js";
import { where } from "../numpy/choosing.js";
import { and, ge, gt, le, ne } from "../numpy/elementwise.js";
import { copy } from "../numpy/shapes.js";
import { channelOf, checkChannels } from "./channels.js";
import { asPixels, defineFilter, type Image, type RoundingOptions, roundingOf, truncating } from "./image.js";
import { combine, combineParams } from "./ops/combine.js";
import { floatTypeOf, whiteOf } from "./pixel-types.js";

/** ITU-R BT.709. */
const LUMA = [0.2126, 0.7152, 0.0722];

/** `0.2126·R + 0.7152·G + 0.0722·B`, as `[height, width]`. Alpha is dropped, and grey stays as it is. */
export const toGray = defineFilter("toGray", [["rounding"]], (image, options: RoundingOptions = {}) => {
  const rounding = truncating(roundingOf(options));
  const { dtype } = image;
  const { colours, hasAlpha } = checkChannels(image);
  if (colours === 1) return hasAlpha ? channelOf(image, 0) : copy(image);
  const rgb = LUMA.map((_, channel) => channelOf(image, channel).node);
  const luma: Image = bind(combine, combineParams(floatTypeOf(dtype), false, dtype, dtype, dtype), rgb, LUMA);
  return asPixels(luma, dtype, rounding);
});

/** Options of `threshold`. */
export interface ThresholdOptions {
  /** With this, the pixels from `level` to `upper` pass, both included. */
  upper?: number;
  /** What a pixel that passes becomes. By default the type's greatest value, or 1 for floats. */
  pass?: number;
  /** What the others become. 0 by default. */
  fail?: number;
}

/** Makes the pixels above `level` white, and the others black. NaN stays NaN. */
export const threshold = defineFilter(
  "threshold",
  ["value", ["upper", "pass", "fail"]],
  (image, level: number | NDArray, options: ThresholdOptions = {}) => {
    const { dtype, placement } = image.node;
    const { upper, pass = whiteOf(dtype), fail = 0 } = options;
    const passes = upper === undefined ? gt(image, level) : and(ge(image, level), le(image, upper));
    const result = where(passes, filled([], pass, dtype, placement), fail);
    return isFloat(dtype) ? where(ne(image, image), image, result) : result;
  },
);
