// The eigenvalues and eigenvectors of D + ρ z zᵀ, where D is diagonal with distinct, rising entries, called the poles.
// The roots follow R.-C. Li's "middle way" (1993), and the vectors M. Gu and S. Eisenstat (1994).

import { foldOver, Register } from "../../codegen/variables.js";
import { inRuns } from "../../codegen/vector-loops.js";
import type { Builder } from "../../ir/builder.js";
import { lanesOf, type Value } from "../../ir/value.js";
import { type List, roundoffOf } from "./matrix.js";

/** A handful of steps is usual. This many is enough for bisection alone. */
const MAX_STEPS = 200;

export interface Problem {
  /** The positions in the lists that belong to it. */
  readonly from: Value;
  readonly to: Value;
  readonly poles: List;
  readonly lanes: number;
}

/** An eigenvalue as its nearest pole and the distance from that, since their sum would lose the distance's digits. */
export interface Root {
  readonly origin: Value;
  readonly shift: Value;
}

/** How far a pole lies above a root. */
export const gapTo = (pole: Value, { origin, shift }: Root): Value => pole.sub(origin).sub(shift);

/** The root of 1/ρ + Σ z²/(pole - λ) between pole j and the next. The length of z is at most 1. */
export function findRoot(b: Builder, { from, to, poles, lanes }: Problem, weights: List, rho: Value, j: Value): Root {
  const [zero, inverse] = [rho.like(0), rho.like(1).div(rho)];
  const [[below], [above]] = [poles.get(j), poles.get(j.plus(1).min(to.minus(1)))];
  // The last root is within ρ of its pole, so a pole of no weight further on changes nothing.
  const width = j.plus(1).lt(to).select(above.sub(below), rho.mul(4));
  const [origin, shift, low, high] = [below, width.mul(0.5), zero, width].map((value) => b.variable(value));
  /** The pole below, as seen from the origin. */
  const near = b.variable(zero);

  b.for(0, MAX_STEPS, 1, (step, done) => {
    const root = { origin: b.get(origin), shift: b.get(shift) };
    const sumAndSlope = (start: Value, end: Value): readonly Value[] => {
      const [vectors, singles] = [lanes, 1].map((count) => new Register(b, [zero.splat(count), zero.splat(count)]));
      inRuns(b, start, end, lanes, (run) => {
        const [running, [weight]] = [run.lanes ? vectors : singles, weights.get(run)];
        const [ratio, [sum, slope]] = [weight.div(gapTo(poles.get(run)[0], root)), running.get()];
        running.set([weight.mad(ratio, sum), ratio.mad(ratio, slope)]);
      });
      const others = vectors.get();
      return singles.get().map((own, k) => lanesOf(others[k]).reduce((x, y) => x.add(y), own));
    };
    const [[lowerSum, lowerSlope], [upperSum, upperSlope]] = [sumAndSlope(from, j.plus(1)), sumAndSlope(j.plus(1), to)];
    const value = inverse.add(lowerSum).add(upperSum);
    const magnitude = inverse.sub(lowerSum).add(upperSum);
    b.breakIf(value.abs().le(magnitude.mul(4 * roundoffOf(rho))), done);

    // The first step is at the middle, and tells which pole is nearer.
    const isBeyond = value.gt(0);
    const move = step.eq(0).and(isBeyond.not()).select(width, 0);
    b.if(move.gt(0), () => b.set(origin, above));
    const [x, p] = [root.shift.sub(move), b.get(near).sub(move)];
    const q = p.add(width);
    const [least, most] = [isBeyond.select(b.get(low), x), isBeyond.select(x, b.get(high).sub(move))];
    // The zero of c + s/(p - x) + t/(q - x), which has the value and the slopes of both sums. One of p and q is 0.
    const [toLower, toUpper] = [p.sub(x), q.sub(x)];
    const c = value.sub(toLower.mul(lowerSlope)).sub(toUpper.mul(upperSlope));
    const [s, t] = [toLower.mul(lowerSlope).mul(toLower), toUpper.mul(upperSlope).mul(toUpper)];
    const [linear, constant] = [c.mul(p.add(q)).add(s).add(t), s.mul(q).add(t.mul(p))];
    const radical = linear.mul(linear).sub(constant.mul(c).mul(4)).abs().sqrt();
    const guess = linear.gt(0).select(constant.mul(2).div(linear.add(radical)), linear.sub(radical).div(c.mul(2)));
    const isSettled = guess
      .sub(x)
      .abs()
      .le(x.abs().mul(4 * roundoffOf(rho)));
    const next = isSettled.select(x, guess.gt(least).and(guess.lt(most)).select(guess, least.add(most).mul(0.5)));
    b.set(shift, next);
    b.set(low, least);
    b.set(high, most);
    b.set(near, p);
    b.breakIf(next.eq(x), done);
  });
  return { origin: b.get(origin), shift: b.get(shift) };
}

/** The size of weight i for which the computed roots are exact, up to a common factor. It makes the vectors orthogonal. */
export function exactWeight(b: Builder, { from, to, poles }: Problem, rootAt: (j: Value) => Root, i: Value): Value {
  const [pole] = poles.get(i);
  const [product] = foldOver(b, from, to, [pole.like(1)], (j, [running]) => [
    running.mul(gapTo(pole, rootAt(j)).div(j.eq(i).select(1, pole.sub(poles.get(j)[0])))),
  ]);
  return product.abs().sqrt();
}
