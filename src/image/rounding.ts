// How a computed value becomes a pixel of an integer type.
import { integerRange, isFloat, isSigned } from "../core/dtype.js";
import { checkChoice } from "../core/options.js";
import type { ScalarType } from "../ir/kernel.js";
import type { Value } from "../ir/value.js";

const ROUNDINGS = ["nearest", "down"] as const;

export type Rounding = (typeof ROUNDINGS)[number];

/** For filters whose results may lie between two integers. */
export interface RoundingOptions {
  /** For integer pixels: "nearest" (the default; halves go up) or "down", which gives Arm Compute Library's bits. */
  rounding?: Rounding;
}

export const roundingOf = (operation: string, { rounding = "nearest" }: RoundingOptions): Rounding =>
  checkChoice(operation, "rounding", rounding, ROUNDINGS);

/** Weights such as 1/3 are inexact, so a sum that should be a half, or whole, may fall short by about this much. */
const SLACK = { absolute: 2 ** -13, relative: 2 ** -20 };

/** A float as a pixel. An integer type saturates. */
export function roundToPixel(value: Value, dtype: ScalarType, rounding: Rounding): Value {
  if (isFloat(dtype)) return value.cast(dtype);
  const slack = value.type === "float32" ? value.abs().mul(SLACK.relative) : SLACK.absolute;
  const raised = value.add(rounding === "nearest" ? 0.5 + SLACK.absolute : slack);
  // The cast truncates, which is enough where nothing is negative.
  return (isSigned(dtype) ? raised.floor() : raised).cast(dtype);
}

/** The same for a formula of Arm's, whose "down" truncates the float just as it is. */
export const roundAsArm = (value: Value, dtype: ScalarType, rounding: Rounding): Value =>
  rounding === "down" ? value.cast(dtype) : roundToPixel(value, dtype, rounding);

/** The quotient of two integers. `divisor` is positive, and `sum` has room for half of it more. */
export function roundedQuotient(sum: Value, divisor: Value, rounding: Rounding): Value {
  const dividend = rounding === "nearest" ? sum.add(divisor.shr(1)) : sum;
  const quotient = dividend.div(divisor);
  // Division truncates, so a negative quotient may need a step down.
  return isSigned(sum.type) ? quotient.sub(quotient.mul(divisor).gt(dividend).cast(sum.type)) : quotient;
}

/** An integer, brought into the range of another integer type. */
export function saturate(value: Value, dtype: ScalarType): Value {
  const [least, greatest] = integerRange(dtype);
  const [lowest, highest] = integerRange(value.type);
  const raised = lowest < least ? value.max(least) : value;
  return (highest > greatest ? raised.min(greatest) : raised).cast(dtype);
}
