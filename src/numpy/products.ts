// Matrix, inner and outer products, and convolution.

import { defineAsOne } from "../array/as-one.js";
import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import { filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { checkChoice, checkDType } from "../core/check.js";
import { type DType, type Promote, promote } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { range, type Shape, showShape, sizeOf } from "../core/shape.js";
import { NO_NUMBERS } from "../graph/node.js";
import { convolutionTerms } from "../ops/convolve.js";
import { matmul as matmulOp, methodFor, TILE_SIDE } from "../ops/matmul.js";
import { conformed } from "./conformed.js";
import { mul } from "./elementwise.js";
import { concat } from "./joining.js";
import { sum } from "./reductions.js";
import { flatten, reshape, transpose } from "./shapes.js";

type Product = <A extends DType, B extends DType>(a: NDArray<A>, b: NDArray<B>) => NDArray<Promote<A, B>>;

const product = (name: string, body: (a: NDArray, b: NDArray) => NDArray): Product =>
  define(name, ["array", "array"], body) as Product;

function checkDepths(left: Shape, right: Shape): void {
  const ours = left[left.length - 1];
  const theirs = right[Math.max(0, right.length - 2)];
  if (ours === theirs) return;
  throw new ShapeError(
    named(`shapes ${showShape(left)} and ${showShape(right)} don't fit. The last axis of the first has `) +
      `length ${ours}, so the ${right.length > 1 ? "last but one" : "only one"} of the second must too, not ${theirs}.`,
  );
}

/** Options of `matmul`. */
export interface MatmulOptions<D extends DType> {
  /** The dtype of the result, to which the factors are converted as they are read. With "int32", int8 doesn't wrap. */
  dtype?: D;
}

type Matmul = <A extends DType, B extends DType, D extends DType = Promote<A, B>>(
  a: NDArray<A>,
  b: NDArray<B>,
  options?: MatmulOptions<D>,
) => NDArray<NoInfer<D>>;

/**
 * The matrix product. Leading axes are a stack of matrices, and broadcast. A vector on the left is a row, and on the
 * right a column.
 *
 * @example const hidden = x.matmul(weights).add(bias).maximum(0); // one kernel
 */
export const matmul = define(
  "matmul",
  ["array", "array", ["dtype"]],
  (a: NDArray, b: NDArray, options?: MatmulOptions<DType>): NDArray => {
    const first = a.node.shape;
    const second = b.node.shape;
    if (first.length === 0 || second.length === 0)
      throw new ShapeError(
        named(`shapes ${showShape(first)} and ${showShape(second)} need an axis each. Use mul to scale.`),
      );
    checkDepths(first, second);
    const dtype = options?.dtype === undefined ? promote(a.dtype, b.dtype) : checkDType(options.dtype);
    const depth = first[first.length - 1];
    // Short matrices times one matrix fill their tiles better as one tall matrix.
    const merges = first.length > 2 && second.length <= 2 && first[first.length - 2] < TILE_SIDE && depth > 0;
    const inputs = [conformed(a, dtype, merges ? [a.size / depth, depth] : first).node, conformed(b, dtype).node];
    if (depth === 0) return filled(matmulOp.type(inputs, "elements").shape, 0, dtype, a.node.placement);
    const result = bind(matmulOp, methodFor(inputs[0].placement.device.traits, inputs[0], inputs[1]), inputs);
    return merges ? reshape(result, [...first.slice(0, -1), ...second.slice(1)]) : result;
  },
) as Matmul;

/** Sums over the last axis of `a` and the last but one of `b`, or its only one. A 0-d operand scales the other. */
export const dot = product("dot", (a, b) => {
  if (a.ndim === 0 || b.ndim === 0) return mul(a, b);
  if (b.ndim <= 2) return matmul(a, b);
  checkDepths(a.shape, b.shape);
  const axis = b.ndim - 2;
  const kept = b.shape.toSpliced(axis, 1);
  const columns = reshape(transpose(b, [axis, ...range(b.ndim).toSpliced(axis, 1)]), [b.shape[axis], sizeOf(kept)]);
  return reshape(matmul(a, columns), [...a.shape.slice(0, -1), ...kept]);
});

/** Every element of `a` times every element of `b`, as a matrix. Both are flattened first. */
export const outer = product("outer", (a, b) => mul(reshape(a, [a.size, 1]), flatten(b)));

const MODES = ["full", "same", "valid"] as const;

/** Options of `convolve`. */
export interface ConvolveOptions {
  /** "full" (the default) has every overlap, "same" the longer input's length, and "valid" only whole overlaps. */
  mode?: (typeof MODES)[number];
}

/** The discrete convolution of two vectors, summed directly. */
export const convolve = defineAsOne(
  "convolve",
  ["array", "array", ["mode"]],
  <A extends DType, B extends DType>(
    a: NDArray<A>,
    v: NDArray<B>,
    options: ConvolveOptions = {},
  ): NDArray<Promote<A, B>> => {
    const mode = checkChoice("mode", options.mode ?? "full", MODES);
    for (const { shape, size } of [a, v]) {
      if (shape.length > 1 || size === 0) {
        throw new ShapeError(named(`expected a vector with at least one element, got the shape ${showShape(shape)}.`));
      }
    }
    const dtype = promote(a.dtype, v.dtype);
    const [signal, kernel] = (v.size > a.size ? [v, a] : [a, v]).map((x) => conformed(x, dtype, [x.size]).node);
    const [length, taps] = [signal.size, kernel.size];
    const skipped = { full: 0, same: (taps - 1) >> 1, valid: taps - 1 }[mode];
    const end = mode === "same" ? skipped + length : length + taps - 1 - skipped;
    // The middle is a piece of its own, since there the bounds are known to hold.
    const cuts = [...new Set([skipped, taps - 1, length, end])];
    const pieces = cuts.slice(1).map((last, piece) => {
      const params = { first: cuts[piece], rows: last - cuts[piece] };
      const terms = bind(convolutionTerms, params, [signal, kernel], NO_NUMBERS, a.node.placement);
      return conformed(sum(terms, { axis: 1 }), dtype);
    });
    return concat(pieces) as NDArray<Promote<A, B>>;
  },
);
