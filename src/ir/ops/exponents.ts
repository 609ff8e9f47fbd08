// Floats with a separate exponent, for steps that would overflow or underflow. Scaling by a power of two rounds nothing.
import { binadeOf, bitsOf, clamp, formatOf } from "../maths/floats.js";
import type { Value } from "../value.js";

/** The real or complex number `mantissa * 2 ** exponent`. The exponent is an integer as wide as the float. */
export interface Scaled {
  readonly mantissa: readonly Value[];
  readonly exponent: Value;
}

export const exponentTypeOf = (type: string): "int32" | "int64" => (type === "float32" ? "int32" : "int64");

export const largestFloat = (x: Value): number => (2 - 2 ** -formatOf(x).mantissa) * 2 ** formatOf(x).bias;

/**
 * The power of two that brings the size of `x` to between 1 and 4, or that of a subnormal number as near as it can. It
 * and its inverse are finite and not 0, whatever `x` is.
 */
export function unitScale(x: Value): Value {
  const { bias } = formatOf(x);
  const binade = binadeOf(x).min(2 ** (bias - 1));
  return bitsOf(x.like(2 ** bias))
    .sub(bitsOf(binade))
    .bitcast(x.type);
}

/** The room for elements to grow, and for a quotient of two to shrink, in a factorisation. */
const MARGIN = 2 ** 24;

/** The power of two that brings a huge or tiny size into a range that is safe for factorising. It is 1 for all others. */
export function safeScale(size: Value): Value {
  const target = clamp(size, 1 / MARGIN, 2 ** formatOf(size).bias / MARGIN);
  return size.gt(0).select(unitScale(size).div(unitScale(target)), 1);
}

/** Two to the power of a whole `exponent`, in the type of `like`, where that must be a normal number. */
export function powerOfTwo(exponent: Value, like: Value): Value {
  const { bias, mantissa } = formatOf(like);
  return exponent.cast(exponentTypeOf(like.type)).add(bias).shl(mantissa).bitcast(like.type);
}

/** As C's `frexp`, except that the mantissa's larger part is near 1. A zero, an infinity or a NaN stays in the mantissa. */
export function frexp(z: readonly Value[]): Scaled {
  const { bias, mantissa } = formatOf(z[0]);
  const factor = unitScale(z.length === 1 ? z[0] : z[0].abs().max(z[1].abs()));
  const biased = bitsOf(factor).shr(mantissa).bitcast(exponentTypeOf(factor.type));
  return { mantissa: z.map((part) => part.mul(factor)), exponent: biased.like(bias).sub(biased) };
}

/** As C's `ldexp`, for a mantissa that is not far from 1. One float can't hold every factor, so there are three. */
export function ldexp({ mantissa, exponent }: Scaled): Value[] {
  const { bias } = formatOf(mantissa[0]);
  const whole = clamp(exponent, -3 * (bias - 1), 3 * (bias - 1));
  // The largest factor comes last, so that a subnormal result is rounded once.
  const last = clamp(whole, 1 - bias, bias - 1);
  const first = whole.sub(last).shr(1);
  const factors = [first, whole.sub(last).sub(first), last].map((power) => powerOfTwo(power, mantissa[0]));
  return mantissa.map((part) => factors.reduce((product, factor) => product.mul(factor), part));
}
