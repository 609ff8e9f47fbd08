// Compressed sparse rows as a plain record, and the ways between that and a list of entries.
import type { NDArray } from "../../array/ndarray.js";
import { sliceOf } from "../../array/selection.js";
import { tracing } from "../../array/tracing.js";
import { positionTypeFor } from "../../core/dtype.js";
import { conformed } from "../../numpy/conformed.js";
import { ne, or } from "../../numpy/elementwise.js";
import { gatherAlong } from "../../numpy/index-arrays.js";
import { pad } from "../../numpy/padding.js";
import { lexsort } from "../../numpy/places.js";
import { boundsIn, segmentOfEach, sumSegments } from "../../numpy/segments.js";
import { argsort } from "../../numpy/sort.js";
import { truePositions } from "../../numpy/true-positions.js";
import { realize } from "../../runtime/realize.js";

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
}

/** The elements of a vector, or the rows of a matrix, at positions that are known to be in range. */
export const at = (a: NDArray, positions: NDArray): NDArray => gatherAlong(a, positions, 0);

export const placesOf = ({ indices, indptr }: Compressed): Places => ({
  rows: segmentOfEach(indptr, indices.size),
  columns: indices,
});

/** Narrows the indices, and starts the work at once: every product reads these arrays, and none should compute them again. */
export function compressed({ data, indices, indptr, shape }: Compressed): Compressed {
  const arrays = {
    data,
    indices: conformed(indices, positionTypeFor(shape[1])),
    indptr: conformed(indptr, positionTypeFor(data.size)),
  };
  if (!tracing.current) realize(Object.values(arrays).map(({ node }) => node));
  return { ...arrays, shape };
}

/** For entries whose rows rise. */
export const fromSorted = ({ rows, columns }: Places, data: NDArray, shape: Sides): Compressed =>
  compressed({ data, indices: columns, indptr: boundsIn(rows, shape[0]), shape });

/** The distinct places in row-major order, and a function that adds up values by those. It blocks, to count them. */
export function distinctPlaces(given: Places, shape: Sides): Places & { total(values: NDArray): NDArray } {
  const [ownRows, ownColumns] = [given.rows, given.columns].map((each, axis) =>
    conformed(each, positionTypeFor(shape[axis])),
  );
  const count = ownRows.size;
  if (count < 2) return { rows: ownRows, columns: ownColumns, total: (values) => values };
  const order = conformed(lexsort([ownColumns, ownRows]), positionTypeFor(count));
  const [rows, columns] = [at(ownRows, order), at(ownColumns, order)];
  if (!tracing.current) realize([order.node, rows.node, columns.node]);
  const changes = (a: NDArray): NDArray => ne(sliceOf(a, ["1:"]), sliceOf(a, [":-1"]));
  const starts = truePositions(pad(or(changes(rows), changes(columns)), [1, 0], { value: true }));
  if (starts.size === count) return { rows, columns, total: (values) => at(values, order) };
  const bounds = pad(starts, [0, 1], { value: count });
  return {
    rows: at(rows, starts),
    columns: at(columns, starts),
    total: (values) => sumSegments(at(values, order), bounds),
  };
}

/** For entries in any order, of which those at one place add up. It blocks. */
export function fromEntries(places: Places, data: NDArray, shape: Sides): Compressed {
  const distinct = distinctPlaces(places, shape);
  return fromSorted(distinct, distinct.total(data), shape);
}

export function transposed(a: Compressed): Compressed {
  const { rows, columns } = placesOf(a);
  const order = argsort(columns);
  return fromSorted({ rows: at(columns, order), columns: at(rows, order) }, at(a.data, order), [
    a.shape[1],
    a.shape[0],
  ]);
}
