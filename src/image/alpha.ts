// Premultiplied alpha: colours are weighted by opacity while they are mixed, so that what is transparent adds none.
import { ShapeError } from "../core/errors.js";
import { showShape } from "../core/shape.js";
import { type Rule, ruleFor } from "../graph/rule.js";
import { Index } from "../graph/symbolic.js";
import type { ScalarType } from "../ir/kernel.js";
import type { Value } from "../ir/value.js";
import { floatTypeOf, type Image, step } from "./image.js";
import { type Rounding, roundToPixel } from "./rounding.js";

/** For filters that mix pixels. */
export interface AlphaOptions {
  /**
   * Whether the last of 2 or 4 channels is opacity, by which the others are weighted. By default it is only for `resize`
   * and `warpAffine` of uint8 or uint16 with 4 channels.
   */
  alpha?: boolean;
}

export const isRgba = ({ shape, dtype }: Image): boolean => shape[2] === 4 && (dtype === "uint8" || dtype === "uint16");

export function usesAlpha(operation: string, { shape }: Image, { alpha }: AlphaOptions, byDefault = false): boolean {
  if (alpha === undefined) return byDefault;
  if (typeof alpha !== "boolean") throw new TypeError(`${operation}: alpha is true or false; got ${String(alpha)}.`);
  if (!alpha || shape[2] === 2 || shape[2] === 4) return alpha;
  throw new ShapeError(`${operation}: alpha is the last of 2 or 4 channels; got the shape ${showShape(shape)}.`);
}

/** `factor` is the pixel's alpha for a colour, and 1 for alpha itself. Where nothing is opaque, the colour is 0. */
export const unpremultiply = (value: Value, factor: Value): Value => factor.le(0).select(0, value.div(factor));

/** With `rounding` it divides by alpha and makes pixels of `dtype`. Without, it multiplies. */
const alphaRule = (last: number, dtype: ScalarType, rounding?: Rounding): Rule =>
  ruleFor(`alpha ${last} ${dtype} ${rounding}`, () => ({
    kind: "map",
    name: "alpha",
    cost: rounding ? 10 : 3,
    reads: (at) => [at, at.with(2, Index.of(last))].map((place) => ({ input: 0, at: place })),
    indices: (at) => [at[2]],
    emit({ args, indices: [channel] }) {
      const [value, alpha] = args.map(([part]) => part.cast(floatTypeOf(dtype)));
      const factor = channel.eq(last).select(1, alpha);
      return [rounding ? roundToPixel(unpremultiply(value, factor), dtype, rounding) : value.mul(factor)];
    },
  }));

/** Runs `filter` on the premultiplied image, in floats, and gives pixels of `dtype`. */
export function withAlpha(image: Image, dtype: ScalarType, rounding: Rounding, filter: (image: Image) => Image): Image {
  const [last, type] = [image.shape[2] - 1, floatTypeOf(image.dtype)];
  const mixed = filter(step(alphaRule(last, type), [image], image.shape, type));
  return step(alphaRule(last, dtype, rounding), [mixed], mixed.shape, dtype);
}
