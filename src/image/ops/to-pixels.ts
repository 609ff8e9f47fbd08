// Makes a pixel of a computed value: divides it, rounds it, and clips it to an integer dtype's range.

import { integerRange, isFloat, isSigned } from "../../core/dtype.js";
import type { ScalarType } from "../../ir/kernel.js";
import type { Value } from "../../ir/value.js";
import { pointwise, sharedParams } from "../../ops/pointwise.js";

export type Rounding = "nearest" | "down" | "truncate";

/** Weights such as 1/3 are inexact, so a sum that should be a half, or whole, may fall short by about this much. */
const SLACK = { absolute: 2 ** -13, relative: 2 ** -20 };

/** A float as a pixel. The cast to an integer type saturates. */
export function roundToPixel(value: Value, dtype: ScalarType, rounding: Rounding): Value {
  if (isFloat(dtype) || rounding === "truncate") return value.cast(dtype);
  const slack = value.type === "float32" ? value.abs().mul(SLACK.relative) : SLACK.absolute;
  const raised = value.add(rounding === "nearest" ? 0.5 + SLACK.absolute : slack);
  // The cast truncates, which is enough where nothing is negative.
  return (isSigned(dtype) ? raised.floor() : raised).cast(dtype);
}

/** The quotient of two integers. `divisor` is positive, and `sum` has room for half of it more. */
function roundedQuotient(sum: Value, divisor: Value, rounding: Rounding): Value {
  const dividend = rounding === "nearest" ? sum.add(divisor.shr(1)) : sum;
  const quotient = dividend.div(divisor);
  if (rounding === "truncate" || !isSigned(sum.type)) return quotient;
  // Division truncates, so a negative quotient may need a step down.
  return quotient.sub(quotient.mul(divisor).gt(dividend).cast(sum.type));
}

/** An integer, brought into the range of another integer type. */
function saturate(value: Value, dtype: ScalarType): Value {
  const [least, greatest] = integerRange(dtype);
  const [lowest, highest] = integerRange(value.type);
  const raised = lowest < least ? value.max(least) : value;
  return (highest > greatest ? raised.min(greatest) : raised).cast(dtype);
}

/** A `divisor` of "number" is the node's number. A constant above 1 makes a mean of pixels, which needs no clipping. */
export const toPixelsParams = sharedParams(
  (from: ScalarType, dtype: ScalarType, rounding: Rounding, divisor: number | "number") => ({
    dtype,
    from,
    rounding,
    divisor,
  }),
);

export const toPixels = pointwise<ReturnType<typeof toPixelsParams>>("round", ({ from, dtype, rounding, divisor }) => {
  const shift = divisor === "number" ? Number.NaN : Math.log2(divisor);
  const isShift = !isFloat(from) && shift > 0 && Number.isInteger(shift);
  return {
    cost: isShift ? 0 : divisor === 1 ? 2 : divisor === "number" ? 8 : 4,
    scalarTypes: divisor === "number" ? [from] : [],
    emit({ args: [[value]], scalars: [given] }) {
      if (divisor === 1) return [isFloat(from) ? roundToPixel(value, dtype, rounding) : saturate(value, dtype)];
      if (isFloat(from)) return [roundToPixel(value.div(divisor === "number" ? given : divisor), dtype, rounding)];
      if (divisor === "number") return [saturate(roundedQuotient(value, given, rounding), dtype)];
      if (isShift) return [(rounding === "nearest" ? value.plus(divisor / 2) : value).shr(shift).cast(dtype)];
      return [roundedQuotient(value, value.like(divisor), rounding).cast(dtype)];
    },
  };
});
