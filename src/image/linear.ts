// Weighted sums of a window: Gaussian, Sobel and any weights.

import { toArray } from "../array/download.js";
import { NDArray } from "../array/ndarray.js";
import { fromNested } from "../array/nested.js";
import { upload } from "../array/upload.js";
import { bytesOf, type DType, isFloat, signedOfBytes } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { checkOptions } from "../core/options.js";
import { range, showShape } from "../core/shape.js";
import { type Rule, ruleFor } from "../graph/rule.js";
import type { ScalarType } from "../ir/kernel.js";
import { arithmetic } from "../ir/ops/reducers.js";
import type { Value } from "../ir/value.js";
import {
  asPixel,
  asStep,
  BORDER_OPTIONS,
  type BorderOptions,
  bordered,
  checkWindow,
  floatTypeOf,
  type Image,
  imageOf,
  resultOf,
  step,
  sumTypeOf,
} from "./image.js";
import { replayed } from "./replay.js";
import { type Extent, extentAlong, rowsOf, slide, tap, walkOver, windowRule } from "./window.js";

/** Weights that fit in this are kernel arguments, each with code of its own. More are an array, read in a loop. */
const MAX_ARGUMENT_BYTES = 648;
/** Up to this size the binomial weights are compiled in, and sums of integers are exact. */
const MAX_EXACT_GAUSSIAN = 9;
const MAX_SOBEL = 7;

const total = (weights: readonly number[]): number => weights.reduce((sum, weight) => sum + Math.abs(weight), 0);
const sum = (x: Value, y: Value): Value => (isFloat(x.type) ? x.add(y) : x.plus(y));

function binomials(size: number): number[] {
  const row = [1];
  for (let k = 1; k < size; k++) row.push((row[k - 1] * (size - k)) / k);
  return row;
}

/** For constant weights that mirror about the middle, in sign or not. Each pair takes one multiplication. */
function mirroredSum(pixels: readonly Value[], weights: readonly number[]): Value {
  const scaled = (x: Value, weight: number): Value =>
    weight === 1 ? x : isFloat(x.type) ? x.mul(weight) : x.times(weight);
  const middle = weights.length >> 1;
  const terms = range(middle).map((k) => {
    const opposite = weights.length - 1 - k;
    const pair = weights[k] < 0 ? pixels[opposite].sub(pixels[k]) : sum(pixels[opposite], pixels[k]);
    return scaled(pair, weights[opposite]);
  });
  if (weights[middle] !== 0) terms.push(scaled(pixels[middle], weights[middle]));
  return terms.reduce(sum);
}

/** The second pass, down the columns, also divides by all the weights. */
const binomialRule = (axis: number, size: number, sumType: ScalarType, dtype: ScalarType): Rule =>
  windowRule(`binomial ${axis} ${sumType} ${dtype}`, extentAlong(axis, size), () => ({
    name: "gaussian",
    cost: 2 * size,
    emit(pixels) {
      const widened = pixels.map((pixel) => pixel.cast(sumType));
      const weighted = mirroredSum(widened, binomials(size));
      if (axis === 1) return weighted;
      const shift = 2 * (size - 1);
      return isFloat(dtype) ? weighted.mul(2 ** -shift) : weighted.shr(shift).cast(dtype);
    },
  }));

const unrolledRule = (extent: Extent, sumType: ScalarType): Rule =>
  windowRule(`weighted ${sumType}`, extent, () => ({
    name: "convolve",
    cost: 2 * extent[0] * extent[1],
    scalarTypes: Array(extent[0] * extent[1]).fill(sumType),
    emit: (pixels, weights) => pixels.map((pixel, k) => pixel.cast(sumType).mul(weights[k])).reduce(sum),
  }));

const loopingRule = (extent: Extent, sumType: ScalarType): Rule =>
  ruleFor(`weighted ${extent} ${sumType}`, () => {
    const { length, places } = walkOver(extent);
    return {
      kind: "reduce",
      name: "convolve",
      length,
      reads: (at, position) =>
        places(position).flatMap(([y, x]) => [tap(at, y, x), { input: 1, at: [y.times(extent[1]).plus(x)] }]),
      reducer: {
        ...arithmetic("sum", sumType),
        lift(args) {
          const products = rowsOf(args.flat(), 2).map(([pixel, weight]) => pixel.cast(sumType).mul(weight));
          return [products.reduce(sum)];
        },
      },
    };
  });

function weightedSum(image: Image, weights: readonly number[], extent: Extent, sumType: ScalarType): Image {
  if (weights.length * Math.max(4, bytesOf(sumType)) <= MAX_ARGUMENT_BYTES) {
    return slide(unrolledRule(extent, sumType), [image], extent, sumType, weights);
  }
  const table = asStep(upload(fromNested(weights, sumType), image.placement));
  return slide(loopingRule(extent, sumType), [image, table], extent, sumType);
}

const quotientRule = (sumType: ScalarType, dtype: ScalarType, divides: boolean): Rule =>
  ruleFor(`quotient ${sumType} ${dtype} ${divides}`, () => ({
    kind: "map",
    name: "convolve",
    cost: divides ? 8 : 2,
    scalarTypes: divides ? [sumType] : [],
    emit: ({ args: [[weighted]], scalars }) => [asPixel(divides ? weighted.div(scalars[0]) : weighted, dtype)],
  }));

function asPixels(sums: Image, dtype: ScalarType, divisor = 1): Image {
  const divisors = divisor === 1 ? [] : [divisor];
  return step(quotientRule(sums.dtype, dtype, divisor !== 1), [sums], sums.shape, dtype, divisors);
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
export interface GaussianOptions extends BorderOptions {
  /** The standard deviation, in pixels. Without it the weights are binomial, such as 1, 4, 6, 4, 1. */
  sigma?: number;
}

const GAUSSIAN_OPTIONS = [...BORDER_OPTIONS, "sigma"];

/**
 * Blurs with a bell-shaped window. With binomial weights up to size 9, integers get the exact mean rounded down; other
 * windows round to the nearest.
 *
 * @example cl.image.gaussian(img, 5); cl.image.gaussian(img, 19, { sigma: 3 })
 */
export function gaussian<D extends DType>(img: NDArray<D>, size: number, options: GaussianOptions = {}): NDArray<D> {
  checkOptions("gaussian", options, GAUSSIAN_OPTIONS);
  const { sigma } = options;
  if (sigma !== undefined && !(sigma > 0)) throw new RangeError(`gaussian: sigma must be above 0; got ${sigma}.`);
  const source = imageOf("gaussian", img);
  const { dtype } = source;
  checkWindow("gaussian", size);
  return replayed(`gaussian ${dtype} ${size} ${sigma} ${options.border} ${options.value}`, source, () => {
    const image = bordered("gaussian", source, size, size, options);
    if (sigma === undefined && size <= MAX_EXACT_GAUSSIAN) {
      const sumType = sumTypeOf(dtype, 4 ** (size - 1));
      const across = slide(binomialRule(1, size, sumType, dtype), [image], [1, size], sumType);
      return slide(binomialRule(0, size, sumType, dtype), [across], [size, 1], dtype);
    }
    const [weights, sumType] = [bellCurve(size, sigma), floatTypeOf(dtype)];
    return asPixels(weightedSum(weightedSum(image, weights, [1, size], sumType), weights, [size, 1], sumType), dtype);
  });
}

/** Options of `convolve`. */
export interface ConvolveOptions extends BorderOptions {
  /** What each sum is divided by. By default it is the magnitude of the weights' sum, or 1 if that is less. */
  scale?: number;
}

/**
 * The weighted sum of each window, divided by `scale`. The weights are not flipped. An integer result saturates; it is
 * truncated if the weights and the scale are whole numbers, and else rounded to the nearest.
 *
 * @example cl.image.convolve(img, [[0, -1, 0], [-1, 5, -1], [0, -1, 0]])
 */
export function convolve<D extends DType>(
  img: NDArray<D>,
  weights: readonly (readonly number[])[] | NDArray,
  options: ConvolveOptions = {},
): NDArray<D> {
  checkOptions("convolve", options, [...BORDER_OPTIONS, "scale"]);
  const source = imageOf("convolve", img);
  const { data, shape } = fromNested((weights instanceof NDArray ? toArray(weights) : weights) as number[], "float64");
  if (shape.length !== 2) {
    throw new ShapeError(`convolve: the weights must be rows of numbers; got the shape ${showShape(shape)}.`);
  }
  const [height, width] = shape.map((side) => checkWindow("convolve", side));
  const flat = [...(data as Float64Array)];
  if (!Number.isFinite(options.scale ?? 0))
    throw new RangeError(`convolve: scale must be a finite number; got ${options.scale}.`);
  const scale = options.scale || Math.max(1, Math.abs(flat.reduce((all, weight) => all + weight)));
  const weight = Math.max(total(flat), Math.abs(scale));
  const exact = Number.isInteger(scale) && flat.every(Number.isInteger) && weight < 2 ** 30;
  const sumType = exact ? sumTypeOf(source.dtype, weight, true) : floatTypeOf(source.dtype);
  const image = bordered("convolve", source, height, width, options);
  return resultOf(asPixels(weightedSum(image, flat, [height, width], sumType), source.dtype, scale));
}

/** A difference along `axis`, smoothed along the other. Rows are summed first, which neighbouring rows can share. */
const sobelRule = (axis: number, size: number, dtype: ScalarType): Rule =>
  windowRule(`sobel ${axis} ${dtype}`, [size, size], () => {
    const inner = binomials(size - 2);
    const slope = range(size).map((k) => (inner[k - 2] ?? 0) - (inner[k] ?? 0));
    const [down, across] = axis === 0 ? [slope, binomials(size)] : [binomials(size), slope];
    // Sums of size 7 can pass the range of the result.
    const sumType = size === MAX_SOBEL && dtype === "int16" ? "int32" : dtype;
    return {
      name: "sobel",
      cost: size * size,
      emit(pixels) {
        const widened = pixels.map((pixel) => pixel.cast(sumType));
        const rows = rowsOf(widened, size).map((row) => mirroredSum(row, across));
        return asPixel(mirroredSum(rows, down), dtype);
      },
    };
  });

/** Options of `sobel`. */
export interface SobelOptions extends BorderOptions {
  /** 3 (the default), 5 or 7. */
  size?: number;
}

const SOBEL_OPTIONS = [...BORDER_OPTIONS, "size"];

type GradientOf<D extends DType> = D extends "uint8" | "int8"
  ? "int16"
  : D extends "uint16" | "int16"
    ? "int32"
    : D extends "uint32" | "int32"
      ? "int64"
      : D;

/** The unscaled gradients: `dx` is right minus left, and `dy` below minus above. Integers get twice the bits, signed. */
export function sobel<D extends DType>(
  img: NDArray<D>,
  options: SobelOptions = {},
): { dx: NDArray<GradientOf<D>>; dy: NDArray<GradientOf<D>> } {
  checkOptions("sobel", options, SOBEL_OPTIONS);
  const { size = 3 } = options;
  if (size !== 3 && size !== 5 && size !== MAX_SOBEL)
    throw new RangeError(`sobel: size must be 3, 5 or 7; got ${size}.`);
  const image = bordered("sobel", imageOf("sobel", img), size, size, options);
  const dtype = isFloat(image.dtype) ? image.dtype : signedOfBytes(2 * bytesOf(image.dtype));
  const [dy, dx] = [0, 1].map((axis) => slide(sobelRule(axis, size, dtype), [image], [size, size], dtype));
  return { dx: new NDArray(dx), dy: resultOf(dy) };
}
