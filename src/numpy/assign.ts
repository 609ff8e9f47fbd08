// `set`: gives one array a new value, and leaves every other array as it was.

import { bind, reshaped } from "../array/bind.js";
import { define } from "../array/define.js";
import { strided } from "../array/fill.js";
import { describeValue, NDArray } from "../array/ndarray.js";
import { checkPosition, type IndexItem, isIndexArray, select, sliceOf } from "../array/selection.js";
import { tracing } from "../array/tracing.js";
import { fitted, type Values, valuesFor } from "../array/values.js";
import { named } from "../core/call.js";
import { broadcastShapes, checkChoice } from "../core/check.js";
import { integerRange, isInteger } from "../core/dtype.js";
import { type Shape, sameShape, sizeOf, stridesOf } from "../core/shape.js";
import type { Node } from "../graph/node.js";
import { regionIn } from "../ops/region.js";
import { scatter } from "../ops/scatter.js";
import { update } from "../ops/update.js";
import { COMBININGS, type Combining } from "../routines/index/combining.js";
import { astype, clip, where } from "./choosing.js";
import { combined, combineRows } from "./combine-at.js";
import { add, and, eq, mul } from "./elementwise.js";
import { isMask, type Picking, positionsIn, selectPicks } from "./index-arrays.js";
import { broadcastTo, flatten, reshape } from "./shapes.js";

/** The row-major position of each element that an index with index arrays selects. */
function positionsOf({ selection, source, positions }: Picking): NDArray {
  const { region, offsets, picks, picksAt, whole } = selection;
  const { shape, size, placement } = source.node;
  if (whole && region.shape.length === 1) return positions[0];
  const all = { block: undefined, dtype: source.dtype, shape, offset: 0, strides: stridesOf(shape) };
  const { offset: start, strides } = regionIn(all, region, offsets);
  const common = positions.reduce<Shape>((all, each) => broadcastShapes(all, each.shape), []);
  const arranged = (values: readonly number[], ofPicks: number): number[] =>
    values
      .filter((_, axis) => !picks.some((pick) => pick.axis === axis))
      .toSpliced(picksAt, 0, ...common.map(() => ofPicks));
  const box = arranged(region.shape, 1);
  const trailing = box.slice(picksAt + common.length).map(() => 1);
  return positions.reduce(
    (sum, each, k) =>
      add(sum, mul(astype(reshape(each, [...each.shape, ...trailing]), sum.dtype), strides[picks[k].axis])),
    strided(box, arranged(strides, 0), start, size, placement),
  );
}

/** Whether the index is one bool array over the leading axes. */
function isLeadingMask(items: readonly IndexItem[], shape: Shape): items is [NDArray] {
  const mask = items.length === 1 && items[0];
  if (!(mask instanceof NDArray)) return false;
  return mask.dtype === "bool" && sameShape(mask.shape, shape.slice(0, mask.ndim));
}

/** Up to this size, choosing each element costs a traced loop less than leaving the device for a write in place. */
const MAX_CHOSEN = 2 ** 13;

const isPosition = (item: IndexItem): item is NDArray | number =>
  typeof item === "number" || (item instanceof NDArray && item.ndim === 0 && isInteger(item.dtype));

/** Positions along the leading axes, as a mask over those. */
function maskAt({ shape, placement }: Node, items: readonly (NDArray | number)[]): NDArray {
  const lengths = shape.slice(0, items.length);
  const tests = items.map((item, axis) => {
    const at = typeof item === "number" ? checkPosition(item, shape[axis]) : positionsIn(item, shape[axis], placement);
    return eq(
      strided(
        lengths,
        lengths.map((_, k) => Number(k === axis)),
        0,
        shape[axis],
        placement,
      ),
      at,
    );
  });
  return tests.reduce((all, test) => and(all, test));
}

/** Whole rows share their position, so that a GPU has fewer to sort. */
function combinedAt(a: NDArray, picking: Picking, values: NDArray, op: Combining): NDArray {
  const { selection, source, positions } = picking;
  const [pick, ...others] = selection.picks;
  const takesRows =
    selection.whole && sameShape(selection.region.shape, source.shape) && pick.axis + others.length === 0;
  const [rows, rest] = takesRows ? [positions[0], source.shape.slice(1)] : [positionsOf(picking), []];
  const [selected, width] = [[...rows.shape, ...rest], sizeOf(rest)];
  const spread = broadcastTo(fitted(values, selected), selected);
  return spread.size === 0 ? a : combineRows(op, a, flatten(rows), reshape(spread, [-1, width]));
}

function withValues(a: NDArray, items: readonly IndexItem[], values: NDArray, op?: Combining): NDArray {
  const { node } = a;
  const { shape, placement } = node;
  if (
    tracing.current &&
    node.size <= MAX_CHOSEN &&
    items.length + values.ndim <= shape.length &&
    items.some(isIndexArray) &&
    items.every(isPosition)
  )
    return withValues(a, [maskAt(node, items)], values, op);
  if (isLeadingMask(items, shape) && values.ndim <= shape.length - items[0].ndim) {
    const rest = shape.slice(items[0].ndim);
    const mask = reshape(items[0], [...items[0].shape, ...rest.map(() => 1)]);
    const value = fitted(values, rest);
    return reshaped(where(mask, op ? combined(op, a, value) : value, a), shape, placement);
  }
  if (items.some(isIndexArray)) {
    const picking = selectPicks(a, items);
    if (op) return combinedAt(a, picking, values, op);
    const targets = positionsOf(picking).node;
    const spread = broadcastTo(fitted(values, targets.shape), targets.shape).node;
    const distinct = items.some(isMask) && items.filter(isIndexArray).length === 1;
    return targets.size === 0 ? a : bind(scatter, { distinct }, [node, targets, spread]);
  }
  const { region, offsets, whole } = select(node, items);
  const given = fitted(values, region.shape);
  const value = op ? combined(op, sliceOf(a, items), given) : given;
  if (whole)
    return reshaped(sameShape(value.node.shape, shape) ? value : broadcastTo(value, region.shape), shape, placement);
  return sizeOf(region.shape) === 0 ? a : bind(update, region, [node, value.node], offsets);
}

/** An integer beyond the target's range would wrap as it is converted, and could then win where it should lose. */
function withinRangeOf({ dtype }: NDArray, value: Values): Values {
  if (!(value instanceof NDArray && isInteger(value.dtype) && isInteger(dtype)) || value.dtype === dtype) return value;
  const [[low, high], [least, most]] = [dtype, value.dtype].map(integerRange);
  return clip(value, low > least ? low : least, high < most ? high : most);
}

/** Options of `set`. */
export interface SetOptions {
  /** Combines each value with the element that is there, as NumPy's `ufunc.at` does. All values count, even at one position. */
  op?: "add" | "mul" | "min" | "max";
}

/**
 * Changes the selected elements, as NumPy's `a[...] = value` does. No other array changes, not even one that was taken
 * from this one and is still to be computed. If an index array repeats a position, the last value wins,
 * unless `op` combines them.
 *
 * @example a.set([":", 2], 5); a.set([a.lt(0)], 0); totals.set([groups], amounts, { op: "add" })
 */
export const set = define(
  "set",
  ["array", "value", "value", ["op"]],
  (a: NDArray, items: readonly IndexItem[], value: Values, options?: SetOptions): void => {
    if (!Array.isArray(items))
      throw new TypeError(named(`the index is a list, as in set([0, "1:"], 5); got ${describeValue(items)}.`));
    const op = options?.op === undefined ? undefined : checkChoice("op", options.op, COMBININGS);
    const values = valuesFor(a.node, op === "min" || op === "max" ? withinRangeOf(a, value) : value);
    a.node = withValues(a, items, values, op).node;
  },
);
