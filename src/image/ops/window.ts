// What the primitives over windows share. Their input has its border already, so the result is the smaller.
import { range, type Shape } from "../../core/shape.js";
import type { Read } from "../../graph/rule.js";
import { type Coords, Index } from "../../graph/symbolic.js";

/** The height and width of a window. */
export type Extent = readonly [number, number];

export const extentAlong = (axis: number, length: number): Extent => (axis === 0 ? [length, 1] : [1, length]);

/** The shape with an element for each place where the window fits. */
export const placesOf = (shape: Shape, extent: Extent): Shape =>
  shape.map((length, axis) => (axis < 2 ? length - extent[axis] + 1 : length));

/** The pixel that lies down and to the right of `at`. */
export const tap = (at: Coords, down: Index | number, right: Index | number, input = 0): Read => ({
  input,
  at: [at[0].plus(down), at[1].plus(right), ...at.slice(2)],
});

/** All pixels of a window, in row-major order. */
export const tapsOf = (at: Coords, [height, width]: Extent): Read[] =>
  range(height * width).map((k) => tap(at, Math.floor(k / width), k % width));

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

export const rowsOf = <T>(values: readonly T[], width: number): T[][] =>
  range(values.length / width).map((row) => values.slice(row * width, (row + 1) * width));
