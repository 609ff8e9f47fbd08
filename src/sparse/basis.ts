// An orthonormal basis that grows by a vector in each step. Its vectors are the first rows of a matrix, and the rest are zero.
import { filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { roundUp } from "../core/shape.js";
import { along } from "../numpy/arguments.js";
import { set } from "../numpy/assign.js";
import { where } from "../numpy/choosing.js";
import { div, gt, sub } from "../numpy/elementwise.js";
import { pad } from "../numpy/padding.js";
import { matmul } from "../numpy/products.js";
import { conjugated } from "./operator.js";

/** Rows are taken this many at a time, so that the steps share a few plans. */
const ROWS = 8;

/** Room for `length` vectors, of which this is the first. */
export function basisFrom(first: NDArray, length: number): NDArray {
  const basis = filled([length, first.size], 0, first.dtype, first.node.placement);
  set(basis, [0], first);
  return basis;
}

/**
 * One pass of classical Gram-Schmidt against the first `count` vectors, which is two matrix products. It takes two passes
 * for a rest that is orthogonal to working precision. There is a coefficient for every row.
 */
export function projectOut(basis: NDArray, count: number, w: NDArray): { coefficients: NDArray; rest: NDArray } {
  const rows = along(basis, 0, `:${roundUp(count, ROWS)}`);
  const own = matmul(conjugated(rows), w);
  return { coefficients: pad(own, [0, basis.shape[0] - own.size]), rest: sub(w, matmul(own, rows)) };
}

/** Zero stays zero. */
export const over = (a: NDArray, length: NDArray): NDArray => div(a, where(gt(length, 0), length, 1));
