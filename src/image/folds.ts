// Sums, minima and maxima of a square window, in time that grows with the logarithm of its size.
import type { NDArray } from "../array/ndarray.js";
import { type DType, isFloat } from "../core/dtype.js";
import { checkOptions } from "../core/options.js";
import { range } from "../core/shape.js";
import { type Rule, ruleFor } from "../graph/rule.js";
import type { ScalarType } from "../ir/kernel.js";
import { arithmetic, extreme } from "../ir/ops/reducers.js";
import type { Value } from "../ir/value.js";
import { checkWindow, type Image, imageOf, resultOf, step, sumTypeOf } from "./image.js";
import { type Rounding, roundedQuotient } from "./rounding.js";
import {
  extentAlong,
  filterWindows,
  MEAN_OPTIONS,
  type MeanOptions,
  slide,
  tap,
  WINDOW_OPTIONS,
  type WindowOptions,
} from "./window.js";

type Fold = "box" | "erode" | "dilate";

/** A longer run is folded from the results for `PARTS` shorter ones. */
const LONGEST_DIRECT = 9;
const PARTS = 4;

/** Input 1 has the results for runs of `part` pixels. The pixels left over come from input 0, times `scale`. */
const runRule = (fold: Fold, axis: number, length: number, part: number, type: ScalarType, scale: number): Rule =>
  ruleFor(`run ${fold} ${axis} ${length} ${part} ${type} ${scale}`, () => {
    const reducer = fold === "box" ? arithmetic("sum", type) : extreme(fold === "erode" ? "min" : "max", type);
    const taps = [
      ...range(part > 0 ? PARTS : 0).map((k) => ({ input: 1, offset: k * part })),
      ...range(length - PARTS * part).map((k) => ({ input: 0, offset: PARTS * part + k })),
    ];
    return {
      kind: "map",
      name: fold,
      cost: taps.length,
      reads: (at) => taps.map(({ input, offset }) => tap(at, axis === 0 ? offset : 0, axis === 1 ? offset : 0, input)),
      emit: ({ args }) =>
        args
          .map(([pixel], k): readonly Value[] => [
            scale !== 1 && taps[k].input === 0 ? pixel.mul(scale) : pixel.cast(type),
          ])
          .reduce(reducer.combine),
    };
  });

function foldRuns(fold: Fold, image: Image, axis: number, length: number, type: ScalarType, scale: number): Image {
  const part = length > LONGEST_DIRECT ? Math.floor(length / PARTS) : 0;
  const inputs = part > 0 ? [image, foldRuns(fold, image, axis, part, type, scale)] : [image];
  return slide(runRule(fold, axis, length, part, type, scale), inputs, extentAlong(axis, length), type);
}

const foldSquares = (fold: Fold, image: Image, size: number, type = image.dtype, scale = 1): Image =>
  foldRuns(fold, foldRuns(fold, image, 1, size, type, scale), 0, size, type, scale);

const meanRule = (divisor: number, dtype: ScalarType, rounding: Rounding): Rule =>
  ruleFor(`window mean ${divisor} ${dtype} ${rounding}`, () => ({
    kind: "map",
    name: "box",
    cost: 4,
    emit: ({ args: [[sum]] }) => [
      isFloat(dtype) ? sum.div(divisor) : roundedQuotient(sum, sum.like(divisor), rounding).cast(dtype),
    ],
  }));

/** The mean of each `size` by `size` window. For integers it is exact before it is rounded. */
export function box<D extends DType>(img: NDArray<D>, size: number, options: MeanOptions = {}): NDArray<D> {
  checkOptions("box", options, MEAN_OPTIONS);
  const source = imageOf("box", img);
  checkWindow("box", size);
  const means = filterWindows("box", source, [size, size], options, (image, rounding, dtype) => {
    // Floats are scaled down before they are added, so that no sum overflows. A power of two changes no digit.
    const scale = isFloat(dtype) ? 2 ** -Math.ceil(Math.log2(size)) : 1;
    const sums = foldSquares("box", image, size, sumTypeOf(dtype, size * size), scale);
    return step(meanRule((size * scale) ** 2, dtype, rounding), [sums], sums.shape, dtype);
  });
  return resultOf(means);
}

function morphology(fold: Fold, img: NDArray, size: number, options: WindowOptions): Image {
  checkOptions(fold, options, WINDOW_OPTIONS);
  const source = imageOf(fold, img);
  checkWindow(fold, size);
  return filterWindows(fold, source, [size, size], options, (image) => foldSquares(fold, image, size));
}

/** The least pixel of each `size` by `size` window, or NaN if it has one. */
export function erode<D extends DType>(img: NDArray<D>, size: number, options: WindowOptions = {}): NDArray<D> {
  return resultOf(morphology("erode", img, size, options));
}

/** The greatest pixel of each `size` by `size` window, or NaN if it has one. */
export function dilate<D extends DType>(img: NDArray<D>, size: number, options: WindowOptions = {}): NDArray<D> {
  return resultOf(morphology("dilate", img, size, options));
}
