// Tridiagonal systems, by cyclic reduction: each round removes every other unknown from all equations at once.
import { define } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import type { DType, Promote, QuotientOf } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { range, showShape } from "../core/shape.js";
import { broadcastShapes } from "../numpy/axes.js";
import { astype } from "../numpy/choosing.js";
import { div, mul, neg, sub } from "../numpy/elementwise.js";
import { get } from "../numpy/indexing.js";
import { stack } from "../numpy/joining.js";
import { pad } from "../numpy/padding.js";
import { broadcastTo, expandDims, reshape } from "../numpy/shapes.js";
import { workingDType } from "./stack.js";

const rowsOf = (a: NDArray, rows: string): NDArray => get(a, "...", rows, ":");

const padded = (a: NDArray, before: number, after: number): NDArray =>
  pad(
    a,
    range(a.ndim).map((axis) => (axis === a.ndim - 2 ? [before, after] : [0, 0])),
  );

/** Solves `l[i] x[i - 1] + x[i] + u[i] x[i + 1] = b[i]`, where `i` runs along the last axis but one. */
function reduce(l: NDArray, u: NDArray, b: NDArray): NDArray {
  const count = b.shape[b.ndim - 2];
  if (count <= 1) return b;
  const half = Math.ceil(count / 2);
  const even = (a: NDArray): NDArray => rowsOf(a, "::2");
  const odd = (a: NDArray): NDArray => padded(rowsOf(a, "1::2"), 0, count % 2);
  const earlier = (a: NDArray): NDArray => padded(rowsOf(a, `1:${2 * half - 1}:2`), 1, 0);
  const eliminated = (own: NDArray | number, before: NDArray, after: NDArray): NDArray =>
    sub(sub(own, mul(even(l), earlier(before))), mul(even(u), odd(after)));
  const pivot = eliminated(1, u, l);
  const scaled = (a: NDArray): NDArray => div(a, pivot);
  const evens = reduce(
    scaled(neg(mul(even(l), earlier(l)))),
    scaled(neg(mul(even(u), odd(u)))),
    scaled(eliminated(even(b), b, b)),
  );
  const odds = sub(sub(odd(b), mul(odd(l), evens)), mul(odd(u), padded(rowsOf(evens, "1:"), 0, 1)));
  return rowsOf(reshape(stack([evens, odds], { axis: -2 }), b.shape.with(-2, 2 * half)), `:${count}`);
}

/**
 * Solves a tridiagonal system, whose outer diagonals are one shorter than the middle one. `b` is as for `solve`. It
 * exchanges no rows, so the matrix should be diagonally dominant or positive definite. A zero pivot gives NaN or infinities.
 */
export const solveTridiagonal = define(
  "solveTridiagonal",
  ["array", "array", "array", "array"],
  <A extends DType, B extends DType>(
    below: NDArray<A>,
    diagonal: NDArray<A>,
    above: NDArray<A>,
    b: NDArray<B>,
  ): NDArray<Promote<QuotientOf<A>, QuotientOf<B>>> => {
    const sides: NDArray = b.ndim === 1 ? expandDims(b, 1) : b;
    const side = diagonal.shape.at(-1) ?? 0;
    if (sides.shape.at(-2) !== side || [below, above].some(({ shape }) => shape.at(-1) !== side - 1)) {
      const shapes = [below, diagonal, above, b].map(({ shape }) => showShape(shape)).join(", ");
      throw new ShapeError(named(`the diagonals need n - 1, n and n - 1 elements, and b needs n rows; got ${shapes}.`));
    }
    const dtype = workingDType(below, diagonal, above, b);
    const [l, d, u] = [below, diagonal, above].map((each) => expandDims(astype(each, dtype), -1));
    const leading = broadcastShapes(...[l, d, u, sides].map(({ shape }) => shape.slice(0, -2)));
    const whole = broadcastTo(astype(sides, dtype), [...leading, ...sides.shape.slice(-2)]);
    const x = reduce(div(padded(l, 1, 0), d), div(padded(u, 0, 1), d), div(whole, d));
    return (b.ndim === 1 ? reshape(x, x.shape.slice(0, -1)) : x) as never;
  },
);
