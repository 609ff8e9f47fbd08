// Arithmetic that the factorisations share.

import { formatOf } from "../../ir/maths/floats.js";
import { type Element, neg } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { multiplyAdd } from "../products/tile.js";

/** The most that rounding changes a number of this type, relative to its size. */
export const roundoffOf = (x: Value): number => 2 ** -(formatOf(x).mantissa + 1);

/** A real number as an element like `z`. */
export const realLike = (z: Element, x: Value | number): Element =>
  z.map((part, k) => (k === 0 && typeof x !== "number" ? x : part.like(k === 0 ? (x as number) : 0)));

/** `total - x * y`. */
export const subtractProduct = (total: Element, x: Element, y: Element): Element => multiplyAdd(x, neg(y), total);
