// Scales an image to another size.

import { bind } from "../array/bind.js";
import type { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { checkChoice } from "../core/check.js";
import type { DType, FloatDType } from "../core/dtype.js";
import { type Shape, sameShape } from "../core/shape.js";
import { copy } from "../numpy/shapes.js";
import { slice } from "../ops/slice.js";
import type { Colour } from "./channels.js";
import { bordered, borderOf, defineFilter, type Image, isRgba, roundingOf, usesAlpha } from "./image.js";
import { resample } from "./ops/resample.js";
import { type Filter, marginOf, type Scaling } from "./ops/resample-weights.js";
import { centre, centreParams, scattered, scatteredParams } from "./ops/sampling.js";
import { floatTypeOf, whiteOf } from "./pixel-types.js";
import { checkSize, coordinates, pick, placeTypeOf, sample } from "./sample.js";
import { MEAN_OPTIONS, type MeanOptions } from "./window.js";

const INTERPOLATIONS = ["linear", "bicubic", "lanczos", "area", "bilinear", "nearest"] as const;
const FITS = ["fill", "contain", "cover"] as const;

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

/** What the scalings keep of these axes, which have been scaled already. `get` would compile a small offset in. */
function cropped(image: Image, scalings: readonly Scaling[], axes: readonly number[]): Image {
  const shape = image.shape.map((length, axis) => (axes.includes(axis) ? scalings[axis].count : length));
  if (sameShape(shape, image.shape)) return copy(image);
  const spans = shape.map((_, axis) => ({ axis, step: 1, lowest: axes.includes(axis) ? -1 : 0 }));
  return bind(
    slice,
    { shape, spans },
    [image.node],
    axes.map((axis) => scalings[axis].skipped),
  );
}

/** One pass for each axis that changes, with floats between the two. */
function separable(
  source: Image,
  scalings: readonly Scaling[],
  filter: Filter,
  alpha: boolean,
  options: MeanOptions,
): Image {
  const from = source.node.shape;
  // Pillow goes along the rows first, and clips the overshoot. Where that plays no part, the order is free: the pass along
  // the rows is the slower one, so it runs where there are fewer rows.
  const clips = (filter === "bicubic" || filter === "lanczos") && ["uint8", "uint16"].includes(source.dtype);
  const axes = (scalings[0].to < from[0] && !clips ? [0, 1] : [1, 0]).filter(
    (axis) => scalings[axis].to !== from[axis],
  );
  const margins = [0, 1].map((axis) =>
    options.border && axes.includes(axis) ? marginOf(filter, from[axis], scalings[axis].to) : 0,
  );
  let image = cropped(
    source,
    scalings,
    [0, 1].filter((axis) => !axes.includes(axis)),
  );
  if (options.border)
    image = bordered(
      image,
      margins.map((margin) => 2 * margin),
      options,
    );
  for (const axis of axes) {
    const [first, last] = [axis === axes[0], axis === axes.at(-1)];
    const pass = {
      axis,
      scaling: scalings[axis],
      dtype: last ? source.dtype : floatTypeOf(source.dtype),
      filter,
      margin: margins[axis],
      premultiplies: alpha && first,
      unpremultiplies: alpha && last,
      rounding: roundingOf(options),
      clipsAt: clips && !last ? whiteOf(source.dtype) : undefined,
    };
    image = bind(resample, pass, [image.node]);
  }
  return image;
}

/** How each axis is scaled and cut, for an image to fit a box. */
function scalingsFor(from: Shape, box: Shape, fit: (typeof FITS)[number]): Scaling[] {
  const factor = (fit === "cover" ? Math.max : Math.min)(box[0] / from[0], box[1] / from[1]);
  return [0, 1].map((axis) => {
    const to = fit === "fill" || box.includes(0) ? box[axis] : Math.max(1, Math.round(from[axis] * factor));
    const count = Math.min(to, box[axis]);
    return { to, skipped: Math.floor((to - count) / 2), count };
  });
}

function scale(image: Image, scalings: readonly Scaling[], options: ResizeOptions): Image {
  const interpolation = checkChoice("interpolation", options.interpolation ?? "linear", INTERPOLATIONS);
  const alpha = usesAlpha(image, options, isRgba(image));
  const shape = checkSize(
    image,
    scalings.map(({ to }) => to),
  );
  if (interpolation === "nearest" || shape.includes(0)) return cropped(nearest(image, shape), scalings, [0, 1]);
  if (interpolation !== "bilinear") return separable(image, scalings, interpolation, alpha, options);
  const places = [0, 1].map((axis) => cropped(centres<FloatDType>(image, axis, shape[axis], false), scalings, [axis]));
  return sample(image, places as NDArray<FloatDType>[], options);
}

/** Options of `resize`. */
export interface ResizeOptions extends MeanOptions {
  /**
   * "linear" (the default), "bicubic" and "lanczos" are Pillow's filters, whose windows widen as the image shrinks.
   * "area" is the mean of all that a new pixel covers. "bilinear" and "nearest" read only four pixels, or one.
   */
  interpolation?: (typeof INTERPOLATIONS)[number];
  /**
   * "fill" (the default) stretches the image to the size. The others keep its proportions: "contain" gives the largest
   * image that lies within the size, and "cover" fills the size and cuts off what sticks out, equally on both sides.
   */
  fit?: (typeof FITS)[number];
  /** With "contain", the colour around the image that brings it to the whole size. */
  background?: Colour;
}

/**
 * Scales an image to `[height, width]`.
 *
 * @example cl.image.resize(img, [240, 320], { fit: "cover", interpolation: "lanczos" })
 */
export const resize = defineFilter(
  "resize",
  ["value", ["interpolation", "fit", "background", ...MEAN_OPTIONS]],
  (image, size: readonly number[], options: ResizeOptions = {}) => {
    const [box, fit] = [checkSize(image, size), checkChoice("fit", options.fit ?? "fill", FITS)];
    const { background } = options;
    if (background !== undefined && fit !== "contain")
      throw new TypeError(named('a background needs { fit: "contain" }.'));
    // A misspelt border or rounding is refused even where it would have no effect.
    borderOf(options);
    roundingOf(options);
    const scaled = scale(image, scalingsFor(image.shape, box, fit), options);
    if (background === undefined || scaled.size === 0) return scaled;
    const gaps = [0, 1].map((axis) => box[axis] - scaled.shape[axis]);
    return bordered(scaled, gaps, { border: "constant", value: background });
  },
);
