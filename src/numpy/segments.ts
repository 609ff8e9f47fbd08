// Runs of neighbouring elements, given by their bounds: run `i` goes from `bounds[i]` up to `bounds[i + 1]`.
import { asOne } from "../array/as-one.js";
import { bind } from "../array/bind.js";
import { filled, positions } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { sliceOf } from "../array/selection.js";
import { positionTypeFor } from "../core/dtype.js";
import { scan } from "../ops/scan.js";
import { segments } from "../ops/segments.js";
import { sort } from "../ops/sort.js";
import { conformed } from "./conformed.js";
import { pad } from "./padding.js";
import { addRows } from "./scatter-add.js";
import { reshape } from "./shapes.js";

const sumOfSome = asOne("sumSegments", (values: NDArray, bounds: NDArray) =>
  bind(segments, "add", [values.node, bounds.node]),
);

/** The sum of each run of a vector's elements or a matrix's rows, in their dtype. The bounds must be right. */
export function sumSegments(values: NDArray, bounds: NDArray): NDArray {
  const { shape, dtype, placement, size } = values.node;
  const runs = bounds.size - 1;
  return size === 0 || runs === 0 ? filled(shape.with(0, runs), 0, dtype, placement) : sumOfSome(values, bounds);
}

/** For each of 0, 1, … `length - 1`, how many of the keys are at most that. All are from 0 to `length`. */
function runningCounts(keys: NDArray, length: number): NDArray {
  const { placement, size } = keys.node;
  const dtype = positionTypeFor(size);
  if (size === 0 || length === 0) return filled([length], 0, dtype, placement);
  const [none, ones] = [filled([length + 1, 1], 0, dtype, placement), filled([size, 1], 1, dtype, placement)];
  // Cut ahead of the scan, so that what reads the result can join its kernel.
  const counts = sliceOf(addRows({ name: "count", skips: false }, none, keys, ones), [":-1", 0]);
  return conformed(bind(scan, { name: "cumsum", axis: 0 }, [counts.node]), dtype);
}

/** For each of the `count` elements, the run that it is in. */
export const segmentOfEach = (bounds: NDArray, count: number): NDArray =>
  runningCounts(sliceOf(bounds, ["1:-1"]), count);

/** The inverse: the bounds of the runs of 0, 1, … `length - 1` among these keys, once they are sorted. */
export const boundsIn = (keys: NDArray, length: number): NDArray => pad(runningCounts(keys, length), [1, 0]);

/** How many bits the numbers below `length` take. */
export const bitsBelow = (length: number): number => (length > 1 ? (length - 1).toString(2).length : 0);

/** The stable order of a vector of integers from 0 on, of so many bits. Fewer bits take fewer passes. */
export function orderOf(keys: NDArray, bits: number): NDArray {
  if (keys.size < 2 || bits === 0) return positions([keys.size], keys.node.placement);
  const ordering = { origins: true, descending: false, usedBytes: Math.ceil(bits / 8) };
  return reshape(bind(sort, ordering, [reshape(keys, [1, keys.size]).node]), [keys.size]);
}
