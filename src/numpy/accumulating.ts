// Adds values up by position, for `scatterAdd`, `bincount` and `histogram`.
import { bind } from "../array/bind.js";
import { filled } from "../array/fill.js";
import { type NDArray, nodeOf } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { checkShape } from "../core/check.js";
import { promote } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { sameShape, showShape } from "../core/shape.js";
import { accumulate } from "../ops/accumulate.js";
import { type Accumulation, copiesFor } from "../routines/index/accumulate.js";
import { astype } from "./choosing.js";
import { sum } from "./reductions.js";
import { flatten, reshape } from "./shapes.js";

type Job = Omit<Accumulation, "copies">;

/**
 * `target`, of shape `[length, width]`, with each row of `values` added to the row at its position. Both have one dtype,
 * of 32 bits or more, and neither is empty.
 */
export function addRows(job: Job, target: NDArray, rows: NDArray, values: NDArray): NDArray {
  const copies = copiesFor(target.device.traits, target.node, values.size);
  const partial = bind(accumulate, { ...job, copies }, [target.node, rows.node, values.node]);
  return copies === 1 ? reshape(partial, target.shape) : astype(sum(partial, { axis: 0 }), target.dtype);
}

/** How many elements of `bins` name each bin, as int64, or the sum of their weights, in float64. */
export function countBins(job: Job, bins: NDArray, length: number, weights: NDArray | undefined): NDArray {
  const { shape, size, placement } = bins.node;
  if (weights !== undefined && !sameShape(nodeOf(weights).shape, shape))
    throw new ShapeError(
      named(`the weights have the shape ${showShape(weights.shape)}, and the array ${showShape(shape)}.`),
    );
  const dtype = weights ? promote(weights.dtype, "float64") : "int64";
  if (size === 0) return filled(checkShape(length), 0, dtype, placement);
  const working = weights || size >= 2 ** 31 ? dtype : "int32";
  const values = weights ? reshape(astype(weights, working), [size, 1]) : filled([size, 1], 1, working, placement);
  const zeros = filled(checkShape([length, 1]), 0, working, placement);
  return astype(flatten(addRows(job, zeros, flatten(bins), values)), dtype);
}
