// Factorisations and substitutions as a series of steps, each of which takes multiples of one vector from the columns. A
// team takes a strip of a few columns through many steps at once, so a launch does a whole panel.

import type { JobLauncher, Team } from "../../codegen/team-kernel.js";
import { range, roundUp } from "../../core/shape.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { type Column, type Columns, columnKernel, type Holding, holdingFor, type Rows } from "./columns.js";
import { blocksOf, type Entries, type Matrix, type Span, subtractProduct } from "./matrix.js";

/** With this many matrices a device is busy, so one team does all of each. */
export const MANY_MATRICES = { cpu: 16, gpu: 128 };
/** The steps of elimination between two products. Each rounds the elements again, where a product does so once. */
export const PANEL = { cpu: 64, gpu: 128 };
/** A CPU's thread takes at least this many columns, and a matrix of fewer multiplications is left to one thread. */
const CPU_TASK = { columns: 16, wholeMatrix: 2 ** 21 };

/** What a kernel's steps work with. */
export interface Sweeping {
  readonly k: RoutineKernel;
  readonly batch: Value;
  readonly team: Team;
  readonly columns: Columns;
  readonly matrix: Entries;
  readonly rows: Rows;
}

export interface Strip {
  readonly cells: readonly Column[];
  /** Which columns they are. Past the end, the last one repeats. */
  readonly numbers: readonly Value[];
  /** For each, whether the step is to change it. */
  readonly isActive: readonly Value[];
  /** Takes each active column's share of `vector` from it. */
  subtract(vector: Column, rows: Rows, shares: readonly Element[]): void;
}

export interface Steps {
  /** For a factorisation: makes step `j` from column `j`, which has had all earlier ones, and leaves both in memory. */
  make?(j: Value, column: Column): void;
  apply(j: Value, strip: Strip): void;
}

export interface Sweep {
  readonly name: string;
  /** The most rows that a launch is given. */
  readonly length: number;
  /** Whether the last step comes first. */
  readonly isReversed?: boolean;
  /** Whether a step leaves the columns before its own as they are. */
  readonly isTriangular?: boolean;
  open(sweeping: Sweeping): Steps;
}

export interface Sweeper {
  /** Queues steps that have been made. */
  apply(steps: Span, rows: Span, columns: Span): void;
  /** Queues the making of steps from their own columns, and their effect on the columns up to `end`. Later calls have fewer rows. */
  factor(steps: Span, bottom: number, end: number): void;
}

/** The steps from `first` up to `made` exist, and the first job makes those from there up to `last`. */
function sweepKernel(plan: RoutinePlan, target: Matrix, sweep: Sweep, holding: Holding): JobLauncher {
  const { width } = holding;
  return columnKernel(plan, sweep.name, holding, (k, batch, job, team, columnsFrom) => {
    const { b } = k;
    const [first, made, last, top, bottom, from, end, span] = range(8).map(() => k.varying());
    const [columns, matrix, rows] = [columnsFrom(top), target.open(k, batch, "write"), [top, bottom] as const];
    const { make, apply } = sweep.open({ k, batch, team, columns, matrix, rows });
    // Where later columns take more steps, they start first.
    const place = sweep.isTriangular ? end.minus(from).minus(1).div(span).minus(job) : job;
    const own = from.plus(place.times(span));
    b.for(own, own.plus(span).min(end), width, (start) => {
      const numbers = range(width).map((c) => start.plus(c).min(end.minus(1)));
      const cells = numbers.map((number) => columns.open(matrix, number, rows));
      const activeAt = (j: Value): Value[] =>
        range(width).map((c) => (make ? j.lt(start.plus(c)).and(start.plus(c).lt(end)) : start.plus(c).lt(end)));
      const take = (j: Value): void => {
        const isActive = activeAt(j);
        const subtract = (vector: Column, some: Rows, shares: readonly Element[]): void => {
          const taken = shares.map((share, c) => share.map((part) => isActive[c].select(part, 0)));
          columns.each(some, (row) => {
            const x = vector.get(row);
            for (const [c, cell] of cells.entries()) cell.set(row, subtractProduct(cell.get(row), x, taken[c]));
          });
        };
        apply(j, { cells, numbers, isActive, subtract });
      };
      const reach = sweep.isTriangular ? made.min(start.plus(width)) : made;
      const until = make ? job.eq(0).select(last.min(start.plus(width)), made) : reach;
      const ready = make ? until.min(start) : until;
      b.for(first, ready, 1, (turn) => take(sweep.isReversed ? first.plus(ready).minus(turn).minus(1) : turn));
      if (make) {
        b.for(start, until, 1, (j) => {
          const column = columns.pick(cells, j.minus(start), matrix, j);
          columns.save(column, matrix, j, rows);
          make(j, column);
          team.sync();
          take(j);
        });
      }
      const isLeft = activeAt(until.minus(1));
      for (const [c, cell] of cells.entries()) columns.save(cell, matrix, numbers[c], rows, isLeft[c]);
    });
  });
}

/** For at most `wanted` columns at a time. */
export function sweeper(plan: RoutinePlan, target: Matrix, sweep: Sweep, wanted = target.columns): Sweeper {
  const { schedule } = plan.traits;
  let holding = holdingFor(plan.traits, target.dtype, sweep.length, wanted);
  let launch = sweepKernel(plan, target, sweep, holding);
  const queue = (steps: readonly number[], rows: Span, columns: Span, span: number): void =>
    launch(Math.ceil((columns[1] - columns[0]) / span), [...steps, ...rows, ...columns, span]);
  const apply = ([first, last]: Span, rows: Span, columns: Span): void =>
    queue([first, last, last], rows, columns, holding.width);
  return {
    apply,
    // While one team makes a panel's steps, the others take those of the panel before.
    factor([first, last], bottom, end): void {
      const shorter = holdingFor(plan.traits, target.dtype, bottom - first, wanted);
      if (shorter.width > holding.width) [holding, launch] = [shorter, sweepKernel(plan, target, sweep, shorter)];
      const { width } = holding;
      const isSmall = schedule === "cpu" && (bottom - first) * (end - first) ** 2 <= CPU_TASK.wholeMatrix;
      const shared = schedule === "cpu" ? CPU_TASK.columns : width;
      const span = isSmall || target.batches >= MANY_MATRICES[schedule] ? roundUp(end - first, width) : shared;
      const panels = blocksOf([first, last], span);
      for (const [from, to] of panels) {
        const before = Math.max(first, from - span);
        queue([before, from, to], [before, bottom], [from, end], span);
      }
      const [final] = panels[panels.length - 1];
      apply([final, last], [final, bottom], [final + span, end]);
    },
  };
}
