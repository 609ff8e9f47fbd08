// Cholesky factorisation, in place.

import { teamKernel } from "../../codegen/team-kernel.js";
import { foldOver } from "../../codegen/variables.js";
import type { RoutinePlan } from "../../graph/routine.js";
import { conj, type Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { blockMultiplier } from "./block-product.js";
import { BLOCK, halvesOf, type Matrix, realLike, type Span, subtractProduct } from "./matrix.js";
import { substitution } from "./triangular.js";

/** Replaces the lower triangle by L. What is above the diagonal has no effect, and is spoilt. */
export function factorCholesky(plan: RoutinePlan, matrix: Matrix, checks: boolean): void {
  const { rows } = matrix;
  const diagonal = teamKernel(plan, "cholesky_block", { length: Math.min(rows, BLOCK) }, (k, batch, _, team) => {
    const { b } = k;
    const [from, to] = [k.varying(), k.varying()];
    const a = matrix.open(k, batch, "write");
    const eliminated = (i: Value, j: Value): Element =>
      foldOver(b, from, j, a.get(i, j), (t, rest) => subtractProduct(rest, a.get(i, t), conj(a.get(j, t))));
    b.for(from, to, 1, (j) => {
      const square = eliminated(j, j);
      const root = square[0].sqrt();
      team.sync();
      team.once(() => {
        if (checks) k.fail(square[0].gt(0).not(), batch);
        a.set(j, j, realLike(square, root));
      });
      const scaled = (i: Value): Element => eliminated(i, j).map((part) => part.div(root));
      team.eachSingly(j.plus(1), to, (i) => a.set(i, j, scaled(i)));
      team.sync();
    });
  });
  const below = substitution(plan, { matrix, side: "lower" }, matrix.adjoint);
  const update = blockMultiplier(plan, { target: matrix, left: matrix, right: matrix.adjoint, subtracts: true });

  const factor = (columns: Span): void => {
    const halves = halvesOf(columns);
    if (!halves) {
      diagonal(1, columns);
      below(columns, [columns[1], rows]);
      return;
    }
    const [first, second] = halves;
    factor(first);
    update([second[0], rows], second, first);
    factor(second);
  };
  factor([0, rows]);
}
