// Makes a colour picture of any field of numbers.

import { define } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import { readSizes, type Size } from "../array/sizes.js";
import { upload } from "../array/storage.js";
import { named } from "../core/call.js";
import { checkChoice } from "../core/check.js";
import { inexactOf, isComplex } from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { showShape } from "../core/shape.js";
import { astype, where } from "../numpy/choosing.js";
import { div, isFinite as isFiniteAt, mul, sub } from "../numpy/elementwise.js";
import { round } from "../numpy/formulas.js";
import { take } from "../numpy/indexing.js";
import { max, min } from "../numpy/reductions.js";

/** Evenly spaced colours, which are joined by straight lines. */
const COLORMAPS = {
  viridis: [0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725],
  inferno: [0x000004, 0x210c4a, 0x57106e, 0x8a226a, 0xbc3754, 0xe45a31, 0xf98e09, 0xf9cb35, 0xfcffa4],
  coolwarm: [0x3b4cc0, 0x8db0fe, 0xdddddd, 0xf49a7b, 0xb40426],
  gray: [0x000000, 0xffffff],
};
const LEVELS = 256;

type ColormapName = keyof typeof COLORMAPS;

function paletteOf(colours: readonly number[]): Uint8Array {
  return Uint8Array.from({ length: 3 * LEVELS }, (_, i) => {
    const place = (Math.floor(i / 3) / (LEVELS - 1)) * (colours.length - 1);
    const [from, to] = [Math.floor(place), Math.ceil(place)].map((k) => (colours[k] >> (16 - 8 * (i % 3))) & 0xff);
    return Math.round(from + (to - from) * (place % 1));
  });
}

/** Options of `colormap`. */
export interface ColormapOptions {
  /** "viridis" by default. */
  name?: ColormapName;
  /** The values of the first and the last colour. By default the least and the greatest that are finite. */
  range?: readonly [Size, Size];
}

/**
 * A uint8 RGB image of a 2-D array. Values outside the range get the nearest end's colour, and NaN gets the first.
 *
 * @example await cl.image.write("heat.png", cl.image.colormap(u, { name: "inferno", range: [0, 100] }));
 */
export const colormap = define(
  "colormap",
  ["array", ["name", "range"]],
  (a: NDArray, options: ColormapOptions = {}): NDArray<"uint8"> => {
    const { shape, dtype, size, placement } = a.node;
    if (shape.length !== 2) throw new ShapeError(named(`expected a 2-D array; got the shape ${showShape(shape)}.`));
    if (isComplex(dtype)) throw new DTypeError(named("complex numbers have no order. Pass abs(a) or real(a)."));
    const name = checkChoice("name", options.name ?? "viridis", Object.keys(COLORMAPS) as ColormapName[]);
    const range = readSizes(options.range) ?? (size === 0 ? [0, 1] : undefined);
    if (range && !(range.length === 2 && range.every(Number.isFinite))) {
      throw new RangeError(named(`range must be two finite numbers; got ${String(range)}.`));
    }
    const values = astype(a, inexactOf(dtype));
    const finiteOr = (other: number): NDArray => where(isFiniteAt(values), values, other);
    const [low, high] = range ?? [min(finiteOr(Infinity)), max(finiteOr(-Infinity))];
    // In halves, since the range itself may overflow.
    const half = (x: NDArray | number): NDArray | number => (typeof x === "number" ? x / 2 : mul(x, 0.5));
    const span = range ? range[1] / 2 - range[0] / 2 : sub(half(high), half(low));
    const levels = astype(round(mul(div(sub(half(values), half(low)), span), LEVELS - 1)), "uint8");
    const palette = upload({ data: paletteOf(COLORMAPS[name]), shape: [LEVELS, 3], dtype: "uint8" }, placement);
    return take(palette, levels, { axis: 0 });
  },
);
