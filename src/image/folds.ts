// Sums, minima and maxima of a square window, in time that grows with the logarithm of its size.

import { asOne } from "../array/as-one.js";
import { bind } from "../array/bind.js";
import { isFloat } from "../core/dtype.js";
import { asPixels, defineFilter, type Image } from "./image.js";
import { type Fold, foldRuns, PARTS } from "./ops/fold-runs.js";
import { sumTypeOf } from "./pixel-types.js";
import { filterWindows, MEAN_OPTIONS, type MeanOptions, WINDOW_OPTIONS, type WindowOptions } from "./window.js";

/** A longer run is folded from the results for shorter ones. */
const LONGEST_DIRECT = 9;

export const foldAlong = asOne("foldAlong", (image: Image, axis: number, length: number, fold: Fold): Image => {
  const part = length > LONGEST_DIRECT ? Math.floor(length / PARTS) : 0;
  const inputs = part > 0 ? [image.node, foldAlong(image, axis, part, fold).node] : [image.node];
  return bind(foldRuns, { name: fold.name, dtype: fold.dtype, scale: fold.scale, axis, length, part }, inputs);
});

const foldSquares = (image: Image, size: number, fold: Fold): Image =>
  foldAlong(foldAlong(image, 1, size, fold), 0, size, fold);

/** The mean of each `size` by `size` window. For integers it is exact before it is rounded. */
export const box = defineFilter("box", ["value", MEAN_OPTIONS], (source, size: number, options: MeanOptions = {}) =>
  filterWindows(source, [size, size], options, (image, rounding, dtype) => {
    // Floats are scaled down before they are added, so that no sum overflows. A power of two changes no digit.
    const scale = isFloat(dtype) ? 2 ** -Math.ceil(Math.log2(size)) : 1;
    const sums = foldSquares(image, size, { name: "sum", dtype: sumTypeOf(dtype, size * size), scale });
    return asPixels(sums, dtype, rounding, (size * scale) ** 2);
  }),
);

const morphology = (name: string, pick: "min" | "max") =>
  defineFilter(name, ["value", WINDOW_OPTIONS], (source, size: number, options: WindowOptions = {}) =>
    filterWindows(source, [size, size], options, (image, _, dtype) =>
      foldSquares(image, size, { name: pick, dtype, scale: 1 }),
    ),
  );

/** The least pixel of each `size` by `size` window, or NaN if it has one. */
export const erode = morphology("erode", "min");

/** The greatest pixel of each `size` by `size` window, or NaN if it has one. */
export const dilate = morphology("dilate", "max");
