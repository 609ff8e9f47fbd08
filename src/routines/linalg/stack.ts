// Checks the arguments of linear algebra, and gives the kernels every input as one stack of matrices.
import { positions } from "../../array/make.js";
import { type NDArray, nodeOf } from "../../array/ndarray.js";
import { astype, conj, eq } from "../../array/operators.js";
import { recordResults } from "../../array/record.js";
import { broadcastTo, expandDims, reshape, squeeze, transpose } from "../../array/reshape.js";
import { type DType, promote, quotientOf } from "../../core/dtype.js";
import { ShapeError } from "../../core/errors.js";
import { broadcastShapes, type Shape, showShape, sizeOf } from "../../core/shape.js";
import type { Rule } from "../../graph/rule.js";
import { conformed } from "../conformed.js";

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
export const workingDType = (operation: string, ...arrays: NDArray[]): DType =>
  arrays.map((a): DType => quotientOf(nodeOf(operation, a).dtype)).reduce(promote);

export function stackOf(operation: string, a: NDArray, dtype = workingDType(operation, a)): Stack {
  const { shape } = a;
  if (shape.length < 2) {
    throw new ShapeError(`${operation}: expected a matrix or a stack of them, got the shape ${showShape(shape)}.`);
  }
  const [leading, [rows, columns]] = [shape.slice(0, -2), shape.slice(-2)];
  const batches = sizeOf(leading);
  const restore = <D extends DType>(result: NDArray): NDArray<D> => {
    // An empty stack is its own result, but the caller must be free to dispose of either.
    const own = result === a ? reshape(a, shape) : result;
    return conformed(own, own.dtype, [...leading, ...own.shape.slice(1)]) as NDArray<D>;
  };
  return { matrices: conformed(a, dtype, [batches, rows, columns]), batches, rows, columns, restore };
}

export function squareStackOf(operation: string, a: NDArray): Stack {
  const stack = stackOf(operation, a);
  if (stack.rows === stack.columns) return stack;
  throw new ShapeError(`${operation}: expected square matrices, got the shape ${showShape(a.shape)}.`);
}

/** The results of a routine, each of a shape and by default of the first input's dtype. */
export function run(
  rule: Rule,
  inputs: readonly NDArray[],
  ...results: (Shape | { shape: Shape; dtype: DType })[]
): NDArray[] {
  const types = results.map((result) => ("dtype" in result ? result : { shape: result, dtype: inputs[0].dtype }));
  return recordResults(
    rule,
    inputs.map(({ node }) => node),
    types,
  );
}

export const adjoint = (matrices: NDArray): NDArray => conj(transpose(matrices, [0, 2, 1]));

/** Ones on the diagonals, for the shape and dtype of a stack or for another number of columns. */
export function identityLike({ node: { shape, dtype, placement } }: NDArray, columns = shape[2]): NDArray {
  const isDiagonal = eq(positions([shape[1], 1], placement), positions([columns], placement));
  return broadcastTo(astype(isDiagonal, dtype), shape.with(2, columns));
}

/** Matrices and their right-hand sides, broadcast against each other. `restore` drops the column that a vector became. */
export function systemOf(operation: string, a: NDArray, b: NDArray): Stack & { readonly sides: NDArray } {
  const dtype = workingDType(operation, a, b);
  const { rows } = stackOf(operation, a);
  const isVector = b.ndim === 1;
  if (b.shape.at(isVector ? 0 : -2) !== rows) {
    throw new ShapeError(
      `${operation}: matrices of the shape ${showShape(a.shape)} need a vector of ${rows} elements or matrices of ` +
        `${rows} rows on the right; got the shape ${showShape(b.shape)}.`,
    );
  }
  const leading = broadcastShapes(operation, a.shape.slice(0, -2), b.shape.slice(0, -2));
  const [stack, { matrices: sides }] = [a, isVector ? expandDims(b, 1) : b].map((each) =>
    stackOf(operation, broadcastTo(each, [...leading, ...each.shape.slice(-2)]), dtype),
  );
  return { ...stack, sides, restore: (x) => stack.restore(isVector ? squeeze(x, { axis: 2 }) : x) };
}
