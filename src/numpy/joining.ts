// One array from a list of them.

import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import { filled } from "../array/fill.js";
import { type NDArray, nodeOf } from "../array/ndarray.js";
import { Slice } from "../array/selection.js";
import { named } from "../core/call.js";
import { checkAxis, checkShape } from "../core/check.js";
import { type DType, type Promote, promote } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { sameShape, showShape } from "../core/shape.js";
import { concat as concatOp } from "../ops/concat.js";
import { checkList } from "./arguments.js";
import { set } from "./assign.js";
import { astype } from "./choosing.js";
import { expandDims, flatten } from "./shapes.js";

type Joining = <D extends DType>(
  arrays: readonly NDArray<D>[],
  options?: { axis?: number | null },
) => NDArray<Promote<D, D>>;

const joining = (name: string, body: (arrays: readonly NDArray[], axis: number) => NDArray): Joining =>
  define(name, ["value", ["axis"]], (arrays: readonly NDArray[], options: { axis?: number | null } = {}) => {
    for (const a of checkList(arrays)) nodeOf(a);
    return body(name === "concat" && options.axis === null ? arrays.map((a) => flatten(a)) : arrays, options.axis ?? 0);
  }) as Joining;

/** As a balanced tree, so that an element of many arrays is found in few steps. */
function join(arrays: readonly NDArray[], axis: number): NDArray {
  if (arrays.length === 1) return arrays[0];
  const halves = [arrays.slice(0, arrays.length >> 1), arrays.slice(arrays.length >> 1)];
  const inputs = halves.map((half) => join(half, axis).node);
  return bind(concatOp, axis, inputs);
}

/** A tree has code for each array, so from this many on it takes far longer to compile than they take to copy. */
const MANY_ARRAYS = 128;

/** One small write for each array. They all use the same few kernels. */
function joinByWriting(arrays: readonly NDArray[], axis: number): NDArray {
  const { shape, dtype, placement } = arrays[0].node;
  const length = arrays.reduce((total, a) => total + a.shape[axis], 0);
  const whole = filled(checkShape(shape.with(axis, length)), false, dtype, placement);
  let start = 0;
  for (const a of arrays) {
    set(whole, [...Array(axis).fill(":"), new Slice(start, start + a.shape[axis])], a);
    start += a.shape[axis];
  }
  return whole;
}

/** Joins arrays along an axis, by default the first. With an axis of null, they are flattened. */
export const concat = joining("concat", (arrays, givenAxis) => {
  const { shape } = arrays[0];
  const axis = checkAxis(givenAxis, shape.length);
  const misfit = arrays.find((a) => a.ndim !== shape.length || !sameShape(a.shape.with(axis, 0), shape.with(axis, 0)));
  if (misfit)
    throw new ShapeError(
      named(`shapes ${showShape(shape)} and ${showShape(misfit.shape)} must agree on all axes but ${axis}.`),
    );
  const dtype = arrays.reduce<DType>((common, a) => promote(common, a.dtype), "bool");
  const nonEmpty = arrays.filter((a) => a.shape[axis] > 0);
  const parts = (nonEmpty.length > 0 ? nonEmpty : [arrays[0]]).map((a) => astype(a, dtype));
  return (parts.length < MANY_ARRAYS ? join : joinByWriting)(parts, axis);
});

/** Joins arrays of one shape along a new axis, by default the first. */
export const stack = joining("stack", (arrays, givenAxis) => {
  const misfit = arrays.find(({ shape }) => !sameShape(shape, arrays[0].shape));
  if (misfit)
    throw new ShapeError(named(`shapes ${showShape(arrays[0].shape)} and ${showShape(misfit.shape)} differ.`));
  const axis = checkAxis(givenAxis, arrays[0].ndim + 1);
  const layers = arrays.map((a) => expandDims(a, axis));
  return concat(layers, { axis });
});
