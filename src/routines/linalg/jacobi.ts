// Eigenvalues and singular values of one tiny matrix of side `n`, by Jacobi's rotations. The matrix A fills the left of a
// sheet. V, the product of the rotations, ends beside it, with the values in the row below. One member does it all.

import type { Sheet } from "../../codegen/sheet.js";
import { smallestNormal } from "../../ir/maths/floats.js";
import { add, conj, type Element, largestPart, mul, scale, select, squaredLength, sub } from "../../ir/ops/complex.js";
import { unitScale } from "../../ir/ops/exponents.js";
import { allOf, type Value } from "../../ir/value.js";
import { realLike, roundoffOf } from "./matrix.js";

/** Convergence is quadratic, and takes fewer than ten. */
const MAX_SWEEPS = 30;
/** In roundoffs: what is this small beside the two diagonal elements counts as zero. */
const NEGLIGIBLE = 4;

const eachPair = (s: Sheet, n: Value, body: (p: Value, q: Value) => void): void =>
  s.loop([0, n], (p) => s.loop([p.plus(1), n], (q) => body(p, q)));

/** Brings A's largest element near 1, and gives the factor. V becomes the identity. */
function prepare(s: Sheet, n: Value): Value {
  const zero = realLike(s.get(0, 0), 0);
  const [largest] = s.fold([0, n], [zero[0]], (i, before) =>
    s.fold([0, n], before, (j, [most]) => {
      const z = s.get(i, j);
      return [allOf(z.map((part) => part.isFinite())).select(most.max(largestPart(z)), Infinity)];
    }),
  );
  s.fail(largest.eq(Infinity));
  const factor = unitScale(largest.max(smallestNormal(largest)));
  s.loop([0, n], (i) =>
    s.loop([0, n], (j) => {
      s.update(i, j, (z) => scale(z, factor));
      s.set(i, n.plus(j), select(i.eq(j), realLike(zero, 1), zero));
    }),
  );
  return factor;
}

/**
 * Rotates pairs of columns of A and V until `coupling` finds none left. It gives the real diagonal of a Hermitian matrix
 * of side 2, and the element above that. `after` gets the diagonal that the rotation leaves.
 */
function sweep(
  s: Sheet,
  n: Value,
  coupling: (p: Value, q: Value) => Element,
  after?: (p: Value, q: Value, diagonal: readonly Value[]) => void,
): void {
  const { b } = s;
  b.for(0, MAX_SWEEPS, 1, (_, sweeps) => {
    const isDone = b.variable(b.constant("bool", 1));
    eachPair(s, n, (p, q) => {
      const [alpha, beta, ...gamma] = coupling(p, q);
      const [size, roundoff] = [gamma.length > 1 ? squaredLength(gamma).sqrt() : gamma[0].abs(), roundoffOf(alpha)];
      const noise = alpha.mul(beta).abs().sqrt().max(roundoff);
      b.if(size.gt(noise.mul(NEGLIGIBLE * roundoff)), () => {
        const cotangent = beta.sub(alpha).div(size.mul(2));
        const tangent = size.like(1).div(cotangent.add(cotangent.mul(cotangent).add(1).sqrt().copySign(cotangent)));
        const secant = tangent.mul(tangent).add(1).sqrt();
        // With the tangent of half the angle, each element changes by a small term, which rounds least.
        const [sine, half] = [tangent.div(secant), tangent.div(secant.add(1))];
        const phase = gamma.map((part) => part.div(size));
        s.loop([0, n], (i) => {
          for (const first of [b.int(0), n]) {
            const [x, y] = [s.get(i, first.plus(p)), s.get(i, first.plus(q))];
            s.set(i, first.plus(p), sub(x, scale(add(mul(conj(phase), y), scale(x, half)), sine)));
            s.set(i, first.plus(q), add(y, scale(sub(mul(phase, x), scale(y, half)), sine)));
          }
        });
        after?.(p, q, [alpha.sub(tangent.mul(size)), beta.add(tangent.mul(size))]);
        b.set(isDone, 0);
      });
    });
    b.breakIf(b.get(isDone), sweeps);
  });
}

/** Writes the values, and sorts the columns by them. */
function finish(s: Sheet, n: Value, order: "lt" | "gt", valueAt: (j: Value) => Value): void {
  s.loop([0, n], (j) => {
    const value = realLike(s.get(0, 0), valueAt(j));
    for (const column of [j, n.plus(j)]) s.set(n, column, value);
  });
  eachPair(s, n, (p, q) =>
    s.b.if(s.get(n, q)[0][order](s.get(n, p)[0]), () =>
      s.loop([0, n.plus(1)], (i) => {
        for (const first of [s.b.int(0), n]) s.swap([i, first.plus(p)], [i, first.plus(q)]);
      }),
    ),
  );
}

/** Of the Hermitian matrix that A's lower triangle stands for. The values rise. */
export function eighOfSheet(s: Sheet, n: Value): void {
  s.once(() => {
    s.loop([0, n], (i) => s.update(i, i, (z) => realLike(z, z[0])));
    eachPair(s, n, (p, q) => s.set(p, q, conj(s.get(q, p))));
    const factor = prepare(s, n);
    const coupling = (p: Value, q: Value): Element => [s.get(p, p)[0], s.get(q, q)[0], ...s.get(p, q)];
    sweep(s, n, coupling, (p, q, diagonal) => {
      const zero = realLike(s.get(p, p), 0);
      for (const [k, j] of [p, q].entries()) {
        s.set(k === 0 ? q : p, j, zero);
        s.set(j, j, realLike(zero, diagonal[k]));
      }
      s.loop([0, n], (i) => {
        for (const j of [p, q]) s.set(j, i, conj(s.get(i, j)));
      });
    });
    finish(s, n, "lt", (j) => s.get(j, j)[0].div(factor));
  });
}

/** Replaces A by a multiple of A V, whose columns are orthogonal. The values fall. */
export function svdOfSheet(s: Sheet, n: Value): void {
  s.once(() => {
    const factor = prepare(s, n);
    const zero = realLike(s.get(0, 0), 0);
    sweep(s, n, (p, q) =>
      s.fold([0, n], [zero[0], zero[0], ...zero], (i, sums) => {
        const [x, y] = [s.get(i, p), s.get(i, q)];
        return add(sums, [squaredLength(x), squaredLength(y), ...mul(conj(x), y)]);
      }),
    );
    finish(s, n, "gt", (j) => {
      const shrink = unitScale(s.fold([0, n], [zero[0]], (i, [most]) => [most.max(largestPart(s.get(i, j)))])[0]);
      const [sum] = s.fold([0, n], [zero[0]], (i, [total]) => [total.add(squaredLength(scale(s.get(i, j), shrink)))]);
      return sum.sqrt().div(shrink).div(factor);
    });
  });
}
