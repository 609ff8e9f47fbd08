// Linear systems, and the factorisations by elimination.
import { asOne, defineAsOne } from "../array/as-one.js";
import { bind } from "../array/bind.js";
import { filled, positions } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { type DType, type PartOf, type Promote, partOf, type QuotientOf } from "../core/dtype.js";
import { diagonal } from "../numpy/axes.js";
import { astype } from "../numpy/choosing.js";
import { add, div, eq, gt, mul, real } from "../numpy/elementwise.js";
import { get } from "../numpy/indexing.js";
import { tril, triu } from "../numpy/padding.js";
import { all } from "../numpy/reductions.js";
import { broadcastTo, expandDims } from "../numpy/shapes.js";
import { determinant } from "./ops/determinant.js";
import { checking, SMALL, type SmallJob } from "./ops/small-jobs.js";
import {
  checkSystem,
  identityLike,
  ifSmall,
  largestOf,
  run,
  type Stack,
  safeScales,
  sideOf,
  squareStackOf,
  stackOf,
  systemOf,
} from "./stack.js";
import { type CheckOptions, isChecked, orNaN, solvedOrNaN } from "./unchecked.js";

/** Scaling an equation changes no solution. */
function balanced(matrices: NDArray, sides: NDArray): NDArray[] {
  const scales = safeScales(largestOf(matrices, [2]));
  return [mul(matrices, scales), mul(sides, scales)];
}

function solution(a: NDArray, b: NDArray, checks: boolean): NDArray {
  const result = ifSmall(checking(SMALL.solve, checks), a, b);
  if (result) return result;
  const { matrices, sides, restore } = systemOf(a, b);
  if (sides.size === 0) return restore(sides);
  const [left, right] = balanced(matrices, sides);
  // Scaling a right-hand side scales its solution.
  const scales = safeScales(largestOf(right, [1]));
  return restore(div(run("solve", [left, mul(right, scales)], 0, checks)[0], scales));
}

/**
 * Solves `a x = b` by LU factorisation with partial pivoting. `b` is a vector, or matrices whose columns are each solved
 * for; leading axes broadcast. If a matrix is singular, reading the result throws a `LinAlgError`.
 */
export const solve = defineAsOne(
  "solve",
  ["array", "array", ["check"]],
  <A extends DType, B extends DType>(
    a: NDArray<A>,
    b: NDArray<B>,
    options?: CheckOptions,
  ): NDArray<Promote<QuotientOf<A>, QuotientOf<B>>> => {
    sideOf(a);
    checkSystem(a, b);
    return (isChecked(options) ? solution(a, b, true) : solvedOrNaN(solution(a, b, false), b.ndim === 1)) as never;
  },
);

/** `large` takes the matrices that are not small, as a stack of three axes that is not empty. */
function ofSquare(job: SmallJob, a: NDArray, large: (matrices: NDArray) => NDArray): NDArray {
  sideOf(a);
  const result = ifSmall(job, a);
  if (result) return result;
  const { matrices, restore } = squareStackOf(a);
  return restore(a.size === 0 ? matrices : large(matrices));
}

/** The inverse of each matrix. If one is singular, reading the result throws a `LinAlgError`. */
export const inv = defineAsOne(
  "inv",
  ["array", ["check"]],
  <D extends DType>(a: NDArray<D>, options?: CheckOptions): NDArray<QuotientOf<D>> => {
    const checks = isChecked(options);
    const inverse = ofSquare(
      checking(SMALL.inv, checks),
      a,
      (matrices) => run("solve", balanced(matrices, identityLike(matrices)), 0, checks)[0],
    );
    return (checks ? inverse : solvedOrNaN(inverse, false)) as never;
  },
);

/** The lower triangular `l` with `a = l lᴴ`, from the lower triangle of `a`. */
export const cholesky = asOne("cholesky", (a: NDArray, checks: boolean): NDArray => {
  const l = ofSquare(checking(SMALL.cholesky, checks), a, (matrices) =>
    tril(run("cholesky", [matrices], 0, checks)[0]),
  );
  return checks ? l : orNaN(all(gt(real(diagonal(l, { axis1: -2, axis2: -1 })), 0), { axis: -1 }), l);
});

/** Both factors in one matrix, the pivots, and the order of the rows. */
function factor({ matrices, batches, rows }: Stack): NDArray[] {
  if (matrices.size === 0)
    return [matrices, matrices, broadcastTo(positions([rows], matrices.node.placement), [batches, rows])];
  return run("lu", [matrices]);
}

/** The factors that `lu` gives. */
export interface LU<D extends DType> {
  /** A permutation matrix. */
  p: NDArray<PartOf<D>>;
  /** Lower triangular, with ones on the diagonal. */
  l: NDArray<D>;
  /** Upper triangular. */
  u: NDArray<D>;
}

/** `a = p l u`, with partial pivoting. The matrices may be of any shape, and singular. */
export const lu = defineAsOne("lu", ["array"], <D extends DType>(a: NDArray<D>): LU<QuotientOf<D>> => {
  const stack = stackOf(a);
  const { rows, columns, restore } = stack;
  const [factors, , order] = factor(stack);
  const steps = `:${Math.min(rows, columns)}`;
  const lower = get(factors, "...", steps);
  const p = eq(positions([rows, 1], a.node.placement), expandDims(order, 1));
  return {
    p: restore(astype(p, partOf(factors.dtype))),
    l: restore(add(tril(lower, { k: -1 }), identityLike(lower))),
    u: restore(triu(get(factors, ":", steps))),
  };
});

/** The determinant of each matrix. */
export const det = defineAsOne("det", ["array"], <D extends DType>(a: NDArray<D>): NDArray<QuotientOf<D>> => {
  sideOf(a);
  const result = ifSmall<QuotientOf<D>>(SMALL.det, a);
  if (result) return result;
  const stack = squareStackOf(a);
  const { matrices, batches, restore } = stack;
  const { dtype } = matrices;
  if (a.size === 0) return restore(filled([batches], 1, dtype, a.node.placement));
  const scales = safeScales(largestOf(matrices, [2]));
  const [factors, pivots] = factor({ ...stack, matrices: mul(matrices, scales) });
  return restore(bind(determinant, undefined, [factors.node, pivots.node, scales.node]));
});
