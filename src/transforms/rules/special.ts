// The rules of the special functions.
import { bind } from "../../array/bind.js";
import type { NDArray } from "../../array/ndarray.js";
import type { SpecialName } from "../../ir/ops/special.js";
import { where } from "../../numpy/choosing.js";
import { div, eq, exp, mul, neg, square, sub } from "../../numpy/elementwise.js";
import { expit, i0, i1, j0, j1 } from "../../special/functions.js";
import { special, specialParams } from "../../special/ops/special.js";
import { broadcasting, type Entry, type Maybe, plus, rules } from "../rule.js";

const ROOT_TWO_PI = Math.sqrt(2 * Math.PI);

/** A Bessel function of order 1, divided by its argument. */
const overArgument = (z: NDArray, x: NDArray): NDArray => where(eq(x, 0), 0.5, div(z, where(eq(x, 0), 1, x)));

/** Derivatives in closed form, from the operand and the result. The others come from the function's formula. */
const SLOPES: Partial<Record<SpecialName, (x: NDArray, z: NDArray) => NDArray>> = {
  expit: (x, z) => mul(z, expit(neg(x))),
  logit: (x) => div(1, mul(x, sub(1, x))),
  ndtr: (x) => div(exp(mul(square(x), -0.5)), ROOT_TWO_PI),
  ndtri: (_, z) => mul(exp(mul(square(z), 0.5)), ROOT_TWO_PI),
  erfinv: (_, z) => mul(exp(square(z)), Math.sqrt(Math.PI) / 2),
  i0: (x) => i1(x),
  i1: (x, z) => sub(i0(x), overArgument(z, x)),
  j0: (x) => neg(j1(x)),
  j1: (x, z) => sub(j0(x), overArgument(z, x)),
};

export const specialRules = (): Entry[] => [
  rules(special, {
    jvp({ inputs, params: { name, dtype, by } }, tangents, z) {
      const nodes = inputs.map(({ node }) => node);
      const slope = (k: number): NDArray =>
        SLOPES[name]?.(inputs[0], z) ?? bind(special, specialParams(name, dtype, by + k), nodes);
      return tangents.map((t, k): Maybe => t && mul(t, slope(k))).reduce(plus);
    },
    batch: broadcasting,
  }),
];
