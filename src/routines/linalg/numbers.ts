// Arithmetic on elements that may be real or complex, and scaling that loses no digits.
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { multiplyAdd } from "../products/tile.js";

const FORMATS = {
  float32: { bits: "int32", fraction: 23, bias: 127 },
  float64: { bits: "int64", fraction: 52, bias: 1023 },
} as const;

const formatOf = ({ type }: Value): (typeof FORMATS)[keyof typeof FORMATS] =>
  FORMATS[type === "float32" ? type : "float64"];

/** The most that rounding changes a number of this type, relative to its size. */
export const roundoffOf = (x: Value): number => 2 ** -(formatOf(x).fraction + 1);

/** The greatest exponent whose power of two has a normal reciprocal. */
export const exponentLimitOf = (x: Value): number => formatOf(x).bias - 1;

/** The binary exponent of `x` as an int32, within the limit. */
export function exponentOf(x: Value): Value {
  const { bits, fraction, bias } = formatOf(x);
  const limit = exponentLimitOf(x);
  return x.abs().bitcast(bits).shr(fraction).cast("int32").sub(bias).max(-limit).min(limit);
}

/** Two to the power of an exponent within the limit, in the type of `like`. */
export function powerOfTwo(exponent: Value, like: Value): Value {
  const { bits, fraction, bias } = formatOf(like);
  return exponent.add(bias).cast(bits).shl(fraction).bitcast(like.type);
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
