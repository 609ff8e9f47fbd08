// The exponent and the mantissa that C's `frexp` gives a float.
import type { FloatDType } from "../core/dtype.js";
import { bitsOf, formatOf, smallestNormal } from "../ir/maths/floats.js";
import type { Value } from "../ir/value.js";
import { pointwise, sharedParams } from "./pointwise.js";

/** `bits` are those of `x`, scaled up to a normal number if it is tiny. Zero, infinities and NaN are not ordinary. */
function inspect(x: Value): { bits: Value; isTiny: Value; isOrdinary: Value } {
  const size = x.abs();
  const isTiny = size.lt(smallestNormal(x));
  const bits = bitsOf(isTiny.select(size.mul(2 ** formatOf(x).mantissa), size));
  return { bits, isTiny, isOrdinary: size.gt(0).and(size.lt(Infinity)) };
}

export const exponentParams = sharedParams((from: FloatDType) => ({ dtype: "int32" as const, from }));

export const exponent = pointwise<ReturnType<typeof exponentParams>>("exponent", () => ({
  cost: 8,
  emit({ args: [[x]] }) {
    const [{ mantissa: digits, bias }, { bits, isTiny, isOrdinary }] = [formatOf(x), inspect(x)];
    const found = bits.shr(digits).sub(isTiny.select(bits.like(bias - 1 + digits), bias - 1));
    return [isOrdinary.select(found, 0).cast("int32")];
  },
}));

export const mantissaParams = sharedParams((dtype: FloatDType) => ({ dtype }));

export const mantissa = pointwise<ReturnType<typeof mantissaParams>>("mantissa", () => ({
  cost: 8,
  emit({ args: [[x]] }) {
    const { bits, isOrdinary } = inspect(x);
    const digits = bits.and(2 ** formatOf(x).mantissa - 1);
    return [isOrdinary.select(digits.or(bitsOf(x.like(0.5).copySign(x))).bitcast(x.type), x)];
  },
}));
