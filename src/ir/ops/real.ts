// NumPy's meaning of the operations that are more than one primitive on real numbers.

import { bytesOf, is64BitInteger, isFloat, isSigned, unsignedOfBytes } from "../../core/dtype.js";
import type { Builder } from "../builder.js";
import { bitsOf, clamp, formatOf, roundProduct, unless } from "../maths/floats.js";
import type { Value } from "../value.js";
import { frexp, ldexp } from "./exponents.js";

export function sign(x: Value): Value {
  const [one, zero] = [x.like(1), x.like(0)];
  if (!isFloat(x.type) && !isSigned(x.type)) return x.min(one);
  return x.gt(0).select(one, x.lt(0).select(x.like(-1), x.isNaN().select(x, zero)));
}

export const minimum = (x: Value, y: Value): Value => y.isNaN().select(y, x.min(y));
export const maximum = (x: Value, y: Value): Value => y.isNaN().select(y, x.max(y));

/** How far `x` is above the float64 nearest to it, as an int64. That is 0 for all but large 64-bit integers. */
export function roundingError(x: Value): Value {
  if (!is64BitInteger(x.type)) return x.emitter.constant("int64", 0);
  const rounded = x.cast("float64");
  // The largest integers round up to a power of two, whose cast saturates at one less.
  const saturates = rounded.eq(isSigned(x.type) ? 2 ** 63 : 2 ** 64);
  return x.sub(rounded.cast(x.type)).cast("int64").sub(saturates.cast("int64"));
}

/** Compares exactly, also where no one type holds both: an int64 with a uint64, or either with a float64. */
export function compare(op: "eq" | "ne" | "lt" | "le", x: Value, y: Value): Value {
  if (x.type === y.type) return x[op](y);
  if (isFloat(x.type) || isFloat(y.type)) {
    // Rounding keeps the order, so its error only matters where it makes the two equal.
    const [roundedX, roundedY] = [x.cast("float64"), y.cast("float64")];
    return roundedX.eq(roundedY).select(roundingError(x)[op](roundingError(y)), roundedX[op](roundedY));
  }
  const asUnsigned = x.cast("uint64")[op](y.cast("uint64"));
  const negative = x.signBit().or(y.signBit());
  const holdsIfNegative = op === "ne" || (op !== "eq" && isSigned(x.type));
  return holdsIfNegative ? negative.or(asUnsigned) : negative.not().and(asUnsigned);
}

/** Division toward zero. A zero divisor gives 0, and MIN / -1 wraps; the device is never asked for either. */
function truncatedDivision(x: Value, y: Value): { quotient: Value; remainder: Value } {
  const [byZero, byMinusOne] = [y.eq(0), y.signBit().and(y.eq(-1))];
  const divisor = byZero.or(byMinusOne).select(1, y);
  const quotient = x.div(divisor);
  return { quotient: byZero.select(0, byMinusOne.select(x.neg(), quotient)), remainder: x.sub(quotient.mul(divisor)) };
}

export const rem = (x: Value, y: Value): Value =>
  isFloat(x.type) ? x.maths("fmod", y) : truncatedDivision(x, y).remainder;

/** Whether flooring the quotient differs from truncating it. */
const roundsDown = (remainder: Value, y: Value): Value => remainder.ne(0).and(remainder.lt(0).xor(y.lt(0)));

export function mod(x: Value, y: Value): Value {
  const remainder = rem(x, y);
  const floored = roundsDown(remainder, y).select(remainder.add(y), remainder);
  return isFloat(x.type) ? remainder.eq(0).select(y.like(0).copySign(y), floored) : floored;
}

export function floorDiv(x: Value, y: Value): Value {
  if (!isFloat(x.type)) {
    const { quotient, remainder } = truncatedDivision(x, y);
    return quotient.sub(roundsDown(remainder, y).cast(x.type));
  }
  // From the exact remainder, since `floor(x / y)` is one too high when the quotient rounds up to a whole number.
  const [remainder, quotient] = [rem(x, y), x.div(y)];
  const nearlyWhole = x.sub(remainder).div(y).sub(roundsDown(remainder, y).cast(x.type));
  const below = nearlyWhole.floor();
  const whole = nearlyWhole.sub(below).gt(0.5).select(below.add(1), below);
  return y.eq(0).select(quotient, nearlyWhole.eq(0).select(x.like(0).copySign(quotient), whole));
}

/** A count that is negative, or as large as the width, shifts everything out. */
export function shift(op: "shl" | "shr", x: Value, count: Value): Value {
  const most = 8 * bytesOf(x.type) - 1;
  const unsigned = count.cast(unsignedOfBytes(bytesOf(x.type)));
  const shifted = x[op](unsigned.min(most).cast(x.type));
  return op === "shr" && isSigned(x.type) ? shifted : unsigned.le(most).select(shifted, 0);
}

/** By squaring, for an exponent that is not negative. */
export function integerPower(b: Builder, x: Value, y: Value): Value {
  const lanes = Math.max(x.lanes, y.lanes);
  const [result, base, exponent] = [b.variable(x.like(1).splat(lanes)), b.variable(x.splat(lanes)), b.variable(y)];
  b.loop((label) => {
    const [product, square, bits] = [b.get(result), b.get(base), b.get(exponent)];
    b.breakIf(bits.gt(0).anyLane().not(), label);
    b.set(result, bits.and(1).eq(1).select(product.mul(square), product));
    b.set(base, square.mul(square));
    b.set(exponent, bits.shr(1));
  });
  return b.get(result);
}

/** Euclid's method, on the absolute values. */
export function gcd(b: Builder, x: Value, y: Value): Value {
  const lanes = Math.max(x.lanes, y.lanes);
  const [result, rest] = [x, y].map((v) =>
    b.variable(
      v
        .abs()
        .cast(unsignedOfBytes(bytesOf(v.type)))
        .splat(lanes),
    ),
  );
  b.loop((label) => {
    const [dividend, divisor] = [b.get(result), b.get(rest)];
    const goesOn = divisor.ne(0);
    b.breakIf(goesOn.anyLane().not(), label);
    b.set(result, goesOn.select(divisor, dividend));
    b.set(rest, dividend.rem(divisor.max(1)));
  });
  return b.get(result).cast(x.type);
}

/** Floats of one sign are in the order of their bits. */
export function nextAfter(x: Value, y: Value): Value {
  const start = x.eq(0).select(x.copySign(y), x);
  const grows = x.eq(0).or(x.lt(y).xor(x.lt(0)));
  const next = grows.select(bitsOf(start).add(1), bitsOf(start).sub(1)).bitcast(x.type);
  return x.isNaN().or(y.isNaN()).select(x.add(y), x.eq(y).select(y, next));
}

/** Past this, every float overflows or underflows. */
const MAX_POWER = 4096;

export function timesPowerOfTwo(x: Value, power: Value, b: Builder): Value {
  const { bias, mantissa: digits } = formatOf(x);
  const factor = roundProduct(power.trunc(), 1, bias).bits.shl(digits).bitcast(x.type);
  const usual = x.mul(factor);
  // Where the factor is a normal number, one product does it.
  return unless(b, power.abs().lt(bias).not().splat(usual.lanes), [usual], () => {
    const { mantissa, exponent } = frexp([x]);
    const whole = clamp(power, -MAX_POWER, MAX_POWER).cast("int32").cast(exponent.type);
    return [power.isNaN().select(power, ldexp({ mantissa, exponent: exponent.add(whole) })[0])];
  })[0];
}

/** The angle is reduced in degrees, where that is exact, so multiples of 90 give exactly 0 and ±1. */
export function sinCosOfDegrees(degrees: Value): { sin: Value; cos: Value } {
  const turn = degrees.maths("fmod", 360);
  const quarters = turn.div(90).rint();
  const radians = turn.sub(quarters.mul(90)).mul(Math.PI / 180);
  const [sin, cos] = [radians.maths("sin"), radians.maths("cos")];
  const turned = (quadrant: Value): Value => {
    const magnitude = quadrant.and(1).eq(0).select(sin, cos);
    return quadrant.and(2).eq(0).select(magnitude, magnitude.like(0).sub(magnitude));
  };
  const quadrant = quarters.cast("int32");
  return { sin: turned(quadrant), cos: turned(quadrant.add(1)) };
}
