// Matrix, inner and outer products.
import { filled } from "../../array/make.js";
import { addMethods, type NDArray, nodeOf } from "../../array/ndarray.js";
import { mul } from "../../array/operators.js";
import { record } from "../../array/record.js";
import { reshape, transpose } from "../../array/reshape.js";
import { type DType, promote } from "../../core/dtype.js";
import type { Promote } from "../../core/dtype-types.js";
import { ShapeError } from "../../core/errors.js";
import { broadcastShapes, checkShape, range, type Shape, showShape, sizeOf } from "../../core/shape.js";
import { conformed } from "../conformed.js";
import { matmulRule, TILE_SIDE } from "./rules.js";

function checkDepths(operation: string, left: Shape, right: Shape): void {
  const [ours, theirs] = [left.at(-1), right.at(-2) ?? right[0]];
  if (ours === theirs) return;
  throw new ShapeError(
    `${operation}: shapes ${showShape(left)} and ${showShape(right)} don't fit. The last axis of the first has ` +
      `length ${ours}, so the ${right.length > 1 ? "last but one" : "only one"} of the second must too, not ${theirs}.`,
  );
}

/**
 * The matrix product. Leading axes are a stack of matrices, and broadcast. A vector on the left is a row, and on the
 * right a column.
 *
 * @example const hidden = x.matmul(weights).add(bias).maximum(0); // one kernel
 */
export function matmul<A extends DType, B extends DType>(a: NDArray<A>, b: NDArray<B>): NDArray<Promote<A, B>> {
  const [first, second] = [nodeOf("matmul", a).shape, nodeOf("matmul", b).shape];
  if (first.length === 0 || second.length === 0) {
    throw new ShapeError(
      `matmul: shapes ${showShape(first)} and ${showShape(second)} need an axis each. Use mul to scale.`,
    );
  }
  checkDepths("matmul", first, second);
  const dtype = promote(a.dtype, b.dtype);
  const stack = broadcastShapes("matmul", first.slice(0, -2), second.slice(0, -2));
  const shape = checkShape("matmul", [...stack, ...first.slice(-2, -1), ...second.slice(1).slice(-1)]);
  const depth = first[first.length - 1];
  if (depth === 0) return filled("matmul", shape, 0, dtype, a.node.placement) as NDArray<Promote<A, B>>;

  const right = second.length > 1 ? second : [depth, 1];
  // Short matrices times one matrix fill their tiles better as one tall matrix.
  const merges = right.length === 2 && (first.length === 1 || first[first.length - 2] < TILE_SIDE);
  const left = merges ? [sizeOf(first) / depth, depth] : first.length > 1 ? first : [1, depth];
  const matrices = merges ? [] : stack;
  const product = record(
    matmulRule(dtype, left, right, matrices),
    [conformed(a, dtype, left).node, conformed(b, dtype, right).node],
    [...matrices, left[left.length - 2], right[right.length - 1]],
    dtype,
  );
  return conformed(product, dtype, shape) as NDArray<Promote<A, B>>;
}

/** Sums over the last axis of `a` and the last but one of `b`, or its only one. A 0-d operand scales the other. */
export function dot<A extends DType, B extends DType>(a: NDArray<A>, b: NDArray<B>): NDArray<Promote<A, B>> {
  const [first, second] = [nodeOf("dot", a).shape, nodeOf("dot", b).shape];
  if (first.length === 0 || second.length === 0) return mul(a as NDArray, b as NDArray) as NDArray<Promote<A, B>>;
  checkDepths("dot", first, second);
  if (second.length <= 2) return matmul(a, b);
  const axis = second.length - 2;
  const kept = second.toSpliced(axis, 1);
  const columns = reshape(transpose(b, [axis, ...range(second.length).toSpliced(axis, 1)]), [
    second[axis],
    sizeOf(kept),
  ]);
  return reshape(matmul(a, columns), [...first.slice(0, -1), ...kept]);
}

/** Every element of `a` times every element of `b`, as a matrix. Both are flattened first. */
export function outer<A extends DType, B extends DType>(a: NDArray<A>, b: NDArray<B>): NDArray<Promote<A, B>> {
  const column: NDArray = reshape(a, [nodeOf("outer", a).size, 1]);
  const row: NDArray = reshape(b, [nodeOf("outer", b).size]);
  return mul(column, row) as NDArray<Promote<A, B>>;
}

/** A product of two arrays, as a method of the first. */
export type ProductMethod<Rest extends unknown[] = []> = <A extends DType, B extends DType>(
  this: NDArray<A>,
  b: NDArray<B>,
  ...rest: Rest
) => NDArray<Promote<A, B>>;

declare module "../../array/ndarray.js" {
  interface NDArray<D> {
    matmul: ProductMethod;
    dot: ProductMethod;
    outer: ProductMethod;
  }
}
addMethods({ matmul, dot, outer });
