// Solves triangular systems in place: blocks on the diagonal by substitution, and the rest by matrix products.
import { partCount, partOf } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import type { Launcher, RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import { div, type Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { Register, Scratch } from "../products/places.js";
import { inRuns, type Run } from "../products/tile.js";
import { blockMultiplier } from "./block-product.js";
import { BLOCK, halvesOf, type Matrix, type Span } from "./matrix.js";
import { subtractProduct } from "./numbers.js";

/** The columns that one group solves, and that a CPU takes at once. */
const COLUMNS = 64;
const LANES = 8;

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
  const rowOf = (turn: Value): Value => (triangle.side === "lower" ? from.plus(turn) : to.minus(turn).minus(1));
  const elements = { type: partOf(sides.dtype), parts: partCount(sides.dtype) };

  // The block is staged as a lower triangle, whichever it is.
  const staged = new Scratch(b, onGpu ? "local" : "private", elements, BLOCK * BLOCK);
  b.for(item, count.times(count), b.groupSize[0], (cell) => {
    const [i, j] = [cell.rem(count), cell.div(count)];
    const own = t.get(rowOf(i), rowOf(j));
    const diagonal = triangle.diagonal?.(k, batch, rowOf(i)) ?? own;
    staged.store(
      j.times(BLOCK).plus(i),
      own.map((part, p) => i.eq(j).select(diagonal[p], part)),
    );
  });
  if (onGpu) b.barrier();

  const unknowns = new Scratch(b, "private", elements, BLOCK * (onGpu ? 1 : LANES));
  const solve = (column: Run): void => {
    const lanes = column.lanes?.count ?? 1;
    b.for(zero, count, 1, (i) => unknowns.store(i.times(lanes), x.get(rowOf(i), column)));
    b.for(zero, count, 1, (i) => {
      const rest = new Register(b, unknowns.load(i.times(lanes), lanes));
      b.for(zero, i, 1, (j) => {
        rest.set(
          subtractProduct(rest.get(), unknowns.load(j.times(lanes), lanes), staged.load(j.times(BLOCK).plus(i))),
        );
      });
      const unknown = (triangle.finish ?? div)(rest.get(), staged.load(i.times(BLOCK + 1)));
      unknowns.store(i.times(lanes), unknown);
      x.set(rowOf(i), column, unknown);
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
