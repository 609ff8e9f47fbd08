// Premultiplied alpha: colours are weighted by opacity while they are mixed, so that what is transparent adds none.
import { bind } from "../array/bind.js";
import { named } from "../core/call.js";
import { ShapeError } from "../core/errors.js";
import { showShape } from "../core/shape.js";
import type { ScalarType } from "../ir/kernel.js";
import type { Image } from "./image.js";
import { premultiply } from "./ops/premultiply.js";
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

/** Runs `filter` on the premultiplied image, in floats, and gives pixels of `dtype`. */
export function withAlpha(image: Image, dtype: ScalarType, rounding: Rounding, filter: (image: Image) => Image): Image {
  const mixed = filter(bind(premultiply, { dtype: floatTypeOf(image.dtype) }, [image.node]));
  return bind(premultiply, { dtype, rounding }, [mixed.node]);
}
