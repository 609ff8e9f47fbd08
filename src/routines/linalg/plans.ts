// The routines of linear algebra. Each copies its inputs into working matrices, works there, and copies results out.

import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import type { Coords } from "../../graph/symbolic.js";
import { isNonZero } from "../../ir/ops/complex.js";
import { factorCholesky } from "./cholesky.js";
import { reduceToHessenberg } from "./hessenberg.js";
import { factorLU, rowBeforeSwaps } from "./lu.js";
import { Matrix } from "./matrix.js";
import { factorQR, multiplyByQ, type Reflectors } from "./reflectors.js";
import { triangleSolver } from "./triangular.js";

/** Gives both factors in one matrix, the pivots, and the original row that each row of the factors belongs to. */
export function planLU(plan: RoutinePlan): void {
  const [matrix, pivots, order] = [Matrix.from(plan, 0), plan.result(1), plan.result(2)];
  factorLU(plan, matrix, pivots, { refusesSingular: false, keepsL: true });
  const trace = (k: RoutineKernel, at: Coords): void =>
    k.store(order, at, [rowBeforeSwaps(k, pivots, k.valueAt(at[0]), k.valueAt(at[1])).cast("int32")]);
  plan.forEach("lu_order", order.shape, trace, 1);
  matrix.saveTo(plan, plan.result());
}

/** Solves for the second input, which lies beside an upper triangle. */
function substituteBack(plan: RoutinePlan, system: Matrix): void {
  const [{ rows, columns }, width] = [system, plan.inputs[1].shape[2]];
  triangleSolver(plan, { matrix: system, side: "upper" }, system, [rows, width])([0, rows], [columns - width, columns]);
  system.stream(plan, width);
}

export function planSolve(plan: RoutinePlan, checks: boolean): void {
  const system = Matrix.from(plan, 0, 1);
  const pivots = plan.temporary({ shape: [system.batches, system.rows], dtype: "int32" });
  factorLU(plan, system, pivots, { refusesSingular: checks, keepsL: false });
  substituteBack(plan, system);
}

/** Takes upper triangles and their right-hand sides. */
export function planSubstitution(plan: RoutinePlan, checks: boolean): void {
  const system = Matrix.from(plan, 0, 1);
  const check = (k: RoutineKernel, at: Coords): void => {
    const [batch, i] = at.map((index) => k.valueAt(index));
    k.fail(isNonZero(system.open(k, batch).get(i, i)).not(), batch);
  };
  if (checks) plan.forEach("check_diagonal", [system.batches, system.rows], check, 1);
  substituteBack(plan, system);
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

/** Gives only R. */
export function planTriangle(plan: RoutinePlan): void {
  const matrix = Matrix.from(plan, 0);
  const { batches, rows, dtype } = matrix;
  const count = plan.result().shape[1];
  const vectors = Matrix.zeros(plan, { shape: [batches, rows, count], dtype });
  factorQR(plan, matrix, { vectors, factors: plan.temporary({ shape: [batches, count], dtype }) });
  matrix.saveTo(plan, plan.result());
}

/** Takes the reflectors' vectors and factors, and a matrix. */
export function planTimesQ(plan: RoutinePlan, isIdentity: boolean): void {
  const matrix = Matrix.from(plan, 2);
  multiplyByQ(plan, matrix, { vectors: Matrix.from(plan, 0), factors: plan.input(1) }, isIdentity);
  matrix.saveTo(plan, plan.result());
}

/** A = Q H Qᴴ. Gives H, with other numbers below its subdiagonal, and Q's reflectors. */
export function planHessenberg(plan: RoutinePlan): void {
  const matrix = Matrix.from(plan, 0);
  withReflectors(plan, 1, (reflectors) => reduceToHessenberg(plan, matrix, reflectors));
  matrix.saveTo(plan, plan.result());
}
