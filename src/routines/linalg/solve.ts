// Linear systems, and the factorisations by elimination.
import { tril, triu } from "../../array/compose.js";
import { get } from "../../array/indexing.js";
import { filled, positions } from "../../array/make.js";
import type { NDArray } from "../../array/ndarray.js";
import { add, astype, eq } from "../../array/operators.js";
import { record } from "../../array/record.js";
import { broadcastTo, expandDims } from "../../array/reshape.js";
import { type DType, partCount, partOf, partTypesOf } from "../../core/dtype.js";
import type { PartOf, Promote, QuotientOf } from "../../core/dtype-types.js";
import { type Rule, ruleFor } from "../../graph/rule.js";
import { type Element, mul, scale } from "../../ir/ops/complex.js";
import type { State } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { exponentLimitOf, exponentOf, largestPart, powerOfTwo } from "./numbers.js";
import { choleskyRule, inverseRule, luRule, solveRule } from "./rules.js";
import { identityLike, run, type Stack, squareStackOf, stackOf, systemOf } from "./stack.js";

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
  return restore(sides.size === 0 ? sides : run(solveRule, [matrices, sides], sides.shape)[0]);
}

/** The inverse of each matrix. If one is singular, reading the result throws a `LinAlgError`. */
export function inv<D extends DType>(a: NDArray<D>): NDArray<QuotientOf<D>> {
  const { matrices, restore } = squareStackOf("inv", a);
  return restore(a.size === 0 ? matrices : run(inverseRule, [matrices, identityLike(matrices)], matrices.shape)[0]);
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

/** A number as a binary exponent and what is left, so that a long product overflows only if its result does. */
function normalised(z: Element, exponent: Value | number): State {
  const own = exponentOf(largestPart(z));
  return [own.add(exponent), ...scale(z, powerOfTwo(own.neg(), z[0]))];
}

/** The product of U's diagonal, negated for each swap. */
const determinantRule = (dtype: DType, length: number): Rule =>
  ruleFor(`det ${dtype} ${length}`, () => ({
    kind: "reduce",
    name: "det",
    length,
    reads: ([batch], j) => [
      { input: 0, at: [batch, j, j] },
      { input: 1, at: [batch, j] },
    ],
    reducer: {
      types: ["int32", ...partTypesOf(dtype)],
      identity: [0, 1, 0].slice(0, 1 + partCount(dtype)),
      lift: ([z, [pivot]], j) =>
        normalised(
          z.map((part) => pivot.eq(j.cast("int32")).select(part, part.neg())),
          0,
        ),
      combine: ([first, ...x], [second, ...y]) => normalised(mul(x, y), first.add(second)),
      finish([exponent, ...z]) {
        const limit = exponentLimitOf(z[0]);
        const most = exponent.max(-limit).min(limit);
        const rest = exponent.sub(most).max(-limit).min(limit);
        // Adding zero drops the sign of a zero.
        return scale(scale(z, powerOfTwo(rest, z[0])), powerOfTwo(most, z[0])).map((part) => part.add(0));
      },
    },
  }));

/** The determinant of each matrix. */
export function det<D extends DType>(a: NDArray<D>): NDArray<QuotientOf<D>> {
  const stack = squareStackOf("det", a);
  const {
    matrices: { dtype },
    batches,
    rows,
    restore,
  } = stack;
  if (a.size === 0) return restore(filled("det", [batches], 1, dtype, a.node.placement));
  const [factors, pivots] = factor(stack);
  return restore(record(determinantRule(dtype, rows), [factors.node, pivots.node], [batches], dtype));
}
