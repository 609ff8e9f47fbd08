// The QR factorisation of one small matrix, which fills the left of a sheet, by Householder reflections.

import type { Sheet } from "../../codegen/sheet.js";
import { add, conj, type Element, largestPart, mul, scale, select, squaredLength, sub } from "../../ir/ops/complex.js";
import { unitScale } from "../../ir/ops/exponents.js";
import type { Operand, Value } from "../../ir/value.js";
import { realLike } from "./matrix.js";
import { reflectorFor } from "./reflectors.js";

/** Applies `I - τ v vᴴ` to some columns. Below its leading one, `v` is column `j`. */
function reflect(s: Sheet, rows: Value, j: Value, tau: Element, columns: readonly [Operand, Operand]): void {
  const below = [j.plus(1), rows] as const;
  s.eachRun(columns, (run) => {
    const overlap = s.fold(below, s.get(j, run), (i, sum) => add(sum, mul(conj(s.get(i, j)), s.get(i, run))));
    const share = mul(tau, overlap);
    s.update(j, run, (z) => sub(z, share));
    s.loop(below, (i) => s.update(i, run, (z) => sub(z, mul(s.get(i, j), share))));
  });
}

/** Replaces the matrix by R, and fills the columns beside it with the first ones of Q. The row below holds each τ meanwhile. */
export function qrOfSheet(s: Sheet, rows: Value, columns: Value): void {
  const steps = rows.min(columns);
  s.loop([0, steps], (j) => {
    const [head, below] = [s.get(j, j), [j.plus(1), rows] as const];
    const [largest] = s.fold(below, [largestPart(head)], (i, [most]) => [most.max(largestPart(s.get(i, j)))]);
    const shrink = unitScale(largest);
    const [tail] = s.fold(below, [shrink.like(0)], (i, [sum]) => [sum.add(squaredLength(scale(s.get(i, j), shrink)))]);
    const { stretch, tau, image } = reflectorFor(head, tail, shrink);
    s.sync();
    s.each(below, (i) => s.update(i, j, (z) => mul(scale(z, shrink), stretch)));
    s.once(() => {
      s.set(j, j, image);
      s.set(rows, j, tau);
    });
    s.sync();
    reflect(s, rows, j, conj(tau), [j.plus(1), columns]);
    s.sync();
  });
  const zero = realLike(s.get(0, 0), 0);
  s.each([columns, s.width], (j) =>
    s.loop([0, rows], (i) => s.set(i, j, select(i.eq(j.minus(columns)), realLike(zero, 1), zero))),
  );
  // Each member has the same columns in every turn, so none waits for another.
  s.loop([0, steps], (turn) => {
    const j = steps.minus(turn).minus(1);
    reflect(s, rows, j, s.get(rows, j), [columns, s.width]);
  });
  s.sync();
  s.each([0, steps], (j) => s.loop([j.plus(1), rows], (i) => s.set(i, j, zero)));
}
