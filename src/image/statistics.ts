// Filters for which each pixel depends on the whole image, or on much of it.
import { stack } from "../array/compose.js";
import { get, take } from "../array/indexing.js";
import { positions } from "../array/make.js";
import type { NDArray } from "../array/ndarray.js";
import { add, astype, div, eq, floor, ge, gt, mul, ne, or, sub, where } from "../array/operators.js";
import { min, sum } from "../array/reduce.js";
import { flatten } from "../array/reshape.js";
import { type DType, isFloat, isSigned } from "../core/dtype.js";
import { range } from "../core/shape.js";
import { bincount } from "../routines/order/bincount.js";
import { searchsorted } from "../routines/order/search.js";
import { sort } from "../routines/order/sort.js";
import { cumsum } from "../routines/scan/cumulative.js";
import { floatTypeOf, imageOf, whiteOf } from "./image.js";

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
export function equalize<D extends DType>(img: NDArray<D>): NDArray<D> {
  const { shape, size } = imageOf("equalize", img);
  if (size === 0) return get(img, "...");
  if (shape.length === 2) return equalizeChannel(img) as NDArray<D>;
  const channels = range(shape[2]).map((channel) => equalizeChannel(get(img, "...", channel)));
  return stack(channels, { axis: 2 }) as NDArray<D>;
}

type IntegralOf<D extends DType> = D extends `uint${string}` ? "uint32" : D extends `int${string}` ? "int32" : D;

/**
 * The sum of each pixel and all those above it and to its left. Integers are summed in 32 bits and wrap, which leaves
 * the sum of any box right as long as that fits.
 */
export function integral<D extends DType>(img: NDArray<D>): NDArray<IntegralOf<D>> {
  const { dtype } = imageOf("integral", img);
  const sumType = isFloat(dtype) ? dtype : isSigned(dtype) ? "int32" : "uint32";
  const across = astype(cumsum(img, { axis: 1 }), sumType);
  return astype(cumsum(across, { axis: 0 }), sumType) as NDArray<IntegralOf<D>>;
}
