// Reduces a matrix to tridiagonal or bidiagonal form, with one pass over it and at most one launch for each reflector.
//
// With p = τ Aᴴ v, a reflector takes v pᴴ from A. That is put off until the pass that finds the next p. Every team makes the
// next reflector for itself, so none waits for another. The bidiagonal form keeps both A and Aᴴ, side by side, and takes them
// in turn, so that each pass runs down columns.

import { identityOf } from "../../codegen/accumulator.js";
import { Register } from "../../codegen/variables.js";
import { partOf } from "../../core/dtype.js";
import { range, roundUp } from "../../core/shape.js";
import type { RoutinePlan } from "../../graph/routine.js";
import { add, conj, type Element, mul, scale } from "../../ir/ops/complex.js";
import { arithmetic } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { columnKernel, holdingFor, type Row, type Rows } from "./columns.js";
import { Matrix, openList, realLike, subtractProduct } from "./matrix.js";
import { makeReflector } from "./reflectors.js";
import { MANY_MATRICES } from "./sweep.js";

/** A step reads the `p` of the two before it, and the columns that hold them are used in turn. */
const [EARLIER, KEPT] = [2, 4];
/** The fewest columns that are worth making the reflector again, and the most that are not worth a launch for each step. */
const COLUMNS = { cpu: { least: 48, alone: 128 }, gpu: { least: 1, alone: 32 } };

/**
 * Takes a Hermitian matrix, or a square one with its adjoint beside it. There is a reflector for each column, and those of
 * the two sides alternate. Gives a tridiagonal matrix, as `solveTridiagonal` takes it, and then the vectors and factors.
 */
export function planTwoSided(plan: RoutinePlan): void {
  const { schedule } = plan.traits;
  const matrix = Matrix.from(plan, 0);
  const { batches, rows: side, columns: steps, dtype } = matrix;
  const isHermitian = steps === side;
  const shift = isHermitian ? 0 : 1;
  const [vectors, products] = [EARLIER + steps, KEPT].map((count) =>
    Matrix.zeros(plan, { shape: [batches, side, count], dtype }),
  );
  const mostJobs = Math.ceil(MANY_MATRICES[schedule] / batches);
  const copies = Matrix.temporary(plan, { shape: [batches, side, mostJobs], dtype });
  const holding = holdingFor(plan.traits, dtype, side, side, 3);
  const { width } = holding;

  const launch = columnKernel(plan, "two_sided", holding, (k, batch, job, team, columnsFrom) => {
    const { b } = k;
    const [first, last, span, n] = range(4).map(() => k.varying());
    const [a, v, p, own] = [matrix, vectors, products, copies].map((each) => each.open(k, batch, "write"));
    const [diagonal, beside, factors] = [0, 1, 3].map((result) => openList(k, plan.result(result), batch, "write"));
    const columns = columnsFrom(first.like(0));
    const tauBefore = (step: Value): Element => {
      const tau = new Register(b, identityOf(b, arithmetic("sum", dtype)));
      b.if(step.gt(0), () => tau.set(factors.get(step.minus(1))));
      return tau.get();
    };
    b.for(first, last, 1, (step) => {
      const [j, top] = [step.shr(shift), step.plus(1).shr(shift)];
      const offset = step.and(shift).times(n);
      const [below, fromDiagonal]: Rows[] = [
        [top, n],
        [isHermitian ? j : top, n],
      ];
      // What is still to be taken from this side is v pᴴ for its own last step, and p vᴴ for the other side's.
      const [same, other] = [step.plus(EARLIER - 1 - shift), step.plus(EARLIER - 1)];
      const lefts = [columns.open(v, same, fromDiagonal), columns.open(p, other.and(KEPT - 1), fromDiagonal)];
      // Where both sides are one matrix, the two products overlap by a multiple of v vᴴ.
      const term = (row: Row): Element => mul(conj(lefts[1].get(row)), lefts[0].get(row));
      const overlap =
        isHermitian && mul(tauBefore(step), columns.fold(arithmetic("sum", dtype), fromDiagonal, term))[0];
      const rightsAt = (column: Value): Element[] => {
        const [x, y] = [p.get(column, same.and(KEPT - 1)), v.get(column, other)];
        return [conj(overlap ? add(x, scale(y, overlap.neg())) : x), conj(y)];
      };
      const updated = (element: Element, row: Row, rights: readonly Element[]): Element =>
        lefts.reduce((rest, left, term) => subtractProduct(rest, left.get(row), rights[term]), element);

      const [given, vector, rights] = [
        columns.open(a, offset.plus(j), fromDiagonal),
        columns.open(own, job),
        rightsAt(j),
      ];
      columns.each(fromDiagonal, (row) => vector.set(row, updated(given.get(row), row, rights)));
      const onDiagonal = isHermitian ? columns.read([vector], [j])[0][0][0] : b.constant(partOf(dtype), 0);
      // The last step has no rows left. It gives the last of the diagonal, and a reflector that does nothing.
      const hasRows = top.lt(n);
      const head = columns.read([vector], [top.min(n.minus(1))])[0][0].map((part) => hasRows.select(part, 0));
      const { tau, image } = makeReflector(columns, vector, below, head, vector.set);
      columns.write([vector], top.min(n.minus(1)), [realLike(head, 1)]);
      b.if(job.eq(0), () => {
        team.once(() => {
          factors.set(step, tau);
          diagonal.set(step, [onDiagonal]);
          beside.set(hasRows.select(step.plus(1), 0), image.slice(0, 1));
        });
      });
      columns.each([top, job.eq(0).select(n, top)], (row) => v.set(row, step.plus(EARLIER), vector.get(row)));

      const from = j.plus(1).plus(job.times(span));
      b.for(from, from.plus(span).min(n), width, (start) => {
        const isInside = range(width).map((c) => start.plus(c).lt(n));
        const numbers = range(width).map((c) => start.plus(c).min(n.minus(1)));
        const cells = numbers.map((number) => columns.open(a, offset.plus(number), below));
        const taken = numbers.map((number, c) =>
          rightsAt(number).map((right) => right.map((part) => isInside[c].select(part, 0))),
        );
        const sums = columns.sums(width, below, (row) =>
          cells.map((cell, c) => {
            const element = updated(cell.get(row), row, taken[c]);
            cell.set(row, element);
            return mul(conj(element), vector.get(row));
          }),
        );
        for (const [c, cell] of cells.entries()) columns.save(cell, a, offset.plus(numbers[c]), below, isInside[c]);
        team.once(() => {
          for (const c of range(width).reverse())
            p.set(numbers[c], step.plus(EARLIER).and(KEPT - 1), mul(tau, sums[c]));
        });
      });
      team.sync();
    });
  });

  const { least, alone } = COLUMNS[schedule];
  let step = 0;
  for (let left = side - 1; left > alone && mostJobs > 1; left = side - 1 - (++step >> shift)) {
    const span = roundUp(left / Math.min(mostJobs, Math.floor(left / least)), width);
    launch(Math.ceil(left / span), [step, step + 1, span, side]);
  }
  launch(1, [step, steps, roundUp(side, width), side]);
  vectors.saveTo(plan, plan.result(2));
}
