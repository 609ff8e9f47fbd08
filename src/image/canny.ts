// Canny's edge detector.

import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import { filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { checkChoice } from "../core/check.js";
import { isFloat } from "../core/dtype.js";
import { range } from "../core/shape.js";
import { astype, where } from "../numpy/choosing.js";
import { abs, add, gt, square } from "../numpy/elementwise.js";
import { channelOf } from "./channels.js";
import { bordered, checkImage, checkNotEmpty, type Image } from "./image.js";
import { sobel } from "./linear.js";
import { regionsWith } from "./masks.js";
import { thinEdges } from "./ops/thin-edges.js";
import { floatTypeOf, whiteOf } from "./pixel-types.js";

/** The magnitude, or with `squares` its square, and then dx and dy. */
function gradientOf(image: Image, squares: boolean): NDArray[] {
  const { dx, dy } = sobel(image);
  const [x, y] = [dx, dy].map((part) => (squares ? square(astype(part, floatTypeOf(part.dtype))) : abs(part)));
  return [add(x, y), dx, dy];
}

/** Each pixel takes the gradient of the first channel in which that is steepest. */
function steepestGradient(image: Image, squares: boolean): NDArray[] {
  if (image.ndim === 2) return gradientOf(image, squares);
  return range(image.shape[2])
    .map((channel) => gradientOf(channelOf(image, channel), squares))
    .reduce((best, next) => {
      const isSteeper = gt(next[0], best[0]);
      return best.map((part, k) => where(isSteeper, next[k], part));
    });
}

/** Options of `canny`. */
export interface CannyOptions {
  /** The gradient's magnitude: `|dx| + |dy|` for "l1", the default, and its length for "l2". */
  norm?: "l1" | "l2";
}

/**
 * Edges one pixel wide, as 255 on 0 in uint8. An edge follows the crest of Sobel's gradient for as long as that is above
 * `low`, and must somewhere be above `high`. It doesn't blur the image first.
 *
 * @example cl.image.canny(cl.image.gaussian(gray, { sigma: 1.4 }), 50, 150)
 */
export const canny = define(
  "canny",
  ["array", "value", "value", ["norm"]],
  (img: NDArray, low: number, high: number, options: CannyOptions = {}): NDArray<"uint8"> => {
    const image = checkImage(img);
    const squares = checkChoice("norm", options.norm ?? "l1", ["l1", "l2"]) === "l2";
    if (![low, high].every((level) => typeof level === "number" && level >= 0))
      throw new RangeError(named(`low and high must be numbers, 0 or more; got ${String(low)} and ${String(high)}.`));
    checkNotEmpty(image);
    const [magnitude, dx, dy] = steepestGradient(image, squares);
    const levels = [Math.min(low, high), Math.max(low, high)]
      .map((level) => (squares ? level ** 2 : level))
      .map((level) => (isFloat(image.dtype) ? level : Math.floor(level)))
      .map((level) => (isFloat(magnitude.dtype) ? level : Math.min(level, whiteOf(magnitude.dtype), 2 ** 53)));
    const around = bordered(magnitude as Image, [2, 2], { border: "constant" });
    const crests = bind(thinEdges, undefined, [around.node, dx.node, dy.node], levels);
    return where(regionsWith(gt(crests, 0), gt(crests, 1)), filled([], 255, "uint8", image.node.placement), 0);
  },
);
