// Solves triangular systems in place: blocks on the diagonal by substitution, and the rest by matrix products.

import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import { div, type Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { blockMultiplier } from "./block-product.js";
import type { Rows } from "./columns.js";
import { halvesOf, type Matrix, type Span } from "./matrix.js";
import { PANEL, type Steps, type Sweeping, sweeper } from "./sweep.js";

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

/** A step finds one unknown of each column, and takes its share from the later equations. */
function substituting(
  { k, batch, columns, rows }: Sweeping,
  { matrix, side, diagonal: diagonalAt, finish = div }: Triangle,
): Steps {
  const triangle = matrix.open(k, batch);
  return {
    apply(j, { cells, subtract }): void {
      const later: Rows = side === "lower" ? [j.plus(1), rows[1]] : [rows[0], j];
      const [vector, diagonal] = [columns.open(triangle, j, later), diagonalAt?.(k, batch, j) ?? triangle.get(j, j)];
      const unknowns = columns.read(cells, [j])[0].map((rest) => finish(rest, diagonal));
      columns.write(cells, j, unknowns);
      subtract(vector, later, unknowns);
    },
  };
}

/**
 * Queues the solution for at most `width` columns of `sides`, with the triangle's block on at most `length` rows. The
 * triangle may be a part of `sides`.
 */
export function triangleSolver(
  plan: RoutinePlan,
  triangle: Triangle,
  sides: Matrix,
  [length, width]: readonly [number, number],
): (rows: Span, columns: Span) => void {
  const leaf = PANEL[plan.traits.schedule];
  const isReversed = triangle.side === "upper";
  const open = (sweeping: Sweeping): Steps => substituting(sweeping, triangle);
  const { apply } = sweeper(
    plan,
    sides,
    { name: "solve_triangle", length: Math.min(length, leaf), isReversed, open },
    width,
  );
  const eliminate = blockMultiplier(plan, { target: sides, left: triangle.matrix, right: sides, subtracts: true });
  const solve = (rows: Span, columns: Span): void => {
    if (columns[1] <= columns[0]) return;
    const halves = halvesOf(rows, leaf);
    if (!halves) {
      apply(rows, rows, columns);
      return;
    }
    const [first, second] = isReversed ? halves.toReversed() : halves;
    solve(first, columns);
    eliminate(second, columns, first);
    solve(second, columns);
  };
  return solve;
}
