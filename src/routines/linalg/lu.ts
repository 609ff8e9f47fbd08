// LU factorisation with partial pivoting, in place.

import { type JobLauncher, teamKernel } from "../../codegen/team-kernel.js";
import { foldOver } from "../../codegen/variables.js";
import type { Run } from "../../codegen/vector-loops.js";
import { partOf } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import type { RoutineKernel, RoutinePlan, Slot } from "../../graph/routine.js";
import { div, type Element, isNonZero, select } from "../../ir/ops/complex.js";
import { extremePosition } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { blockMultiplier } from "./block-product.js";
import { BLOCK, blocksOf, type Entries, type Matrix, openList, subtractProduct } from "./matrix.js";
import { substitution, unitLower } from "./triangular.js";

/** The rest of the matrix is updated once for this many columns, which makes that product deep enough to be fast. */
const STRIP = 8 * BLOCK;
/** One team does a whole panel. So where there are many rows, a panel is narrow and products do more of the work. */
const TALL = { rows: 1024, width: 8 };

function swapRows(a: Entries, i: Value, j: Value, column: Value): void {
  const [x, y] = [a.get(i, column), a.get(j, column)];
  a.set(i, column, y);
  a.set(j, column, x);
}

/**
 * Takes the steps `from` to `to` in the block of columns `start` to `end`, in Crout's order: each makes a column of L and
 * a row of U. The columns up to `updated` have had the block's earlier steps taken from them.
 */
function panelKernel(plan: RoutinePlan, matrix: Matrix, pivots: Slot, refusesSingular: boolean): JobLauncher {
  return teamKernel(plan, "lu_panel", { length: matrix.rows, vectorsOf: matrix.dtype }, (k, batch, _, team) => {
    const { b } = k;
    const [start, end, from, to, updated, rows] = range(6).map(() => k.varying());
    const [a, chosen] = [matrix.open(k, batch, "write"), openList(k, pivots, batch, "write")];
    const eliminate = (row: Value | Run, column: Value, first: Value, last: Value): Element => {
      const element = foldOver(b, first, last, a.get(row, column), (t, rest) =>
        subtractProduct(rest, a.get(row, t), a.get(t, column)),
      );
      a.set(row, column, element);
      return element;
    };
    const largest = extremePosition("max", partOf(matrix.dtype), k.indexType);

    b.for(from, to, 1, (j) => {
      const [best] = team.fold(largest, j, rows, (run) => {
        const size = eliminate(run, j, from, j)
          .map((part) => part.abs())
          .reduce((x, y) => x.add(y));
        return [k.valueAt(k.index(run.first, matrix.rows, run.lanes)), size];
      });
      team.sync();
      team.eachSingly(start, end, (column) => swapRows(a, j, best, column));
      team.sync();
      const pivot = a.get(j, j);
      const usable = isNonZero(pivot);
      team.once(() => {
        chosen.set(j, [best.cast("int32")]);
        if (refusesSingular) k.fail(usable.not(), batch);
      });
      team.eachSingly(j.plus(1), end, (column) => eliminate(j, column, column.lt(updated).select(from, start), j));
      team.each(j.plus(1), rows, (run) => {
        const element = a.get(run, j);
        a.set(run, j, select(usable, div(element, pivot), element));
      });
      team.sync();
    });
  });
}

/** Leaves U, and L without its diagonal of ones, in the matrix. Step j swapped the rows j and `pivots[j]`. */
export function factorLU(plan: RoutinePlan, matrix: Matrix, pivots: Slot, refusesSingular: boolean): void {
  const { rows, columns } = matrix;
  const panel = panelKernel(plan, matrix, pivots, refusesSingular);
  const swapOthers = teamKernel(plan, "lu_swap", {}, (k, batch, job) => {
    const [from, to, width] = range(3).map(() => k.varying());
    const [a, chosen] = [matrix.open(k, batch, "write"), openList(k, pivots, batch)];
    const column = job.lt(from).select(job, job.plus(width));
    k.b.for(from, to, 1, (j) => swapRows(a, j, chosen.get(j)[0], column));
  });
  const update = blockMultiplier(plan, { target: matrix, left: matrix, right: matrix, subtracts: true });
  const substitute = substitution(plan, unitLower(matrix), matrix);

  for (const [start, stop] of blocksOf([0, Math.min(rows, columns)], STRIP)) {
    for (const [from, to] of blocksOf([start, stop])) {
      const end = Math.min(from + BLOCK, columns);
      update([from, rows], [from, end], [start, from]);
      const width = rows - from > TALL.rows ? TALL.width : BLOCK;
      for (const [first, last] of blocksOf([from, to], width)) {
        const updated = Math.min(first + width, end);
        update([first, rows], [first, updated], [from, first]);
        panel(1, [from, end, first, last, updated, rows]);
      }
      swapOthers(columns - (end - from), [from, to, end - from]);
      update([from, to], [end, columns], [start, from]);
      substitute([from, to], [end, columns]);
    }
    update([stop, rows], [stop, columns], [start, stop]);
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
