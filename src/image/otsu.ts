// Otsu's choice of a threshold.

import { positions } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { bytesOf, integerRange, isFloat } from "../core/dtype.js";
import { range } from "../core/shape.js";
import { astype, where } from "../numpy/choosing.js";
import { cumsum } from "../numpy/cumulative.js";
import { add, and, div, gt, isFinite as isFiniteAt, le, mul, square, sub } from "../numpy/elementwise.js";
import { countBins } from "../numpy/histogram.js";
import { get } from "../numpy/indexing.js";
import { stack } from "../numpy/joining.js";
import { argmax, max, min } from "../numpy/reductions.js";
import { flatten } from "../numpy/shapes.js";
import { channelOf } from "./channels.js";
import { checkNotEmpty, defineFilter } from "./image.js";
import { floatTypeOf } from "./pixel-types.js";

/** For pixels with more values than these. */
const BINS = 2 ** 16;

/** As `bincount`, without its test of each bin. */
const countsOf = (bins: NDArray, length: number): NDArray =>
  countBins({ name: "histogram", skips: false }, bins, length, undefined);

/** The last bin of the lower class, for the split with the most variance between the classes. */
function bestSplit(counts: NDArray): NDArray {
  const weights = astype(counts, "float64");
  const [below, moment] = [cumsum(weights), cumsum(mul(weights, positions(counts.shape, counts.node.placement)))];
  const [all, whole] = [get(below, -1), get(moment, -1)];
  const pairs = mul(below, sub(all, below));
  const between = div(square(sub(mul(whole, below), mul(moment, all))), pairs);
  return argmax(where(gt(pairs, 0), between, 0));
}

function levelOf(pixels: NDArray): NDArray {
  const { dtype } = pixels;
  if (!isFloat(dtype) && bytesOf(dtype) <= 2) {
    const [least, greatest] = integerRange(dtype).map(Number);
    const bins = least === 0 ? pixels : sub(astype(pixels, "int32"), least);
    return astype(add(bestSplit(countsOf(bins, greatest - least + 1)), least), dtype);
  }
  // In halves, since the range itself may overflow.
  const [halves, isCounted] = [mul(astype(pixels, floatTypeOf(dtype)), 0.5), isFiniteAt(pixels)];
  const [low, high] = [min(where(isCounted, halves, Infinity)), max(where(isCounted, halves, -Infinity))];
  const bins = where(isCounted, astype(mul(div(sub(halves, low), sub(high, low)), BINS - 1), "int32"), BINS);
  const split = bestSplit(get(countsOf(bins, BINS + 1), ":-1"));
  return max(
    where(and(isCounted, le(bins, split)), pixels, isFloat(dtype) ? -Infinity : Number(integerRange(dtype)[0])),
  );
}

/**
 * The level that best parts dark pixels from bright ones, which are above it. It is a 0-d array of the image's dtype, or has
 * one level for each channel.
 *
 * @example cl.image.threshold(gray, cl.image.otsu(gray))
 */
export const otsu = defineFilter("otsu", [], (image) => {
  checkNotEmpty(image);
  if (image.ndim === 2) return levelOf(flatten(image));
  return stack(range(image.shape[2]).map((channel) => levelOf(flatten(channelOf(image, channel)))));
});
