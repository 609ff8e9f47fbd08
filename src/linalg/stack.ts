// Checks the arguments of linear algebra, and gives the kernels every input as one stack of matrices.

import { bind, bindAll, reshaped } from "../array/bind.js";
import { positions } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { call, named } from "../core/call.js";
import { broadcastShapes } from "../core/check.js";
import { type DType, promote, quotientOf } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { showShape, sizeOf } from "../core/shape.js";
import { astype } from "../numpy/choosing.js";
import { conformed } from "../numpy/conformed.js";
import { abs, conj, eq } from "../numpy/elementwise.js";
import { max } from "../numpy/reductions.js";
import { broadcastTo, expandDims, reshape, squeeze, transpose } from "../numpy/shapes.js";
import { type FactorisationName, factorise } from "./ops/factorise.js";
import { scale, scaleParams } from "./ops/scale.js";
import { isSmall, small } from "./ops/small.js";
import type { SmallJob } from "./ops/small-jobs.js";

export interface Stack {
  /** Of the shape `[batches, rows, columns]`. */
  readonly matrices: NDArray;
  readonly batches: number;
  readonly rows: number;
  readonly columns: number;
  /** Gives a result the input's leading axes in place of its first. */
  restore<D extends DType>(result: NDArray): NDArray<D>;
}

/** The dtype to compute in. Integers and bools count as float64. */
export const workingDType = (...arrays: NDArray[]): DType =>
  arrays.map((a): DType => quotientOf(a.dtype)).reduce(promote);

function rowsOf({ node: { shape } }: NDArray): number {
  if (shape.length >= 2) return shape[shape.length - 2];
  throw new ShapeError(named(`expected a matrix or a stack of them, got the shape ${showShape(shape)}.`));
}

/** The side of square matrices. */
export function sideOf(a: NDArray): number {
  if (rowsOf(a) === a.node.shape.at(-1)) return rowsOf(a);
  throw new ShapeError(named(`expected square matrices, got the shape ${showShape(a.shape)}.`));
}

export function stackOf(a: NDArray, dtype = workingDType(a)): Stack {
  const { shape } = a;
  const [leading, rows, columns] = [shape.slice(0, -2), rowsOf(a), shape[shape.length - 1]];
  const batches = sizeOf(leading);
  const restore = <D extends DType>(result: NDArray): NDArray<D> => {
    // An empty stack is its own result, but the caller must be free to dispose of either.
    const own = result === a ? reshape(a, shape) : result;
    return conformed(own, own.dtype, [...leading, ...own.shape.slice(1)]) as NDArray<D>;
  };
  return { matrices: conformed(a, dtype, [batches, rows, columns]), batches, rows, columns, restore };
}

export function squareStackOf(a: NDArray): Stack {
  sideOf(a);
  return stackOf(a);
}

/** The result for matrices and any right-hand sides, if they are small enough to be done as one node. */
export function ifSmall<D extends DType>(job: SmallJob, a: NDArray, b?: NDArray): NDArray<D> | undefined {
  const isVector = b?.ndim === 1;
  const columns = isVector ? 1 : ((b ?? a).node.shape.at(-1) as number);
  if (!isSmall(a.node.placement.device.traits, job, rowsOf(a), columns)) return undefined;
  const arrays = b ? [a, isVector ? expandDims(b, 1) : b] : [a];
  const dtype = workingDType(...arrays);
  const nodes = arrays.map((each) => conformed(each, dtype).node);
  const result: NDArray<D> = bind(small, job, nodes);
  return isVector ? reshaped(result, result.node.shape.slice(0, -1)) : result;
}

/** The results of a factorisation. */
export function run(name: FactorisationName, inputs: readonly NDArray[], count = 0, checks = true): NDArray[] {
  const nodes = inputs.map(({ node }) => node);
  return bindAll(factorise, { name, count, caller: call.name, checks }, nodes);
}

export const adjoint = (matrices: NDArray): NDArray => conj(transpose(matrices, [0, 2, 1]));

/** Ones on the diagonals, for the shape and dtype of a stack or for another number of columns. */
export function identityLike({ node: { shape, dtype, placement } }: NDArray, columns = shape[2]): NDArray {
  const isDiagonal = eq(positions([shape[1], 1], placement), positions([columns], placement));
  return broadcastTo(astype(isDiagonal, dtype), shape.with(2, columns));
}

export function checkSystem(a: NDArray, b: NDArray): void {
  const rows = rowsOf(a);
  if (b.node.shape.at(b.ndim === 1 ? 0 : -2) !== rows) {
    throw new ShapeError(
      named(`matrices of the shape ${showShape(a.shape)} need a vector of ${rows} elements or matrices of `) +
        `${rows} rows on the right; got the shape ${showShape(b.shape)}.`,
    );
  }
}

/** Matrices and their right-hand sides, broadcast against each other. `restore` drops the column that a vector became. */
export function systemOf(a: NDArray, b: NDArray): Stack & { readonly sides: NDArray } {
  checkSystem(a, b);
  const [dtype, isVector] = [workingDType(a, b), b.ndim === 1];
  const leading = broadcastShapes(a.shape.slice(0, -2), b.shape.slice(0, -2));
  const [stack, { matrices: sides }] = [a, isVector ? expandDims(b, 1) : b].map((each) =>
    stackOf(broadcastTo(each, [...leading, ...each.shape.slice(-2)]), dtype),
  );
  return { ...stack, sides, restore: (x) => stack.restore(isVector ? squeeze(x, { axis: 2 }) : x) };
}

// The rest scales matrices by powers of two, which rounds nothing, so that no step of a factorisation overflows or underflows.

/** The size of the largest element along some axes, which are kept. */
export const largestOf = (matrices: NDArray, axis: number[]): NDArray => max(abs(matrices), { axis, keepDims: true });

/** The factors that bring sizes near 1. */
export const unitScales = ({ node }: NDArray): NDArray => bind(scale, scaleParams("unit", node.dtype), [node]);

/** The factors that bring huge and tiny sizes into a safe range. They are 1 for all others. */
export const safeScales = ({ node }: NDArray): NDArray => bind(scale, scaleParams("safe", node.dtype), [node]);
