// Lays an image over another, or over a plain colour.

import { bind } from "../array/bind.js";
import type { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { checkWhole } from "../core/check.js";
import { ShapeError } from "../core/errors.js";
import { range } from "../core/shape.js";
import type { ScalarType } from "../ir/kernel.js";
import { copy } from "../numpy/shapes.js";
import { sharedParams } from "../ops/pointwise.js";
import { type Colour, checkChannels, checkColour } from "./channels.js";
import { checkImage, defineFilter } from "./image.js";
import { mapPixels, type PixelFormula, type Real } from "./ops/map-pixels.js";
import { floatTypeOf, whiteOf } from "./pixel-types.js";

const restOf = (share: Real): Real => share.neg().add(1);

/** A share of 0 or 1 gives exactly the one or the other. */
const mix = (under: Real, over: Real, share: Real): Real => under.mul(restOf(share)).add(over.mul(share));

/** Porter and Duff's "over". Its number is the opacity. */
const layOver = sharedParams(
  (dtype: ScalarType, layerType: ScalarType, channels: number | undefined): Omit<PixelFormula, "id"> => ({
    name: "composite",
    cost: 30,
    type: floatTypeOf(dtype),
    dtype,
    channels: channels ? [channels] : [],
    numbers: 1,
    apply([base, layer], [opacity]) {
      const [white, layerWhite] = [dtype, layerType].map(whiteOf);
      const cover = layer.length % 2 === 0 ? layer[layer.length - 1].mul(1 / layerWhite).mul(opacity) : opacity;
      const colours = (share: Real): Real[] =>
        range(base.length < 3 ? 1 : 3).map((c) => {
          const over = layer[layer.length < 3 ? 0 : c];
          return mix(base[c], white === layerWhite ? over : over.mul(white / layerWhite), share);
        });
      if (base.length % 2 === 1) return colours(cover);
      const together = base[base.length - 1]
        .mul(1 / white)
        .mul(restOf(cover))
        .add(cover);
      // Where both are transparent, the base keeps its colour.
      return [...colours(cover.div(together.eq(0).select(1, together))), together.mul(white)];
    },
  }),
);

/** Options of `composite`. */
export interface CompositeOptions {
  /** The column of the base at which the upper image starts. 0 by default, and it may be negative. */
  left?: number;
  /** The same for the row. */
  top?: number;
  /** From 0 to 1, the default. It scales the upper image's alpha. */
  opacity?: number;
}

/**
 * Lays `over` on an image, and cuts off what sticks out. The last of 2 or 4 channels is alpha. The result has the
 * shape and dtype of the base.
 *
 * @example cl.image.composite(photo, logo, { left: 16, top: 16, opacity: 0.5 })
 */
export const composite = defineFilter(
  "composite",
  ["array", ["left", "top", "opacity"]],
  (base, over: NDArray, { left = 0, top = 0, opacity = 1 }: CompositeOptions = {}) => {
    const layer = checkImage(over);
    const corner = [checkWhole("top", top), checkWhole("left", left)];
    if (!(typeof opacity === "number" && opacity >= 0 && opacity <= 1))
      throw new RangeError(named(`opacity must be from 0 to 1; got ${String(opacity)}.`));
    if (checkChannels(layer).colours > checkChannels(base).colours)
      throw new ShapeError(named("a grey image can't take colour. Stack it into three channels, or use toGray."));
    const misses = corner.some((start, axis) => start >= base.shape[axis] || start + layer.shape[axis] <= 0);
    if (misses || layer.size === 0) return copy(base);
    const formula = layOver(base.dtype, layer.dtype, base.shape[2]);
    return bind(mapPixels, formula, [base.node, layer.node], [opacity, ...corner]);
  },
);

/** Its numbers are the background. */
const layOnColour = sharedParams(
  (dtype: ScalarType, colours: number): Omit<PixelFormula, "id"> => ({
    name: "flatten",
    cost: 20,
    type: floatTypeOf(dtype),
    dtype,
    channels: colours > 1 ? [colours] : [],
    numbers: colours,
    apply: ([pixel], background) =>
      background.map((under, c) => mix(under, pixel[c], pixel[colours].mul(1 / whiteOf(dtype)))),
  }),
);

/**
 * Lays an image on a plain background, black by default, and drops its alpha. An image without alpha stays as it is.
 *
 * @example cl.image.flatten(rgba, [255, 255, 255])
 */
export const flatten = defineFilter("flatten", ["value"], (image, background: Colour = 0) => {
  const { colours, hasAlpha } = checkChannels(image);
  const numbers = checkColour("the background", background, image.dtype, colours);
  return hasAlpha ? bind(mapPixels, layOnColour(image.dtype, colours), [image.node], numbers) : copy(image);
});
