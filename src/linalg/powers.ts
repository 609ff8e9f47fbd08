// Chains of matrix products: powers, the exponential, and the cheapest order for several factors.
import { define } from "../array/define.js";
import { type NDArray, nodeOf } from "../array/ndarray.js";
import { readSizes, type Size } from "../array/sizes.js";
import { named } from "../core/call.js";
import { checkWhole } from "../core/check.js";
import type { DType, Promote, QuotientOf } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { range } from "../core/shape.js";
import { checkList } from "../numpy/arguments.js";
import { astype, where } from "../numpy/choosing.js";
import { add, ceil, div, gt, le, log2, maximum, mul, neg, sub } from "../numpy/elementwise.js";
import { ldexp } from "../numpy/formulas.js";
import { onesLike } from "../numpy/like.js";
import { matmul } from "../numpy/products.js";
import { broadcastTo, copy } from "../numpy/shapes.js";
import { onDiagonal } from "./factors.js";
import { norm } from "./norm.js";
import { inv, solve } from "./solve.js";
import { sideOf, workingDType } from "./stack.js";

/** Square matrices to a whole power, by repeated squaring. A negative power inverts them first, which makes float64 of integers. */
export const matrixPower = define(
  "matrixPower",
  ["array", "value"],
  <D extends DType>(a: NDArray<D>, n: Size): NDArray<D | QuotientOf<D>> => {
    sideOf(a);
    const exponent = checkWhole("n", readSizes(n));
    if (exponent === 0) return broadcastTo(astype(onDiagonal(a), a.dtype), a.shape);
    const base: NDArray = exponent < 0 ? inv(a) : copy(a);
    const digits = [...Math.abs(exponent).toString(2).slice(1)];
    return digits.reduce<NDArray>(
      (x, digit) => (digit === "1" ? matmul(matmul(x, x), base) : matmul(x, x)),
      base,
    ) as NDArray<D>;
  },
);

/** The product of several matrices, in the order that takes the least work. The first and the last may be vectors. */
export const multiDot = define(
  "multiDot",
  ["value"],
  <D extends DType>(arrays: readonly NDArray<D>[]): NDArray<Promote<D, D>> => {
    const last = checkList(arrays).length - 1;
    const fits = (a: NDArray, k: number): boolean =>
      nodeOf(a).shape.length === 2 || (a.ndim === 1 && (k === 0 || k === last));
    if (last < 1 || !arrays.every(fits))
      throw new ShapeError(named("it takes two or more matrices, of which the first and the last may be vectors."));
    const sides = [...arrays.map((a, k) => (k === 0 && a.ndim === 1 ? 1 : a.shape[0])), arrays[last].shape[1] ?? 1];
    // best[i][j] is for the factors from i to j, whose last product is cut after the factor `cut`.
    const best = arrays.map((_, i) => arrays.map(() => ({ cost: 0, cut: i })));
    for (let i = last - 1; i >= 0; i--) {
      for (let j = i + 1; j <= last; j++) {
        const costs = range(j - i).map(
          (k) => best[i][i + k].cost + best[i + k + 1][j].cost + sides[i] * sides[i + k + 1] * sides[j + 1],
        );
        const cost = Math.min(...costs);
        best[i][j] = { cost, cut: i + costs.indexOf(cost) };
      }
    }
    const product = (i: number, j: number): NDArray =>
      i === j ? arrays[i] : matmul(product(i, best[i][j].cut), product(best[i][j].cut + 1, j));
    return product(0, last) as NDArray<Promote<D, D>>;
  },
);

const PADE_DEGREE = 13;
/** Up to this norm, the Padé approximant is exact in float64. */
const PADE_REACH = 4;

function padeCoefficient(k: number): number {
  return k === 0 ? 1 : (padeCoefficient(k - 1) * (PADE_DEGREE - k + 1)) / (k * (2 * PADE_DEGREE - k + 1));
}

function pade(x: NDArray): NDArray {
  const x2 = matmul(x, x);
  const x4 = matmul(x2, x2);
  const x6 = matmul(x4, x2);
  const terms = (first: number): NDArray =>
    [x2, x4, x6]
      .map((power, k): NDArray => mul(power, padeCoefficient(first + 2 * k)))
      .reduce((total, term) => add(total, term));
  const identity = astype(onDiagonal(x), x.dtype);
  const series = (first: number): NDArray =>
    add(add(matmul(x6, terms(first + 8)), terms(first + 2)), mul(identity, padeCoefficient(first)));
  const [even, odd] = [series(0), matmul(x, series(1))];
  return solve(sub(even, odd), add(even, odd));
}

/**
 * The matrix exponential, by scaling and squaring. It always takes `maxSquarings` products, 16 by default, so that it need
 * not block. A matrix whose 1-norm is over `4 * 2 ** maxSquarings` gives NaN.
 */
export const expm = define(
  "expm",
  ["array", ["maxSquarings"]],
  <D extends DType>(a: NDArray<D>, options: { maxSquarings?: number } = {}): NDArray<QuotientOf<D>> => {
    sideOf(a);
    const most = checkWhole("maxSquarings", options.maxSquarings ?? 16, 0);
    const x = astype(a, workingDType(a));
    if (a.size === 0) return x as NDArray<QuotientOf<D>>;
    const size = norm(x, { ord: 1, axis: [-2, -1], keepDims: true });
    const squarings = ceil(log2(maximum(div(size, PADE_REACH), 1)));
    const fits = le(squarings, most);
    let result = pade(where(fits, mul(x, ldexp(onesLike(size), neg(squarings))), 0));
    for (let done = 0; done < most; done++) result = where(gt(squarings, done), matmul(result, result), result);
    return where(fits, result, NaN) as NDArray<QuotientOf<D>>;
  },
);
