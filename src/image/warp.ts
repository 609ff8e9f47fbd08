// Affine warps.
import type { NDArray } from "../array/ndarray.js";
import { fromNested } from "../array/nested.js";
import type { DType } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { checkChoice, checkOptions } from "../core/options.js";
import { range, showShape } from "../core/shape.js";
import { type Rule, ruleFor } from "../graph/rule.js";
import type { ScalarType } from "../ir/kernel.js";
import { imageOf, resultOf } from "./image.js";
import { checkSize, places, placeTypeOf, sample } from "./sample.js";
import { MEAN_OPTIONS, type MeanOptions } from "./window.js";

const affineRule = (type: ScalarType): Rule =>
  ruleFor(`affine ${type}`, () => ({
    kind: "map",
    name: "warp",
    cost: 6,
    scalarTypes: [type, type, type],
    indices: (at) => at,
    emit: ({ indices: [y, x], scalars: [perColumn, perRow, shift] }) => [
      x.cast(type).mul(perColumn).add(y.cast(type).mul(perRow)).add(shift),
    ],
  }));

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
export function warpAffine<D extends DType>(
  img: NDArray<D>,
  matrix: readonly number[] | readonly (readonly number[])[],
  options: WarpOptions = {},
): NDArray<D> {
  checkOptions("warpAffine", options, [...MEAN_OPTIONS, "interpolation", "size"]);
  checkChoice("warpAffine", "interpolation", options.interpolation ?? "bilinear", ["nearest", "bilinear"]);
  const image = imageOf("warpAffine", img);
  const shape = checkSize("warpAffine", image, options.size ?? image.shape.slice(0, 2));
  const given = fromNested(matrix, "float64");
  const numbers = [...(given.data as Float64Array)];
  if (!["2,3", "6"].includes(given.shape.join())) {
    throw new ShapeError(`warpAffine: the matrix has 2 rows of 3 numbers; got the shape ${showShape(given.shape)}.`);
  }
  const row = (k: number): number[] => range(3).map((j) => numbers[given.shape.length === 2 ? 3 * k + j : 2 * j + k]);
  const type = placeTypeOf(image);
  const sources = [1, 0].map((k) => places(affineRule(type), shape.slice(0, 2), type, row(k), image));
  return resultOf(sample("warpAffine", image, sources, shape, options));
}
