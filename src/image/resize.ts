// Scales an image to another size.
import type { NDArray } from "../array/ndarray.js";
import type { DType, FloatDType } from "../core/dtype.js";
import { checkChoice, checkOptions } from "../core/options.js";
import type { Shape } from "../core/shape.js";
import { type Rule, ruleFor } from "../graph/rule.js";
import { view } from "../graph/views.js";
import { isRgba, usesAlpha } from "./alpha.js";
import { bordered, borderOf, floatTypeOf, type Image, imageOf, resultOf, step } from "./image.js";
import { resampleRule } from "./resample.js";
import { type Filter, marginOf } from "./resample-weights.js";
import { type Rounding, roundingOf } from "./rounding.js";
import { checkSize, pick, places, placeTypeOf, sample } from "./sample.js";
import { MEAN_OPTIONS, type MeanOptions } from "./window.js";

const INTERPOLATIONS = ["linear", "bicubic", "lanczos", "area", "bilinear", "nearest"] as const;

/** Where the centre of each new pixel lies: as the index of a source pixel if `whole`, else with centres at whole numbers. */
const centreRule = (axis: number, whole: boolean, type: FloatDType): Rule =>
  ruleFor(`centres ${axis} ${whole} ${type}`, () => ({
    kind: "map",
    name: "resize",
    cost: 2,
    scalarTypes: [type, type, "int32"],
    indices: (at) => [at[axis]],
    emit({ indices: [index], scalars: [times, over, last] }) {
      const own = index.cast(type).add(0.5);
      // Arm rounds the ratio first. Dividing last is exact where a centre falls on the edge between two pixels.
      const centre = type === "float32" ? own.mul(times) : own.mul(times).div(over);
      return [whole ? centre.cast("int32").min(last) : centre.sub(0.5)];
    },
  }));

function centres(image: Image, axis: number, to: number, whole: boolean): Image {
  const [from, type] = [image.shape[axis], placeTypeOf(image)];
  const shape = axis === 0 ? [to, 1] : [1, to];
  const ratio = type === "float32" ? [Math.fround(from) / Math.fround(to), 1] : [from, to];
  return places(centreRule(axis, whole, type), shape, whole ? "int32" : type, [...ratio, from - 1], image);
}

/** Shrinking by a whole factor is a slice, as long as float32 holds the middle of every pixel exactly. */
const isSlice = (from: number, to: number): boolean => from % to === 0 && from <= 2 ** 23;

/** With channels the pixels are loaded one by one. The rule then has a cost, so that the scheduler doesn't repeat it. */
const sliceRule = (down: number, across: number, hasChannels: boolean): Rule =>
  ruleFor(`every ${down} ${across} ${hasChannels}`, () =>
    view(
      (at) => [at[0].times(down).plus(down >> 1), at[1].times(across).plus(across >> 1), ...at.slice(2)],
      hasChannels ? { name: "resize", cost: 3, emit: ({ args }) => args[0] } : {},
    ),
  );

function nearest(image: Image, shape: Shape): Image {
  const [height, width] = image.shape;
  if (isSlice(height, shape[0]) && isSlice(width, shape[1])) {
    return step(sliceRule(height / shape[0], width / shape[1], shape.length > 2), [image], shape, image.dtype);
  }
  return pick(image, centres(image, 0, shape[0], true), centres(image, 1, shape[1], true), shape);
}

/** One pass for each axis that changes, with floats between the two. */
function separable(
  source: Image,
  shape: Shape,
  filter: Filter,
  alpha: boolean,
  rounding: Rounding,
  options: MeanOptions,
): Image {
  // The pass along the rows is the slower one, so it runs where there are fewer rows.
  const axes = (shape[0] < source.shape[0] ? [0, 1] : [1, 0]).filter((axis) => shape[axis] !== source.shape[axis]);
  const margins = [0, 1].map((axis) =>
    options.border && axes.includes(axis) ? marginOf(filter, source.shape[axis], shape[axis]) : 0,
  );
  let image = options.border ? bordered("resize", source, 2 * margins[0] + 1, 2 * margins[1] + 1, options) : source;
  for (const axis of axes) {
    const [first, last] = [axis === axes[0], axis === axes.at(-1)];
    const pass = {
      axis,
      filter,
      margin: margins[axis],
      premultiplies: alpha && first,
      unpremultiplies: alpha && last,
      rounding,
    };
    const dtype = last ? source.dtype : floatTypeOf(source.dtype);
    image = step(resampleRule(pass), [image], image.shape.with(axis, shape[axis]), dtype);
  }
  return image;
}

/** Options of `resize`. */
export interface ResizeOptions extends MeanOptions {
  /**
   * "linear" (the default), "bicubic" and "lanczos" are Pillow's filters, whose windows widen as the image shrinks.
   * "area" is the mean of all that a new pixel covers. "bilinear" and "nearest" read only four pixels, or one.
   */
  interpolation?: (typeof INTERPOLATIONS)[number];
}

/**
 * Scales an image to `[height, width]`.
 *
 * @example cl.image.resize(img, [240, 320], { interpolation: "lanczos" })
 */
export function resize<D extends DType>(
  img: NDArray<D>,
  size: readonly number[],
  options: ResizeOptions = {},
): NDArray<D> {
  checkOptions("resize", options, ["interpolation", ...MEAN_OPTIONS]);
  const image = imageOf("resize", img);
  const shape = checkSize("resize", image, size);
  const interpolation = checkChoice("resize", "interpolation", options.interpolation ?? "linear", INTERPOLATIONS);
  const [alpha, rounding] = [usesAlpha("resize", image, options, isRgba(image)), roundingOf("resize", options)];
  borderOf("resize", options);
  if (interpolation === "nearest" || shape.includes(0)) return resultOf(nearest(image, shape));
  if (interpolation !== "bilinear") return resultOf(separable(image, shape, interpolation, alpha, rounding, options));
  const middles = [0, 1].map((axis) => centres(image, axis, shape[axis], false));
  return resultOf(sample("resize", image, middles, shape, options));
}
