// Combines values into the rows that positions name, which may repeat, in an order that is the same from run to run.
import { asOne } from "../array/as-one.js";
import { bind } from "../array/bind.js";
import { positions } from "../array/fill.js";
import { takingHalves } from "../array/half.js";
import type { NDArray } from "../array/ndarray.js";
import { sliceOf } from "../array/selection.js";
import { positionTypeFor } from "../core/dtype.js";
import { NO_NUMBERS } from "../graph/node.js";
import { combinesInPlace, scatter } from "../ops/scatter.js";
import { segments } from "../ops/segments.js";
import type { Combining } from "../routines/index/combining.js";
import { where } from "./choosing.js";
import { conformed } from "./conformed.js";
import { add, gt, maximum, minimum, mul } from "./elementwise.js";
import { gatherAlong } from "./index-arrays.js";
import { pad } from "./padding.js";
import { bitsBelow, boundsIn, orderOf } from "./segments.js";
import { reshape } from "./shapes.js";
import { searchsorted } from "./sort.js";

export function combined(op: Combining, a: NDArray, b: NDArray): NDArray {
  return { add, mul, min: minimum, max: maximum }[op](a, b);
}

/** The row-major positions of the elements in these rows. */
function elementsIn({ node: { size, placement } }: NDArray, rows: NDArray, width: number): NDArray {
  const column = conformed(rows, positionTypeFor(size), [rows.size, 1]);
  return width === 1 ? column : add(mul(column, width), positions([width], placement));
}

/** Sorting brings the values of each row together, and keeps their order. */
function bySorting(op: Combining, target: NDArray, rows: NDArray, values: NDArray): NDArray {
  const old = reshape(target, [-1, values.shape[1]]);
  const [length, width] = old.shape;
  const order = orderOf(rows, bitsBelow(length));
  const totalsWithin = (bounds: NDArray): NDArray =>
    bind(segments, op, [gatherAlong(values, order, 0).node, bounds.node], NO_NUMBERS, target.node.placement);
  if (length <= rows.size) {
    const bounds = boundsIn(rows, length);
    const isMet = reshape(gt(sliceOf(bounds, ["1:"]), sliceOf(bounds, [":-1"])), [length, 1]);
    return reshape(where(isMet, combined(op, old, totalsWithin(bounds)), old), target.shape);
  }
  // Most of the target stays as it is. Each value gets a run, but only a row's last has any length, and that one wins.
  const sorted = gatherAlong(rows, order, 0);
  const totals = totalsWithin(pad(searchsorted(sorted, sorted), [0, 1], { value: rows.size }));
  const written = combined(op, gatherAlong(old, sorted, 0), totals);
  return bind(scatter, { distinct: false }, [target.node, elementsIn(target, sorted, width).node, written.node]);
}

/**
 * `target` with each row of the matrix `values` combined into the row at its position. Whatever its shape, the target
 * counts as rows of that width. None is empty.
 */
export const combineRows = takingHalves(
  "combineRows",
  asOne("combineRows", (op: Combining, target: NDArray, rows: NDArray, values: NDArray) => {
    if (!combinesInPlace(target.device.traits, op, values.node)) return bySorting(op, target, rows, values);
    const places = elementsIn(target, rows, values.shape[1]);
    return bind(scatter, { distinct: false, op }, [target.node, places.node, values.node]);
  }),
);
