// Weighted sums of a window: Gaussian, Sobel's, or with any weights.

import { warn } from "#host/warnings";
import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import { NDArray } from "../array/ndarray.js";
import { fromNested } from "../array/nested.js";
import { upload } from "../array/storage.js";
import { named } from "../core/call.js";
import { checkFinite, checkOptions } from "../core/check.js";
import { bytesOf, type DType, isComplex, isFloat, isUnsigned, signedOfBytes } from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { memo } from "../core/memo.js";
import { range, showShape } from "../core/shape.js";
import { identified } from "../graph/primitive.js";
import type { ScalarType } from "../ir/kernel.js";
import { toArray } from "../numpy/download.js";
import {
  asPixels,
  BORDER_OPTIONS,
  type BorderOptions,
  bordered,
  checkImage,
  checkResultType,
  defineFilter,
  type Image,
  truncating,
} from "./image.js";
import { correlate } from "./ops/correlate.js";
import { toPixels, toPixelsParams } from "./ops/to-pixels.js";
import { type Extent, extentAlong } from "./ops/window.js";
import { floatTypeOf, sumTypeOf } from "./pixel-types.js";
import { checkWindow, filterWindows, MAX_WINDOW, MEAN_OPTIONS, type MeanOptions, type WindowSize } from "./window.js";

/** Weights of up to this many bytes are kernel arguments, and their sum is unrolled. More are read from an array. */
const MAX_ARGUMENT_BYTES = 648;
/** Up to this size the binomial weights are compiled in, and sums of integers are exact. */
const MAX_EXACT_GAUSSIAN = 9;
const MAX_SOBEL = 7;

const total = (weights: readonly number[]): number => weights.reduce((all, weight) => all + Math.abs(weight), 0);

function binomials(size: number): number[] {
  const row = [1];
  for (let k = 1; k < size; k++) row.push((row[k - 1] * (size - k)) / k);
  return row;
}

/** Floats are divided by the weights' sum before they are added, so that no sum overflows. */
const binomialParams = memo((axis: number, size: number, dtype: ScalarType) => {
  const extent = extentAlong(axis, size);
  const [down, across] = extent.map(binomials);
  return identified({ extent, dtype, fixed: { down, across, scale: isFloat(dtype) ? 2 ** (1 - size) : 1 } });
});

const fitsArguments = (weights: readonly number[], dtype: ScalarType): boolean =>
  weights.length * Math.max(4, bytesOf(dtype)) <= MAX_ARGUMENT_BYTES;

function weightedSum(image: Image, weights: readonly number[], extent: Extent, dtype: ScalarType): Image {
  const { node } = image;
  if (fitsArguments(weights, dtype)) return bind(correlate, { extent, dtype }, [node], weights);
  return bind(correlate, { extent, dtype }, [node, upload(fromNested(weights, dtype), node.placement).node]);
}

function bellCurve(size: number, sigma: number | undefined): number[] {
  const middle = size >> 1;
  // Outwards from the middle, since the binomials themselves would overflow.
  const half = [1];
  for (let k = 1; k <= middle; k++) {
    half.push(
      sigma === undefined ? (half[k - 1] * (middle - k + 1)) / (middle + k) : Math.exp(-((k / sigma) ** 2) / 2),
    );
  }
  const area = 2 * total(half) - 1;
  return range(size).map((k) => half[Math.abs(k - middle)] / area);
}

/** Options of `gaussian`. */
export interface GaussianOptions extends MeanOptions {
  /** The standard deviation in pixels, or `[down, across]`. Without it the weights are binomial, such as 1, 4, 6, 4, 1. */
  sigma?: number | readonly number[];
}

const GAUSSIAN_OPTIONS = [...MEAN_OPTIONS, "sigma"];
/** In standard deviations, where no size is given. */
const GAUSSIAN_REACH = 4;

function checkSigmas(sigma: number | readonly number[]): readonly number[] {
  const sigmas = Array.isArray(sigma) ? sigma : [sigma, sigma];
  if (sigmas.length === 2 && sigmas.every((each) => each > 0)) return sigmas;
  throw new RangeError(named(`sigma must be above 0, or two such numbers; got ${String(sigma)}.`));
}

function sideFor(sigma: number): number {
  const side = 2 * Math.round(GAUSSIAN_REACH * sigma) + 1;
  if (side <= MAX_WINDOW) return side;
  throw new RangeError(named(`a sigma of ${sigma} needs a window of more than ${MAX_WINDOW} pixels. Pass a size.`));
}

function blur(source: Image, size: WindowSize | undefined, options: GaussianOptions): Image {
  const sigmas = options.sigma === undefined ? undefined : checkSigmas(options.sigma);
  const sides = size ?? sigmas?.map(sideFor);
  if (sides === undefined) throw new TypeError(named("pass a window's size, or { sigma }, or both."));
  const [height, width] = checkWindow(sides);
  return filterWindows(source, [height, width], options, (image, rounding, dtype) => {
    if (!sigmas && Math.max(height, width) <= MAX_EXACT_GAUSSIAN) {
      const weight = 2 ** (height + width - 2);
      const sumType = sumTypeOf(dtype, weight);
      const across = bind(correlate, binomialParams(1, width, sumType), [image.node]);
      const sums: Image = bind(correlate, binomialParams(0, height, sumType), [across.node]);
      return asPixels(sums, dtype, rounding, isFloat(dtype) ? 1 : weight);
    }
    const sumType = floatTypeOf(dtype);
    const along = (pixels: Image, axis: number, side: number): Image => {
      const [weights, extent] = [bellCurve(side, sigmas?.[axis]), extentAlong(axis, side)];
      // The sum of two pixels of a float image could overflow.
      if (isFloat(dtype) || !fitsArguments(weights, sumType)) return weightedSum(pixels, weights, extent, sumType);
      const pairedIn = sumTypeOf(pixels.dtype, 2);
      return bind(correlate, { extent, dtype: sumType, pairedIn }, [pixels.node], weights.slice(0, (side + 1) / 2));
    };
    // Columns go first, since a tile has less halo at its sides than above and below.
    return asPixels(along(along(image, 0, height), 1, width), dtype, rounding);
  });
}

interface Gaussian {
  <D extends DType>(img: NDArray<D>, size: WindowSize, options?: GaussianOptions): NDArray<D>;
  <D extends DType>(img: NDArray<D>, options: GaussianOptions & Required<Pick<GaussianOptions, "sigma">>): NDArray<D>;
}

/**
 * Blurs with a bell-shaped window, which without a size reaches `round(4 · sigma)` pixels each way. With binomial
 * weights up to size 9, the mean of integers is exact before it is rounded.
 *
 * @example cl.image.gaussian(img, 5); cl.image.gaussian(img, { sigma: 3 })
 */
export const gaussian: Gaussian = defineFilter(
  "gaussian",
  ["value", GAUSSIAN_OPTIONS],
  (source, size: WindowSize | GaussianOptions, options?: GaussianOptions) => {
    if (options !== undefined || typeof size !== "object" || Array.isArray(size))
      return blur(source, size as WindowSize, options ?? {});
    checkOptions(size, GAUSSIAN_OPTIONS);
    return blur(source, undefined, size as GaussianOptions);
  },
);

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
    const { node, dtype } = bordered(checkImage(img), [size - 1, size - 1], options);
    const sumType = isFloat(dtype) ? dtype : signedOfBytes(Math.max(2 * bytesOf(dtype), size === MAX_SOBEL ? 4 : 2));
    const along = (axis: number): NDArray<GradientOf<D, S>> =>
      bind(correlate, sobelParams(axis, size, sumType), [node]);
    return { dx: along(1), dy: along(0) };
  },
);

function checkWeights(given: readonly (readonly number[])[] | NDArray): { flat: number[]; extent: Extent } {
  if (given instanceof NDArray && isComplex(given.dtype))
    throw new DTypeError(named(`the weights must be real, not ${given.dtype}. Pass real(w) and imag(w) in turn.`));
  const { data, shape } = fromNested((given instanceof NDArray ? toArray(given) : given) as number[], "float64");
  if (shape.length !== 2)
    throw new ShapeError(named(`the weights must be rows of numbers; got the shape ${showShape(shape)}.`));
  if (shape.some((side) => side < 1 || side > MAX_WINDOW))
    throw new RangeError(named(`the weights need 1 to ${MAX_WINDOW} rows and columns; got ${showShape(shape)}.`));
  return { flat: [...(data as Float64Array)], extent: [shape[0], shape[1]] };
}

let hasWarnedOfClipping = false;

/** Weights that add up to a positive number leave a picture. Others give results of which about half are negative. */
function warnIfClipped(dtype: DType, weights: number[], sign: number): void {
  const sum = sign * weights.reduce((all, each) => all + each, 0);
  if (hasWarnedOfClipping || !isUnsigned(dtype) || sum >= total(weights) * 2 ** -20) return;
  hasWarnedOfClipping = true;
  const advice = `Pass { dtype: "int32" } to keep them, or { dtype: "${dtype}" } to clip them.`;
  warn("CLARRAY_CLIPPED", named(`these weights give negative results, which ${dtype} clips to 0. ${advice}`));
}

/** Options of `convolve`. */
export interface ConvolveOptions<R extends DType = DType> extends MeanOptions {
  /** The result's type, by default the image's. A signed or float type keeps what would be clipped. */
  dtype?: R;
  /** What each sum is divided by. By default it is the magnitude of the weights' sum, or 1 if that is less. */
  scale?: number;
}

/**
 * The weighted sum of each window, divided by `scale`. The weights are not flipped, and along an even side the later
 * of the middle two lies on the pixel. An integer result is clipped to its type's range, so pass a wider `dtype` for
 * weights that find edges.
 *
 * @example cl.image.convolve(img, [[0, -1, 0], [-1, 5, -1], [0, -1, 0]])
 */
export const convolve = define(
  "convolve",
  ["array", "value", [...MEAN_OPTIONS, "scale", "dtype"]],
  <D extends DType, R extends DType = D>(
    img: NDArray<D>,
    weights: readonly (readonly number[])[] | NDArray,
    options: ConvolveOptions<R> = {},
  ): NDArray<R> => {
    checkResultType(options.dtype);
    const { flat, extent } = checkWeights(weights);
    const scale =
      checkFinite("scale", options.scale ?? 0) || Math.max(1, Math.abs(flat.reduce((all, each) => all + each, 0)));
    const weight = Math.max(total(flat), Math.abs(scale));
    if (options.dtype === undefined) warnIfClipped(img.dtype, flat, Math.sign(scale));
    const whole = Number.isInteger(scale) && flat.every(Number.isInteger) && weight < 2 ** 30;
    return filterWindows(checkImage(img), extent, options, (image, rounding, dtype) => {
      const exact = whole && !isFloat(image.dtype) && !isFloat(dtype);
      const floatType = dtype === "float64" ? dtype : floatTypeOf(image.dtype);
      // The 1 leaves room for rounding.
      const sumType = exact ? sumTypeOf(image.dtype, weight + 1, true) : floatType;
      // The divisor becomes positive. For floats a power of two also brings it to 1 or less, so that no sum overflows.
      const factor = Math.sign(scale) * (exact ? 1 : 2 ** -Math.ceil(Math.log2(Math.abs(scale))));
      const scaled = flat.map((each) => each * factor);
      const sums = weightedSum(image, scaled, extent, sumType);
      if (scale * factor === 1) return asPixels(sums, dtype, rounding);
      const params = toPixelsParams(sumType, dtype, exact ? truncating(rounding) : rounding, "number");
      return bind(toPixels, params, [sums.node], [scale * factor]);
    }) as NDArray<R>;
  },
);
