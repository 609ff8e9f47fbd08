// Sums, minima and maxima of a window, in time that grows with the logarithm of its size.

import { asOne } from "../array/as-one.js";
import { bind } from "../array/bind.js";
import { sameDType } from "../array/define.js";
import { isFloat } from "../core/dtype.js";
import { powerOfTwoAbove, sizeOf } from "../core/shape.js";
import { astype } from "../numpy/choosing.js";
import { conformed } from "../numpy/conformed.js";
import { asPixels, checkImage, defineFilter, type Image } from "./image.js";
import { type Fold, foldRuns, PARTS } from "./ops/fold-runs.js";
import type { Extent } from "./ops/window.js";
import { sumTypeOf } from "./pixel-types.js";
import {
  checkWindow,
  filterWindows,
  MEAN_OPTIONS,
  type MeanOptions,
  WINDOW_OPTIONS,
  type WindowOptions,
  type WindowSize,
} from "./window.js";

/** A longer run is folded from the results for shorter ones. */
const LONGEST_DIRECT = 9;

export const foldAlong = asOne("foldAlong", (image: Image, axis: number, length: number, fold: Fold): Image => {
  const part = length > LONGEST_DIRECT ? Math.floor(length / PARTS) : 0;
  const inputs = part > 0 ? [image.node, foldAlong(image, axis, part, fold).node] : [image.node];
  return bind(foldRuns, { name: fold.name, dtype: fold.dtype, scale: fold.scale, axis, length, part }, inputs);
});

export const foldWindows = (image: Image, [height, width]: Extent, across: Fold, down = across): Image =>
  foldAlong(foldAlong(image, 1, width, across), 0, height, down);

/** The mean of each window. For integers it is exact before it is rounded. */
export const box = defineFilter(
  "box",
  ["value", MEAN_OPTIONS],
  (source, size: WindowSize, options: MeanOptions = {}) => {
    const extent = checkWindow(size);
    return filterWindows(source, extent, options, (image, rounding, dtype) => {
      const area = sizeOf(extent);
      // Floats are scaled down before they are added, so that no sum overflows. A power of two changes no digit.
      const [down, across] = extent.map(
        (side): Fold => ({
          name: "sum",
          dtype: sumTypeOf(dtype, area),
          scale: isFloat(dtype) ? 1 / powerOfTwoAbove(side) : 1,
        }),
      );
      return asPixels(foldWindows(image, extent, across, down), dtype, rounding, area * across.scale * down.scale);
    });
  },
);

const morphology = (name: string, pick: "min" | "max") =>
  sameDType(name, ["value", WINDOW_OPTIONS], (img, size: WindowSize, options: WindowOptions = {}) => {
    const [source, extent] = [checkImage(img.dtype === "bool" ? astype(img, "uint8") : img), checkWindow(size)];
    const result = filterWindows(source, extent, options, (image, _, dtype) =>
      foldWindows(image, extent, { name: pick, dtype, scale: 1 }),
    );
    return conformed(result, img.dtype);
  });

/** The least pixel of each window, or NaN if it has one. It takes bool too. */
export const erode = morphology("erode", "min");

/** The greatest pixel of each window, or NaN if it has one. It takes bool too. */
export const dilate = morphology("dilate", "max");
