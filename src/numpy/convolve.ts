// Convolution of two vectors, as a sum over a lazy matrix of products.
import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { checkChoice } from "../core/check.js";
import { type DType, promote } from "../core/dtype.js";
import type { Promote } from "../core/dtype-types.js";
import { ShapeError } from "../core/errors.js";
import { showShape } from "../core/shape.js";
import { NO_NUMBERS } from "../graph/node.js";
import { convolutionTerms } from "../ops/convolve.js";
import { conformed } from "./conformed.js";
import { concat } from "./joining.js";
import { sum } from "./reductions.js";

const MODES = ["full", "same", "valid"] as const;

/** Options of `convolve`. */
export interface ConvolveOptions {
  /** "full" (the default) has every overlap, "same" the longer input's length, and "valid" only whole overlaps. */
  mode?: (typeof MODES)[number];
}

/** The discrete convolution of two vectors, summed directly. */
export const convolve = define(
  "convolve",
  ["array", "array", ["mode"]],
  <A extends DType, B extends DType>(
    a: NDArray<A>,
    v: NDArray<B>,
    options: ConvolveOptions = {},
  ): NDArray<Promote<A, B>> => {
    const mode = checkChoice("mode", options.mode ?? "full", MODES);
    for (const { shape, size } of [a, v]) {
      if (shape.length > 1 || size === 0) {
        throw new ShapeError(named(`expected a vector with at least one element, got the shape ${showShape(shape)}.`));
      }
    }
    const dtype = promote(a.dtype, v.dtype);
    const [signal, kernel] = (v.size > a.size ? [v, a] : [a, v]).map((x) => conformed(x, dtype, [x.size]).node);
    const [length, taps] = [signal.size, kernel.size];
    const skipped = { full: 0, same: (taps - 1) >> 1, valid: taps - 1 }[mode];
    const end = mode === "same" ? skipped + length : length + taps - 1 - skipped;
    // The middle is a piece of its own, since there the bounds are known to hold.
    const cuts = [...new Set([skipped, taps - 1, length, end])];
    const pieces = cuts.slice(1).map((last, piece) => {
      const params = { first: cuts[piece], rows: last - cuts[piece] };
      const terms = bind(convolutionTerms, params, [signal, kernel], NO_NUMBERS, a.node.placement);
      return conformed(sum(terms, { axis: 1 }), dtype);
    });
    return concat(pieces) as NDArray<Promote<A, B>>;
  },
);
