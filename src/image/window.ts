// Rules that read a window of an image. The image has its border already, so each result is smaller than its input.
import { range } from "../core/shape.js";
import type { Numbers } from "../graph/node.js";
import { type MapRule, type Read, type Rule, ruleFor } from "../graph/rule.js";
import { type Coords, Index } from "../graph/symbolic.js";
import type { ScalarType } from "../ir/kernel.js";
import type { Value } from "../ir/value.js";
import { type AlphaOptions, usesAlpha, withAlpha } from "./alpha.js";
import { BORDER_OPTIONS, type BorderOptions, bordered, type Image, resized, step } from "./image.js";
import { type Rounding, type RoundingOptions, roundingOf } from "./rounding.js";

/** The height and width of a window. */
export type Extent = readonly [number, number];

/** Options of `median`, `erode` and `dilate`. */
export interface WindowOptions extends BorderOptions, AlphaOptions {}

/** Options of the filters that take a weighted mean of pixels. */
export interface MeanOptions extends WindowOptions, RoundingOptions {}

export const WINDOW_OPTIONS = [...BORDER_OPTIONS, "alpha"];
export const MEAN_OPTIONS = [...WINDOW_OPTIONS, "rounding"];

/** Gives `filter` the image with its border, premultiplied if the options ask for that. */
export function filterWindows(
  operation: string,
  source: Image,
  [height, width]: Extent,
  options: MeanOptions & { dtype?: ScalarType },
  filter: (image: Image, rounding: Rounding, dtype: ScalarType) => Image,
): Image {
  const [rounding, alpha] = [roundingOf(operation, options), usesAlpha(operation, source, options)];
  const { dtype = source.dtype } = options;
  const image = bordered(operation, source, height, width, options);
  if (!alpha) return filter(image, rounding, dtype);
  return withAlpha(image, dtype, rounding, (floats) => filter(floats, rounding, floats.dtype));
}

export interface WindowFormula extends Pick<MapRule, "name" | "cost" | "scalarTypes"> {
  /** `pixels` are in row-major order. */
  emit(pixels: Value[], scalars: readonly Value[]): Value;
}

export const extentAlong = (axis: number, length: number): Extent => (axis === 0 ? [length, 1] : [1, length]);

/** The pixel that lies down and to the right of `at`. */
export const tap = (at: Coords, down: Index | number, right: Index | number, input = 0): Read => ({
  input,
  at: [at[0].plus(down), at[1].plus(right), ...at.slice(2)],
});

/** A rule with code for every pixel of the window. `key` is as for `ruleFor`. */
export const windowRule = (key: string, [height, width]: Extent, define: () => WindowFormula): Rule =>
  ruleFor(`window ${height} ${width} ${key}`, () => {
    const { emit, ...facts } = define();
    return {
      kind: "map",
      ...facts,
      reads: (at) => range(height * width).map((k) => tap(at, Math.floor(k / width), k % width)),
      emit: ({ args, scalars }) => [emit(args.flat(), scalars)],
    };
  });

/** A loop over a window takes a whole row at each step, unless that is longer than this. */
const MAX_UNROLLED_ROW = 63;

/** How a reduction walks over a window: the steps, and the row and column of each pixel that one step takes. */
export function walkOver([height, width]: Extent): {
  length: number;
  places(step: Index): (readonly [Index, Index])[];
} {
  if (width > MAX_UNROLLED_ROW)
    return { length: height * width, places: (step) => [[step.div(width), step.mod(width)]] };
  return { length: height, places: (step) => range(width).map((column) => [step, Index.of(column)]) };
}

/** Applies a rule at every place where a window fits into the first input. */
export function slide(
  rule: Rule,
  inputs: readonly Image[],
  [height, width]: Extent,
  dtype: ScalarType,
  numbers?: Numbers,
): Image {
  const { shape } = inputs[0];
  return step(rule, inputs, resized(shape, shape[0] - height + 1, shape[1] - width + 1), dtype, numbers);
}

export const rowsOf = <T>(values: readonly T[], width: number): T[][] =>
  range(values.length / width).map((row) => values.slice(row * width, (row + 1) * width));
