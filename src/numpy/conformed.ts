// Brings a routine's operand or result to a dtype and a shape.
import type { NDArray } from "../array/ndarray.js";
import type { DType } from "../core/dtype.js";
import { type Shape, sameShape } from "../core/shape.js";
import { astype } from "./choosing.js";
import { reshape } from "./shapes.js";

/** `a` itself where it fits already, since every further node makes a graph longer to plan. */
export const conformed = (a: NDArray, dtype: DType, shape: Shape = a.node.shape): NDArray => {
  const typed = a.dtype === dtype ? a : astype(a, dtype);
  return sameShape(typed.node.shape, shape) ? typed : reshape(typed, shape);
};

/** The option of sums and their like. */
export interface DTypeOptions<E extends DType> {
  /** What the elements are converted to first, and the result has. Integers wrap in it. */
  dtype?: E;
}

/** The dtype that was asked for, or else the usual one. */
export type Stated<E extends DType, Usual extends DType> = [E] extends [never] ? Usual : E;

export const inDType = (a: NDArray, dtype: DType | undefined, fn: (x: NDArray) => NDArray): NDArray =>
  dtype === undefined ? fn(a) : conformed(fn(conformed(a, dtype)), dtype);
