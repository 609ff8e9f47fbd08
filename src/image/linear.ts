// Weighted sums of a window: Gaussian, or with any weights.

import { toArray } from "../array/download.js";
import { NDArray } from "../array/ndarray.js";
import { fromNested } from "../array/nested.js";
import { upload } from "../array/upload.js";
import { bytesOf, checkDType, type DType, isFloat, isInteger } from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { checkOptions } from "../core/options.js";
import { range, showShape } from "../core/shape.js";
import { type Rule, ruleFor } from "../graph/rule.js";
import type { ScalarType } from "../ir/kernel.js";
import { arithmetic } from "../ir/ops/reducers.js";
import { binomials, mirroredSum, sum } from "./binomial.js";
import { asStep, checkWindow, floatTypeOf, type Image, imageOf, resultOf, step, sumTypeOf } from "./image.js";
import { type Rounding, roundedQuotient, roundToPixel, saturate } from "./rounding.js";
import {
  type Extent,
  extentAlong,
  filterWindows,
  MEAN_OPTIONS,
  type MeanOptions,
  rowsOf,
  slide,
  tap,
  walkOver,
  windowRule,
} from "./window.js";

/** Weights of up to this many bytes are kernel arguments, and their sum is unrolled. More are read from an array. */
const MAX_ARGUMENT_BYTES = 648;
/** Up to this size the binomial weights are compiled in, and sums of integers are exact. */
const MAX_EXACT_GAUSSIAN = 9;

const total = (weights: readonly number[]): number => weights.reduce((all, weight) => all + Math.abs(weight), 0);

/** Integers are divided by all the weights after the second pass, down the columns. Floats first, lest they overflow. */
const binomialRule = (axis: number, size: number, sumType: ScalarType, dtype: ScalarType, rounding: Rounding): Rule =>
  windowRule(`binomial ${axis} ${sumType} ${dtype} ${rounding}`, extentAlong(axis, size), () => ({
    name: "gaussian",
    cost: 2 * size,
    emit(pixels) {
      const terms = pixels.map((pixel) => (isFloat(dtype) ? pixel.mul(2 ** (1 - size)) : pixel.cast(sumType)));
      const weighted = mirroredSum(terms, binomials(size));
      if (axis === 1 || isFloat(dtype)) return weighted;
      const shift = 2 * (size - 1);
      return (rounding === "nearest" ? weighted.plus((2 ** shift) >> 1) : weighted).shr(shift).cast(dtype);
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

const quotientRule = (sumType: ScalarType, dtype: ScalarType, divides: boolean, rounding: Rounding): Rule =>
  ruleFor(`quotient ${sumType} ${dtype} ${divides} ${rounding}`, () => ({
    kind: "map",
    name: "convolve",
    cost: divides ? 8 : 2,
    scalarTypes: divides ? [sumType] : [],
    emit({ args: [[weighted]], scalars: [divisor] }) {
      if (isFloat(sumType)) return [roundToPixel(divides ? weighted.div(divisor) : weighted, dtype, rounding)];
      if (!divides) return [saturate(weighted, dtype)];
      // Arm truncates towards zero.
      return [
        saturate(rounding === "down" ? weighted.div(divisor) : roundedQuotient(weighted, divisor, rounding), dtype),
      ];
    },
  }));

function asPixels(sums: Image, dtype: ScalarType, rounding: Rounding, divisor = 1): Image {
  const divisors = divisor === 1 ? [] : [divisor];
  return step(quotientRule(sums.dtype, dtype, divisor !== 1, rounding), [sums], sums.shape, dtype, divisors);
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
  /** The standard deviation, in pixels. Without it the weights are binomial, such as 1, 4, 6, 4, 1. */
  sigma?: number;
}

const GAUSSIAN_OPTIONS = [...MEAN_OPTIONS, "sigma"];

/**
 * Blurs with a bell-shaped window. With binomial weights up to size 9, the mean of integers is exact before it is
 * rounded.
 *
 * @example cl.image.gaussian(img, 5); cl.image.gaussian(img, 19, { sigma: 3 })
 */
export function gaussian<D extends DType>(img: NDArray<D>, size: number, options: GaussianOptions = {}): NDArray<D> {
  checkOptions("gaussian", options, GAUSSIAN_OPTIONS);
  const { sigma } = options;
  if (sigma !== undefined && !(sigma > 0)) throw new RangeError(`gaussian: sigma must be above 0; got ${sigma}.`);
  const source = imageOf("gaussian", img);
  checkWindow("gaussian", size);
  const blurred = filterWindows("gaussian", source, [size, size], options, (image, rounding, dtype) => {
    if (sigma === undefined && size <= MAX_EXACT_GAUSSIAN) {
      const sumType = sumTypeOf(dtype, 4 ** (size - 1));
      const across = slide(binomialRule(1, size, sumType, dtype, rounding), [image], [1, size], sumType);
      return slide(binomialRule(0, size, sumType, dtype, rounding), [across], [size, 1], dtype);
    }
    const [weights, sumType] = [bellCurve(size, sigma), floatTypeOf(dtype)];
    const across = weightedSum(image, weights, [1, size], sumType);
    return asPixels(weightedSum(across, weights, [size, 1], sumType), dtype, rounding);
  });
  return resultOf(blurred);
}

/** Options of `convolve`. */
export interface ConvolveOptions<R extends DType = DType> extends MeanOptions {
  /** The result's type, by default the image's. A signed or float type keeps what would be clipped. */
  dtype?: R;
  /** What each sum is divided by. By default it is the magnitude of the weights' sum, or 1 if that is less. */
  scale?: number;
}

/**
 * The weighted sum of each window, divided by `scale`. The weights are not flipped. An integer result is clipped to
 * its type's range, so pass a wider `dtype` for weights that find edges.
 *
 * @example cl.image.convolve(img, [[0, -1, 0], [-1, 5, -1], [0, -1, 0]])
 */
export function convolve<D extends DType, R extends DType = D>(
  img: NDArray<D>,
  weights: readonly (readonly number[])[] | NDArray,
  options: ConvolveOptions<R> = {},
): NDArray<R> {
  checkOptions("convolve", options, [...MEAN_OPTIONS, "scale", "dtype"]);
  const wanted = options.dtype && checkDType("convolve", options.dtype);
  if (wanted && !isFloat(wanted) && !isInteger(wanted)) {
    throw new DTypeError(`convolve: dtype must be an integer or a float; got ${wanted}.`);
  }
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
  const whole = Number.isInteger(scale) && flat.every(Number.isInteger) && weight < 2 ** 30;
  const settings = { ...options, dtype: wanted as ScalarType | undefined };
  const result = filterWindows("convolve", source, [height, width], settings, (image, rounding, dtype) => {
    const exact = whole && !isFloat(image.dtype) && !isFloat(dtype);
    const floatType = dtype === "float64" ? dtype : floatTypeOf(image.dtype);
    // The 1 leaves room for rounding.
    const sumType = exact ? sumTypeOf(image.dtype, weight + 1, true) : floatType;
    // The divisor becomes positive. For floats it also comes to 1 or less, by a power of two, lest the sum overflow.
    const factor = Math.sign(scale) * (exact ? 1 : 2 ** -Math.ceil(Math.log2(Math.abs(scale))));
    const sums = weightedSum(
      image,
      flat.map((each) => each * factor),
      [height, width],
      sumType,
    );
    return asPixels(sums, dtype, rounding, scale * factor);
  });
  return resultOf(result);
}
