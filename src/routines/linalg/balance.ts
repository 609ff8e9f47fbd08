// Balances a square matrix, which changes no eigenvalue and rounds nothing. Exchanges of rows and columns isolate the
// eigenvalues that can be read off the diagonal, and powers of two make each other row about as large as its column.
import { teamKernel } from "../../codegen/team-kernel.js";
import { Register } from "../../codegen/variables.js";
import { partOf } from "../../core/dtype.js";
import type { RoutinePlan } from "../../graph/routine.js";
import { clamp, formatOf } from "../../ir/maths/floats.js";
import { isNonZero, largestPart, scale } from "../../ir/ops/complex.js";
import { unitScale } from "../../ir/ops/exponents.js";
import { arithmetic, extreme } from "../../ir/ops/reducers.js";
import { allOf, type Value } from "../../ir/value.js";
import { type Entries, type List, Matrix, openList, realLike } from "./matrix.js";

/** A row and its column are scaled only if that shrinks them to this share. */
const WORTHWHILE = 0.95;
/** Most matrices take two or three. A long chain of graded elements takes many. */
const MAX_SWEEPS = 256;

const transposed = (a: Entries): Entries => ({ get: (i, j) => a.get(j, i), set: (i, j, z) => a.set(j, i, z) });

function swap(list: List, p: Value, q: Value): void {
  const [x, y] = [list.get(p), list.get(q)];
  list.set(p, y);
  list.set(q, x);
}

/** Gives the balanced matrices, the scale of each of their rows, and the place that each given row has among them. */
export function planBalance(plan: RoutinePlan): void {
  const matrix = Matrix.from(plan, 0);
  const [part, origins] = [partOf(matrix.dtype), plan.temporary(plan.result(2))];
  teamKernel(plan, "balance", { length: matrix.rows }, (k, batch, _, team) => {
    const { b } = k;
    const [n, zero] = [k.varying(), b.constant(k.indexType, 0)];
    const a = matrix.open(k, batch, "write");
    const sides = [a, transposed(a)];
    const [scales, places, order] = [plan.result(1), plan.result(2), origins].map((slot) =>
      openList(k, slot, batch, "write"),
    );
    team.eachSingly(zero, n, (i) => {
      scales.set(i, [b.constant(part, 1)]);
      order.set(i, [i.cast("int32")]);
      b.for(zero, n, 1, (j) =>
        // Zeros keep the later steps from working in vain.
        b.if(allOf(a.get(i, j).map((x) => x.isFinite())).not(), () => {
          k.fail(b.constant("bool", 1), batch);
          a.set(i, j, realLike(a.get(i, j), 0));
        }),
      );
    });
    team.sync();

    // The rows and columns from `low` up to `high` are not yet isolated.
    const [low, high] = [b.variable(zero), b.variable(n)];
    for (const side of sides)
      b.loop((done) => {
        const [from, to] = [b.get(low), b.get(high)];
        const [found] = team.fold(extreme("max", k.indexType), from, to, ({ first: i }) => {
          const alone = b.variable(i);
          b.for(from, to, 1, (j, search) =>
            b.if(j.ne(i).and(isNonZero(side.get(i, j))), () => {
              b.set(alone, -1);
              b.break(search);
            }),
          );
          return [b.get(alone)];
        });
        team.sync();
        b.breakIf(found.lt(0), done);
        const end = side === a ? to.minus(1) : from;
        team.once(() => swap(order, found, end));
        for (const each of sides) {
          team.eachSingly(zero, n, (j) =>
            swap({ get: (i) => each.get(i, j), set: (i, z) => each.set(i, j, z) }, found, end),
          );
          team.sync();
        }
        b.set(side === a ? high : low, side === a ? end : end.plus(1));
      });

    const [from, to] = [b.get(low), b.get(high)];
    b.for(0, MAX_SWEEPS, 1, (_, sweeps) => {
      const isSettled = new Register(b, [b.constant("bool", 1)]);
      b.for(from, to, 1, (i) => {
        const [before] = scales.get(i);
        const [row, column] = sides.map(
          (side) => team.fold(arithmetic("sum", part), from, to, (run) => [largestPart(side.get(i, run))])[0],
        );
        team.sync();
        const most = 2 ** ((formatOf(row).bias - 1) / 2);
        const wanted = unitScale(column.sqrt().div(row.sqrt()).mul(Math.SQRT2));
        const factor = clamp(before.mul(wanted), 1 / most, most).div(before);
        const helps = column.mul(factor).add(row.div(factor)).lt(column.add(row).mul(WORTHWHILE));
        team.eachSingly(zero, helps.select(n, 0), (j) =>
          b.if(j.ne(i), () => {
            a.set(j, i, scale(a.get(j, i), factor));
            a.set(
              i,
              j,
              a.get(i, j).map((x) => x.div(factor)),
            );
          }),
        );
        team.once(() => scales.set(i, [helps.select(before.mul(factor), before)]));
        team.sync();
        isSettled.set([isSettled.get()[0].and(helps.not())]);
      });
      b.breakIf(isSettled.get()[0], sweeps);
    });
    team.eachSingly(zero, n, (i) => places.set(order.get(i)[0].cast(k.indexType), [i.cast("int32")]));
  })(1, [matrix.rows]);
  matrix.saveTo(plan, plan.result());
}
