// Reading parts of arrays, by slices and by arrays of positions.

import { bind } from "../array/bind.js";
import { define, sameDType } from "../array/define.js";
import { NDArray } from "../array/ndarray.js";
import type { AxisOptions } from "../array/reduce.js";
import { boxOf, type IndexArray, type IndexItem, isIndexArray, Slice, sliceOf } from "../array/selection.js";
import { readSizes, type Size } from "../array/sizes.js";
import { named } from "../core/call.js";
import { broadcastShapes, checkAxis } from "../core/check.js";
import type { DType } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { range, showShape } from "../core/shape.js";
import { gather } from "../ops/gather.js";
import { astype } from "./choosing.js";
import { floorDiv, mul, sub } from "./elementwise.js";
import { gatherAlong, gatherAt, positionsIn, selectPicks } from "./index-arrays.js";
import { flatten } from "./shapes.js";
import { truePositions } from "./true-positions.js";

/** Python's `start:stop:step`. An end that is null or left out is open, and a negative one counts from the back. */
export const slice = define(
  "slice",
  ["value", "value", "value"],
  (start?: Size | null, stop?: Size | null, step?: Size | null): Slice =>
    new Slice(readSizes(start) ?? undefined, readSizes(stop) ?? undefined, readSizes(step) ?? undefined),
);

type Get = <D extends DType>(a: NDArray<D>, ...items: IndexItem[]) => NDArray<D>;

/**
 * The elements that an index selects, as in NumPy's `a[...]`. The result is a copy, made only when it is needed. A mask
 * makes the call block, since the shape then depends on the data.
 *
 * @example a.get("1:-1", 0); a.get("...", null); a.get([4, 0, 2]); a.get(a.gt(0))
 */
export const get = define("get", ["array", "rest"], (a: NDArray, ...items: IndexItem[]): NDArray => {
  if (!items.some(isIndexArray)) return sliceOf(a, items);
  const first = items[0];
  if (items.length === 1 && first instanceof NDArray && first.dtype !== "bool" && a.ndim > 0)
    return gatherAlong(a, positionsIn(first, a.node.shape[0], a.node.placement), 0);
  const { selection, source, positions } = selectPicks(a, items);
  const axes = selection.picks.map(({ axis }) => axis);
  return gatherAt(boxOf(source, selection), positions, axes, selection.picksAt);
}) as Get;

/** The elements at `indices` along an axis, or without one, in the flattened array. */
export const take = sameDType(
  "take",
  ["value", ["axis"]],
  (a, indices: IndexArray | number, options: AxisOptions = {}) => {
    const source = options.axis === undefined ? flatten(a) : a;
    const { shape, placement } = source.node;
    const axis = checkAxis(options.axis ?? 0, shape.length);
    if (typeof indices === "number") return get(source, ...Array(axis).fill(":"), indices);
    return gatherAlong(source, positionsIn(indices, shape[axis], placement), axis);
  },
);

/** From each line along an axis (by default the last), the elements at that line's own indices, as `argsort` gives them. */
export const takeAlongAxis = sameDType(
  "takeAlongAxis",
  ["value", ["axis"]],
  (a, indices: IndexArray, options: AxisOptions = {}) => {
    const { node } = a;
    const rank = node.shape.length;
    const axis = checkAxis(options.axis ?? -1, rank);
    const picks = positionsIn(indices, node.shape[axis], node.placement).node;
    if (picks.shape.length !== rank)
      throw new ShapeError(
        named(`the indices, of shape ${showShape(picks.shape)}, need as many axes as ${showShape(node.shape)}.`),
      );
    const shape = broadcastShapes(node.shape.with(axis, 1), picks.shape);
    return bind(gather, { shape, picked: [axis], follows: range(rank), rank }, [node, picks]);
  },
);

/** The indices of the non-zero elements, as one array for each axis. It blocks, since their number depends on the data. */
export const nonzero = define("nonzero", ["array"], (a: NDArray): NDArray<"int64">[] => {
  const { shape } = a;
  if (shape.length === 0) throw new ShapeError(named("a 0-d array has no indices. Give it an axis with flatten."));
  let rest = truePositions(a);
  const indices: NDArray[] = [];
  for (const length of shape.slice(1).reverse()) {
    const outer = floorDiv(rest, length);
    indices.unshift(sub(rest, mul(outer, length)));
    rest = outer;
  }
  return [rest, ...indices].map((index) => astype(index, "int64"));
});
