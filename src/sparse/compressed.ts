// Compressed sparse rows as a plain record, and the ways between that and a list of entries.

import { bind } from "../array/bind.js";
import { positions } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { sliceOf } from "../array/selection.js";
import { readSizes } from "../array/sizes.js";
import { tracing } from "../array/tracing.js";
import { type DType, positionTypeFor } from "../core/dtype.js";
import { conformed } from "../numpy/conformed.js";
import { cumsum, diff } from "../numpy/cumulative.js";
import { add, and, ne, or, shl, shr, sub } from "../numpy/elementwise.js";
import { gatherAlong } from "../numpy/index-arrays.js";
import { pad } from "../numpy/padding.js";
import { lexsort } from "../numpy/places.js";
import { max } from "../numpy/reductions.js";
import { bitsBelow, boundsIn, orderOf, segmentOfEach, sumSegments } from "../numpy/segments.js";
import { truePositions } from "../numpy/true-positions.js";
import { orderInRuns } from "../ops/order-in-runs.js";
import { realize } from "../runtime/realize.js";

export type Sides = readonly [rows: number, columns: number];

/** Every index is known to be in range. Within a row, columns may come in any order, and those that repeat add up. */
export interface Compressed {
  readonly data: NDArray;
  readonly indices: NDArray;
  readonly indptr: NDArray;
  readonly shape: Sides;
}

export interface Places {
  readonly rows: NDArray;
  readonly columns: NDArray;
  /** If the rows are known to rise: where each starts, and the last one ends. */
  readonly bounds?: NDArray;
}

/** The elements of a vector, or the rows of a matrix, at positions that are known to be in range. */
export const at = (a: NDArray, positions: NDArray): NDArray => gatherAlong(a, positions, 0);

export const placesOf = ({ indices, indptr }: Compressed): Places => ({
  rows: segmentOfEach(indptr, indices.size),
  columns: indices,
});

/** Starts the work for arrays that will be read more than once, so that it is not done again. */
function start(...arrays: NDArray[]): void {
  if (!tracing.current) realize(arrays.map(({ node }) => node));
}

/** For an array that is picked from, which would otherwise be computed again for each pick. */
export function stored(a: NDArray): NDArray {
  start(a);
  return a;
}

/** The bounds of runs of these lengths. */
export const boundsOf = (lengths: NDArray, dtype: DType): NDArray =>
  stored(pad(conformed(cumsum(lengths), dtype), [1, 0]));

/** Fills each run with the integers from its own first one on. Gives all `count` of them, and the run that each is in. */
export function ranges(firsts: NDArray, bounds: NDArray, count: number): { values: NDArray; runs: NDArray } {
  const runs = stored(segmentOfEach(bounds, count));
  const shifts = stored(sub(firsts, sliceOf(bounds, [":-1"])));
  return { values: add(positions([count], bounds.node.placement), at(shifts, runs)), runs };
}

/** With indices as narrow as they can be. */
export function compressed({ data, indices, indptr, shape }: Compressed): Compressed {
  const arrays = {
    data,
    indices: conformed(indices, positionTypeFor(shape[1])),
    indptr: conformed(indptr, positionTypeFor(data.size)),
  };
  start(...Object.values(arrays));
  return { ...arrays, shape };
}

/** For entries whose rows rise. */
export const fromSorted = ({ rows, columns }: Places, data: NDArray, shape: Sides): Compressed =>
  compressed({ data, indices: columns, indptr: boundsIn(rows, shape[0]), shape });

/** Up to this many entries in each row, sorting row by row beats a radix sort of them all. */
const SHORT_ROW = 64;

/** The row-major order of some places, and the places in that order. */
function sortPlaces({ rows, columns, bounds }: Places, shape: Sides): Places & { order: NDArray } {
  if (bounds && readSizes(max(diff(bounds))) <= SHORT_ROW) {
    const order = bind(orderInRuns, undefined, [columns.node, bounds.node]);
    const sorted = at(columns, order);
    start(order, sorted, rows);
    return { order, rows, columns: sorted };
  }
  const [high, low] = shape.map(bitsBelow);
  if (high + low > 63) {
    const order = lexsort([columns, rows]);
    return { order, rows: at(rows, order), columns: at(columns, order) };
  }
  const dtype = high + low > 31 ? "int64" : "int32";
  const keys = or(shl(conformed(rows, dtype), low), conformed(columns, dtype));
  const order = orderOf(keys, high + low);
  const sorted = at(keys, order);
  start(order, sorted);
  return { order, rows: shr(sorted, low), columns: and(sorted, 2 ** low - 1) };
}

/** Entries in row-major order, in runs that each have one place. */
export interface Grouped {
  /** Of each run. */
  readonly places: Places;
  readonly order: NDArray;
  /** Absent if every run is one entry. */
  readonly bounds?: NDArray;
}

/** The entries at one place keep their order. It blocks, to count the places. */
export function grouped(given: Places, shape: Sides): Grouped {
  const { size, placement } = given.rows.node;
  if (size < 2) return { places: given, order: positions([size], placement) };
  const { order, rows, columns } = sortPlaces(given, shape);
  const changes = (a: NDArray): NDArray => ne(sliceOf(a, ["1:"]), sliceOf(a, [":-1"]));
  const starts = truePositions(pad(or(changes(rows), changes(columns)), [1, 0], { value: true }));
  if (starts.size === size) return { places: { rows, columns }, order };
  const places = { rows: at(rows, starts), columns: at(columns, starts) };
  return { places, order, bounds: pad(starts, [0, 1], { value: size }) };
}

/** Adds up the data of each run. */
export function fromGrouped({ places, order, bounds }: Grouped, data: NDArray, shape: Sides): Compressed {
  return fromSorted(places, bounds ? sumSegments(at(data, order), bounds) : at(data, order), shape);
}

/** For entries in any order, of which those at one place add up. It blocks. */
export const fromEntries = (places: Places, data: NDArray, shape: Sides): Compressed =>
  fromGrouped(grouped(places, shape), data, shape);

export function transposed(a: Compressed): Compressed {
  const { rows, columns } = placesOf(a);
  const [height, width] = a.shape;
  const order = orderOf(columns, bitsBelow(width));
  return compressed({
    data: at(a.data, order),
    indices: at(rows, order),
    indptr: boundsIn(columns, width),
    shape: [width, height],
  });
}
