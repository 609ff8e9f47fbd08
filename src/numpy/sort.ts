// Sorting along an axis, and what follows from sorted order: the largest elements, and places among them.

import { bind } from "../array/bind.js";
import { define, sameDType } from "../array/define.js";
import { filled, positions } from "../array/fill.js";
import { NDArray, nodeOf } from "../array/ndarray.js";
import { fromNested, type Nested } from "../array/nested.js";
import type { AxisOptions } from "../array/reduce.js";
import { fitsInteger, isScalar, type Scalar } from "../array/scalar.js";
import { sliceOf } from "../array/selection.js";
import { readSizes, type Size } from "../array/sizes.js";
import { upload } from "../array/storage.js";
import { named } from "../core/call.js";
import { checkAxis, checkChoice, checkWhole } from "../core/check.js";
import { type DType, integerRange, isComplex, isFloat, isInexact, isInteger } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { powerOfTwoBelow, range, roundUp, sameShape, showShape, sizeOf } from "../core/shape.js";
import type { Node } from "../graph/node.js";
import { search } from "../ops/search.js";
import { sort as sortOp } from "../ops/sort.js";
import type { Ordering } from "../routines/order/keys.js";
import { astype, where } from "./choosing.js";
import { add, eq, mul, neg, not } from "./elementwise.js";
import { takeAlongAxis } from "./indexing.js";
import { pad } from "./padding.js";
import { any, max, min } from "./reductions.js";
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

/** Options of `sort` and `argsort`. */
export interface SortOptions extends AxisOptions {
  /** Puts the largest first. Equal elements still keep their order, and NaN still comes last. */
  descending?: boolean;
  /** As in the array API standard. Sorts are stable either way. */
  stable?: boolean;
}

const SORT_OPTIONS = ["axis", "descending", "stable"];

/** Reverses the order of numbers, and is its own inverse. */
const mirroredIf = (a: NDArray, { descending }: SortOptions): NDArray =>
  !descending ? a : isInexact(a.dtype) ? neg(a) : not(a);

/** Sorts along an axis, by default the last. It is stable, and NaN comes last. */
export const sort = sameDType("sort", [SORT_OPTIONS], (a, options: SortOptions = {}) =>
  alongAxis(a, options, (rows) =>
    mirroredIf(sortRows(mirroredIf(rows, options), { origins: false, descending: false }), options),
  ),
);

/** The positions that would sort the array along an axis, by default the last. Equal elements keep their order. */
export const argsort = define("argsort", ["array", SORT_OPTIONS], (a: NDArray, options: SortOptions = {}) =>
  astype(alongAxis(mirroredIf(a, options), options, argsortRows), "int64"),
);

/** NaN counts as the largest of all. */
function peaksOf(blocks: NDArray, largest: boolean): NDArray {
  if (largest || !isFloat(blocks.dtype)) return (largest ? max : min)(blocks, { axis: 2 });
  const isNumber = eq(blocks, blocks);
  return where(any(isNumber, { axis: 2 }), min(where(isNumber, blocks, Infinity), { axis: 2 }), NaN);
}

/** The `k` largest elements of a row all lie in the `k` blocks whose own largest are the largest. So do the smallest. */
function bestIn(rows: NDArray, k: number, largest: boolean): NDArray {
  const { shape, dtype, placement } = rows.node;
  const [count, length] = shape;
  const firstOf = (candidates: NDArray): NDArray => sliceOf(argsortRows(candidates, largest), [":", `:${k}`]);
  const block = powerOfTwoBelow(Math.sqrt(length / Math.max(1, k)));
  const few = count * length < MIN_NARROWED[placement.device.traits.schedule];
  if (few || block < MIN_BLOCK || isComplex(dtype)) return firstOf(rows);

  // Padding loses every tie, since it comes last.
  const worst = (isFloat(dtype) ? [-Infinity, NaN] : integerRange(dtype))[largest ? 0 : 1];
  const spare = roundUp(length, block) - length;
  // biome-ignore format: a pair for each axis
  const padded = spare === 0 ? rows : pad(rows, [[0, 0], [0, spare]], { value: worst });
  const peaks = peaksOf(reshape(padded, [count, (length + spare) / block, block]), largest);
  const blocks = astype(sort(bestIn(peaks, k, largest)), "int64");
  const places = reshape(add(mul(expandDims(blocks, 2), block), positions([block], placement)), [count, k * block]);
  return takeAlongAxis(places, firstOf(takeAlongAxis(padded, places)));
}

/**
 * The `k` largest elements along an axis, by default the last, and their positions. The largest comes first, NaN counts
 * as the largest of all, and equal elements keep their order. With `largest: false`, it gives the smallest.
 */
export const topK = define(
  "topK",
  ["array", "value", ["axis", "largest"]],
  <D extends DType>(
    a: NDArray<D>,
    k: Size,
    options: AxisOptions & { largest?: boolean } = {},
  ): { values: NDArray<D>; indices: NDArray<"int64"> } => {
    const count = checkWhole("k", readSizes(k), 0);
    const found = alongAxis(a, options, (rows) => {
      if (count > rows.shape[1])
        throw new ShapeError(named(`k is ${count}, but the axis has only ${rows.shape[1]} elements.`));
      return bestIn(rows, count, Boolean(options.largest ?? true));
    });
    return { values: takeAlongAxis(a, found, { axis: options.axis }), indices: astype(found, "int64") };
  },
);

/** Options of `searchsorted`. */
export interface SearchOptions {
  /** Whether a value goes ahead of the elements that equal it, which is the default, or after them. */
  side?: "left" | "right";
  /** The positions that sort the vector, as `argsort` gives them, if it is not sorted itself. */
  sorter?: NDArray;
}

/** A number takes the array's dtype if that can hold it. */
function soughtIn({ dtype, placement }: Node, values: unknown): NDArray {
  if (values instanceof NDArray) return values;
  const whole = typeof values === "number" || typeof values === "bigint";
  if (isScalar(values) && whole && (isInexact(dtype) || (isInteger(dtype) && fitsInteger(values, dtype))))
    return filled([], values, dtype, placement);
  return upload(fromNested(values, undefined), placement);
}

/** For each value, the position at which it would have to be put into a sorted vector to keep that sorted. */
export const searchsorted = define(
  "searchsorted",
  ["array", "operand", ["side", "sorter"]],
  (
    sorted: NDArray,
    values: NDArray | Nested<Scalar> | ArrayBufferView,
    options: SearchOptions = {},
  ): NDArray<"int64"> => {
    const side = checkChoice("side", options.side ?? "left", ["left", "right"]);
    const { sorter } = options;
    if (sorter !== undefined && !sameShape(nodeOf(sorter).shape, sorted.shape))
      throw new ShapeError(
        named(`sorter must have the shape ${showShape(sorted.shape)}; got ${showShape(sorter.shape)}.`),
      );
    const { node } = sorter ? takeAlongAxis(sorted, sorter) : sorted;
    if (node.shape.length !== 1)
      throw new ShapeError(named(`the sorted array must be a vector, not of shape ${showShape(node.shape)}.`));
    const given = soughtIn(node, values);
    if (node.size === 0) return filled(given.shape, 0, "int64", node.placement);
    return bind(search, side, [node, given.node]);
  },
);
