// Sorting along an axis, and the largest elements.

import { bind } from "../array/bind.js";
import { define, sameDType } from "../array/define.js";
import { filled, positions } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import type { AxisOptions } from "../array/reduce.js";
import { sliceOf } from "../array/selection.js";
import { named } from "../core/call.js";
import { checkAxis, checkWhole } from "../core/check.js";
import { type DType, integerRange, isComplex, isFloat } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { powerOfTwoBelow, roundUp } from "../core/rounding.js";
import { range, sizeOf } from "../core/shape.js";
import { sort as sortOp } from "../ops/sort.js";
import type { Ordering } from "../routines/order/radix.js";
import { astype } from "./choosing.js";
import { add, mul } from "./elementwise.js";
import { takeAlongAxis } from "./indexing.js";
import { pad } from "./padding.js";
import { max } from "./reductions.js";
import { expandDims, reshape, transpose } from "./shapes.js";

/** `topK` first narrows rows down to their best blocks, if those can be this long and there are this many elements. */
const MIN_BLOCK = 8;
const MIN_NARROWED = { cpu: 2 ** 12, gpu: 2 ** 20 };

function sortRows(rows: NDArray, ordering: Ordering): NDArray {
  const { node } = rows;
  if (node.shape[1] > 1) return bind(sortOp, ordering, [node]);
  return ordering.origins ? filled(node.shape, 0, "int32", node.placement) : rows;
}

const argsortRows = (rows: NDArray, descending = false): NDArray => sortRows(rows, { origins: true, descending });

/** Applies a function of a matrix's rows to the lines along an axis, by default the last. */
function alongAxis(a: NDArray, options: AxisOptions, onRows: (rows: NDArray) => NDArray): NDArray {
  const { shape } = a.node;
  const axis = checkAxis(options.axis ?? -1, shape.length);
  const last = shape.length - 1;
  const others = shape.toSpliced(axis, 1);
  const lines = axis === last ? a : transpose(a, [...range(shape.length).toSpliced(axis, 1), axis]);
  const rows = onRows(reshape(lines, [sizeOf(others), shape[axis]]));
  const result = reshape(rows, [...others, rows.shape[1]]);
  return axis === last ? result : transpose(result, range(last).toSpliced(axis, 0, last));
}

/** Sorts along an axis, by default the last. It is stable, and NaN comes last. */
export const sort = sameDType("sort", [["axis"]], (a, options: AxisOptions = {}) => {
  return alongAxis(a, options, (rows) => sortRows(rows, { origins: false, descending: false }));
});

/** The positions that would sort the array along an axis, by default the last. Equal elements keep their order. */
export const argsort = define(
  "argsort",
  ["array", ["axis"]],
  (a: NDArray, options: AxisOptions = {}): NDArray<"int64"> => {
    return astype(alongAxis(a, options, argsortRows), "int64");
  },
);

/** The `k` largest elements of a row all lie in the `k` blocks whose own largest are the largest. */
function largestIn(rows: NDArray, k: number): NDArray {
  const { shape, dtype, placement } = rows.node;
  const [count, length] = shape;
  const firstOf = (candidates: NDArray): NDArray => sliceOf(argsortRows(candidates, true), [":", `:${k}`]);
  const block = powerOfTwoBelow(Math.sqrt(length / Math.max(1, k)));
  const few = count * length < MIN_NARROWED[placement.device.traits.schedule];
  if (few || block < MIN_BLOCK || isComplex(dtype)) return firstOf(rows);

  // Padding loses every tie, since it comes last.
  const lowest = isFloat(dtype) ? -Infinity : integerRange(dtype)[0];
  const spare = roundUp(length, block) - length;
  // biome-ignore format: a pair for each axis
  const padded = spare === 0 ? rows : pad(rows, [[0, 0], [0, spare]], { value: lowest });
  const peaks = max(reshape(padded, [count, (length + spare) / block, block]), { axis: 2 });
  const blocks = astype(sort(largestIn(peaks, k)), "int64");
  const places = reshape(add(mul(expandDims(blocks, 2), block), positions([block], placement)), [count, k * block]);
  return takeAlongAxis(places, firstOf(takeAlongAxis(padded, places)));
}

/**
 * The `k` largest elements along an axis, by default the last, and their positions. The largest comes first, NaN counts
 * as the largest of all, and equal elements keep their order.
 */
export const topK = define(
  "topK",
  ["array", "value", ["axis"]],
  <D extends DType>(
    a: NDArray<D>,
    k: number,
    options: AxisOptions = {},
  ): { values: NDArray<D>; indices: NDArray<"int64"> } => {
    checkWhole("k", k, 0);
    const found = alongAxis(a, options, (rows) => {
      if (k > rows.shape[1]) throw new ShapeError(named(`k is ${k}, but the axis has only ${rows.shape[1]} elements.`));
      return largestIn(rows, k);
    });
    return { values: takeAlongAxis(a, found, options), indices: astype(found, "int64") };
  },
);
