// Warps: each pixel of the result reads the source at a place that a matrix, an angle or two arrays give.

import { bind } from "../array/bind.js";
import type { NDArray } from "../array/ndarray.js";
import { fromNested } from "../array/nested.js";
import { named } from "../core/call.js";
import { broadcastShapes, checkFinite } from "../core/check.js";
import { type FloatDType, isComplex } from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { range, showShape } from "../core/shape.js";
import { conformed } from "../numpy/conformed.js";
import { add, div } from "../numpy/elementwise.js";
import { checkNotEmpty, defineFilter, type Image } from "./image.js";
import { combine, combineParams } from "./ops/combine.js";
import { checkSize, coordinates, placeTypeOf, sample } from "./sample.js";
import { MEAN_OPTIONS, type MeanOptions } from "./window.js";

/** Rows of three numbers, or one list that goes down each column in turn. */
type Matrix = readonly number[] | readonly (readonly number[])[];

type Places = NDArray<FloatDType>[];

/** Options of `remap`. */
export interface RemapOptions extends MeanOptions {
  /** "bilinear" by default. */
  interpolation?: "nearest" | "bilinear";
}

/** Options of `warpAffine` and `warpPerspective`. */
export interface WarpOptions extends RemapOptions {
  /** The result's `[height, width]`. By default the source's. */
  size?: readonly number[];
}

/** Options of `rotate`. */
export interface RotateOptions extends WarpOptions {
  /** Whether the result is just large enough for all of the turned image. */
  expand?: boolean;
}

const REMAP_OPTIONS = [...MEAN_OPTIONS, "interpolation"];
const WARP_OPTIONS = [...REMAP_OPTIONS, "size"];

function rowsOfMatrix(matrix: Matrix, count: number): number[][] {
  const { data, shape } = fromNested(matrix, "float64");
  if (![`${count},3`, `${3 * count}`].includes(shape.join()))
    throw new ShapeError(named(`the matrix has ${count} rows of 3 numbers; got the shape ${showShape(shape)}.`));
  return range(count).map((i) => range(3).map((j) => data[shape.length === 2 ? 3 * i + j : count * j + i] as number));
}

/** For each row `[a, b, c]`, `a·x + b·y + c` at all pixels of the result. */
function linearPlaces(
  image: Image,
  rows: readonly number[][],
  size: readonly number[] = image.shape.slice(0, 2),
): Places {
  const shape = checkSize(image, size);
  const [y, x] = [0, 1].map((axis) => coordinates(image, axis, shape[axis]));
  const params = combineParams(placeTypeOf(image), true, x.dtype, y.dtype);
  return rows.map((row) => bind(combine, params, [x.node, y.node], row));
}

/** With the pixels' centres at whole numbers, also for "nearest", which `sample` rounds down. */
const sampleCentred = (image: Image, places: readonly NDArray[], options: RemapOptions): Image =>
  sample(
    image,
    (options.interpolation === "nearest" ? places.map((place) => add(place, 0.5)) : places) as Places,
    options,
  );

/**
 * Gives the pixel in column x and row y the source's value at `(a·x + b·y + c, d·x + e·y + f)`. The matrix is
 * `[[a, b, c], [d, e, f]]`, or the list `[a, d, b, e, c, f]`. Here "nearest" rounds a place down, as Arm does.
 *
 * @example cl.image.warpAffine(img, [[1, 0.2, 0], [0, 1, 0]], { border: "constant" })
 */
export const warpAffine = defineFilter(
  "warpAffine",
  ["value", WARP_OPTIONS],
  (image, matrix: Matrix, options: WarpOptions = {}) => {
    const [x, y] = linearPlaces(image, rowsOfMatrix(matrix, 2), options.size);
    return sample(image, [y, x], options);
  },
);

/**
 * As `warpAffine`, with a third row `[g, h, i]` in the matrix: the place is divided by `g·x + h·y + i`.
 *
 * @example cl.image.warpPerspective(img, [[1, 0, 0], [0, 1, 0], [0.001, 0, 1]], { border: "constant" })
 */
export const warpPerspective = defineFilter(
  "warpPerspective",
  ["value", WARP_OPTIONS],
  (image, matrix: Matrix, options: WarpOptions = {}) => {
    const [x, y, depth] = linearPlaces(image, rowsOfMatrix(matrix, 3), options.size);
    return sampleCentred(image, [div(y, depth), div(x, depth)], options);
  },
);

/** Exact for right angles. */
function cosineAndSine(degrees: number): number[] {
  const angle = ((degrees % 360) * Math.PI) / 180;
  return [Math.cos(angle), Math.sin(angle)].map((ratio) => (degrees % 90 === 0 ? Math.round(ratio) : ratio));
}

/**
 * Turns an image anticlockwise about its centre.
 *
 * @example cl.image.rotate(img, 30, { expand: true, border: "constant" })
 */
export const rotate = defineFilter(
  "rotate",
  ["value", [...WARP_OPTIONS, "expand"]],
  (image, degrees: number, options: RotateOptions = {}) => {
    if (options.expand && options.size) throw new TypeError(named("pass either a size or { expand: true }."));
    const [cos, sin] = cosineAndSine(checkFinite("degrees", degrees));
    const sides = image.shape.slice(0, 2);
    const expanded = sides.map((side, axis) => Math.ceil(side * Math.abs(cos) + sides[1 - axis] * Math.abs(sin)));
    const size = checkSize(image, options.size ?? (options.expand ? expanded : sides)).slice(0, 2);
    const [from, [y, x]] = [sides, size].map((lengths) => lengths.map((length) => (length - 1) / 2));
    const rows = [
      [sin, cos],
      [cos, -sin],
    ].map(([a, b], axis) => [a, b, from[axis] - a * x - b * y]);
    return sampleCentred(image, linearPlaces(image, rows, size), options);
  },
);

/**
 * The source at the columns `x` and the rows `y`, which broadcast to the result's `[height, width]`. The centres of the
 * pixels are at whole numbers.
 *
 * @example cl.image.remap(img, x.add(flowX), y.add(flowY))
 */
export const remap = defineFilter(
  "remap",
  ["array", "array", REMAP_OPTIONS],
  (image, x: NDArray, y: NDArray, options: RemapOptions = {}) => {
    const shape = broadcastShapes(x.shape, y.shape);
    if (shape.length !== 2)
      throw new ShapeError(named(`x and y must broadcast to [height, width]; got ${showShape(shape)}.`));
    if (isComplex(x.dtype) || isComplex(y.dtype)) throw new DTypeError(named("x and y must be real."));
    checkNotEmpty(image);
    const places = [y, x].map((place) => conformed(place, placeTypeOf(image), [1, 1, ...place.shape].slice(-2)));
    return sampleCentred(image, places, options);
  },
);
