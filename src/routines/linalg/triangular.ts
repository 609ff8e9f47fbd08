// Solves triangular systems in place: blocks on the diagonal by substitution, and the rest by matrix products.

import { Register, Scratch } from "../../codegen/variables.js";
import { inRuns, type Run } from "../../codegen/vector-loops.js";
import { partTypesOf } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import type { Launcher, RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import { div, type Element, select } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { blockMultiplier } from "./block-product.js";
import { BLOCK, halvesOf, type Matrix, type Span, subtractProduct } from "./matrix.js";

/** The columns that one group solves, and that a CPU takes at once. */
const COLUMNS = 64;
const LANES = 4;
/** The kernel is unrolled for the first of these sides that holds the triangle. */
const SIDES = [4, 8, BLOCK];

export interface Triangle {
  readonly matrix: Matrix;
  /** Which side of the diagonal counts. An upper triangle is solved from the bottom up. */
  readonly side: "lower" | "upper";
  /** What stands on the diagonal, if not the matrix's own elements. */
  diagonal?(k: RoutineKernel, batch: Value, position: Value): Element;
  /** Makes an unknown of what is left of its equation. By default, that is divided by the diagonal. */
  finish?(rest: Element, diagonal: Element): Element;
}

export const unitLower = (matrix: Matrix): Triangle => ({ matrix, side: "lower", finish: (rest) => rest });

function buildSubstitution(k: RoutineKernel, triangle: Triangle, sides: Matrix, onGpu: boolean): void {
  const { b } = k;
  const [groups, from, to, firstColumn, endColumn] = range(5).map(() => k.varying());
  const [number, item] = [b.groupId(), b.localId()].map((id) => id.cast(k.indexType));
  const [batch, count, zero] = [number.div(groups), to.minus(from), from.like(0)];
  const [x, t] = [sides.open(k, batch, "write"), triangle.matrix.open(k, batch)];
  const rowOf = (turn: Value): Value => {
    const within = turn.min(count.minus(1));
    return triangle.side === "lower" ? from.plus(within) : to.minus(within).minus(1);
  };
  const side = SIDES.find((each) => each >= sides.rows) ?? BLOCK;

  // Line j has the diagonal's element for turn j, and then what that unknown adds to each later turn's equation.
  const staged = new Scratch(b, onGpu ? "local" : "private", partTypesOf(sides.dtype), Math.max(side * side, COLUMNS));
  const stage = (cell: Value): Element => {
    const [j, later] = [cell.shr(Math.log2(side)), cell.and(side - 1)];
    const own = t.get(rowOf(j.plus(later)), rowOf(j));
    return triangle.diagonal ? select(later.eq(0), triangle.diagonal(k, batch, rowOf(j)), own) : own;
  };
  if (onGpu) {
    const cells = range(Math.ceil((side * side) / COLUMNS)).map((turn) => item.plus(turn * COLUMNS));
    for (const [turn, element] of cells.map(stage).entries()) staged.store(cells[turn], element);
    b.barrier();
  } else b.for(zero, count.times(side), 1, (cell) => staged.store(cell, stage(cell)));

  // The equations move up one register at each turn, so that the loop needs no array.
  const solve = (column: Run): void => {
    const rests = range(side).map((turn) => new Register(b, x.get(rowOf(zero.plus(turn)), column)));
    b.for(zero, count, 1, (j) => {
      const line = range(side).map((later) => staged.load(j.times(side).plus(later)));
      const unknown = (triangle.finish ?? div)(rests[0].get(), line[0]);
      x.set(rowOf(j), column, unknown);
      for (let i = 1; i < side; i++) rests[i - 1].set(subtractProduct(rests[i].get(), line[i], unknown));
    });
  };
  const start = firstColumn.plus(number.rem(groups).times(COLUMNS));
  const end = start.plus(COLUMNS).min(endColumn);
  if (onGpu) b.for(start.plus(item), end, b.groupSize[0], (first) => solve({ first }));
  else inRuns(b, start, end, LANES, solve);
}

/** Queues the solution for some columns of `sides`, with the triangle's block on some rows, at most `BLOCK` of them. */
export function substitution(
  plan: RoutinePlan,
  triangle: Triangle,
  sides: Matrix,
): (rows: Span, columns: Span) => void {
  const onGpu = plan.traits.schedule === "gpu";
  let launch: Launcher | undefined;
  return (rows, columns) => {
    const groups = Math.ceil((columns[1] - columns[0]) / COLUMNS);
    if (groups <= 0) return;
    launch ??= plan.kernel("substitute", onGpu ? COLUMNS : 1, (k) => buildSubstitution(k, triangle, sides, onGpu));
    launch(sides.batches * groups, [groups, ...rows, ...columns]);
  };
}

/** Replaces `sides` by the triangle's inverse times it. */
export function solveTriangular(plan: RoutinePlan, triangle: Triangle, sides: Matrix): void {
  const columns: Span = [0, sides.columns];
  const substitute = substitution(plan, triangle, sides);
  const eliminate = blockMultiplier(plan, { target: sides, left: triangle.matrix, right: sides, subtracts: true });
  const solve = (rows: Span): void => {
    const halves = halvesOf(rows);
    if (!halves) {
      substitute(rows, columns);
      return;
    }
    const [first, second] = triangle.side === "lower" ? halves : halves.toReversed();
    solve(first);
    eliminate(second, columns, first);
    solve(second);
  };
  solve([0, sides.rows]);
}
