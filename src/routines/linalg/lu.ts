// LU factorisation with partial pivoting, in place.

import { teamKernel } from "../../codegen/team-kernel.js";
import { partOf } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import type { RoutineKernel, RoutinePlan, Slot } from "../../graph/routine.js";
import { div, isNonZero, select } from "../../ir/ops/complex.js";
import { extremePosition } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { blockMultiplier } from "./block-product.js";
import { blocksOf, type Matrix, openList } from "./matrix.js";
import { PANEL, type Steps, type Sweeping, sweeper } from "./sweep.js";
import { triangleSolver, unitLower } from "./triangular.js";

/** A step swaps two rows in the columns from its own on, and so not in those of L before it. */
function eliminating(
  { k, batch, team, columns, matrix, rows }: Sweeping,
  pivots: Slot,
  refusesSingular: boolean,
  target: Matrix,
): Steps {
  const chosen = openList(k, pivots, batch, "write");
  const largest = extremePosition("max", partOf(target.dtype), k.indexType);
  return {
    make(j, column): void {
      const [best] = columns.fold(largest, [j, rows[1]], (row) => {
        const sizes = column.get(row).map((part) => part.abs());
        return [k.valueAt(k.index(row.first, target.rows, row.lanes)), sizes.reduce((x, y) => x.add(y))];
      });
      const [[pivot], displaced] = columns.read([column], [best, j]);
      const usable = isNonZero(pivot);
      columns.write([column], best, displaced);
      columns.each([j.plus(1), rows[1]], (row) => {
        const element = column.get(row);
        matrix.set(row, j, select(usable, div(element, pivot), element));
      });
      team.once(() => {
        matrix.set(j, j, pivot);
        chosen.set(j, [best.cast("int32")]);
        if (refusesSingular) k.fail(usable.not(), batch);
      });
    },
    apply(j, { cells, isActive, subtract }): void {
      const below = [j.plus(1), rows[1]] as const;
      const [vector, best] = [columns.open(matrix, j, below), chosen.get(j)[0].cast(k.indexType)];
      const [raised, displaced] = columns.read(cells, [best, j]);
      for (const [row, now, before] of [
        [best, displaced, raised],
        [j, raised, displaced],
      ] as const)
        columns.write(
          cells,
          row,
          now.map((element, c) => select(isActive[c], element, before[c])),
        );
      subtract(vector, below, raised);
    },
  };
}

/**
 * Leaves U in the matrix, and with `keepsL`, L without its diagonal of ones. Step j swapped the rows j and `pivots[j]`. So
 * right-hand sides beside a square matrix become those of U.
 */
export function factorLU(
  plan: RoutinePlan,
  matrix: Matrix,
  pivots: Slot,
  { refusesSingular, keepsL }: { refusesSingular: boolean; keepsL: boolean },
): void {
  const { rows, columns } = matrix;
  const steps = Math.min(rows, columns);
  const open = (sweeping: Sweeping): Steps => eliminating(sweeping, pivots, refusesSingular, matrix);
  const { factor } = sweeper(plan, matrix, { name: "lu_panel", length: rows, open });
  // Each column gets the swaps that it has missed: those after its own step, or all if it is not in the panel.
  const swap = teamKernel(plan, "lu_swap", {}, (k, batch, job) => {
    const [first, from, to, end] = range(4).map(() => k.varying());
    const [a, chosen, column] = [matrix.open(k, batch, "write"), openList(k, pivots, batch), first.plus(job)];
    k.b.for(column.lt(end).select(column.plus(1).max(from), from), to, 1, (j) => {
      const [other] = chosen.get(j);
      const [x, y] = [a.get(j, column), a.get(other, column)];
      a.set(j, column, y);
      a.set(other, column, x);
    });
  });
  const width = PANEL[plan.traits.schedule];
  const update = blockMultiplier(plan, { target: matrix, left: matrix, right: matrix, subtracts: true });
  const solve = triangleSolver(plan, unitLower(matrix), matrix, [width, columns]);

  for (const [from, to] of blocksOf([0, steps], width)) {
    const end = to === steps ? columns : to;
    factor([from, to], rows, end);
    const first = keepsL ? 0 : from;
    if (keepsL || end < columns) swap(columns - first, [first, from, to, end]);
    solve([from, to], [end, columns]);
    update([to, rows], [end, columns], [from, to]);
  }
}

/** The row of the original matrix that the swaps bring to `row`. */
export function rowBeforeSwaps(k: RoutineKernel, pivots: Slot, batch: Value, row: Value): Value {
  const { b } = k;
  const chosen = openList(k, pivots, batch);
  const steps = k.size(pivots.shape[1]);
  const place = b.variable(row);
  b.for(0, steps, 1, (turn) => {
    const j = steps.minus(turn).minus(1);
    const [other, now] = [chosen.get(j)[0].cast(k.indexType), b.get(place)];
    b.set(place, now.eq(j).select(other, now.eq(other).select(j, now)));
  });
  return b.get(place);
}
