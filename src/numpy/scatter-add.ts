// `scatterAdd`: NumPy's `add.at`, into a new array.
import { sameDType } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import { positionsIn } from "../array/positions.js";
import type { IndexArray } from "../array/selection.js";
import { fitted, type Values, valuesFor } from "../array/values.js";
import { named } from "../core/call.js";
import { bytesOf } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { addRows } from "./accumulating.js";
import { astype } from "./choosing.js";
import { broadcastTo, flatten, reshape } from "./shapes.js";

/**
 * A copy of `a` with `values[i]` added to `a[indices[i]]` for each `i`, so that repeated indices add up. The values are
 * converted to `a`'s dtype, and broadcast. On a GPU, floats are added in no fixed order.
 *
 * @example cl.zeros([clusters, 3]).scatterAdd(labels, points)
 */
export const scatterAdd = sameDType("scatterAdd", ["operand", "operand"], (a, indices: IndexArray, values: Values) => {
  const { node } = a;
  const { shape, dtype, placement } = node;
  if (shape.length === 0) throw new ShapeError(named("a 0-d array has no axis to index."));
  const rows = positionsIn(indices, shape[0], placement);
  const wanted = [...rows.shape, ...shape.slice(1)];
  const added = broadcastTo(fitted(valuesFor(node, values), wanted), wanted);
  if (added.size === 0) return reshape(a, shape);
  // Atomics have 32 bits at least. Sums wrap, so the low bits come out the same.
  const asRows = (x: NDArray, count: number): NDArray =>
    reshape(bytesOf(dtype) < 4 ? astype(x, "int32") : x, [count, -1]);
  const total = addRows(
    { name: "scatterAdd", skips: false },
    asRows(a, shape[0]),
    flatten(rows),
    asRows(added, rows.size),
  );
  return astype(reshape(total, shape), a.dtype);
});
