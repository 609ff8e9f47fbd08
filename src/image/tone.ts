// Filters that change pixels' values and leave them where they are.
import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import { filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { type DType, isFloat } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { where } from "../numpy/choosing.js";
import { and, ge, gt, le, ne } from "../numpy/elementwise.js";
import { copy } from "../numpy/shapes.js";
import { slice } from "../ops/slice.js";
import { asPixels, checkImage, type Image, type RoundingOptions, roundingOf, truncating } from "./image.js";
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
export const toGray = define(
  "toGray",
  ["array", ["rounding"]],
  <D extends DType>(img: NDArray<D>, options: RoundingOptions = {}): NDArray<D> => {
    const [image, rounding] = [checkImage(img), truncating(roundingOf(options))];
    const { dtype, shape } = image;
    const [, , channels = 1] = shape;
    if (channels < 1 || channels > 4)
      throw new ShapeError(named(`an image has 1 to 4 channels, on its last axis; got ${channels}.`));
    if (channels === 1) return copy(img);
    if (channels === 2) return channelOf(image, 0) as NDArray<D>;
    const colours = LUMA.map((_, channel) => channelOf(image, channel).node);
    const luma: Image = bind(combine, combineParams(floatTypeOf(dtype), false, dtype, dtype, dtype), colours, LUMA);
    return asPixels(luma, dtype, rounding) as NDArray<D>;
  },
);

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
export const threshold = define(
  "threshold",
  ["array", "value", ["upper", "pass", "fail"]],
  <D extends DType>(img: NDArray<D>, level: number, options: ThresholdOptions = {}): NDArray<D> => {
    const { dtype, placement } = checkImage(img).node;
    const { upper, pass = whiteOf(dtype), fail = 0 } = options;
    const passes = upper === undefined ? gt(img, level) : and(ge(img, level), le(img, upper));
    const result = where(passes, filled([], pass, dtype, placement), fail);
    return (isFloat(dtype) ? where(ne(img, img), img, result) : result) as NDArray<D>;
  },
);
