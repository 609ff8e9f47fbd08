// The op table. Each row has the dtype rule, the cost and the IR of a function in `numpy/elementwise.ts`.

import { isFloat } from "../../core/dtype.js";
import type { Builder } from "../builder.js";
import { COST } from "../cost.js";
import type { MathsOp } from "../kernel.js";
import { allOf, anyOf, type Value } from "../value.js";
import type { Element } from "./complex.js";
import * as complex from "./complex.js";
import * as real from "./real.js";
import type { Typing } from "./typing.js";

export interface Op<T extends Typing = Typing> {
  readonly typing: T;
  /** In the unit of `../cost.ts`. It decides what is worth computing twice. */
  readonly cost: number;
  /** For operands of one real type. A unary op has no `y`. */
  readonly real: (x: Value, y: Value, b: Builder) => Value;
  /** Absent if complex operands are refused. */
  readonly complex?: (z: Element, w: Element, b: Builder) => Element;
}

const op = <T extends Typing>(typing: T, cost: number, real: Op["real"], complex?: Op["complex"]): Op<T> => ({
  typing,
  cost,
  real,
  complex,
});

const maths = (name: MathsOp, complex?: Op["complex"]): Op<"float"> =>
  op("float", COST.maths, (x, y) => (y ? x.maths(name, y) : x.maths(name)), complex);

const inDegrees = (pick: (angle: { sin: Value; cos: Value }) => Value): Op<"float"> =>
  op("float", 80, (x) => pick(real.sinCosOfDegrees(x)));

const rounding = (name: "floor" | "ceil" | "trunc"): Op<"same"> =>
  op("same", 1, (x) => (isFloat(x.type) ? x[name]() : x));

const isInf = (x: Value): Value => (isFloat(x.type) ? x.abs().eq(Infinity) : x.isFinite().not());

/** `join` makes one answer of those for a complex number's parts. */
const test = (cost: number, holds: (x: Value) => Value, join: typeof anyOf): Op<"test"> =>
  op("test", cost, holds, (z) => [join(z.map(holds))]);

export const UNARY_OPS = {
  neg: op("signed", 1, (x) => x.neg(), complex.neg),
  abs: op(
    "part",
    1,
    (x) => (x.type === "bool" ? x : x.abs()),
    (z) => [complex.abs(z)],
  ),
  sign: op("signed", 3, real.sign, complex.sign),
  sqrt: op("float", COST.division, (x) => x.sqrt(), complex.sqrt),
  cbrt: maths("cbrt"),
  square: op(
    "number",
    1,
    (x) => x.mul(x),
    (z) => complex.mul(z, z),
  ),
  exp: maths("exp", complex.exp),
  exp2: maths("exp2", (z) => complex.exp(complex.scale(z, Math.LN2))),
  expm1: maths("expm1", complex.expm1),
  log: maths("log", complex.log),
  log2: maths("log2", (z) => complex.scale(complex.log(z), Math.LOG2E)),
  log10: maths("log10", (z) => complex.scale(complex.log(z), Math.LOG10E)),
  log1p: maths("log1p", complex.log1p),
  sin: maths("sin", complex.rotated(complex.sinh)),
  cos: maths("cos", (z) => complex.cosh(complex.timesI(z))),
  tan: maths("tan", complex.rotated(complex.tanh)),
  sind: inDegrees(({ sin }) => sin),
  cosd: inDegrees(({ cos }) => cos),
  tand: inDegrees(({ sin, cos }) => sin.div(cos)),
  cotd: inDegrees(({ sin, cos }) => cos.div(sin)),
  asin: maths("asin", complex.asin),
  acos: maths("acos", complex.acos),
  atan: maths("atan", complex.rotated(complex.atanh)),
  sinh: maths("sinh", complex.sinh),
  cosh: maths("cosh", complex.cosh),
  tanh: maths("tanh", complex.tanh),
  asinh: maths("asinh", complex.rotated(complex.asin)),
  acosh: maths("acosh", complex.acosh),
  atanh: maths("atanh", complex.atanh),
  erf: maths("erf"),
  erfc: maths("erfc"),
  gamma: maths("tgamma"),
  lgamma: maths("lgamma"),
  floor: rounding("floor"),
  ceil: rounding("ceil"),
  trunc: rounding("trunc"),
  round: op(
    "rounded",
    1,
    (x) => (isFloat(x.type) ? x.rint() : x),
    (z) => z.map((part) => part.rint()),
  ),
  isNaN: test(1, (x) => x.isNaN(), anyOf),
  isInf: test(2, isInf, anyOf),
  isFinite: test(2, (x) => x.isFinite(), allOf),
  signbit: op("test", 1, (x) => x.signBit()),
  not: op("bits", 1, (x) => x.not()),
  real: op(
    "part",
    0,
    (x) => x,
    ([x]) => [x],
  ),
  imag: op(
    "part",
    0,
    (x) => x.like(0),
    ([, y]) => [y],
  ),
  conj: op("number", 1, (x) => x, complex.conj),
  angle: op(
    "floatPart",
    COST.maths,
    (x) => x.like(0).maths("atan2", x),
    (z) => [complex.angle(z)],
  ),
} as const;

const extreme = (pick: typeof real.minimum, beats: (z: Element, w: Element) => Value): Op<"same"> =>
  op("same", 3, pick, (z, w) => complex.select(complex.hasNaN(z).or(beats(z, w)), z, w));

const comparison = (name: "eq" | "ne" | "lt" | "le", ofComplex: (z: Element, w: Element) => Value): Op<"test"> =>
  op(
    "test",
    1,
    (x, y) => real.compare(name, x, y),
    (z, w) => [ofComplex(z, w)],
  );

const order = (name: "lt" | "le"): Op<"test"> => comparison(name, (z, w) => complex.precedes(name, z, w));

const swapped = ({ real, complex }: Op<"test">): Op<"test"> =>
  op("test", 1, (x, y, b) => real(y, x, b), complex && ((z, w, b) => complex(w, z, b)));

export const BINARY_OPS = {
  add: op("same", 1, (x, y) => (x.type === "bool" ? x.or(y) : x.add(y)), complex.add),
  sub: op("signed", 1, (x, y) => x.sub(y), complex.sub),
  mul: op("same", 1, (x, y) => (x.type === "bool" ? x.and(y) : x.mul(y)), complex.mul),
  div: op("quotient", COST.division, (x, y) => x.div(y), complex.div),
  floorDiv: op("number", 32, real.floorDiv),
  mod: op("number", 32, real.mod),
  rem: op("number", 32, real.rem),
  pow: op(
    "number",
    2 * COST.maths,
    (x, y, b) => (isFloat(x.type) ? x.maths("pow", y) : real.integerPower(b, x, y)),
    complex.pow,
  ),
  atan2: maths("atan2"),
  hypot: maths("hypot"),
  copysign: op("float", 2, (x, y) => x.copySign(y)),
  nextafter: op("float", 8, real.nextAfter),
  ldexp: op("float", 24, real.timesPowerOfTwo),
  gcd: op("shift", 8 * COST.maths, (x, y, b) => real.gcd(b, x, y)),
  minimum: extreme(real.minimum, (z, w) => complex.precedes("le", z, w)),
  maximum: extreme(real.maximum, (z, w) => complex.precedes("le", w, z)),
  eq: comparison("eq", complex.equal),
  ne: comparison("ne", (z, w) => complex.equal(z, w).not()),
  lt: order("lt"),
  le: order("le"),
  gt: swapped(order("lt")),
  ge: swapped(order("le")),
  and: op("bits", 1, (x, y) => x.and(y)),
  or: op("bits", 1, (x, y) => x.or(y)),
  xor: op("bits", 1, (x, y) => x.xor(y)),
  shl: op("shift", 3, (x, y) => real.shift("shl", x, y)),
  shr: op("shift", 3, (x, y) => real.shift("shr", x, y)),
} as const;

export type UnaryName = keyof typeof UNARY_OPS;
export type BinaryName = keyof typeof BINARY_OPS;
