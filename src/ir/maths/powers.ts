// Powers, roots and the exact remainder.
import type { Builder } from "../builder.js";
import type { Value } from "../value.js";
import { exp, expOfSum } from "./exponential.js";
import {
  binadeOf,
  bitsOf,
  clamp,
  constantBits,
  formatOf,
  leadingBits,
  mantissaMask,
  smallestNormal,
  timesSign,
  timesSum,
  unless,
} from "./floats.js";
import { log, preciseLog } from "./logarithm.js";

export const isWhole = (x: Value): Value => x.trunc().eq(x);
export const isOdd = (x: Value): Value => isWhole(x).and(isWhole(x.mul(0.5)).not());
const isZeroOrInfinite = (size: Value): Value => size.eq(0).or(size.eq(Infinity));

export function pow(b: Builder, x: Value, y: Value): Value {
  const isUsual = x.gt(0).and(x.lt(Infinity)).and(y.eq(y));
  // Any other case becomes a usual one, or 1 to the power of 0, times a factor.
  const [base, exponent, factor] = unless(b, isUsual.not(), [x, y, x.like(1)], () => {
    const size = x.abs();
    const isOne = y.eq(0).or(x.eq(1));
    const isExtreme = isZeroOrInfinite(size).and(y.eq(y));
    const magnitude = isExtreme.select(size.eq(0).eq(y.lt(0)).select(x.like(Infinity), 0), 1);
    const isComplex = x.lt(0).and(x.gt(-Infinity)).and(isWhole(y).not());
    const signed = isOdd(y).select(timesSign(magnitude, x), isComplex.select(NaN, magnitude));
    const isSettled = isOne.or(isExtreme);
    return [isSettled.select(1, size), isSettled.select(0, y), isOne.select(1, signed)];
  });
  // Any base but 1 has overflowed or underflowed by this exponent, and products with it stay finite.
  const saturating = 2 ** (formatOf(x).mantissa + 12);
  return expOfSum(timesSum(clamp(exponent, -saturating, saturating), preciseLog(b, base))).mul(factor);
}

/** One step of Halley's method, from a guess so short that its square is exact. */
export function cbrt(b: Builder, x: Value): Value {
  const size = x.abs();
  const guess = leadingBits(exp(log(b, size).mul(1 / 3)));
  const quotient = size.div(guess.mul(guess));
  const root = quotient.sub(guess).div(guess.mad(2, quotient)).mad(guess, guess);
  return isZeroOrInfinite(size).select(x, timesSign(root, x));
}

export function hypot(x: Value, y: Value): Value {
  const { bias } = formatOf(x);
  const unit = binadeOf(clamp(x.abs().max(y.abs()), smallestNormal(x), 2 ** (bias - 1)));
  const perUnit = bitsOf(unit)
    .neg()
    .add(2n * constantBits(x, 1))
    .bitcast(x.type);
  const [u, v] = [x.mul(perUnit), y.mul(perUnit)];
  return x
    .abs()
    .eq(Infinity)
    .or(y.abs().eq(Infinity))
    .select(Infinity, u.mad(u, v.mul(v)).sqrt().mul(unit));
}

/** Long division, with digits of half a mantissa so that every step is exact. */
export function fmod(b: Builder, x: Value, y: Value): Value {
  const { mantissa, halfBits } = formatOf(x);
  const divisor = y.abs();
  const isDefined = x.isFinite().and(divisor.gt(0));
  const normal = divisor.lt(smallestNormal(x)).select(divisor.mul(2 ** mantissa), divisor);
  const significand = bitsOf(normal)
    .and(mantissaMask(x))
    .or(constantBits(x, 2 ** (1 - halfBits)))
    .bitcast(x.type);
  const left = b.variable(isDefined.select(x.abs(), NaN));
  b.loop((done) => {
    const r = b.get(left);
    const unfinished = r.ge(divisor);
    b.breakIf(unfinished.anyLane().not(), done);
    const step = significand.mul(binadeOf(r)).max(divisor);
    const [digit, head] = [r.div(step).trunc(), leadingBits(step)];
    const rest = r.sub(digit.mul(head)).sub(digit.mul(step.sub(head)));
    b.set(left, unfinished.select(rest.add(rest.lt(0).select(step, 0)), r));
  });
  return timesSign(b.get(left), x);
}
