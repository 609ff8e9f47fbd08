// Scales an image to another size.

import { bind } from "../array/bind.js";
import type { NDArray } from "../array/ndarray.js";
import { checkChoice } from "../core/check.js";
import type { DType, FloatDType } from "../core/dtype.js";
import type { Shape } from "../core/shape.js";
import { copy } from "../numpy/shapes.js";
import { slice } from "../ops/slice.js";
import { bordered, borderOf, defineFilter, type Image, isRgba, roundingOf, usesAlpha } from "./image.js";
import { resample } from "./ops/resample.js";
import { type Filter, marginOf } from "./ops/resample-weights.js";
import { centre, centreParams, scattered, scatteredParams } from "./ops/sampling.js";
import { floatTypeOf } from "./pixel-types.js";
import { checkSize, coordinates, pick, placeTypeOf, sample } from "./sample.js";
import { MEAN_OPTIONS, type MeanOptions } from "./window.js";

const INTERPOLATIONS = ["linear", "bicubic", "lanczos", "area", "bilinear", "nearest"] as const;

/** Where the centre of each new row or column lies in the source. With `whole`, the pixel that it falls in. */
function centres<D extends DType>(image: Image, axis: number, to: number, whole: boolean): NDArray<D> {
  const [from, type, own] = [image.shape[axis], placeTypeOf(image), coordinates(image, axis, to)];
  const ratio = type === "float32" ? [Math.fround(from) / Math.fround(to), 1] : [from, to];
  return bind(centre, centreParams(own.dtype, type, whole), [own.node], [...ratio, from - 1]);
}

/** Shrinking by a whole factor is a slice, as long as float32 holds the middle of every pixel exactly. */
const isSlice = (from: number, to: number): boolean => from % to === 0 && from <= 2 ** 23;

function nearest(image: Image, shape: Shape): Image {
  const { node, dtype } = image;
  if (!isSlice(node.shape[0], shape[0]) || !isSlice(node.shape[1], shape[1]))
    return pick(image, centres(image, 0, shape[0], true), centres(image, 1, shape[1], true));
  const steps = shape.map((to, axis) => node.shape[axis] / to);
  const spans = steps.map((step, axis) => ({ axis, step, lowest: step >> 1 }));
  const picked: Image = bind(slice, { shape, spans }, [node]);
  return shape.length === 2 ? picked : bind(scattered, scatteredParams(dtype), [picked.node]);
}

/** One pass for each axis that changes, with floats between the two. */
function separable(source: Image, shape: Shape, filter: Filter, alpha: boolean, options: MeanOptions): Image {
  const from = source.node.shape;
  // The pass along the rows is the slower one, so it runs where there are fewer rows.
  const axes = (shape[0] < from[0] ? [0, 1] : [1, 0]).filter((axis) => shape[axis] !== from[axis]);
  const margins = [0, 1].map((axis) =>
    options.border && axes.includes(axis) ? marginOf(filter, from[axis], shape[axis]) : 0,
  );
  let image = options.border ? bordered(source, margins[0], margins[1], options) : copy(source);
  for (const axis of axes) {
    const [first, last] = [axis === axes[0], axis === axes.at(-1)];
    const pass = {
      axis,
      to: shape[axis],
      dtype: last ? source.dtype : floatTypeOf(source.dtype),
      filter,
      margin: margins[axis],
      premultiplies: alpha && first,
      unpremultiplies: alpha && last,
      rounding: roundingOf(options),
    };
    image = bind(resample, pass, [image.node]);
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
export const resize = defineFilter(
  "resize",
  ["value", ["interpolation", ...MEAN_OPTIONS]],
  (image, size: readonly number[], options: ResizeOptions = {}) => {
    const shape = checkSize(image, size);
    const interpolation = checkChoice("interpolation", options.interpolation ?? "linear", INTERPOLATIONS);
    const alpha = usesAlpha(image, options, isRgba(image));
    // A misspelt border or rounding is refused even where it would have no effect.
    borderOf(options);
    roundingOf(options);
    if (interpolation === "nearest" || shape.includes(0)) return nearest(image, shape);
    if (interpolation !== "bilinear") return separable(image, shape, interpolation, alpha, options);
    const places = [0, 1].map((axis) => centres<FloatDType>(image, axis, shape[axis], false));
    return sample(image, places, options);
  },
);
