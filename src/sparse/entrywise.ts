// The sum and the element-wise product of two sparse matrices. Rows are merged if they allow it, and else sorted together.
import { bind } from "../array/bind.js";
import { positions } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { readSizes } from "../array/sizes.js";
import { positionTypeFor } from "../core/dtype.js";
import { sameShape } from "../core/shape.js";
import { where } from "../numpy/choosing.js";
import { conformed } from "../numpy/conformed.js";
import { add, and, ge, lt, maximum, mul, sub } from "../numpy/elementwise.js";
import { get } from "../numpy/indexing.js";
import { concat } from "../numpy/joining.js";
import { min, sum } from "../numpy/reductions.js";
import { segmentOfEach } from "../numpy/segments.js";
import { truePositions } from "../numpy/true-positions.js";
import { refuseShapes } from "./arithmetic.js";
import {
  at,
  boundsOf,
  type Compressed,
  compressed,
  fromEntries,
  fromGrouped,
  fromSorted,
  type Grouped,
  grouped,
  placesOf,
  stored,
} from "./compressed.js";
import { countMerged, type Kept, mergeRuns } from "./ops/merge-runs.js";

/** The result's rows, and for each of its entries the position in `a` and in `b`, or -1. It blocks. */
function merged(
  a: Compressed,
  b: Compressed,
  kept: Kept,
): { indptr: NDArray; ours: NDArray; theirs: NDArray } | undefined {
  if (!sameShape(a.shape, b.shape)) refuseShapes(a, b.shape, "Two sparse matrices must have one shape.");
  if (a.data.size === 0 || b.data.size === 0) return undefined;
  const runs = [a, b].flatMap(({ indices, indptr }) => [indices.node, indptr.node]);
  const lengths = stored(bind(countMerged, kept, runs));
  const [least, count] = readSizes([min(lengths), sum(lengths)]);
  if (least < 0) return undefined;
  const indptr = boundsOf(lengths, positionTypeFor(count));
  const pairs = bind(mergeRuns, { kept, count }, [...runs, indptr.node]);
  return { indptr, ours: get(pairs, ":", 0), theirs: get(pairs, ":", 1) };
}

/** The order counts the entries of `a`, and then those of `b`. */
function groupedTogether(a: Compressed, b: Compressed): Grouped {
  const count = a.data.size + b.data.size;
  const bounds = add(conformed(a.indptr, positionTypeFor(count)), b.indptr);
  const rows = segmentOfEach(bounds, count);
  // Each row has its entries from `a`, and then those from `b`.
  const position = conformed(positions([count], rows.node.placement), positionTypeFor(count));
  const [inOurs, ourEnd] = [sub(position, at(b.indptr, rows)), at(get(a.indptr, "1:"), rows)];
  const source = where(lt(inOurs, ourEnd), inOurs, add(sub(position, ourEnd), a.data.size));
  const groups = grouped({ rows, columns: at(stored(concat([a.indices, b.indices])), source), bounds }, a.shape);
  return { ...groups, order: at(source, groups.order) };
}

export function plusSparse(a: Compressed, b: Compressed): Compressed {
  const both = merged(a, b, "either");
  if (!both) return fromGrouped(groupedTogether(a, b), concat([a.data, b.data]), a.shape);
  const { indptr, ours, theirs } = both;
  const pick = (name: "data" | "indices"): NDArray[] => [
    at(a[name], maximum(ours, 0)),
    at(b[name], maximum(theirs, 0)),
  ];
  const [[x, y], columns] = [pick("data"), pick("indices")];
  const data = where(lt(ours, 0), y, where(lt(theirs, 0), x, add(x, y)));
  return compressed({ data, indices: where(lt(ours, 0), columns[1], columns[0]), indptr, shape: a.shape });
}

const withoutRepeats = (a: Compressed): Compressed =>
  fromEntries({ ...placesOf(a), bounds: a.indptr }, a.data, a.shape);

function timesBySorting(a: Compressed, b: Compressed): Compressed {
  const { places, order, bounds = positions([order.size + 1], order.node.placement) } = groupedTogether(a, b);
  const [first, last] = [get(bounds, ":-1"), sub(get(bounds, "1:"), 1)].map((ends) => at(order, ends));
  const shared = truePositions(and(lt(first, a.data.size), ge(last, a.data.size)));
  // Unless one matrix repeats a place, a shared run has two entries and any other has one.
  if (places.rows.size + shared.size < order.size) return eachTimesSparse(withoutRepeats(a), withoutRepeats(b));
  const data = mul(at(a.data, at(first, shared)), at(b.data, sub(at(last, shared), a.data.size)));
  return fromSorted({ rows: at(places.rows, shared), columns: at(places.columns, shared) }, data, a.shape);
}

/** It has the places that both have. */
export function eachTimesSparse(a: Compressed, b: Compressed): Compressed {
  const both = merged(a, b, "both");
  if (!both) return timesBySorting(a, b);
  const { indptr, ours, theirs } = both;
  return compressed({
    data: mul(at(a.data, ours), at(b.data, theirs)),
    indices: at(a.indices, ours),
    indptr,
    shape: a.shape,
  });
}
