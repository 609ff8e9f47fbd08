// Copies of a whole array, or of each of its elements.

import { bind, reshaped } from "../array/bind.js";
import { sameDType } from "../array/define.js";
import { filled, positions } from "../array/fill.js";
import { NDArray } from "../array/ndarray.js";
import { type AxisOptions, reduced } from "../array/reduce.js";
import { readSizes, type Sizes } from "../array/sizes.js";
import { upload } from "../array/storage.js";
import { named } from "../core/call.js";
import { checkAxis, checkShape, checkWhole } from "../core/check.js";
import { isInexact } from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { powerOfTwoAbove, range, sameShape, showShape } from "../core/shape.js";
import type { Placement } from "../device/registry.js";
import { mapAxes } from "../ops/map-axes.js";
import { astype } from "./choosing.js";
import { cumsum } from "./cumulative.js";
import { add, le, mul } from "./elementwise.js";
import { gatherAlong } from "./index-arrays.js";
import { pad } from "./padding.js";
import { segmentOfEach } from "./segments.js";
import { flatten } from "./shapes.js";

/** Lays copies of the whole array side by side, `counts` of them along the last axes. */
export const tile = sameDType("tile", ["value"], (a, counts: Sizes) => {
  const given = [readSizes(counts)].flat().map((count) => checkWhole("a count", count, 0));
  const rank = Math.max(given.length, a.ndim);
  const pairs = range(rank).map((axis) => [given.at(axis - rank) ?? 1, a.node.shape.at(axis - rank) ?? 1]);
  const shape = checkShape(pairs.map(([count, length]) => count * length));
  const follows = range(a.ndim).map((axis) => 2 * (axis + rank - a.ndim) + 1);
  return reshaped(bind(mapAxes, { shape: pairs.flat(), follows }, [a.node]), shape);
});
export { tile as repmat };

/** For each element of the result, which of the counts it belongs to. It bisects, so that nothing is as large as the result. */
function sourcesOf(counts: readonly number[], total: number, placement: Placement): NDArray {
  const starts = new BigInt64Array(powerOfTwoAbove(counts.length)).fill(BigInt(total));
  for (let [k, start] = [0, 0]; k < counts.length; start += counts[k++]) starts[k] = BigInt(start);
  const position = positions([total], placement);
  const wide = upload({ data: starts, shape: [starts.length], dtype: "int64" }, placement);
  const table = astype(wide, total < 2 ** 31 ? "int32" : "int64");
  let source: NDArray = filled([total], 0, "int32", placement);
  for (let step = starts.length / 2; step >= 1; step /= 2)
    source = add(source, mul(astype(le(gatherAlong(table, add(source, step), 0), position), "int32"), step));
  return source;
}

/** The same for counts on the device. It blocks to find their total. */
function sourcesIn(counts: NDArray, length: number): NDArray {
  const { shape, dtype, placement } = counts.node;
  if (isInexact(dtype))
    throw new DTypeError(named(`the counts must be integers, not ${dtype}. Convert them with astype.`));
  if (!sameShape(shape, [length]))
    throw new ShapeError(named(`the counts have the shape ${showShape(shape)}, for an axis of length ${length}.`));
  if (length === 0) return positions([0], placement);
  const wide = astype(counts, "int64");
  const [least, total] = readSizes([reduced("min", wide), reduced("sum", wide)]);
  checkWhole("count", least, 0);
  return segmentOfEach(pad(cumsum(wide), [1, 0]), checkShape(total)[0]);
}

/**
 * Repeats each element `count` times, or each as often as a list or a vector says. Without an axis, the array is
 * flattened first. Counts in an `NDArray` make the call block.
 */
export const repeat = sameDType(
  "repeat",
  ["value", ["axis"]],
  (a, count: Sizes, options: AxisOptions = {}): NDArray => {
    const source = options.axis === undefined ? flatten(a) : a;
    const { shape, placement } = source.node;
    const axis = checkAxis(options.axis ?? 0, shape.length);
    if (count instanceof NDArray && count.size !== 1) return gatherAlong(source, sourcesIn(count, shape[axis]), axis);
    const counts = [readSizes(count instanceof NDArray ? reshaped(count, []) : count)]
      .flat()
      .map((each) => checkWhole("count", each, 0));
    if (counts.length === 1) {
      const follows = shape.map((_, k) => (k > axis ? k + 1 : k));
      const whole = checkShape(shape.with(axis, shape[axis] * counts[0]));
      return reshaped(bind(mapAxes, { shape: shape.toSpliced(axis + 1, 0, counts[0]), follows }, [source.node]), whole);
    }
    if (counts.length !== shape[axis])
      throw new ShapeError(named(`there are ${counts.length} counts for an axis of length ${shape[axis]}.`));
    const [total] = checkShape(counts.reduce((sum, each) => sum + each, 0));
    return gatherAlong(source, sourcesOf(counts, total, placement), axis);
  },
);
