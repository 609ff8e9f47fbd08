// Sums, minima and maxima of a square window, in time that grows with the logarithm of its size.
import type { NDArray } from "../array/ndarray.js";
import { type DType, isFloat } from "../core/dtype.js";
import { checkOptions } from "../core/options.js";
import { range } from "../core/shape.js";
import { type Rule, ruleFor } from "../graph/rule.js";
import type { ScalarType } from "../ir/kernel.js";
import { arithmetic, extreme } from "../ir/ops/reducers.js";
import type { Value } from "../ir/value.js";
import {
  BORDER_OPTIONS,
  type BorderOptions,
  bordered,
  checkWindow,
  type Image,
  imageOf,
  resultOf,
  step,
  sumTypeOf,
} from "./image.js";
import { extentAlong, slide, tap } from "./window.js";

type Fold = "box" | "erode" | "dilate";

/** A longer run is folded from the results for `PARTS` shorter ones. */
const LONGEST_DIRECT = 9;
const PARTS = 4;

/** Input 1 has the folds of runs of `part` pixels. The few pixels that those leave over come from input 0. */
const runRule = (fold: Fold, axis: number, length: number, part: number, type: ScalarType): Rule =>
  ruleFor(`run ${fold} ${axis} ${length} ${part} ${type}`, () => {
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
      emit: ({ args }) => args.map(([pixel]): readonly Value[] => [pixel.cast(type)]).reduce(reducer.combine),
    };
  });

function foldRuns(fold: Fold, image: Image, axis: number, length: number, type: ScalarType): Image {
  const part = length > LONGEST_DIRECT ? Math.floor(length / PARTS) : 0;
  const inputs = part > 0 ? [image, foldRuns(fold, image, axis, part, type)] : [image];
  return slide(runRule(fold, axis, length, part, type), inputs, extentAlong(axis, length), type);
}

function foldSquares(fold: Fold, img: NDArray, size: number, options: BorderOptions): Image {
  checkOptions(fold, options, BORDER_OPTIONS);
  const image = bordered(fold, imageOf(fold, img), checkWindow(fold, size), size, options);
  const type = fold === "box" ? sumTypeOf(image.dtype, size * size) : image.dtype;
  return foldRuns(fold, foldRuns(fold, image, 1, size, type), 0, size, type);
}

const meanRule = (count: number, dtype: ScalarType): Rule =>
  ruleFor(`window mean ${count} ${dtype}`, () => ({
    kind: "map",
    name: "box",
    cost: 4,
    emit({ args: [[sum]] }) {
      if (isFloat(dtype)) return [sum.div(count)];
      const quotient = sum.div(count);
      // Division truncates, so a negative mean needs a step down.
      return [quotient.sub(quotient.mul(count).gt(sum).cast(sum.type)).cast(dtype)];
    },
  }));

/** The mean of each `size` by `size` window. For integers it is exact, and rounded down. */
export function box<D extends DType>(img: NDArray<D>, size: number, options: BorderOptions = {}): NDArray<D> {
  const sums = foldSquares("box", img, size, options);
  return resultOf(step(meanRule(size * size, img.dtype as ScalarType), [sums], sums.shape, img.dtype));
}

/** The least pixel of each `size` by `size` window, or NaN if it has one. */
export function erode<D extends DType>(img: NDArray<D>, size: number, options: BorderOptions = {}): NDArray<D> {
  return resultOf(foldSquares("erode", img, size, options));
}

/** The greatest pixel of each `size` by `size` window, or NaN if it has one. */
export function dilate<D extends DType>(img: NDArray<D>, size: number, options: BorderOptions = {}): NDArray<D> {
  return resultOf(foldSquares("dilate", img, size, options));
}
