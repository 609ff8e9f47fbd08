// Cholesky factorisation, in place.

import { groupSizeFor } from "../../codegen/launch.js";
import { teamKernel } from "../../codegen/team-kernel.js";
import { Register, Scratch } from "../../codegen/variables.js";
import { bytesOf, partTypesOf } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import type { Coords } from "../../graph/symbolic.js";
import { conj, type Element, select } from "../../ir/ops/complex.js";
import { blockMultiplier } from "./block-product.js";
import { halvesOf, Matrix, realLike, type Span, subtractProduct } from "./matrix.js";
import { type Steps, type Sweeping, sweeper } from "./sweep.js";

/** The most columns of a panel. */
const BLOCK = 32;
/** The members of a GPU's team, and the bytes of a panel's row that each holds. */
const TEAM = { members: 128, bytes: 256 };

interface Panels {
  readonly width: number;
  /** Queues the factorisation of some columns, which have had the earlier ones taken from them. */
  factor(columns: Span): void;
  finish?(): void;
}

function bySteps(plan: RoutinePlan, target: Matrix, checks: boolean): Panels {
  const open = ({ k, batch, columns, matrix, rows }: Sweeping): Steps => ({
    make(j, column): void {
      const [[square]] = columns.read([column], [j]);
      const root = square[0].sqrt();
      if (checks) k.fail(square[0].gt(0).not(), batch);
      columns.each([j.plus(1), rows[1]], (row) =>
        matrix.set(
          row,
          j,
          column.get(row).map((part) => part.div(root)),
        ),
      );
      matrix.set(j, j, realLike(square, root));
    },
    apply(j, { numbers, subtract }): void {
      const below = [numbers[0].max(j.plus(1)), rows[1]] as const;
      subtract(
        columns.open(matrix, j, below),
        below,
        numbers.map((number) => conj(matrix.get(number, j))),
      );
    },
  });
  const { factor } = sweeper(plan, target, { name: "cholesky_panel", length: target.rows, open });
  return { width: BLOCK, factor: (columns) => factor(columns, target.rows, columns[1]) };
}

/**
 * For a GPU. Each member holds a row of the panel. The first ones of every team hold the square at its top, so that no team
 * waits for another. That square must stay as it is meanwhile, so its factor is kept aside until the end.
 */
function byRows(plan: RoutinePlan, matrix: Matrix, checks: boolean): Panels {
  const { batches, rows, dtype } = matrix;
  const members = groupSizeFor(plan.traits, TEAM.members);
  const width = Math.min(BLOCK, TEAM.bytes / bytesOf(dtype), members / 2);
  const squares = Matrix.temporary(plan, { shape: [batches, rows, width], dtype });
  const launch = teamKernel(plan, "cholesky_panel", { members }, (k, batch, job, team) => {
    const { b } = k;
    const [from, count, bottom] = range(3).map(() => k.varying());
    const [a, aside] = [matrix.open(k, batch, "write"), squares.open(k, batch, "write")];
    const member = b.localId().cast(k.indexType);
    const isInSquare = member.lt(width);
    const row = from.plus(member).plus(isInSquare.select(0, job.times(members - width)));
    // Two lines in turn. Each has a column of the square's factor, then zeros, and last the next pivot.
    const pitch = 2 * width + 1;
    const lines = new Scratch(b, "local", partTypesOf(dtype), 2 * pitch);
    // The elements move up one register at each step, so that the loop needs no array.
    const rests = range(width).map(() => new Register(b, lines.zero));
    b.if(row.lt(bottom), () => {
      for (const [c, rest] of rests.entries()) rest.set(a.get(row, from.plus(count.minus(1).min(c))));
    });
    b.if(isInSquare, () => {
      for (const line of [0, pitch]) lines.store(member.plus(line + width), lines.zero);
    });
    team.once(() => lines.store(2 * pitch - 1, rests[0].get()));
    team.sync();
    b.for(0, count, 1, (j) => {
      const line = j.and(1).times(pitch);
      const [square] = lines.load(line.neg().plus(2 * pitch - 1));
      const root = square.sqrt();
      const quotient = rests[0].get().map((part) => part.div(root));
      const own: Element = select(member.eq(j), realLike(quotient, root), quotient);
      b.if(isInSquare, () => lines.store(line.plus(member), own));
      b.if(member.eq(j.plus(1)), () =>
        lines.store(line.plus(pitch - 1), subtractProduct(rests[1].get(), own, conj(own))),
      );
      team.sync();
      for (let c = 1; c < width; c++)
        rests[c - 1].set(subtractProduct(rests[c].get(), own, conj(lines.load(line.plus(j).plus(c)))));
      b.if(row.lt(bottom), () =>
        b.if(
          isInSquare,
          () => b.if(job.eq(0), () => aside.set(row, j, own)),
          () => a.set(row, from.plus(j), own),
        ),
      );
      if (checks) k.fail(square.gt(0).not().and(member.eq(0)).and(job.eq(0)), batch);
    });
  });
  const putBack = (k: RoutineKernel, at: Coords): void => {
    const [batch, j, row] = at.map((index) => k.valueAt(index));
    const [a, aside] = [matrix.open(k, batch, "write"), squares.open(k, batch)];
    k.b.if(j.le(row.and(width - 1)), () => a.set(row, row.and(-width).plus(j), aside.get(row, j)));
  };
  return {
    width,
    factor: ([from, to]) => launch(Math.max(1, Math.ceil((rows - to) / (members - width))), [from, to - from, rows]),
    finish: () => plan.forEach("cholesky_squares", [batches, width, rows], putBack, 1),
  };
}

/** Replaces the lower triangle by L. What is above the diagonal has no effect, and is spoilt. */
export function factorCholesky(plan: RoutinePlan, matrix: Matrix, checks: boolean): void {
  const panels = (plan.traits.schedule === "gpu" ? byRows : bySteps)(plan, matrix, checks);
  const update = blockMultiplier(plan, {
    target: matrix,
    left: matrix,
    right: matrix.adjoint,
    subtracts: true,
    isLower: true,
  });
  const factor = (columns: Span): void => {
    const halves = halvesOf(columns, panels.width);
    if (!halves) {
      panels.factor(columns);
      return;
    }
    const [first, second] = halves;
    factor(first);
    update([second[0], matrix.rows], second, first);
    factor(second);
  };
  factor([0, matrix.rows]);
  panels.finish?.();
}
