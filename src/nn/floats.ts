// The dtype that the layers of a network compute in.

import { define, type Parameter } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { type InexactOf, inexactOf, isComplex, type RealDType } from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import { conformed } from "../numpy/conformed.js";

/**
 * `define` for a function of a real array and these `parameters`. Integers become floats, as they do for `sqrt`.
 *
 * @__NO_SIDE_EFFECTS__
 */
export function ofFloats<Rest extends unknown[]>(
  name: string,
  parameters: readonly Parameter[],
  body: (x: NDArray, ...rest: Rest) => NDArray,
): <D extends RealDType>(x: NDArray<D>, ...rest: Rest) => NDArray<InexactOf<D>> {
  return define(name, ["array", ...parameters], (x: NDArray, ...rest: Rest) => {
    if (isComplex(x.dtype)) throw new DTypeError(named(`it is not defined for ${x.dtype}. Take real or abs first.`));
    return body(conformed(x, inexactOf(x.dtype)), ...rest);
  }) as never;
}
