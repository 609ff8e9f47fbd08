// Filters for which each pixel depends on the whole image, or on much of it.

import { define } from "../array/define.js";
import { positions } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { bytesOf, type DType, isFloat, isSigned } from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import { range } from "../core/shape.js";
import { astype, where } from "../numpy/choosing.js";
import { cumsum } from "../numpy/cumulative.js";
import { add, div, eq, floor, ge, gt, mul, ne, or, sub } from "../numpy/elementwise.js";
import { bincount } from "../numpy/histogram.js";
import { get, take } from "../numpy/indexing.js";
import { stack } from "../numpy/joining.js";
import { min, sum } from "../numpy/reductions.js";
import { copy, flatten } from "../numpy/shapes.js";
import { searchsorted, sort } from "../numpy/sort.js";
import { checkImage, checkResultType, defineFilter } from "./image.js";
import { floatTypeOf, whiteOf } from "./pixel-types.js";

/** `ranks` says how many of the channel's pixels are no brighter than each. `count` leaves out those that are NaN. */
function equalized(pixels: NDArray, ranks: NDArray, count: NDArray | number): NDArray {
  const { dtype } = pixels;
  const darkest = min(where(gt(ranks, 0), ranks, count));
  const [above, others] = [ranks, count].map((rank) => astype(sub(rank, darkest), floatTypeOf(dtype)));
  const level = mul(div(above, others), whiteOf(dtype));
  const rounded = isFloat(dtype) ? level : add(floor(level), ge(sub(level, floor(level)), 0.5));
  return where(or(eq(darkest, count), ne(pixels, pixels)), pixels, astype(rounded, dtype));
}

function equalizeChannel(pixels: NDArray): NDArray {
  const { dtype, size, node } = pixels;
  if (dtype !== "uint8" && dtype !== "uint16") {
    const ranks = searchsorted(sort(flatten(pixels)), pixels, { side: "right" });
    return equalized(pixels, ranks, isFloat(dtype) ? sum(eq(pixels, pixels)) : size);
  }
  const length = whiteOf(dtype) + 1;
  const levels = astype(positions([length], node.placement), dtype);
  return take(equalized(levels, cumsum(bincount(flatten(pixels), { length })), size), pixels);
}

/** Spreads each channel's values evenly from 0 to the type's greatest value, or to 1 for floats. A flat channel stays, and so does NaN. */
export const equalize = defineFilter("equalize", [], (image) => {
  if (image.size === 0) return copy(image);
  if (image.ndim === 2) return equalizeChannel(image);
  const channels = range(image.shape[2]).map((channel) => equalizeChannel(get(image, "...", channel)));
  return stack(channels, { axis: 2 });
});

type IntegralOf<D extends DType> = D extends `uint${string}`
  ? "uint32" | "float64" | "uint64"
  : D extends `int${string}`
    ? "int32" | "float64" | "int64"
    : D;

/** The first type that holds any sum of so many pixels. float64 comes before 64-bit integers since it gives numbers. */
function typeForSums(dtype: DType, pixels: number): DType {
  if (isFloat(dtype)) return dtype;
  const signed = isSigned(dtype);
  const span = pixels * (2 ** (8 * bytesOf(dtype)) - Number(!signed));
  if (span < 2 ** 32) return signed ? "int32" : "uint32";
  return span <= 2 ** 53 ? "float64" : signed ? "int64" : "uint64";
}

/** Options of `integral`. */
export interface IntegralOptions<R extends DType = DType> {
  /** The type of the sums. By default a float image's own, and for integers one that holds them all. */
  dtype?: R;
}

/**
 * The sum of each pixel and all those above it and to its left. Integer sums are exact: they have 32 bits, unless
 * a picture of that size and type could overflow those.
 */
export const integral = define(
  "integral",
  ["array", ["dtype"]],
  <D extends DType, R extends DType = IntegralOf<D>>(img: NDArray<D>, options: IntegralOptions<R> = {}): NDArray<R> => {
    const { dtype, shape } = checkImage(img);
    checkResultType(options.dtype);
    const sumType = options.dtype ?? typeForSums(dtype, shape[0] * shape[1]);
    if (isFloat(dtype) && !isFloat(sumType))
      throw new DTypeError(named(`the sums of ${dtype} pixels need a float dtype; got ${sumType}.`));
    const pixels: NDArray = sumType === "float64" ? astype(img, sumType) : img;
    const across = astype(cumsum(pixels, { axis: 1 }), sumType);
    return astype(cumsum(across, { axis: 0 }), sumType) as NDArray<R>;
  },
);
