// Reads the coefficients of the special functions.
import type { Precision } from "../../core/dtype.js";
import type { Value } from "../value.js";
import { polynomial } from "./floats.js";
import { SPECIAL_COEFFICIENTS } from "./special-coefficients.js";

export const fitsOf = (x: Value): (typeof SPECIAL_COEFFICIENTS)[Precision] => SPECIAL_COEFFICIENTS[x.type as Precision];

/** A polynomial in the distance from the middle of its range, which comes first in the list. */
export const centred = (x: Value, [middle, ...coefficients]: readonly number[]): Value =>
  polynomial(x.sub(middle), coefficients);

export const inverseOf = (x: Value): Value => x.like(1).div(x);
