// Adds values up by position: for `scatterAdd`, which is NumPy's `add.at` into a new array, and for counting.

import { asOne } from "../array/as-one.js";
import { bind } from "../array/bind.js";
import { sameDType } from "../array/define.js";
import { takingHalves } from "../array/half.js";
import type { NDArray } from "../array/ndarray.js";
import type { IndexArray } from "../array/selection.js";
import { fitted, type Values, valuesFor } from "../array/values.js";
import { named } from "../core/call.js";
import { bytesOf } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { accumulate } from "../ops/accumulate.js";
import { copiesFor } from "../routines/index/accumulate.js";
import type { Accumulation } from "../routines/index/accumulation.js";
import { astype } from "./choosing.js";
import { positionsIn } from "./index-arrays.js";
import { sum } from "./reductions.js";
import { broadcastTo, flatten, reshape } from "./shapes.js";

export type Job = Omit<Accumulation, "copies">;

/**
 * `target`, of shape `[length, width]`, with each row of `values` added to the row at its position. Both have one dtype,
 * a float or of 32 bits or more, and neither is empty.
 */
export const addRows = takingHalves(
  "addRows",
  asOne("addRows", (job: Job, target: NDArray, rows: NDArray, values: NDArray): NDArray => {
    const copies = copiesFor(target.device.traits, target.node, values.size);
    const partial = bind(accumulate, { ...job, copies }, [target.node, rows.node, values.node]);
    return copies === 1 ? reshape(partial, target.shape) : astype(sum(partial, { axis: 0 }), target.dtype);
  }),
);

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
