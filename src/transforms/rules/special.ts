// The rules of the special functions.
import { bind } from "../../array/bind.js";
import type { NDArray } from "../../array/ndarray.js";
import type { Operand } from "../../array/operands.js";
import type { SpecialName } from "../../ir/ops/special.js";
import { where } from "../../numpy/choosing.js";
import { abs, add, cos, div, exp, lt, mul, neg, square, sub } from "../../numpy/elementwise.js";
import { expit, i0, i1, j0, j1 } from "../../special/functions.js";
import { special, specialParams } from "../../special/ops/special.js";
import { broadcasting, type Entry, type Maybe, plus, rules } from "../rule.js";

const ROOT_TWO_PI = Math.sqrt(2 * Math.PI);

/** Enough for float64 where |x| < 1, and for the first few derivatives. */
const TERMS = 10;

/** The power series in x² that starts with `first`. Coefficient k is `ratio(k)` times the one before. */
function evenSeries(x: NDArray, first: number, ratio: (k: number) => number): NDArray {
  const coefficients = [first];
  for (let k = 1; k < TERMS; k++) coefficients.push(coefficients[k - 1] * ratio(k));
  const squared = square(x);
  return coefficients.reduceRight<Operand>((total, each) => add(mul(total, squared), each), 0) as NDArray;
}

type Formula = (x: NDArray) => NDArray;

/** For a quotient that is 0 / 0 at 0, whose derivatives would cancel near there. Each formula sees only its own range. */
function nearZeroOr(x: NDArray, near: Formula, far: Formula): NDArray {
  const isNear = lt(abs(x), 1);
  return where(isNear, near(where(isNear, x, 0)), far(where(isNear, 1, x)));
}

/** `z / x`, where `z` is I₁(x) for the `sign` 1, and J₁(x) for -1. */
const overArgument = (z: NDArray, x: NDArray, sign: number): NDArray =>
  nearZeroOr(
    x,
    (near) => evenSeries(near, 0.5, (k) => sign / (4 * k * (k + 1))),
    (far) => div(z, far),
  );

function sincSlope(x: NDArray, z: NDArray): NDArray {
  const angle = mul(x, Math.PI);
  const near = (a: NDArray): NDArray =>
    mul(
      a,
      evenSeries(a, -1 / 3, (k) => -1 / (2 * k * (2 * k + 3))),
    );
  return mul(
    nearZeroOr(angle, near, (a) => div(sub(cos(a), z), a)),
    Math.PI,
  );
}

/** Derivatives in closed form, from the operand and the result. The others come from the function's formula. */
const SLOPES: Partial<Record<SpecialName, (x: NDArray, z: NDArray) => NDArray>> = {
  expit: (x, z) => mul(z, expit(neg(x))),
  logit: (x) => div(1, mul(x, sub(1, x))),
  ndtr: (x) => div(exp(mul(square(x), -0.5)), ROOT_TWO_PI),
  ndtri: (_, z) => mul(exp(mul(square(z), 0.5)), ROOT_TWO_PI),
  erfinv: (_, z) => mul(exp(square(z)), Math.sqrt(Math.PI) / 2),
  i0: (x) => i1(x),
  i1: (x, z) => sub(i0(x), overArgument(z, x, 1)),
  j0: (x) => neg(j1(x)),
  j1: (x, z) => sub(j0(x), overArgument(z, x, -1)),
};

export const specialRules = (): Entry[] => [
  rules("sinc", { jvp: ({ inputs: [x] }, [t], z) => t && mul(t, sincSlope(x, z)), batch: broadcasting }),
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
