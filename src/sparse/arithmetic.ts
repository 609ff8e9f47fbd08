// Sums and products of compressed rows, with each other and with dense arrays.
import { filled, positions } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { readSizes } from "../array/sizes.js";
import { named } from "../core/call.js";
import { broadcastsTo } from "../core/check.js";
import { type DType, positionTypeFor } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { type Shape, showShape, sizeOf } from "../core/shape.js";
import { moveaxis } from "../numpy/axes.js";
import { where } from "../numpy/choosing.js";
import { combineRows } from "../numpy/combine-at.js";
import { conformed } from "../numpy/conformed.js";
import { diff } from "../numpy/cumulative.js";
import { add, eq, floorDiv, mul, sub } from "../numpy/elementwise.js";
import { gatherAt } from "../numpy/index-arrays.js";
import { get } from "../numpy/indexing.js";
import { sum } from "../numpy/reductions.js";
import { segmentOfEach, sumSegments } from "../numpy/segments.js";
import { broadcastTo, flatten, reshape } from "../numpy/shapes.js";
import {
  at,
  boundsOf,
  type Compressed,
  compressed,
  fromEntries,
  placesOf,
  ranges,
  type Sides,
  stored,
} from "./compressed.js";

export function refuseShapes(a: Compressed, other: Shape, rule: string): never {
  throw new ShapeError(named(`shapes ${showShape(a.shape)} and ${showShape(other)} don't fit. ${rule}`));
}

function checkDepth(a: Compressed, other: Shape): void {
  if (other.length === 0) refuseShapes(a, other, "Use mul to scale.");
  if (other[Math.max(0, other.length - 2)] !== a.shape[1])
    refuseShapes(a, other, `The second must have ${a.shape[1]} ${other.length > 1 ? "rows" : "elements"}.`);
}

/** By a vector, a matrix or a stack of matrices. The terms are never stored. */
export function timesDense(a: Compressed, x: NDArray): NDArray {
  checkDepth(a, x.shape);
  if (x.ndim > 2) {
    const [depth, ...rest] = moveaxis(x, -2, 0).shape;
    const product = timesDense(a, reshape(moveaxis(x, -2, 0), [depth, sizeOf(rest)]));
    return moveaxis(reshape(product, [a.shape[0], ...rest]), 0, -2);
  }
  const data = x.ndim === 1 ? a.data : reshape(a.data, [a.data.size, 1]);
  return sumSegments(mul(data, at(x, a.indices)), a.indptr);
}

/** Lists every term, and then adds up those at one place. */
export function timesSparse(a: Compressed, b: Compressed): Compressed {
  checkDepth(a, b.shape);
  const lengths = stored(at(diff(b.indptr), a.indices));
  const count = readSizes(sum(lengths));
  const bounds = boundsOf(lengths, positionTypeFor(count));
  const { runs: left, values } = ranges(at(b.indptr, a.indices), bounds, count);
  const right = stored(values);
  const places = { rows: at(placesOf(a).rows, left), columns: at(b.indices, right), bounds: at(bounds, a.indptr) };
  return fromEntries(places, mul(at(a.data, left), at(b.data, right)), [a.shape[0], b.shape[1]]);
}

/** The elements of a dense array that meet the entries. */
export function atEntries(a: Compressed, x: NDArray): NDArray {
  if (!broadcastsTo(x.shape, a.shape)) refuseShapes(a, x.shape, "The dense one must broadcast to the sparse one.");
  if (x.size === 1) return reshape(x, []);
  if (x.ndim === 1 || x.shape[0] === 1) return at(flatten(x), a.indices);
  const { rows, columns } = placesOf(a);
  return gatherAt(broadcastTo(x, a.shape), [rows, columns], [0, 1], 0);
}

/** A vector of `length` zeros, with each value added at its position. */
export function addedUp(length: number, places: NDArray, values: NDArray): NDArray {
  const zeros = filled([length], 0, values.dtype, values.node.placement);
  return values.size === 0 ? zeros : combineRows("add", zeros, places, reshape(values, [-1, 1]));
}

export function denseOf(a: Compressed): NDArray {
  const { rows, columns } = placesOf(a);
  const size = sizeOf(a.shape);
  const places = add(mul(conformed(rows, positionTypeFor(size)), size && a.shape[1]), columns);
  return reshape(addedUp(size, places, a.data), a.shape);
}

/** The diagonal that is `k` above the main one. */
export function diagonalOf(a: Compressed, k: number): NDArray {
  const { rows, columns } = placesOf(a);
  const [first, end] = [Math.max(0, -k), Math.max(0, Math.min(a.shape[0], a.shape[1] - k))];
  if (first >= end) return filled([0], 0, a.data.dtype, a.data.node.placement);
  const isOn = eq(sub(conformed(columns, positionTypeFor(Math.max(...a.shape))), stored(rows)), k);
  const zero = filled([], 0, a.data.dtype, a.data.node.placement);
  return get(sumSegments(where(isOn, a.data, zero), a.indptr), `${first}:${end}`);
}

/** The row for rows `i` of `a` and `k` of `b` has each entry of the one with each of the other, so nothing needs sorting. */
export function kronecker(a: Compressed, b: Compressed): Compressed {
  const shape: Sides = [a.shape[0] * b.shape[0], a.shape[1] * b.shape[1]];
  const count = a.data.size * b.data.size;
  const dtype: DType = positionTypeFor(Math.max(count, ...shape, ...a.shape, ...b.shape));
  const [lengths, widths] = [a, b].map(({ indptr }) => conformed(diff(indptr), dtype));
  const products = flatten(mul(reshape(lengths, [a.shape[0], 1]), widths));
  const indptr = boundsOf(products, dtype);
  const rows = segmentOfEach(indptr, count);
  const split = (x: NDArray, by: NDArray | number): NDArray[] => {
    const quotient = floorDiv(x, by);
    return [quotient, sub(x, mul(quotient, by))];
  };
  const [i, k] = split(rows, b.shape[0]);
  const [outer, inner] = split(sub(positions([count], rows.node.placement), at(indptr, rows)), at(widths, k));
  const [left, right] = [add(at(a.indptr, i), outer), add(at(b.indptr, k), inner)];
  const indices = add(mul(conformed(at(a.indices, left), dtype), b.shape[1]), at(b.indices, right));
  return compressed({ data: mul(at(a.data, left), at(b.data, right)), indices, indptr, shape });
}
