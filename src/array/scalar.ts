// JavaScript values as elements of an array.

import { named } from "../core/call.js";
import { type DType, type HalfDType, integerRange, isComplex, isFloat, isHalf, isInteger } from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import { nearestHalf } from "../core/half.js";
import { memo } from "../core/memo.js";
import type { Numbers } from "../graph/node.js";
import { adviceOn, describeValue } from "./ndarray.js";

/** A complex number on the host. */
export interface Complex {
  re: number;
  im: number;
}

export type RealScalar = number | bigint | boolean;
/** One value, as an operand or an element. */
export type Scalar = RealScalar | Complex;

export const isRealScalar = (value: unknown): value is RealScalar =>
  typeof value === "number" || typeof value === "bigint" || typeof value === "boolean";

export const isScalar = (value: unknown): value is Scalar =>
  isRealScalar(value) || (typeof (value as Complex)?.re === "number" && typeof (value as Complex).im === "number");

/** The dtype of an array that is made of this value alone. */
export function dtypeOfScalar(value: unknown): DType {
  if (typeof value === "number") return "float64";
  if (typeof value === "bigint") return "int64";
  if (typeof value === "boolean") return "bool";
  if (isScalar(value)) return "complex128";
  throw new TypeError(
    named(`expected a number, a bigint or a boolean, got ${describeValue(value)}.${adviceOn(value)}`),
  );
}

const rangeOf = memo(integerRange);

export function fitsInteger(value: number | bigint, dtype: DType): boolean {
  const range = rangeOf(dtype);
  return (typeof value === "bigint" || Number.isInteger(value)) && value >= range[0] && value <= range[1];
}

/** A number beyond the dtype's range stays as it is, so that `x.div(1e5)` in float16 is not 0. */
function halfOperand(value: number, dtype: HalfDType): number {
  const nearest = nearestHalf(value, dtype);
  return nearest === 0 || !Number.isFinite(nearest) ? value : nearest;
}

/** A value as the run-time numbers of one element of `dtype`. It is refused if an integer dtype can't hold it. */
export function numbersOf(value: Scalar, dtype: DType): Numbers {
  if (isHalf(dtype) && isRealScalar(value)) return [halfOperand(Number(value), dtype)];
  if (typeof value === "number" && isFloat(dtype)) return [value];
  dtypeOfScalar(value);
  if (typeof value === "object") {
    if (isComplex(dtype)) return [value.re, value.im];
    throw new DTypeError(named(`a complex number doesn't fit ${dtype}. Convert the array with astype first.`));
  }
  if (dtype === "bool") return [Number(Number(value) !== 0)];
  if (!isInteger(dtype)) return isComplex(dtype) ? [Number(value), 0] : [Number(value)];
  const whole = typeof value === "boolean" ? Number(value) : value;
  if (fitsInteger(whole, dtype)) return [whole];
  throw new DTypeError(
    named(`${whole} doesn't fit ${dtype}, and a number never changes an array's dtype. `) +
      'Convert the array first, as with astype("float32").',
  );
}
