// Filters that change pixels' values and leave them where they are.
import { get } from "../array/indexing.js";
import { filled } from "../array/make.js";
import type { NDArray } from "../array/ndarray.js";
import { and, ge, gt, le, ne, where } from "../array/operators.js";
import { record } from "../array/record.js";
import { type DType, isFloat } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { checkOptions } from "../core/options.js";
import { type Rule, ruleFor } from "../graph/rule.js";
import { Index } from "../graph/symbolic.js";
import type { ScalarType } from "../ir/kernel.js";
import { floatTypeOf, imageOf, resultOf, whiteOf } from "./image.js";
import { type Rounding, type RoundingOptions, roundAsArm, roundingOf } from "./rounding.js";

/** ITU-R BT.709. */
const LUMA = [0.2126, 0.7152, 0.0722];

const grayRule = (dtype: ScalarType, rounding: Rounding): Rule =>
  ruleFor(`gray ${dtype} ${rounding}`, () => ({
    kind: "map",
    name: "gray",
    cost: 10,
    reads: (at) => LUMA.map((_, channel) => ({ input: 0, at: [...at, Index.of(channel)] })),
    emit({ args }) {
      const [red, green, blue] = args.map(([part], channel) => part.cast(floatTypeOf(dtype)).mul(LUMA[channel]));
      return [roundAsArm(red.add(green).add(blue), dtype, rounding)];
    },
  }));

/** `0.2126·R + 0.7152·G + 0.0722·B`, as `[height, width]`. Alpha is dropped, and grey stays as it is. */
export function toGray<D extends DType>(img: NDArray<D>, options: RoundingOptions = {}): NDArray<D> {
  checkOptions("toGray", options, ["rounding"]);
  const rounding = roundingOf("toGray", options);
  const image = imageOf("toGray", img);
  const [height, width, channels = 1] = image.shape;
  if (channels === 1) return resultOf(image);
  if (channels === 2) return get(img, "...", 0);
  if (channels === 3 || channels === 4)
    return record(grayRule(image.dtype, rounding), [image], [height, width], img.dtype);
  throw new ShapeError(`toGray: an image has 1 to 4 channels, on its last axis; got ${channels}.`);
}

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
export function threshold<D extends DType>(img: NDArray<D>, level: number, options: ThresholdOptions = {}): NDArray<D> {
  checkOptions("threshold", options, ["upper", "pass", "fail"]);
  const { dtype, placement } = imageOf("threshold", img);
  const { upper, pass = whiteOf(dtype), fail = 0 } = options;
  const passes = upper === undefined ? gt(img, level) : and(ge(img, level), le(img, upper));
  const result = where(passes, filled("threshold", [], pass, dtype, placement), fail);
  return (isFloat(dtype) ? where(ne(img, img), img, result) : result) as NDArray<D>;
}
