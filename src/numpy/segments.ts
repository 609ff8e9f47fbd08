// Runs of neighbouring elements, given by their bounds: run `i` goes from `bounds[i]` up to `bounds[i + 1]`.
import { asOne } from "../array/as-one.js";
import { bind } from "../array/bind.js";
import { filled, positions } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { sliceOf } from "../array/selection.js";
import { positionTypeFor } from "../core/dtype.js";
import { scan } from "../ops/scan.js";
import { segments } from "../ops/segments.js";
import { conformed } from "./conformed.js";
import { addRows } from "./scatter-add.js";
import { searchsorted } from "./sort.js";

const sumOfSome = asOne("sumSegments", (values: NDArray, bounds: NDArray) =>
  bind(segments, "add", [values.node, bounds.node]),
);

/** The sum of each run of a vector's elements or a matrix's rows, in their dtype. The bounds must be right. */
export function sumSegments(values: NDArray, bounds: NDArray): NDArray {
  const { shape, dtype, placement, size } = values.node;
  const runs = bounds.size - 1;
  return size === 0 || runs === 0 ? filled(shape.with(0, runs), 0, dtype, placement) : sumOfSome(values, bounds);
}

/** For each of the `count` elements, the run that it is in. */
export function segmentOfEach(bounds: NDArray, count: number): NDArray {
  const { placement } = bounds.node;
  const dtype = positionTypeFor(bounds.size);
  const starts = sliceOf(bounds, ["1:-1"]);
  if (count === 0 || starts.size === 0) return filled([count], 0, dtype, placement);
  const [none, ones] = [filled([count + 1, 1], 0, dtype, placement), filled([starts.size, 1], 1, dtype, placement)];
  const marks = addRows({ name: "marks", skips: false }, none, starts, ones);
  return conformed(bind(scan, { name: "cumsum", axis: 0 }, [sliceOf(marks, [":-1", 0]).node]), dtype);
}

/** The inverse: the bounds of the runs of 0, 1, … `length - 1` in a sorted vector. */
export const boundsIn = (sorted: NDArray, length: number): NDArray =>
  conformed(searchsorted(sorted, positions([length + 1], sorted.node.placement)), positionTypeFor(sorted.size));
