// Reads an image at any places: the nearest pixel, or a blend of the four around.
import { bind } from "../array/bind.js";
import { strided } from "../array/fill.js";
import { describeValue, type NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { checkChoice, checkShape } from "../core/check.js";
import type { FloatDType } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { range, type Shape, showShape } from "../core/shape.js";
import type { Node } from "../graph/node.js";
import { gatherAt } from "../numpy/index-arrays.js";
import { reshape } from "../numpy/shapes.js";
import { channelOf } from "./channels.js";
import {
  bordered,
  borderOf,
  checkNotEmpty,
  type Image,
  isRgba,
  roundingOf,
  truncating,
  usesAlpha,
  withAlpha,
} from "./image.js";
import { blendWords, blendWordsParams, packPixels, packPixelsParams, unpackPixels } from "./ops/pixel-words.js";
import { blend, blendParams, pixelAt, pixelAtParams } from "./ops/sampling.js";
import type { MeanOptions } from "./window.js";

/** The shape of `image` at another `[height, width]`. */
export function checkSize(image: Image, size: Shape): Shape {
  if (typeof size === "object" && !Array.isArray(size))
    throw new TypeError(named(`a size is [height, width]; got ${describeValue(size)}.`));
  const shape = checkShape(size);
  if (shape.length !== 2) throw new ShapeError(named(`a size is [height, width]; got ${showShape(shape)}.`));
  checkNotEmpty(image);
  return checkShape([...shape, ...image.node.shape.slice(2)]);
}

/** The type of places in an image. Arm's bits need float32. */
export const placeTypeOf = ({ dtype }: Image): FloatDType => (dtype === "float64" ? dtype : "float32");

/** The numbers of the rows, as `[length, 1]`, or of the columns, as `[1, length]`, on the image's device. */
export const coordinates = (image: NDArray, axis: number, length: number): NDArray<"int32" | "int64"> =>
  strided([1, 1].with(axis, length), [1, 1], 0, length - 1, image.node.placement);

/** The pixels at these rows and columns, which broadcast together and are in range. */
export const pick = (image: Image, rows: NDArray, columns: NDArray): Image =>
  gatherAt(image, [rows, columns], [0, 1], 0);

/** The source at the places `[y, x]`, which broadcast to the result's height and width. */
export function sample(
  source: Image,
  places: readonly NDArray<FloatDType>[],
  options: MeanOptions & { interpolation?: string },
): Image {
  const [border, rounding] = [borderOf(options), roundingOf(options)];
  const alpha = usesAlpha(source, options, isRgba(source));
  const margin = border === "constant" ? 1 : 0;
  const padded = margin ? bordered(source, [2 * margin, 2 * margin], options) : source;
  const placeType = places[0].dtype;
  const params = pixelAtParams(placeType, border === "reflect");
  const pixels = (axis: number, shift: number): NDArray =>
    bind(pixelAt, params, [places[axis].node], [shift + margin, padded.shape[axis] - 1]);
  if (checkChoice("interpolation", options.interpolation ?? "bilinear", ["nearest", "bilinear"]) === "nearest")
    return pick(padded, pixels(0, 0), pixels(1, 0));
  const [rows, columns] = [0, 1].map((axis) => [pixels(axis, 0), pixels(axis, 1)]);
  const cornersOf = (image: Image): Node[] =>
    rows.flatMap((row) => columns.map((column) => pick(image, row, column).node));
  const channels = source.shape[2] ?? 1;
  // Places that differ all along both axes are a warp's, which are scattered.
  if (source.dtype === "uint8" && channels > 1 && channels <= 4 && places.every(({ shape }) => !shape.includes(1))) {
    const bytes = range(channels).map((channel) => channelOf(padded, channel).node);
    const corners = cornersOf(bind(packPixels, packPixelsParams(channels), bytes));
    const words = bind(blendWords, blendWordsParams(channels, alpha, alpha ? rounding : truncating(rounding)), [
      ...corners,
      ...places.map(({ node }) => node),
    ]);
    return bind(unpackPixels, channels, [words.node]);
  }
  const forChannels = places.map((place) => (source.ndim === 2 ? place : reshape(place, [...place.shape, 1])).node);
  const blended = (image: Image): Image =>
    bind(blend, blendParams(image.dtype, placeType, truncating(rounding)), [...cornersOf(image), ...forChannels]);
  return alpha ? withAlpha(padded, source.dtype, rounding, blended) : blended(padded);
}
