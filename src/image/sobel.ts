// Sobel's gradients.
import { NDArray } from "../array/ndarray.js";
import { bytesOf, type DType, isFloat, signedOfBytes } from "../core/dtype.js";
import { checkOptions } from "../core/options.js";
import { range } from "../core/shape.js";
import type { Rule } from "../graph/rule.js";
import type { ScalarType } from "../ir/kernel.js";
import { binomials, mirroredSum } from "./binomial.js";
import { BORDER_OPTIONS, type BorderOptions, bordered, imageOf, resultOf } from "./image.js";
import { rowsOf, slide, windowRule } from "./window.js";

const MAX_SOBEL = 7;

/** A difference along `axis`, smoothed along the other. Rows are summed first, which neighbouring rows can share. */
const sobelRule = (axis: number, size: number, dtype: ScalarType): Rule =>
  windowRule(`sobel ${axis} ${dtype}`, [size, size], () => {
    const inner = binomials(size - 2);
    const slope = range(size).map((k) => (inner[k - 2] ?? 0) - (inner[k] ?? 0));
    const [down, across] = axis === 0 ? [slope, binomials(size)] : [binomials(size), slope];
    return {
      name: "sobel",
      cost: size * size,
      emit(pixels) {
        const widened = pixels.map((pixel) => pixel.cast(dtype));
        const rows = rowsOf(widened, size).map((row) => mirroredSum(row, across));
        return mirroredSum(rows, down);
      },
    };
  });

/** Options of `sobel`. */
export interface SobelOptions<S extends number = number> extends BorderOptions {
  /** 3 (the default), 5 or 7. */
  size?: S;
}

const SOBEL_OPTIONS = [...BORDER_OPTIONS, "size"];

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
export function sobel<D extends DType, S extends number = 3>(
  img: NDArray<D>,
  options: SobelOptions<S> = {},
): { dx: NDArray<GradientOf<D, S>>; dy: NDArray<GradientOf<D, S>> } {
  checkOptions("sobel", options, SOBEL_OPTIONS);
  const size: number = options.size ?? 3;
  if (size !== 3 && size !== 5 && size !== MAX_SOBEL)
    throw new RangeError(`sobel: size must be 3, 5 or 7; got ${size}.`);
  const image = bordered("sobel", imageOf("sobel", img), size, size, options);
  const bytes = Math.max(2 * bytesOf(image.dtype), size === MAX_SOBEL ? 4 : 2);
  const dtype = isFloat(image.dtype) ? image.dtype : signedOfBytes(bytes);
  const [dy, dx] = [0, 1].map((axis) => slide(sobelRule(axis, size, dtype), [image], [size, size], dtype));
  return { dx: new NDArray(dx), dy: resultOf(dy) };
}
