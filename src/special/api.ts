// `cl.special`
import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { checkWhole } from "../core/check.js";
import { type InexactOf, inexactOf, isFloat, type RealDType } from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import { conformed } from "../numpy/conformed.js";
import { polygamma as polygammaOp, polygammaParams } from "../ops/polygamma.js";

/** The factorial of much more would overflow float32. */
const MAX_ORDER = 24;

/** The `n`th derivative of `digamma`, for `n` from 0 to 24. */
export const polygamma = define(
  "polygamma",
  ["value", "array"],
  <D extends RealDType>(n: number, a: NDArray<D>): NDArray<InexactOf<D>> => {
    if (checkWhole("n", n, 0) > MAX_ORDER) throw new RangeError(named(`n must be at most ${MAX_ORDER}; got ${n}.`));
    const dtype = inexactOf(a.dtype);
    if (!isFloat(dtype)) throw new DTypeError(named(`it is not defined for ${dtype}. Take real or abs first.`));
    return bind(polygammaOp, polygammaParams(dtype, n), [conformed(a, dtype).node]);
  },
);

/** The derivative of `lgamma`. */
export const digamma = define(
  "digamma",
  ["array"],
  <D extends RealDType>(a: NDArray<D>): NDArray<InexactOf<D>> => polygamma(0, a),
);
