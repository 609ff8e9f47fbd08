// The routines of linear algebra. Each copies its inputs into working matrices, works there, and copies results out.

import type { RoutineKernel, RoutinePlan, Slot } from "../../graph/routine.js";
import type { Coords } from "../../graph/symbolic.js";
import { isNonZero } from "../../ir/ops/complex.js";
import { factorCholesky } from "./cholesky.js";
import { factorLU, rowBeforeSwaps } from "./lu.js";
import { Matrix } from "./matrix.js";
import { factorQR, multiplyByQ, type Reflectors, reflectorApplier, reflectorMaker } from "./reflectors.js";
import { solveTriangular, unitLower } from "./triangular.js";

/** Fills `order` with the original row that each row of the factors belongs to. */
function traceRows(plan: RoutinePlan, pivots: Slot, order: Slot): void {
  const trace = (k: RoutineKernel, at: Coords): void =>
    k.store(order, at, [rowBeforeSwaps(k, pivots, k.valueAt(at[0]), k.valueAt(at[1])).cast("int32")]);
  plan.forEach("lu_order", order.shape, trace, 1);
}

/** Gives both factors in one matrix, the pivots, and the order of the rows. */
export function planLU(plan: RoutinePlan): void {
  const matrix = Matrix.from(plan, 0);
  factorLU(plan, matrix, plan.result(1), false);
  traceRows(plan, plan.result(1), plan.result(2));
  matrix.saveTo(plan, plan.result());
}

export function planSolve(plan: RoutinePlan, checks: boolean): void {
  const matrix = Matrix.from(plan, 0);
  const [pivots, order] = [0, 1].map(() => plan.temporary({ shape: [matrix.batches, matrix.rows], dtype: "int32" }));
  factorLU(plan, matrix, pivots, checks);
  traceRows(plan, pivots, order);
  const sides = Matrix.from(plan, 1, (k, batch, row) => k.index(k.load(order, [batch, row])[0], matrix.rows));
  solveTriangular(plan, unitLower(matrix), sides);
  solveTriangular(plan, { matrix, side: "upper" }, sides);
  sides.stream(plan);
}

/** Takes upper triangles and their right-hand sides. */
export function planSubstitution(plan: RoutinePlan, checks: boolean): void {
  const [matrix, sides] = [Matrix.from(plan, 0), Matrix.from(plan, 1)];
  const check = (k: RoutineKernel, at: Coords): void => {
    const [batch, i] = at.map((index) => k.valueAt(index));
    k.fail(isNonZero(matrix.open(k, batch).get(i, i)).not(), batch);
  };
  if (checks) plan.forEach("check_diagonal", [matrix.batches, matrix.rows], check, 1);
  solveTriangular(plan, { matrix, side: "upper" }, sides);
  sides.stream(plan);
}

export function planCholesky(plan: RoutinePlan, checks: boolean): void {
  const matrix = Matrix.from(plan, 0);
  factorCholesky(plan, matrix, checks);
  matrix.stream(plan);
}

/** Makes reflectors whose vectors and factors are the results from `position` on. */
function withReflectors(plan: RoutinePlan, position: number, make: (reflectors: Reflectors) => void): void {
  const vectors = Matrix.zeros(plan, plan.result(position));
  make({ vectors, factors: plan.result(position + 1) });
  vectors.saveTo(plan, plan.result(position));
}

/** Gives R, with other numbers below its diagonal, and the reflectors. */
export function planQR(plan: RoutinePlan): void {
  const matrix = Matrix.from(plan, 0);
  withReflectors(plan, 1, (reflectors) => factorQR(plan, matrix, reflectors));
  matrix.saveTo(plan, plan.result());
}

/** Takes the reflectors' vectors and factors, and a matrix. */
export function planTimesQ(plan: RoutinePlan, isIdentity: boolean): void {
  const matrix = Matrix.from(plan, 2);
  multiplyByQ(plan, matrix, { vectors: Matrix.from(plan, 0), factors: plan.input(1) }, isIdentity);
  matrix.saveTo(plan, plan.result());
}

/** The first two results: the diagonal, and for each of its elements the one before it in its row or in its column. */
function saveDiagonals(plan: RoutinePlan, matrix: Matrix): void {
  const copy = (k: RoutineKernel, at: Coords): void => {
    const [batch, i] = at.map((index) => k.valueAt(index));
    const a = matrix.open(k, batch);
    k.store(plan.result(0), at, a.get(i, i).slice(0, 1));
    k.store(plan.result(1), at, a.get(i, i.minus(1).max(0)).slice(0, 1));
  };
  plan.forEach("diagonals", plan.result().shape, copy, 1);
}

/** Clears each column below its first subdiagonal element, by reflectors from both sides. Those from the right start at `firstRow`. */
function reduceFromBothSides(plan: RoutinePlan, position: number, firstRow: (j: number) => number): Matrix {
  const matrix = Matrix.from(plan, 0);
  const { rows } = matrix;
  withReflectors(plan, position, (reflectors) => {
    const make = reflectorMaker(plan, matrix, reflectors);
    const [left, right] = [matrix, matrix.adjoint].map((side) => reflectorApplier(plan, side, reflectors));
    for (let j = 0; j < rows - 1; j++) {
      make(j, j + 1);
      left(j, j + 1, [j + 1, rows]);
      right(j, j + 1, [firstRow(j), rows]);
    }
  });
  return matrix;
}

/** A = Q T Qᴴ for a Hermitian A. Gives T's diagonals and Q's reflectors. */
export const planTridiagonal = (plan: RoutinePlan): void =>
  saveDiagonals(
    plan,
    reduceFromBothSides(plan, 2, (j) => j + 1),
  );

/** A = Q H Qᴴ. Gives H, with other numbers below its subdiagonal, and Q's reflectors. */
export const planHessenberg = (plan: RoutinePlan): void =>
  reduceFromBothSides(plan, 1, () => 0).saveTo(plan, plan.result());

/** A = Q B Pᴴ for a square A, where B is upper bidiagonal. Gives B's diagonals, and Q's and P's reflectors. */
export function planBidiagonal(plan: RoutinePlan): void {
  const matrix = Matrix.from(plan, 0);
  const { rows } = matrix;
  const clearer = (side: Matrix, reflectors: Reflectors): ((j: number, top: number) => void) => {
    const [make, reflect] = [reflectorMaker(plan, side, reflectors), reflectorApplier(plan, side, reflectors)];
    return (j, top) => {
      make(j, top);
      reflect(j, top, [j + 1, rows]);
    };
  };
  withReflectors(plan, 2, (left) =>
    withReflectors(plan, 4, (right) => {
      const [clearColumn, clearRow] = [clearer(matrix, left), clearer(matrix.adjoint, right)];
      for (let j = 0; j < rows; j++) {
        clearColumn(j, j);
        if (j + 1 < rows) clearRow(j, j + 1);
      }
    }),
  );
  saveDiagonals(plan, matrix.adjoint);
}
