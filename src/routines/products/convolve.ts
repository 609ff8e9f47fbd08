// Convolution of two vectors, as a sum over a lazy matrix of products.
import { concat } from "../../array/compose.js";
import { addMethods, type NDArray, nodeOf } from "../../array/ndarray.js";
import { record } from "../../array/record.js";
import { sum } from "../../array/reduce.js";
import { type DType, promote } from "../../core/dtype.js";
import type { Promote } from "../../core/dtype-types.js";
import { ShapeError } from "../../core/errors.js";
import { checkChoice, checkOptions } from "../../core/options.js";
import { showShape } from "../../core/shape.js";
import { type Rule, ruleFor } from "../../graph/rule.js";
import type { Coords, Index } from "../../graph/symbolic.js";
import { mul } from "../../ir/ops/complex.js";
import { conformed } from "../conformed.js";
import type { ProductMethod } from "./matmul.js";

const MODES = ["full", "same", "valid"] as const;

/** Options of `convolve`. */
export interface ConvolveOptions {
  /** "full" (the default) has every overlap, "same" the longer input's length, and "valid" only whole overlaps. */
  mode?: (typeof MODES)[number];
}

/** Row i has the terms of the full convolution's element `first + i`. Taps off the signal count as 0, even infinite ones. */
const termsRule = (length: number, taps: number, first: number): Rule =>
  ruleFor(`convolve ${length} ${taps} ${first}`, () => {
    const positionOf = ([row, step]: Coords): Index => row.plus(step).plus(first - taps + 1);
    return {
      kind: "map",
      name: "convolve",
      cost: 1,
      reads: (at) => [
        { input: 0, at: [positionOf(at).clamp(0, length - 1)] },
        { input: 1, at: [at[1].times(-1).plus(taps - 1)] },
      ],
      bounds: (at) => [{ index: positionOf(at), low: 0, high: length - 1 }],
      emit: ({ inside, args: [x, y] }) =>
        (x[0].type === "bool" ? [x[0].and(y[0])] : mul(x, y)).map((part) => inside.select(part, 0)),
    };
  });

/** The discrete convolution of two vectors, summed directly. */
export function convolve<A extends DType, B extends DType>(
  a: NDArray<A>,
  v: NDArray<B>,
  options: ConvolveOptions = {},
): NDArray<Promote<A, B>> {
  checkOptions("convolve", options, ["mode"]);
  const mode = checkChoice("convolve", "mode", options.mode ?? "full", MODES);
  for (const { shape, size } of [nodeOf("convolve", a), nodeOf("convolve", v)]) {
    if (shape.length > 1 || size === 0) {
      throw new ShapeError(`convolve: expected a vector with at least one element, got the shape ${showShape(shape)}.`);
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
    const [rule, shape] = [termsRule(length, taps, cuts[piece]), [last - cuts[piece], taps]];
    return conformed(
      sum(record(rule, [signal, kernel], shape, dtype, undefined, a.node.placement), { axis: 1 }),
      dtype,
    );
  });
  return concat(pieces) as NDArray<Promote<A, B>>;
}

declare module "../../array/ndarray.js" {
  interface NDArray<D> {
    convolve: ProductMethod<[options?: ConvolveOptions]>;
  }
}
addMethods({ convolve });
