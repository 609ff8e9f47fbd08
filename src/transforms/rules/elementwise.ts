// The rules of the operations that take each element by itself.

import { bind } from "../../array/bind.js";
import { filled } from "../../array/fill.js";
import { NDArray } from "../../array/ndarray.js";
import type { Operand } from "../../array/operands.js";
import { type DType, type FloatDType, isComplex, partOf } from "../../core/dtype.js";
import { differentiate } from "../../ir/passes/differentiate.js";
import { mapped } from "../../kernel/map-primitive.js";
import { conjugated } from "../../numpy/arguments.js";
import { astype, complex, where } from "../../numpy/choosing.js";
import { conformed } from "../../numpy/conformed.js";
import {
  abs,
  add,
  and,
  conj,
  cos,
  cosd,
  cosh,
  div,
  eq,
  exp,
  floorDiv,
  ge,
  hypot,
  imag,
  le,
  log,
  mul,
  neg,
  pow,
  real,
  sign,
  signbit,
  sin,
  sind,
  sinh,
  sqrt,
  square,
  sub,
  trunc,
} from "../../numpy/elementwise.js";
import { ldexp } from "../../numpy/formulas.js";
import { onesLike } from "../../numpy/like.js";
import { astype as astypeOp } from "../../ops/astype.js";
import { complex as complexOp } from "../../ops/complex.js";
import { type ElementwiseParams, elementwise } from "../../ops/elementwise.js";
import type { OperandTypes } from "../../ops/pointwise.js";
import { polygamma, polygammaParams } from "../../ops/polygamma.js";
import { power } from "../../ops/power.js";
import { where as whereOp } from "../../ops/where.js";
import { broadcasting, converted, type Entry, type Maybe, noDerivative, plus, rules, Use } from "../rule.js";

/** From a tangent, the operands and the result, gives that operand's share of the result's tangent. */
type Share = (t: NDArray, x: NDArray, y: NDArray, z: NDArray) => Maybe;

const DEGREE = Math.PI / 180;

const psi = (order: number, x: NDArray): NDArray =>
  bind(polygamma, polygammaParams(x.dtype as FloatDType, order), [x.node]);
/** Keeps its digits near ±1. */
const oneLessSquare = (x: NDArray): NDArray => mul(sub(1, x), add(x, 1));
const bell = (x: NDArray): NDArray => mul(exp(neg(square(x))), 2 / Math.sqrt(Math.PI));
const nonZero = (x: NDArray): NDArray => where(eq(x, 0), 1, x);
const overHypotSquared = (a: NDArray, x: NDArray, y: NDArray): NDArray => div(div(a, hypot(x, y)), hypot(x, y));
/** Equal operands share alike. */
const ifChosen = (t: NDArray, own: NDArray, other: NDArray, z: NDArray): NDArray =>
  where(eq(own, z), where(eq(other, z), mul(t, 0.5), t), 0);

const same: Share = (t) => t;
const extreme: Share[] = [ifChosen, (t, x, y, z) => ifChosen(t, y, x, z)];

/** For each row of the op table that gives floats. One that goes in steps has none. */
export const SHARES: Partial<Record<ElementwiseParams["name"], readonly Share[]>> = {
  add: [same, same],
  sub: [same, (t) => neg(t)],
  mul: [(t, _, y) => mul(t, y), (t, x) => mul(t, x)],
  div: [(t, _, y) => div(t, y), (t, _, y, z) => mul(t, neg(div(z, y)))],
  mod: [same, (t, x, y) => mul(t, neg(floorDiv(x, y)))],
  rem: [same, (t, x, y) => mul(t, neg(trunc(div(x, y))))],
  pow: [
    (t, x, y) => mul(t, mul(y, pow(where(and(eq(x, 0), eq(y, 0)), 1, x), sub(y, 1)))),
    (t, x, _, z) => mul(t, mul(z, log(nonZero(x)))),
  ],
  atan2: [(t, x, y) => mul(t, overHypotSquared(y, x, y)), (t, x, y) => mul(t, overHypotSquared(neg(x), x, y))],
  hypot: [(t, x, _, z) => mul(t, div(x, nonZero(z))), (t, _, y, z) => mul(t, div(y, nonZero(z)))],
  copysign: [(t, x, _, z) => where(eq(signbit(x), signbit(z)), t, neg(t))],
  nextafter: [same],
  ldexp: [(t, _, y) => mul(t, ldexp(onesLike(y), y))],
  minimum: extreme,
  maximum: extreme,
  neg: [(t) => neg(t)],
  abs: [(t, x) => (isComplex(x.dtype) ? real(mul(t, conj(sign(x)))) : where(ge(x, 0), t, neg(t)))],
  sign: [
    (t, x, _, z) =>
      isComplex(x.dtype) ? mul(imag(mul(t, conj(z))), mul(div(z, nonZero(abs(x))), { re: 0, im: 1 })) : undefined,
  ],
  sqrt: [(t, _, __, z) => mul(t, div(0.5, z))],
  cbrt: [(t, _, __, z) => div(t, mul(square(z), 3))],
  square: [(t, x) => mul(t, mul(x, 2))],
  exp: [(t, _, __, z) => mul(t, z)],
  exp2: [(t, _, __, z) => mul(t, mul(z, Math.LN2))],
  expm1: [(t, x) => mul(t, exp(x))],
  log: [(t, x) => div(t, x)],
  log2: [(t, x) => div(t, mul(x, Math.LN2))],
  log10: [(t, x) => div(t, mul(x, Math.LN10))],
  log1p: [(t, x) => div(t, add(x, 1))],
  sin: [(t, x) => mul(t, cos(x))],
  cos: [(t, x) => mul(t, neg(sin(x)))],
  tan: [(t, _, __, z) => mul(t, add(square(z), 1))],
  sind: [(t, x) => mul(t, mul(cosd(x), DEGREE))],
  cosd: [(t, x) => mul(t, mul(sind(x), -DEGREE))],
  tand: [(t, _, __, z) => mul(t, mul(add(square(z), 1), DEGREE))],
  cotd: [(t, _, __, z) => mul(t, mul(add(square(z), 1), -DEGREE))],
  asin: [(t, x) => div(t, sqrt(oneLessSquare(x)))],
  acos: [(t, x) => div(t, neg(sqrt(oneLessSquare(x))))],
  atan: [(t, x) => div(t, add(square(x), 1))],
  sinh: [(t, x) => mul(t, cosh(x))],
  cosh: [(t, x) => mul(t, sinh(x))],
  tanh: [(t, _, __, z) => mul(t, oneLessSquare(z))],
  asinh: [(t, x) => div(t, isComplex(x.dtype) ? sqrt(add(square(x), 1)) : hypot(x, 1))],
  acosh: [(t, x) => div(t, mul(sqrt(sub(x, 1)), sqrt(add(x, 1))))],
  atanh: [(t, x) => div(t, oneLessSquare(x))],
  erf: [(t, x) => mul(t, bell(x))],
  erfc: [(t, x) => mul(t, neg(bell(x)))],
  gamma: [(t, x, _, z) => mul(t, mul(z, psi(0, x)))],
  lgamma: [(t, x) => mul(t, psi(0, x))],
  real: [(t) => real(t)],
  imag: [(t) => (isComplex(t.dtype) ? imag(t) : undefined)],
  conj: [conjugated],
  angle: [(t, x) => (isComplex(x.dtype) ? imag(div(t, x)) : undefined)],
  floor: [],
  ceil: [],
  trunc: [],
  round: [],
  floorDiv: [],
};

/** Their shares take a number as it is, which is quicker to record than an array of it. */
const ARITHMETIC = ["add", "sub", "mul", "div"];

/** The operands in their own order. The numbers among them are of `dtype`. */
function operandsOf({ inputs, numbers }: Use, types: OperandTypes, dtype: DType): Operand[] {
  let [input, number] = [0, 0];
  const next = (): number => Number(numbers[number++]);
  return types.map((type) =>
    type !== "number" ? inputs[input++] : isComplex(dtype) ? { re: next(), im: next() } : next(),
  );
}

/** From one for each input to one for each operand. */
function byOperand(tangents: readonly Maybe[], types: OperandTypes): Maybe[] {
  let input = 0;
  return types.map((type) => (type === "number" ? undefined : tangents[input++]));
}

const byInput = (cotangents: readonly Maybe[], types: OperandTypes): Maybe[] =>
  cotangents.filter((_, k) => types[k] !== "number");

const conjugateOf = (x: Operand): Operand =>
  x instanceof NDArray ? conjugated(x) : typeof x === "object" ? { re: x.re, im: -x.im } : x;

function transposed(name: string, ct: NDArray, [x, y]: readonly (Operand | undefined)[]): Maybe[] {
  if (name === "mul")
    return y === undefined ? [undefined, mul(ct, conjugateOf(x as Operand))] : [mul(ct, conjugateOf(y))];
  if (name === "div") return [div(ct, conjugateOf(y as Operand))];
  if (name === "add") return [ct, ct];
  if (name === "neg") return [neg(ct)];
  if (name === "imag") return [complex(0, ct)];
  if (name === "conj") return [conjugated(ct)];
  if (name === "real") return [ct];
  return [ct, neg(ct)];
}

export const elementwiseRules = (): Entry[] => [
  // The next layer keeps the result anyway. So the input needs no buffer, and a whole layer can be one kernel.
  rules("relu", { jvp: (_, [t], result) => t && where(le(result, 0), 0, t), batch: (use) => use.again(...use.inputs) }),
  rules(elementwise, {
    jvp(use, tangents, z) {
      const { name, operands, working } = use.params;
      const shares = SHARES[name];
      if (!shares) return noDerivative(name, "Give it one with cl.customVjp.");
      const [x, y] = operandsOf(use, operands, working).map((operand) => {
        if (operand instanceof NDArray) return conformed(operand, working);
        return ARITHMETIC.includes(name) ? (operand as never) : filled([], operand, working, z.node.placement);
      });
      const [tx, ty] = byOperand(tangents, operands).map((t, k) => t && shares[k]?.(conformed(t, working), x, y, z));
      return plus(tx, ty);
    },
    transpose(use, ct) {
      const { name, operands, working } = use.params;
      return byInput(transposed(name, ct, operandsOf(use, operands, working)), operands);
    },
    batch: broadcasting,
  }),
  rules(power, {
    jvp: ({ inputs: [x], params: { exponent } }, [t]) =>
      exponent === 0 ? undefined : t && mul(t, mul(exponent === 2 ? x : pow(x, exponent - 1), exponent)),
    batch: broadcasting,
  }),
  rules(polygamma, {
    jvp: ({ inputs: [x], params }, [t]) => t && mul(t, psi(params.order + 1, x)),
    batch: broadcasting,
  }),
  rules(astypeOp, { jvp: (_, [t]) => t, transpose: (_, ct) => ct, batch: broadcasting }),
  rules(complexOp, {
    jvp({ params: { operands, dtype } }, tangents) {
      const [re = 0, im = 0] = byOperand(tangents, operands).map((t) => t && astype(t, partOf(dtype)));
      return complex(re, im);
    },
    transpose: ({ params }, ct) => byInput([real(ct), imag(ct)], params.operands),
    batch: broadcasting,
  }),
  rules(whereOp, {
    jvp({ inputs: [test], params }, tangents) {
      const [, ifTrue, ifFalse] = byOperand(tangents, params.operands).map((t) => t && converted(t, params));
      return (ifTrue || ifFalse) && where(test, ifTrue ?? 0, ifFalse ?? 0);
    },
    transpose: ({ inputs: [test], params: { operands } }, ct) =>
      operands.flatMap((type, k) =>
        type === "number" ? [] : [k === 0 ? undefined : k === 1 ? where(test, ct, 0) : where(test, 0, ct)],
      ),
    batch: broadcasting,
  }),
  rules(mapped, {
    jvp({ inputs, numbers, params: { fn, position } }, tangents, { node }) {
      if (tangents.slice(fn.elements.length).some(Boolean))
        return noDerivative(
          "A table that cl.map indexes",
          "Pick from it with get or take, and pass that as an operand.",
        );
      const nodes = inputs.map((input) => input.node);
      const slope = (k: number): NDArray =>
        bind(mapped, fn.derivative(k, differentiate).results[position], nodes, numbers, node.placement);
      return tangents.map((t, k): Maybe => t && mul(t, slope(k))).reduce(plus);
    },
    batch(use, isMapped) {
      const count = use.params.fn.elements.length;
      if (isMapped.includes(true, count)) return undefined;
      return broadcasting(new Use(use.operation, use.inputs, use.types.slice(0, count)), isMapped);
    },
  }),
];
