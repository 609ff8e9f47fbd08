import { formatOf } from "../../ir/maths/floats.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { multiplyAdd } from "../products/tile.js";

/** The most that rounding changes a number of this type, relative to its size. */
export const roundoffOf = (x: Value): number => 2 ** -(formatOf(x).mantissa + 1);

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
