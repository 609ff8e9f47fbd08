// Linear systems, and the factorisations by elimination.
import { tril, triu } from "../../array/compose.js";
import { get } from "../../array/indexing.js";
import { filled, positions } from "../../array/make.js";
import type { NDArray } from "../../array/ndarray.js";
import { add, astype, div, eq, mul } from "../../array/operators.js";
import { record } from "../../array/record.js";
import { broadcastTo, expandDims } from "../../array/reshape.js";
import { type DType, partOf } from "../../core/dtype.js";
import type { PartOf, Promote, QuotientOf } from "../../core/dtype-types.js";
import { type Rule, ruleFor } from "../../graph/rule.js";
import { ZERO } from "../../graph/symbolic.js";
import { neg, select } from "../../ir/ops/complex.js";
import { frexp } from "../../ir/ops/exponents.js";
import type { State } from "../../ir/ops/reducers.js";
import { product } from "../../ir/ops/wide-reducers.js";
import { choleskyRule, inverseRule, luRule, solveRule } from "./rules.js";
import { largestOf, safeScales } from "./scaling.js";
import { identityLike, run, type Stack, squareStackOf, stackOf, systemOf } from "./stack.js";

/** Scaling an equation changes no solution, and scaling a right-hand side scales its own. */
function solved(rule: Rule, matrices: NDArray, sides: NDArray): NDArray {
  if (sides.size === 0) return sides;
  const rowScales = safeScales(largestOf(matrices, [2]));
  const [left, right] = [matrices, sides].map((each) => mul(each, rowScales));
  if (rule === inverseRule) return run(rule, [left, right], sides.shape)[0];
  const sideScales = safeScales(largestOf(right, [1]));
  return div(run(rule, [left, mul(right, sideScales)], sides.shape)[0], sideScales);
}

/**
 * Solves `a x = b` by LU factorisation with partial pivoting. `b` is a vector, or matrices whose columns are each solved
 * for; leading axes broadcast. If a matrix is singular, reading the result throws a `LinAlgError`.
 */
export function solve<A extends DType, B extends DType>(
  a: NDArray<A>,
  b: NDArray<B>,
): NDArray<Promote<QuotientOf<A>, QuotientOf<B>>> {
  squareStackOf("solve", a);
  const { matrices, sides, restore } = systemOf("solve", a, b);
  return restore(solved(solveRule, matrices, sides));
}

/** The inverse of each matrix. If one is singular, reading the result throws a `LinAlgError`. */
export function inv<D extends DType>(a: NDArray<D>): NDArray<QuotientOf<D>> {
  const { matrices, restore } = squareStackOf("inv", a);
  return restore(solved(inverseRule, matrices, identityLike(matrices)));
}

/**
 * The lower triangular `l` with `a = l lᴴ`, from the lower triangle of `a`. If a matrix is not positive definite,
 * reading the result throws a `LinAlgError`.
 */
export function cholesky<D extends DType>(a: NDArray<D>): NDArray<QuotientOf<D>> {
  const { matrices, restore } = squareStackOf("cholesky", a);
  return restore(a.size === 0 ? matrices : tril(run(choleskyRule, [matrices], matrices.shape)[0]));
}

/** Both factors in one matrix, the pivots, and the order of the rows. */
function factor({ matrices, batches, rows, columns }: Stack): NDArray[] {
  if (matrices.size === 0)
    return [matrices, matrices, broadcastTo(positions([rows], matrices.node.placement), [batches, rows])];
  const lists = [Math.min(rows, columns), rows].map((length) => ({
    shape: [batches, length],
    dtype: "int32" as const,
  }));
  return run(luRule, [matrices], matrices.shape, ...lists);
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
export function lu<D extends DType>(a: NDArray<D>): LU<QuotientOf<D>> {
  const stack = stackOf("lu", a);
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
}

/** The product of U's diagonal, negated for each swap, and divided by the factors that scaled the rows. */
const determinantRule = (dtype: DType, length: number): Rule =>
  ruleFor(`det ${dtype} ${length}`, () => {
    const reducer = product(dtype);
    return {
      kind: "reduce",
      name: "det",
      length,
      reads: ([batch], j) => [
        { input: 0, at: [batch, j, j] },
        { input: 1, at: [batch, j] },
        { input: 2, at: [batch, j, ZERO] },
      ],
      reducer: {
        ...reducer,
        lift([z, [pivot], scale], j): State {
          const [exponent, ...mantissa] = reducer.lift([select(pivot.eq(j.cast("int32")), z, neg(z))]);
          return [exponent.sub(frexp(scale).exponent), ...mantissa];
        },
        // Adding zero drops the sign of a zero.
        finish: (state) => reducer.finish(state).map((part) => part.add(0)),
      },
    };
  });

/** The determinant of each matrix. */
export function det<D extends DType>(a: NDArray<D>): NDArray<QuotientOf<D>> {
  const stack = squareStackOf("det", a);
  const { matrices, batches, rows, restore } = stack;
  const { dtype } = matrices;
  if (a.size === 0) return restore(filled("det", [batches], 1, dtype, a.node.placement));
  const scales = safeScales(largestOf(matrices, [2]));
  const [factors, pivots] = factor({ ...stack, matrices: mul(matrices, scales) });
  return restore(record(determinantRule(dtype, rows), [factors.node, pivots.node, scales.node], [batches], dtype));
}
