// The regularised lower incomplete gamma function P(a, x). Each of its three methods takes a fixed number of terms,
// whatever the size of `a`, so its derivatives are as converged as it is.
import { range } from "../../core/shape.js";
import type { Builder } from "../builder.js";
import type { Value } from "../value.js";
import { fitsOf, inverseOf } from "./fitted.js";
import { formatOf, isSingle, polynomial, unless } from "./floats.js";

/** From this `a` on, Temme's expansion holds around the peak. */
const LARGE = 10;
/** Below this `x`, the continued fraction is slow. */
const SMALL = 4;
/** Where `exp(-x)` has underflowed. */
const UNDERFLOWED = 800;

/** Evaluates a fraction from its last term back, as a numerator and a denominator, which takes only one division. */
function backwards(like: Value, terms: number, step: (n: number, p: Value, q: Value) => Value[]): Value {
  const [p, q] = range(terms).reduceRight<Value[]>(([p, q], k) => step(k + 1, p, q), [like.like(1), like.like(1)]);
  return p.div(q);
}

/** `1 + x / (a + 1) + x² / ((a + 1)(a + 2)) + …` */
function series(a: Value, x: Value): Value {
  const unit = inverseOf(a.add(1));
  return backwards(x, isSingle(x) ? 24 : 42, (n, p, q) => {
    const below = q.mul(unit.mad(n - 1, 1));
    return [p.mad(x.mul(unit), below), below];
  });
}

/** Legendre's `x + 1 - a + 1 (a - 1) / (x + 3 - a + 2 (a - 2) / (x + 5 - a + …))`, divided by `x`. */
function continuedFraction(a: Value, x: Value): Value {
  const unit = inverseOf(x);
  const excess = x.sub(a).sub(1).mul(unit);
  return backwards(x, isSingle(x) ? 10 : 28, (n, p, q) => [
    p.mad(unit.mad(2 * n, excess), q.mul(a.sub(n).mul(unit).mul(unit.mul(n)))),
    p,
  ]);
}

/** The η with the sign of μ = x / a - 1 for which η² / 2 = μ - log(1 + μ). */
function distanceFromPeak(a: Value, x: Value): Value {
  const mu = x.sub(a).div(a);
  const inverse = inverseOf(mu.add(2));
  const s = mu.mul(inverse);
  const tail = polynomial(s.mul(s), formatOf(x).log).mul(s);
  const near = mu.mul(tail.mad(inverse.neg(), 1).mul(inverse).mul(2).sqrt());
  const far = mu.sub(x.div(a).maths("log")).mul(2).sqrt();
  return s
    .abs()
    .lt(3 - 2 * Math.SQRT2)
    .select(near, mu.lt(0).select(far.neg(), far));
}

/**
 * For a large `a`: `x^a exp(-x) / Γ(a + 1)`, η, and P where |η| ≤ 1. Integrating the Taylor series of η / μ by parts
 * gives a recurrence for the remainder's coefficients, whose last step is Γ(a) over Stirling's formula.
 */
function temme(a: Value, x: Value): Value[] {
  const [eta, inverse, root] = [distanceFromPeak(a, x), inverseOf(a), a.sqrt()];
  const taylor = fitsOf(x).temme;
  let [next, afterNext, sum] = [a.like(0), a.like(0), a.like(0)];
  for (let n = taylor.length - 1; n >= 1; n--) {
    [next, afterNext] = [afterNext.mad(inverse.mul(n + 1), taylor[n]), next];
    sum = sum.mad(eta, next);
  }
  const t = eta.mul(root).mul(-Math.SQRT1_2);
  const scale = afterNext.mad(inverse, 1).mul(root.mul(Math.sqrt(2 * Math.PI)));
  const density = t.mul(t).neg().maths("exp").div(scale);
  return [density, eta, t.maths("erfc").mad(0.5, density.mul(sum).neg())];
}

export function gammainc(b: Builder, shape: Value, given: Value): Value {
  const lanes = Math.max(shape.lanes, given.lanes);
  const [a, x] = [shape.splat(lanes), given.splat(lanes)];
  const [zero, isLarge] = [x.like(0), a.ge(LARGE)];
  const [ofSmall] = unless(b, isLarge.not(), [zero], () => {
    const modest = shape.min(LARGE);
    return [x.min(UNDERFLOWED).maths("pow", modest).div(modest.add(1).maths("tgamma")).mul(x.neg().maths("exp"))];
  });
  const [density, eta, nearPeak] = unless(b, isLarge, [ofSmall, x.like(Infinity), zero], () => temme(shape, x));
  const [isAway, isLow] = [eta.abs().gt(1), x.lt(a.add(1).max(SMALL)).and(eta.lt(0).or(isLarge.not()))];
  const [below] = unless(b, isAway.and(isLow), [nearPeak], () => [density.mul(series(shape, x))]);
  const [result] = unless(b, isAway.and(isLow.not()), [below], () => [
    x.like(1).sub(density.mul(a.div(x)).div(continuedFraction(shape, x))),
  ]);
  const isWhole = a.eq(0).or(x.div(a).eq(Infinity).and(x.gt(UNDERFLOWED)));
  // At an `x` of 0, η is infinite, and would make the derivatives NaN.
  const isNothing = a.eq(Infinity).or(isLarge.and(x.eq(0)));
  const isDefined = a.ge(0).and(x.ge(0)).and(x.div(a).isNaN().not());
  return isDefined.select(isWhole.select(1, isNothing.select(0, result.min(1))), Number.NaN);
}
