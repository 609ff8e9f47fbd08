// Triangular factors that are kept, and solving with them.

import { asOne } from "../array/as-one.js";
import { define } from "../array/define.js";
import { filled, positions } from "../array/fill.js";
import { type NDArray, nodeOf } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { checkChoice } from "../core/check.js";
import { type DType, type PartOf, type Promote, partOf, type QuotientOf } from "../core/dtype.js";
import { byParts, conjugated } from "../numpy/arguments.js";
import { diagonal, matrixTranspose } from "../numpy/axes.js";
import { astype, where } from "../numpy/choosing.js";
import { abs, add, and, eq, gt, log, mul, neg, sign, sub } from "../numpy/elementwise.js";
import { frexp, ldexp } from "../numpy/formulas.js";
import { takeAlongAxis } from "../numpy/indexing.js";
import { tril, triu } from "../numpy/padding.js";
import { argmax, prod, sum } from "../numpy/reductions.js";
import { expandDims, flip, reshape } from "../numpy/shapes.js";
import { cholesky as lowerCholesky, lu, solve } from "./solve.js";
import { checkSystem, largestOf, run, sideOf, squareStackOf, systemOf, workingDType } from "./stack.js";
import { type CheckOptions, isChecked, solvedOrNaN } from "./unchecked.js";

type Solution<A extends DType, B extends DType> = NDArray<Promote<QuotientOf<A>, QuotientOf<B>>>;

export const adjointOf = <D extends DType>(a: NDArray<D>): NDArray<D> => conjugated(matrixTranspose(a)) as NDArray<D>;

/** Divides by powers of two, which rounds nothing, so that the largest element along the axes is from 1 up to 2 in size. */
export function nearOne(a: NDArray, axes: number[]): { scaled: NDArray; exponents: NDArray } {
  const exponents = sub(frexp(largestOf(a, axes)).exponent, 1);
  return { scaled: byParts(a, (part) => ldexp(part, neg(exponents))), exponents };
}

/** Which elements of a square matrix are on its diagonal. */
export const onDiagonal = (a: NDArray): NDArray =>
  eq(positions([sideOf(a), 1], a.node.placement), positions([sideOf(a)], a.node.placement));

/**
 * The lower triangular `l` with `a = l lᴴ`, from the lower triangle of `a`, or with `upper`, `lᴴ` from the upper one. If
 * a matrix is not positive definite, reading the result throws a `LinAlgError`.
 */
export const cholesky = define(
  "cholesky",
  ["array", ["upper", "check"]],
  <D extends DType>(a: NDArray<D>, options?: CheckOptions & { upper?: boolean }): NDArray<QuotientOf<D>> => {
    sideOf(a);
    const checks = isChecked(options);
    return (options?.upper ? adjointOf(lowerCholesky(adjointOf(a), checks)) : lowerCholesky(a, checks)) as never;
  },
);

/** A triangle up to this side is left to `solve`, for which it is small on every device. */
const MAX_ELIMINATED = 64;

/** Of a triangle, as zeros fill the rest of it. `b` is no vector. */
export const substituted = asOne("substitute", (a: NDArray, b: NDArray, isLower: boolean, checks: boolean): NDArray => {
  // Elimination leaves an upper triangle as it is, and a lower one becomes an upper one when it is read backwards.
  const turned = (x: NDArray, axis: number[]): NDArray => (isLower ? flip(x, { axis }) : x);
  const [upper, right] = [turned(a, [-2, -1]), turned(b, [-2])];
  if (sideOf(a) <= MAX_ELIMINATED) return turned(solve(upper, right, { check: checks }), [-2]);
  const { matrices, sides, restore } = systemOf(upper, right);
  return turned(restore(sides.size === 0 ? sides : run("substitute", [matrices, sides], 0, checks)[0]), [-2]);
});

/** A vector goes through `solver` as a column, since a stack of solutions would be taken for a matrix. */
function asColumns(b: NDArray, solver: (sides: NDArray) => NDArray): NDArray {
  const x = solver(b.ndim === 1 ? expandDims(b, 1) : b);
  return b.ndim === 1 ? reshape(x, x.shape.slice(0, -1)) : x;
}

/** Options of `solveTriangular`. */
export interface TriangularOptions extends CheckOptions {
  /** Reads the lower triangle, in place of the upper one. */
  lower?: boolean;
  /** Takes the diagonal to be ones. */
  unitDiagonal?: boolean;
  /** Solves with the transpose, "T", or the conjugate transpose, "C". */
  trans?: "N" | "T" | "C";
}

/** Solves `a x = b` for a triangular `a`. `b` and the errors are as for `solve`. */
export const solveTriangular = define(
  "solveTriangular",
  ["array", "array", ["lower", "unitDiagonal", "trans", "check"]],
  <A extends DType, B extends DType>(a: NDArray<A>, b: NDArray<B>, options: TriangularOptions = {}): Solution<A, B> => {
    sideOf(a);
    checkSystem(a, b);
    const trans = checkChoice("trans", options.trans ?? "N", ["N", "T", "C"]);
    const turned: NDArray = trans === "N" ? a : trans === "T" ? matrixTranspose(a) : adjointOf(a);
    const matrix = options.unitDiagonal ? where(onDiagonal(a), true, turned) : turned;
    const isLower = Boolean(options.lower) === (trans === "N");
    const dtype = workingDType(a, b);
    const x = asColumns(astype(b, dtype), (sides) =>
      substituted((isLower ? tril : triu)(astype(matrix, dtype)), sides, isLower, isChecked(options)),
    );
    return (isChecked(options) ? x : solvedOrNaN(x, b.ndim === 1)) as Solution<A, B>;
  },
);

/** Solves `a x = b`, given the lower triangular factor that `cholesky` makes of `a`. */
export const choSolve = define(
  "choSolve",
  ["array", "array"],
  <A extends DType, B extends DType>(lower: NDArray<A>, b: NDArray<B>): Solution<A, B> => {
    checkSystem(lower, b);
    const by =
      (trans: "N" | "C") =>
      (x: NDArray): NDArray =>
        solveTriangular<DType, DType>(lower, x, { lower: true, trans });
    return asColumns(b, (x) => by("C")(by("N")(x))) as Solution<A, B>;
  },
);

/** What `luFactor` gives. */
export interface LUFactors<D extends DType> {
  /** `u`, and below the diagonal `l`. */
  lu: NDArray<D>;
  /** Step `k` exchanged row `k` with row `piv[k]`. */
  piv: NDArray<"int32">;
  /** The order in which that leaves the rows. */
  order: NDArray<"int32">;
}

/** The LU factors of square matrices in the compact form that `luSolve` takes. */
export const luFactor = define("luFactor", ["array"], <D extends DType>(a: NDArray<D>): LUFactors<QuotientOf<D>> => {
  const { matrices, batches, rows, restore } = squareStackOf(a);
  const none = (): NDArray => filled([batches, rows], 0, "int32", a.node.placement);
  if (a.size === 0) return { lu: restore(matrices), piv: restore(none()), order: restore(none()) };
  // The factors come through the public `lu`. Only reading `piv` factorises a second time.
  const { p, l, u } = lu(matrices);
  return {
    lu: restore(add(tril(l, { k: -1 }), u)),
    piv: restore(run("lu", [matrices])[1]),
    order: restore(astype(argmax(p, { axis: 1 }), "int32")),
  };
});

/** Solves `a x = b`, given what `luFactor` makes of `a`. */
export const luSolve = define(
  "luSolve",
  ["value", "array"],
  <A extends DType, B extends DType>(factors: LUFactors<A>, b: NDArray<B>): Solution<A, B> => {
    if (!factors?.lu || !factors.order) throw new TypeError(named("the factors are the record that luFactor gives."));
    const { lu: both, order } = factors;
    nodeOf(both);
    checkSystem(both, b);
    const forward = (x: NDArray): NDArray => {
      const rank = Math.max(x.ndim, both.ndim);
      const [sides, rows] = [x, expandDims(order, -1)].map((each) =>
        reshape(each, [...Array(rank - each.ndim).fill(1), ...each.shape]),
      );
      return solveTriangular<DType, DType>(both, takeAlongAxis(sides, rows, { axis: -2 }), {
        lower: true,
        unitDiagonal: true,
      });
    };
    return asColumns(b, (x) => solveTriangular<DType, DType>(both, forward(x))) as Solution<A, B>;
  },
);

/** The determinant as `sign * exp(logabsdet)`, which can't overflow. A singular matrix gives 0 and -Infinity. */
export const slogdet = define(
  "slogdet",
  ["array"],
  <D extends DType>(a: NDArray<D>): { sign: NDArray<QuotientOf<D>>; logabsdet: NDArray<PartOf<QuotientOf<D>>> } => {
    const { matrices, batches, restore } = squareStackOf(a);
    const { dtype, placement } = matrices.node;
    if (a.size === 0)
      return {
        sign: restore(filled([batches], 1, dtype, placement)),
        logabsdet: restore(filled([batches], 0, partOf(dtype), placement)),
      };
    const { scaled, exponents } = nearOne(matrices, [2]);
    const { p, u } = lu(scaled);
    const pivots = diagonal(u, { axis1: 1, axis2: 2 });
    // A permutation's sign changes with each pair that it puts out of order.
    const order = argmax(p, { axis: 2 });
    const crossings = sum(triu(gt(expandDims(order, 2), expandDims(order, 1))), { axis: [1, 2] });
    const turn = prod(sign(pivots), { axis: 1 });
    const logs = add(log(abs(pivots)), mul(astype(reshape(exponents, pivots.shape), partOf(dtype)), Math.LN2));
    // Adding zero drops the sign of a zero.
    return {
      sign: restore(add(where(eq(and(crossings, 1), 0), turn, neg(turn)), 0)),
      logabsdet: restore(sum(logs, { axis: 1 })),
    };
  },
);
