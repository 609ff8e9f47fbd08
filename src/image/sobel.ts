// Sobel's gradients.
import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { bytesOf, type DType, isFloat, signedOfBytes } from "../core/dtype.js";
import { memo } from "../core/memo.js";
import { range } from "../core/shape.js";
import { identified } from "../graph/primitive.js";
import type { ScalarType } from "../ir/kernel.js";
import { BORDER_OPTIONS, type BorderOptions, bordered, checkImage } from "./image.js";
import { binomials } from "./linear.js";
import { correlate } from "./ops/correlate.js";

const MAX_SOBEL = 7;

/** A difference along `axis`, smoothed along the other. */
const sobelParams = memo((axis: number, size: number, dtype: ScalarType) => {
  const inner = binomials(size - 2);
  const slope = range(size).map((k) => (inner[k - 2] ?? 0) - (inner[k] ?? 0));
  const [down, across] = axis === 0 ? [slope, binomials(size)] : [binomials(size), slope];
  return identified({ extent: [size, size] as const, dtype, fixed: { down, across, scale: 1 } });
});

/** Options of `sobel`. */
export interface SobelOptions<S extends number = number> extends BorderOptions {
  /** 3 (the default), 5 or 7. */
  size?: S;
}

type GradientOf<D extends DType, S extends number> = D extends "uint8" | "int8"
  ? S extends 3 | 5
    ? "int16"
    : S extends 7
      ? "int32"
      : "int16" | "int32"
  : D extends "uint16" | "int16"
    ? "int32"
    : D extends "uint32" | "int32"
      ? "int64"
      : D;

/**
 * The unscaled gradients: `dx` is right minus left, and `dy` below minus above. Integers get a sign and twice the bits,
 * and at size 7 at least 32, so every gradient fits.
 */
export const sobel = define(
  "sobel",
  ["array", [...BORDER_OPTIONS, "size"]],
  <D extends DType, S extends number = 3>(
    img: NDArray<D>,
    options: SobelOptions<S> = {},
  ): { dx: NDArray<GradientOf<D, S>>; dy: NDArray<GradientOf<D, S>> } => {
    const size: number = options.size ?? 3;
    if (size !== 3 && size !== 5 && size !== MAX_SOBEL)
      throw new RangeError(named(`size must be 3, 5 or 7; got ${size}.`));
    const { node, dtype } = bordered(checkImage(img), size >> 1, size >> 1, options);
    const sumType = isFloat(dtype) ? dtype : signedOfBytes(Math.max(2 * bytesOf(dtype), size === MAX_SOBEL ? 4 : 2));
    const along = (axis: number): NDArray<GradientOf<D, S>> =>
      bind(correlate, sobelParams(axis, size, sumType), [node]);
    return { dx: along(1), dy: along(0) };
  },
);
