// Gaussian elimination and Cholesky factorisation of one small matrix of side `n`, which fills the left of a sheet.

import type { Sheet } from "../../codegen/sheet.js";
import type { DType } from "../../core/dtype.js";
import { conj, div, type Element, isNonZero, largestPart, mul, neg, scale, select, sub } from "../../ir/ops/complex.js";
import { frexp, safeScale } from "../../ir/ops/exponents.js";
import { product } from "../../ir/ops/wide-reducers.js";
import type { Value } from "../../ir/value.js";
import { realLike } from "./matrix.js";

const divided = (z: Element, by: Value): Element => z.map((part) => part.div(by));

/** The power of two that brings `n` elements into a safe range. They are multiplied by it in `rescale`, unless it is 1. */
function balance(s: Sheet, n: Value, elementAt: (k: Value) => Element, rescale: (factor: Value) => void): Value {
  const first = elementAt(s.b.int(0));
  const [size] = s.fold([1, n], [largestPart(first)], (k, [most]) => [most.max(largestPart(elementAt(k)))]);
  const factor = safeScale(size);
  s.b.if(factor.ne(1), () => rescale(factor));
  return factor;
}

/** Scaling an equation changes no solution. */
const balanceRow = (s: Sheet, n: Value, i: Value, end: Value): Value =>
  balance(
    s,
    n,
    (j) => s.get(i, j),
    (factor) => s.loop([0, end], (j) => s.update(i, j, (z) => scale(z, factor))),
  );

/** Makes the matrix upper triangular, with partial pivoting, and does the same to the columns up to `end`. */
function eliminate(s: Sheet, n: Value, end: Value, onPivot: (pivot: Element, isSwapped: Value) => void): void {
  s.loop([0, n], (j) => {
    const candidate = (i: Value): Element => [
      i,
      s
        .get(i, j)
        .map((part) => part.abs())
        .reduce((x, y) => x.add(y)),
    ];
    const [best] = s.fold([j.plus(1), n], candidate(j), (i, leader) => {
      const other = candidate(i);
      return select(other[1].le(leader[1]).or(leader[1].isNaN()), leader, other);
    });
    s.sync();
    s.at(best, [j.plus(1), n], (i) => s.eachRun([j, end], (run) => s.swap([i, run], [j, run])));
    s.sync();
    const pivot = s.get(j, j);
    onPivot(pivot, best.ne(j));
    s.eachCell([j.plus(1), n], [j.plus(1), end], (i) => {
      const below = s.get(i, j);
      const factor = select(isNonZero(pivot), div(below, pivot), below);
      return (run) => s.update(i, run, (z) => sub(z, mul(factor, s.get(j, run))));
    });
    s.sync();
  });
}

/** Replaces the columns to the right of the matrix by their solutions. The row below them holds their scales meanwhile. */
export function solveSheet(s: Sheet, n: Value, isInverse: boolean): void {
  const { width } = s;
  s.each([0, n], (i) => {
    if (isInverse) s.loop([0, n], (j) => s.set(i, n.plus(j), realLike(s.get(i, 0), i.eq(j).cast(s.get(i, 0)[0].type))));
    balanceRow(s, n, i, width);
  });
  s.sync();
  if (!isInverse) {
    s.each([n, width], (j) => {
      const rescale = (factor: Value): void => s.loop([0, n], (i) => s.update(i, j, (z) => scale(z, factor)));
      s.set(
        n,
        j,
        realLike(
          s.get(0, j),
          balance(s, n, (i) => s.get(i, j), rescale),
        ),
      );
    });
    s.sync();
  }
  eliminate(s, n, width, (pivot) => s.fail(isNonZero(pivot).not()));
  s.eachRun([n, width], (run) => {
    s.loop([0, n], (turn) => {
      const i = n.minus(turn).minus(1);
      const rest = s.fold([i.plus(1), n], s.get(i, run), (t, z) => sub(z, mul(s.get(i, t), s.get(t, run))));
      s.set(
        i,
        run,
        div(
          rest,
          s.get(i, i).map((part) => part.splat(rest[0].lanes)),
        ),
      );
    });
    if (isInverse) return;
    const [factor] = s.get(n, run);
    s.b.if(factor.ne(1).anyLane(), () => s.loop([0, n], (i) => s.update(i, run, (z) => divided(z, factor))));
  });
}

/** Leaves the determinant at the top of the column beside the matrix, which holds the rows' scales until then. */
export function determinantOfSheet(s: Sheet, n: Value, dtype: DType): void {
  const { combine, finish, lift } = product(dtype);
  s.each([0, n], (i) => s.set(i, n, realLike(s.get(i, 0), balanceRow(s, n, i, n))));
  s.sync();
  const isOdd = s.b.variable(s.b.constant("bool", 0));
  eliminate(s, n, n, (_, isSwapped) => s.b.set(isOdd, s.b.get(isOdd).xor(isSwapped)));
  s.once(() => {
    const one = realLike(s.get(0, 0), 1);
    const total = s.fold([0, n], lift([select(s.b.get(isOdd), neg(one), one)]), (i, state) => {
      const [exponent, ...mantissa] = lift([s.get(i, i)]);
      return combine(state, [exponent.sub(frexp([s.get(i, n)[0]]).exponent), ...mantissa]);
    });
    // Adding zero drops the sign of a zero.
    s.set(
      0,
      n,
      finish(total).map((part) => part.add(0)),
    );
  });
}

/** Replaces the matrix by L. What was above the diagonal has no effect. Lᴴ is made there first, since its rows lie along memory. */
export function choleskyOfSheet(s: Sheet, n: Value): void {
  const eachBelow = (body: (i: Value, j: Value) => void): void => {
    s.each([0, n], (j) => s.loop([j.plus(1), n], (i) => body(i, j)));
    s.sync();
  };
  eachBelow((i, j) => s.set(j, i, conj(s.get(i, j))));
  s.loop([0, n], (j) => {
    s.eachRun([j, n], (run) =>
      s.update(j, run, (given) => s.fold([0, j], given, (t, z) => sub(z, mul(conj(s.get(t, j)), s.get(t, run))))),
    );
    s.sync();
    const square = s.get(j, j);
    const root = square[0].sqrt();
    s.fail(square[0].gt(0).not());
    s.sync();
    s.once(() => s.set(j, j, realLike(square, root)));
    s.eachRun([j.plus(1), n], (run) => s.update(j, run, (z) => divided(z, root)));
    s.sync();
  });
  eachBelow((i, j) => {
    const element = s.get(j, i);
    // Adding zero drops the sign that conjugation gives a zero.
    s.set(
      i,
      j,
      conj(element).map((part) => part.add(0)),
    );
    s.set(j, i, realLike(element, 0));
  });
}
