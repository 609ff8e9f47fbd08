// Premultiplied alpha: colours are weighted by opacity while they are mixed, so that what is transparent adds none.
import { positions } from "../array/fill.js";
import { named } from "../core/call.js";
import { ShapeError } from "../core/errors.js";
import { showShape } from "../core/shape.js";
import type { ScalarType } from "../ir/kernel.js";
import { astype, where } from "../numpy/choosing.js";
import { div, eq, le, mul } from "../numpy/elementwise.js";
import { asPixels, channelOf, type Image } from "./image.js";
import type { Rounding } from "./ops/to-pixels.js";
import { floatTypeOf } from "./pixel-types.js";

/** For filters that mix pixels. */
export interface AlphaOptions {
  /**
   * Whether the last of 2 or 4 channels is opacity, by which the others are weighted. By default it is only for `resize`
   * and `warpAffine` of uint8 or uint16 with 4 channels.
   */
  alpha?: boolean;
}

export const isRgba = ({ shape, dtype }: Image): boolean => shape[2] === 4 && (dtype === "uint8" || dtype === "uint16");

export function usesAlpha({ shape }: Image, { alpha }: AlphaOptions, byDefault = false): boolean {
  if (alpha === undefined) return byDefault;
  if (typeof alpha !== "boolean") throw new TypeError(named(`alpha is true or false; got ${String(alpha)}.`));
  if (!alpha || shape[2] === 2 || shape[2] === 4) return alpha;
  throw new ShapeError(named(`alpha is the last of 2 or 4 channels; got the shape ${showShape(shape)}.`));
}

/** For each colour its pixel's alpha, and 1 in the place of alpha itself. */
function factorsOf(image: Image): Image {
  const { shape, placement } = image.node;
  const last = shape[2] - 1;
  return where(eq(positions([shape[2]], placement), last), 1, channelOf(image, last, true));
}

/** Runs `filter` on the premultiplied image, in floats, and gives pixels of `dtype`. Where nothing is opaque, they are 0. */
export function withAlpha(image: Image, dtype: ScalarType, rounding: Rounding, filter: (image: Image) => Image): Image {
  const floats = astype(image, floatTypeOf(image.dtype));
  const filtered = filter(mul(floats, factorsOf(floats)));
  const mixed = astype(filtered, floatTypeOf(dtype));
  const factors = factorsOf(mixed);
  return asPixels(where(le(factors, 0), 0, div(mixed, factors)), dtype, rounding);
}
