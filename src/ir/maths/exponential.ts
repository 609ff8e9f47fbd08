// The exponential and the hyperbolic functions. Each writes its argument as n ln 2 + r, with |r| ≤ ln 2 / 2.
import type { Value } from "../value.js";
import { QUICK_FLOAT32 } from "./coefficients.js";
import {
  clamp,
  formatOf,
  isSingle,
  oddSeries,
  polynomial,
  type Rounded,
  roundProduct,
  type Sum,
  timesSign,
} from "./floats.js";

/** Far enough past overflow and underflow that no factor within 2^±mantissa comes back from there. */
const exponentLimit = (x: Value): number => 1.5 * formatOf(x).bias;

/** The n of 2^n nearest to 2^(x * scale), ready for `timesPowerOfTwo`. `x` must be within the limit. */
const exponentOf = (x: Value, scale: number, shift = 0): Rounded =>
  roundProduct(x, scale, 2 * formatOf(x).bias + shift);

/** Scales in two halves, so that denormals and infinities come out of the arithmetic itself. */
function timesPowerOfTwo(x: Value, { bits }: Rounded): Value {
  const { mantissa } = formatOf(x);
  const half = bits.shr(1).shl(mantissa);
  return x.mul(half.bitcast(x.type)).mul(bits.shl(mantissa).sub(half).bitcast(x.type));
}

const withinLimit = (x: Value, unit = Math.LN2): Value => clamp(x, -exponentLimit(x) * unit, exponentLimit(x) * unit);

function remainder(x: Value, { whole }: Rounded): Value {
  const [high, low] = formatOf(x).ln2;
  return whole.mad(-low, whole.mad(-high, x));
}

const expm1OfRemainder = (r: Value): Value => polynomial(r, formatOf(r).expm1).mad(r.mul(r), r);

export function exp(x: Value): Value {
  const bounded = withinLimit(x);
  const n = exponentOf(bounded, Math.LOG2E);
  const r = remainder(bounded, n);
  return timesPowerOfTwo(isSingle(x) ? polynomial(r, [1, ...QUICK_FLOAT32.exp]) : expm1OfRemainder(r).add(1), n);
}

export function exp2(x: Value): Value {
  const bounded = withinLimit(x, 1);
  const n = exponentOf(bounded, 1);
  return timesPowerOfTwo(expm1OfRemainder(bounded.sub(n.whole).mul(Math.LN2)).add(1), n);
}

/** `factor * exp(high + low)` for a finite sum, which overflows or underflows only if the whole product does. */
export function expOfSum([high, low]: Sum, factor?: Value): Value {
  const n = exponentOf(withinLimit(high.add(low)), Math.LOG2E);
  const [ln2High, ln2Low] = formatOf(high).ln2;
  const excess = expm1OfRemainder(clamp(n.whole.mad(-ln2High, high).add(n.whole.mad(-ln2Low, low)), -1, 1));
  return timesPowerOfTwo(factor ? excess.mad(factor, factor) : excess.add(1), n);
}

export function expm1(x: Value): Value {
  const { mantissa, bias } = formatOf(x);
  const bounded = clamp(x, -mantissa, (bias + 1.25) * Math.LN2);
  // 2^n overflows just before the result does, so this works with half of everything.
  const n = roundProduct(bounded, Math.LOG2E, bias - 1);
  const halfPower = n.bits.shl(mantissa).bitcast(x.type);
  const result = expm1OfRemainder(remainder(bounded, n)).mad(halfPower, halfPower.sub(0.5)).mul(2);
  return x
    .abs()
    .lt(2 ** -(mantissa + 1))
    .select(x, result);
}

/** exp(|x|) / 2 and exp(-|x|) / 2. */
function halfExponentials(x: Value): [Value, Value] {
  const bounded = withinLimit(x.abs());
  const n = exponentOf(bounded, Math.LOG2E, -1);
  const growing = timesPowerOfTwo(expm1OfRemainder(remainder(bounded, n)).add(1), n);
  return [growing, x.like(0.25).div(growing)];
}

export function sinh(x: Value): Value {
  const [growing, shrinking] = halfExponentials(x);
  return x
    .abs()
    .lt(1)
    .select(oddSeries(x, formatOf(x).sinh), timesSign(growing.sub(shrinking), x));
}

export function cosh(x: Value): Value {
  const [growing, shrinking] = halfExponentials(x);
  return growing.add(shrinking);
}

/** The addition formula for x = n ln 2 / 2 + r, where the tanh of the first term is (2^n - 1) / (2^n + 1). */
export function tanh(x: Value): Value {
  const format = formatOf(x);
  const saturated = format.mantissa / 2;
  const bounded = clamp(x, -saturated, saturated);
  const n = roundProduct(bounded, 2 * Math.LOG2E, format.bias);
  const r = n.whole.mad(-Math.LN2 / 2, bounded);
  const small = polynomial(r.mul(r), [1, ...format.tanh]).mul(r);
  const power = n.bits.shl(format.mantissa).bitcast(x.type);
  // Subtracting 1 - 2^n, rather than adding its negative, keeps the sign of a zero.
  const [below, above] = [x.like(1).sub(power), power.add(1)];
  return small
    .mul(above)
    .sub(below)
    .div(above.sub(small.mul(below)));
}
