// Arithmetic on elements that may be real or complex, and scaling that loses no digits.
import { bytesOf, type SignedDType, signedOfBytes } from "../../core/dtype.js";
import { formatOf } from "../../ir/maths/floats.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { multiplyAdd } from "../products/tile.js";

const signedBitsOf = ({ type }: Value): SignedDType => signedOfBytes(bytesOf(type));

/** The most that rounding changes a number of this type, relative to its size. */
export const roundoffOf = (x: Value): number => 2 ** -(formatOf(x).mantissa + 1);

/** The greatest exponent whose power of two has a normal reciprocal. */
export const exponentLimitOf = (x: Value): number => formatOf(x).bias - 1;

/** The binary exponent of `x` as an int32, within the limit. */
export function exponentOf(x: Value): Value {
  const { mantissa, bias } = formatOf(x);
  const limit = exponentLimitOf(x);
  return x.abs().bitcast(signedBitsOf(x)).shr(mantissa).cast("int32").sub(bias).max(-limit).min(limit);
}

/** Two to the power of an exponent within the limit, in the type of `like`. */
export function powerOfTwo(exponent: Value, like: Value): Value {
  const { mantissa, bias } = formatOf(like);
  return exponent.add(bias).cast(signedBitsOf(like)).shl(mantissa).bitcast(like.type);
}

export const conjugate = (z: Element): Element => z.map((part, k) => (k === 0 ? part : part.neg()));

/** A real number as an element like `z`. */
export const realLike = (z: Element, x: Value | number): Element =>
  z.map((part, k) => (k === 0 && typeof x !== "number" ? x : part.like(k === 0 ? (x as number) : 0)));

export const largestPart = (z: Element): Value => z.map((part) => part.abs()).reduce((x, y) => x.max(y));

export const squaredLength = (z: Element): Value => z.map((part) => part.mul(part)).reduce((x, y) => x.add(y));

/** `total - x * y`. */
export const subtractProduct = (total: Element, x: Element, y: Element): Element =>
  multiplyAdd(
    x,
    y.map((part) => part.neg()),
    total,
  );
