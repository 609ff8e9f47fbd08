// The error function and the gamma function.
import type { Builder } from "../builder.js";
import type { Value } from "../value.js";
import { QUICK_FLOAT32 } from "./coefficients.js";
import { expOfSum } from "./exponential.js";
import { clamp, exactSum, formatOf, isSingle, leadingBits, polynomial, timesSign, timesSum, unless } from "./floats.js";
import { log, preciseLog } from "./logarithm.js";
import { isOdd, isWhole } from "./powers.js";
import { OF_MODEST_ANGLE } from "./trigonometric.js";

/** For |x| ≤ 1. */
const erfNearZero = (x: Value): Value => polynomial(x.mul(x), formatOf(x).erf).mad(x, x);

/** erfc(|x|) for |x| ≥ 1/2, from (1 + 2x) exp(x²) erfc(x), which is nearly flat. */
function erfcOfTail(x: Value): Value {
  const underflowed = isSingle(x) ? 10.5 : 28;
  const size = x.abs().min(underflowed);
  const head = leadingBits(size);
  const factor = polynomial(size.sub(3).div(size.add(3)), formatOf(x).erfc).div(size.mad(2, 1));
  return expOfSum([head.mul(head).neg(), head.sub(size).mul(head.add(size))], factor);
}

export function erf(b: Builder, x: Value): Value {
  if (!isSingle(x))
    return unless(b, x.abs().gt(1), [erfNearZero(x)], () => [timesSign(x.like(1).sub(erfcOfTail(x)), x)])[0];
  const bounded = clamp(x, -4, 4);
  const square = bounded.mul(bounded);
  const { erfNumerator, erfDenominator } = QUICK_FLOAT32;
  return clamp(polynomial(square, erfNumerator).mul(bounded).div(polynomial(square, erfDenominator)), -1, 1);
}

export function erfc(x: Value): Value {
  const tail = erfcOfTail(x);
  return x
    .abs()
    .lt(0.5)
    .select(x.like(1).sub(erfNearZero(x)), x.lt(0).select(x.like(2).sub(tail), tail));
}

/** Up to here gamma comes from its recurrence, which makes every factorial exact that can be. */
const recurrenceLimit = (x: Value): number => (isSingle(x) ? 14.5 : 24);
const isLarge = (x: Value): Value => x.abs().gt(recurrenceLimit(x));
const HALF_LOG_TWO_PI = Math.log(2 * Math.PI) / 2;

/** Γ(x) is exp(`logNearTwo`) times `product` where `isAbove`, and divided by it elsewhere. */
function recurrence(b: Builder, x: Value): { logNearTwo: Value; product: Value; isAbove: Value } {
  const modest = isLarge(x).select(2, x);
  const nearest = modest.rint();
  const offset = modest.sub(nearest);
  const [whole, product] = [b.variable(nearest.min(2)), b.variable(x.like(1).splat(x.lanes))];
  b.loop((done) => {
    const k = b.get(whole);
    const unfinished = k.lt(nearest.max(2));
    b.breakIf(unfinished.anyLane().not(), done);
    b.set(product, b.get(product).mul(unfinished.select(k.add(offset), 1)));
    b.set(whole, k.add(1));
  });
  return {
    logNearTwo: polynomial(offset, formatOf(x).lgamma).mul(offset),
    product: b.get(product),
    isAbove: nearest.ge(2),
  };
}

/** log Γ(x) - ((x - 1/2) log x - x), for a large x. */
function stirlingTerms(x: Value): Value {
  const reciprocal = x.like(1).div(x);
  return polynomial(reciprocal.mul(reciprocal), formatOf(x).stirling).mad(reciprocal, HALF_LOG_TWO_PI);
}

/** Γ(x) Γ(-x), which is -π / (x sin πx). */
function reflection(x: Value): Value {
  const nearest = x.rint();
  const sine = OF_MODEST_ANGLE.sin(x.sub(nearest).mul(Math.PI));
  return isOdd(nearest).select(x.like(Math.PI), -Math.PI).div(x.mul(sine));
}

export function tgamma(b: Builder, x: Value): Value {
  const { logNearTwo, product, isAbove } = recurrence(b, x);
  const nearTwo = expOfSum([logNearTwo, x.like(0)]);
  const modest = isAbove.select(nearTwo.mul(product), nearTwo.div(product));
  const [result] = unless(b, isLarge(x), [modest], () => {
    const outOfRange = isSingle(x) ? 50 : 200;
    const size = x.abs().min(outOfRange);
    const [high, low] = timesSum(size.sub(0.5), preciseLog(b, size));
    const [sum, lost] = exactSum(high, size.neg());
    const [head, tail] = [sum, low.add(lost).add(stirlingTerms(size))].map((part) => timesSign(part, x));
    return [expOfSum([head, tail], x.lt(0).select(reflection(x), 1))];
  });
  return x
    .le(0)
    .and(isWhole(x))
    .select(x.eq(0).select(x.like(1).div(x), NaN), result);
}

export function lgamma(b: Builder, x: Value): Value {
  const { logNearTwo, product, isAbove } = recurrence(b, x);
  const logOfProduct = log(b, product.abs());
  const modest = logNearTwo.add(isAbove.select(logOfProduct, logOfProduct.neg()));
  return unless(b, isLarge(x), [modest], () => {
    const size = x.abs();
    const ofSize = size.sub(0.5).mad(log(b, size).sub(1), stirlingTerms(size).sub(0.5));
    return [x.gt(0).select(ofSize, isWhole(x).select(Infinity, log(b, reflection(x).abs()).sub(ofSize)))];
  })[0];
}
