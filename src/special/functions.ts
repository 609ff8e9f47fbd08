// The special functions that take each element by itself. They work on numbers in kernels too.
import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import type { BinaryFunction, Common } from "../array/operand-types.js";
import type { Operand } from "../array/operands.js";
import { named } from "../core/call.js";
import { checkWhole } from "../core/check.js";
import type { FloatDType, InexactOf } from "../core/dtype.js";
import { MAX_ORDER } from "../ir/maths/polygamma.js";
import type { SpecialName } from "../ir/ops/special.js";
import { arraysOf, commonFloat } from "../numpy/arguments.js";
import { polygamma as polygammaOp, polygammaParams } from "../ops/polygamma.js";
import { special, specialParams } from "./ops/special.js";

type OfFloats = <A extends Operand>(a: A) => NDArray<InexactOf<Common<A, boolean>>>;

const floatsOf = (...operands: Operand[]): NDArray[] =>
  arraysOf(operands, commonFloat(operands[0], operands[operands.length - 1]));

function apply(name: SpecialName, ...operands: Operand[]): NDArray {
  const inputs = floatsOf(...operands).map(({ node }) => node);
  return bind(special, specialParams(name, inputs[0].dtype as FloatDType, ""), inputs);
}

/** @__NO_SIDE_EFFECTS__ */
const unary = (name: SpecialName): OfFloats => define(name, ["operand"], (a: Operand) => apply(name, a)) as OfFloats;

/** The logistic function, `1 / (1 + exp(-x))`. */
export const expit = unary("expit");
/** `log(p / (1 - p))`, the inverse of `expit`. */
export const logit = unary("logit");
/** The distribution function of the standard normal distribution. */
export const ndtr = unary("ndtr");
/** The inverse of `ndtr`. */
export const ndtri = unary("ndtri");
/** The inverse of `erf`. */
export const erfinv = unary("erfinv");
/** The modified Bessel function of the first kind, of order 0. */
export const i0 = unary("i0");
/** The modified Bessel function of the first kind, of order 1. */
export const i1 = unary("i1");
/** The Bessel function of the first kind, of order 0. */
export const j0 = unary("j0");
/** The Bessel function of the first kind, of order 1. */
export const j1 = unary("j1");

/** The regularised lower incomplete gamma function: the chance that a gamma variable of shape `a` is at most `b`. */
export const gammainc = define("gammainc", ["operand", "operand"], (a: Operand, x: Operand) =>
  apply("gammainc", a, x),
) as BinaryFunction<"hypot">;

/** The `n`th derivative of `digamma`, for `n` from 0 to 24. */
export const polygamma = define(
  "polygamma",
  ["value", "operand"],
  <A extends Operand>(n: number, a: A): NDArray<InexactOf<Common<A, boolean>>> => {
    if (checkWhole("n", n, 0) > MAX_ORDER) throw new RangeError(named(`n must be at most ${MAX_ORDER}; got ${n}.`));
    const [{ node }] = floatsOf(a);
    return bind(polygammaOp, polygammaParams(node.dtype as FloatDType, n), [node]);
  },
);

/** The derivative of `lgamma`. */
export const digamma = define("digamma", ["operand"], (a: Operand) => polygamma(0, a)) as OfFloats;
