// Filters that change pixels' values and leave them where they are.

import { bind } from "../array/bind.js";
import { filled } from "../array/fill.js";
import { named } from "../core/call.js";
import { isFloat } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { where } from "../numpy/choosing.js";
import { and, ge, gt, le, ne } from "../numpy/elementwise.js";
import { copy } from "../numpy/shapes.js";
import { slice } from "../ops/slice.js";
import { asPixels, defineFilter, type Image, type RoundingOptions, roundingOf, truncating } from "./image.js";
import { combine, combineParams } from "./ops/combine.js";
import { floatTypeOf, whiteOf } from "./pixel-types.js";

/** ITU-R BT.709. */
const LUMA = [0.2126, 0.7152, 0.0722];

/** Unlike `get`, this compiles the channel's number in, so that a kernel loads a pixel's colours together. */
function channelOf(image: Image, channel: number): Image {
  const spans = [0, 1, -1].map((axis) => ({ axis, step: 1, lowest: axis < 0 ? channel : 0 }));
  return bind(slice, { shape: image.node.shape.slice(0, 2), spans }, [image.node]);
}

/** `0.2126·R + 0.7152·G + 0.0722·B`, as `[height, width]`. Alpha is dropped, and grey stays as it is. */
export const toGray = defineFilter("toGray", [["rounding"]], (image, options: RoundingOptions = {}) => {
  const rounding = truncating(roundingOf(options));
  const { dtype, shape } = image;
  const [, , channels = 1] = shape;
  if (channels < 1 || channels > 4)
    throw new ShapeError(named(`an image has 1 to 4 channels, on its last axis; got ${channels}.`));
  if (channels === 1) return copy(image);
  if (channels === 2) return channelOf(image, 0);
  const colours = LUMA.map((_, channel) => channelOf(image, channel).node);
  const luma: Image = bind(combine, combineParams(floatTypeOf(dtype), false, dtype, dtype, dtype), colours, LUMA);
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
  (image, level: number, options: ThresholdOptions = {}) => {
    const { dtype, placement } = image.node;
    const { upper, pass = whiteOf(dtype), fail = 0 } = options;
    const passes = upper === undefined ? gt(image, level) : and(ge(image, level), le(image, upper));
    const result = where(passes, filled([], pass, dtype, placement), fail);
    return isFloat(dtype) ? where(ne(image, image), image, result) : result;
  },
);
