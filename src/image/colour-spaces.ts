// Conversions between colour spaces, all by way of sRGB.

import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { checkChoice } from "../core/check.js";
import { type DType, isFloat, promote } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { range, showShape } from "../core/shape.js";
import type { ScalarType } from "../ir/kernel.js";
import { copy } from "../numpy/shapes.js";
import { sharedParams } from "../ops/pointwise.js";
import { checkImage, checkResultType } from "./image.js";
import { mapPixels, type PixelFormula, type Real, type Root } from "./ops/map-pixels.js";
import { floatTypeOf, whiteOf } from "./pixel-types.js";

type Pixel = readonly Real[];

interface Space {
  /** In additions, for one way. */
  readonly cost: number;
  fromRgb(pixel: Pixel, root: Root): Pixel;
  toRgb(pixel: Pixel, root: Root): Pixel;
  /** For each channel, the factor and then the shift that make integers of its floats. */
  coding(white: number): (readonly [number, number])[];
}

const times = (matrix: readonly number[][], pixel: Pixel): Pixel =>
  matrix.map((row) => row.map((weight, c) => pixel[c].mul(weight)).reduce((sum, term) => sum.add(term)));

/** A divisor for a dividend that is 0 where this is. */
const nonZero = (x: Real): Real => x.eq(0).select(1, x);

const RGB: Space = {
  cost: 10,
  fromRgb: (pixel) => pixel,
  toRgb: (pixel) => pixel,
  coding: (white) => Array(3).fill([white, 0]),
};

const HSV: Space = {
  cost: 30,
  fromRgb([r, g, b]) {
    const value = r.max(g).max(b);
    const chroma = value.sub(r.min(g).min(b));
    const [isRed, isGreen] = [value.eq(r), value.eq(g)];
    const lean = isRed.select(g.sub(b), isGreen.select(b.sub(r), r.sub(g)));
    const angle = lean.div(nonZero(chroma)).mul(60);
    const hue = isRed.select(angle.lt(0).select(angle.add(360), angle), isGreen.select(angle.add(120), angle.add(240)));
    return [hue, chroma.div(nonZero(value)), value];
  },
  toRgb: ([hue, saturation, value]) =>
    [0, 1 / 3, 2 / 3].map((primary) => {
      const turns = hue.mul(1 / 360).sub(primary);
      // A primary is whole up to a sixth of a turn from its own hue, and gone from a third on.
      const fromOpposite = turns.sub(turns.floor()).sub(0.5).abs();
      return value.sub(value.mul(saturation).mul(fromOpposite.mul(-6).add(2).max(0).min(1)));
    }),
  coding: (white) => [(white + 1) / 360, white, white].map((factor) => [factor, 0]),
};

/** ITU-R BT.601, at full range as in JPEG. */
const [RED, GREEN, BLUE] = [0.299, 0.587, 0.114];

const YCBCR: Space = {
  cost: 12,
  fromRgb(pixel) {
    const [luma] = times([[RED, GREEN, BLUE]], pixel);
    return [
      luma,
      pixel[2]
        .sub(luma)
        .mul(0.5 / (1 - BLUE))
        .add(0.5),
      pixel[0]
        .sub(luma)
        .mul(0.5 / (1 - RED))
        .add(0.5),
    ];
  },
  toRgb([luma, cb, cr]) {
    const [blue, red] = [cb.sub(0.5).mul(2 - 2 * BLUE), cr.sub(0.5).mul(2 - 2 * RED)];
    return [luma.add(red), luma.sub(red.mul(RED / GREEN)).sub(blue.mul(BLUE / GREEN)), luma.add(blue)];
  },
  // Grey is at 128 of 255, which is half a step above the middle.
  coding: (white) => [0, 0.5, 0.5].map((shift) => [white, shift]),
};

/** From linear sRGB to CIE XYZ. */
const PRIMARIES = [
  [0.412453, 0.35758, 0.180423],
  [0.212671, 0.71516, 0.072169],
  [0.019334, 0.119193, 0.950227],
];

/** Its XYZ are relative to those of white, which is D65. */
const toXyz = (): number[][] => PRIMARIES.map((row) => row.map((weight) => weight / (row[0] + row[1] + row[2])));

function inverse(m: readonly number[][]): number[][] {
  const at = (i: number, j: number): number => m[i % 3][j % 3];
  const cofactor = (i: number, j: number): number =>
    at(i + 1, j + 1) * at(i + 2, j + 2) - at(i + 1, j + 2) * at(i + 2, j + 1);
  const determinant = m[0].reduce((sum, entry, j) => sum + entry * cofactor(0, j), 0);
  return range(3).map((i) => range(3).map((j) => cofactor(j, i) / determinant));
}

/** A curve that is a line below `knee`. The power never sees what lies there, where its slope may be infinite. */
const withToe = (x: Real, knee: number, line: Real, power: (x: Real) => Real): Real =>
  x.lt(knee).select(line, power(x.max(knee)));

/** Its exponent, 2.4, is 2 + 2/5, and the inverse of that is 1/3 + 1/12. */
const SRGB = { knee: 0.04045, slope: 12.92, shift: 0.055 };

const toLinear = (x: Real, root: Root): Real =>
  withToe(x, SRGB.knee, x.mul(1 / SRGB.slope), (above) => {
    const base = above.add(SRGB.shift).mul(1 / (1 + SRGB.shift));
    const half = base.mul(root(base, 5));
    return half.mul(half);
  });

const fromLinear = (x: Real, root: Root): Real =>
  withToe(x, SRGB.knee / SRGB.slope, x.mul(SRGB.slope), (above) => {
    const third = root(above, 3);
    return third
      .mul(third.sqrt().sqrt())
      .mul(1 + SRGB.shift)
      .sub(SRGB.shift);
  });

const CIE = { knee: 6 / 29, slope: 841 / 108, shift: 4 / 29 };

const LAB: Space = {
  cost: 200,
  fromRgb(pixel, root) {
    const linear = pixel.map((channel) => toLinear(channel, root));
    const [x, y, z] = times(toXyz(), linear).map((t) =>
      withToe(t, CIE.knee ** 3, t.mul(CIE.slope).add(CIE.shift), (above) => root(above, 3)),
    );
    return [y.mul(116).sub(16), x.sub(y).mul(500), y.sub(z).mul(200)];
  },
  toRgb([lightness, a, b], root) {
    const y = lightness.add(16).mul(1 / 116);
    const xyz = [y.add(a.mul(1 / 500)), y, y.sub(b.mul(1 / 200))].map((t) =>
      t.lt(CIE.knee).select(t.sub(CIE.shift).mul(1 / CIE.slope), t.mul(t).mul(t)),
    );
    return times(inverse(toXyz()), xyz).map((channel) => fromLinear(channel, root));
  },
  coding: (white) => [[white / 100, 0], ...Array(2).fill([white / 255, (128 * white) / 255])],
};

const SPACES = { rgb: RGB, hsv: HSV, lab: LAB, ycbcr: YCBCR };

type SpaceName = keyof typeof SPACES;

/** A colour space's name, in any case. */
export type ColourSpace = SpaceName | "RGB" | "HSV" | "Lab" | "YCbCr";

const checkSpace = (name: string, space: ColourSpace): SpaceName =>
  checkChoice(
    name,
    (typeof space === "string" ? space.toLowerCase() : space) as SpaceName,
    Object.keys(SPACES) as SpaceName[],
  );

function decoded(pixel: Pixel, space: Space, dtype: DType): Pixel {
  // A NaN in any channel is in all, since a maximum could pass over it.
  if (isFloat(dtype)) return pixel.map((x) => x.add(times([[0, 0, 0]], pixel)[0]));
  return space
    .coding(whiteOf(dtype))
    .map(([factor, shift], c) => (shift ? pixel[c].sub(shift) : pixel[c]).mul(1 / factor));
}

function encoded(pixel: Pixel, space: Space, dtype: DType): Pixel {
  if (isFloat(dtype)) return pixel;
  const white = whiteOf(dtype);
  const levels = space
    .coding(white)
    .map(([factor, shift], c) => (shift ? pixel[c].mul(factor).add(shift) : pixel[c].mul(factor)));
  // A hue that would round to a whole turn is 0.
  return space === HSV ? levels.with(0, levels[0].lt(white + 0.5).select(levels[0], 0)) : levels;
}

const conversion = sharedParams(
  (
    from: SpaceName,
    to: SpaceName,
    source: ScalarType,
    dtype: ScalarType,
    channels: number,
  ): Omit<PixelFormula, "id"> => ({
    name: `${from}_to_${to}`,
    cost: SPACES[from].cost + SPACES[to].cost,
    type: floatTypeOf(promote(source, dtype)),
    dtype,
    channels: [channels],
    numbers: 0,
    apply([pixel], _, root) {
      const colour = decoded(pixel.slice(0, 3), SPACES[from], source);
      const converted = from === to ? colour : SPACES[to].fromRgb(SPACES[from].toRgb(colour, root), root);
      const alpha = pixel.slice(3).map((x) => x.mul(whiteOf(dtype) / whiteOf(source)));
      return [...encoded(converted, SPACES[to], dtype), ...alpha];
    },
  }),
);

/** Options of `convertColor`. */
export interface ConvertColorOptions<R extends DType = DType> {
  /** The result's type, by default the image's. */
  dtype?: R;
}

/**
 * Converts between RGB, HSV, Lab and YCbCr. A fourth channel is alpha, and stays. Floats are from 0 to 1, but for hue
 * in degrees and Lab in its own units; integers use their whole range.
 *
 * @example cl.image.convertColor(img, "RGB", "Lab", { dtype: "float32" })
 */
export const convertColor = define(
  "convertColor",
  ["array", "value", "value", ["dtype"]],
  <D extends DType, R extends DType = D>(
    img: NDArray<D>,
    from: ColourSpace,
    to: ColourSpace,
    options: ConvertColorOptions<R> = {},
  ): NDArray<R> => {
    const { node, shape, dtype: source } = checkImage(img);
    const [first, second] = [checkSpace("from", from), checkSpace("to", to)];
    checkResultType(options.dtype);
    const dtype = (options.dtype ?? source) as ScalarType;
    if (shape[2] !== 3 && shape[2] !== 4)
      throw new ShapeError(named(`a colour image has 3 channels, or 4 with alpha; got the shape ${showShape(shape)}.`));
    if (first === second && dtype === source) return copy(img) as NDArray as NDArray<R>;
    return bind(mapPixels, conversion(first, second, source, dtype, shape[2]), [node]);
  },
);
