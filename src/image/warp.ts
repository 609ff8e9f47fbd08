// Affine warps.

import { bind } from "../array/bind.js";
import type { NDArray } from "../array/ndarray.js";
import { fromNested } from "../array/nested.js";
import { named } from "../core/call.js";
import { checkChoice } from "../core/check.js";
import type { FloatDType } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { range, showShape } from "../core/shape.js";
import { defineFilter } from "./image.js";
import { combine, combineParams } from "./ops/combine.js";
import { checkSize, coordinates, placeTypeOf, sample } from "./sample.js";
import { MEAN_OPTIONS, type MeanOptions } from "./window.js";

function rowsOfMatrix(matrix: readonly number[] | readonly (readonly number[])[]): number[][] {
  const { data, shape } = fromNested(matrix, "float64");
  if (!["2,3", "6"].includes(shape.join()))
    throw new ShapeError(named(`the matrix has 2 rows of 3 numbers; got the shape ${showShape(shape)}.`));
  return range(2).map((i) => range(3).map((j) => data[shape.length === 2 ? 3 * i + j : 2 * j + i] as number));
}

/** Options of `warpAffine`. */
export interface WarpOptions extends MeanOptions {
  /** "bilinear" by default. "nearest" takes the pixel that a place falls in. */
  interpolation?: "nearest" | "bilinear";
  /** The result's `[height, width]`. By default the source's. */
  size?: readonly number[];
}

/**
 * Gives the pixel in column x and row y the source's value at `(a·x + b·y + c, d·x + e·y + f)`. The matrix is
 * `[[a, b, c], [d, e, f]]`, or the list `[a, d, b, e, c, f]`.
 *
 * @example cl.image.warpAffine(img, [[1, 0.2, 0], [0, 1, 0]], { border: "constant" })
 */
export const warpAffine = defineFilter(
  "warpAffine",
  ["value", [...MEAN_OPTIONS, "interpolation", "size"]],
  (image, matrix: readonly number[] | readonly (readonly number[])[], options: WarpOptions = {}) => {
    checkChoice("interpolation", options.interpolation ?? "bilinear", ["nearest", "bilinear"]);
    const shape = checkSize(image, options.size ?? image.shape.slice(0, 2));
    const [y, x] = [0, 1].map((axis) => coordinates(image, axis, shape[axis]));
    const params = combineParams(placeTypeOf(image), true, x.dtype, y.dtype);
    const [across, down] = rowsOfMatrix(matrix).map(
      (row): NDArray<FloatDType> => bind(combine, params, [x.node, y.node], row),
    );
    return sample(image, [down, across], options);
  },
);
