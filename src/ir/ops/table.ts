// The op table. Functions, methods, their types and the self-test all follow from these rows.
import { isFloat } from "../../core/dtype.js";
import type { Builder } from "../builder.js";
import type { MathsOp } from "../kernel.js";
import type { Value } from "../value.js";
import type { Element } from "./complex.js";
import * as complex from "./complex.js";
import * as real from "./real.js";
import type { Typing } from "./typing.js";

export interface Op<T extends Typing = Typing> {
  readonly typing: T;
  /** In additions, roughly. It decides what is worth computing twice. */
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
  op("float", 24, (x, y) => (y ? x.maths(name, y) : x.maths(name)), complex);

const inDegrees = (pick: (angle: { sin: Value; cos: Value }) => Value): Op<"float"> =>
  op("float", 80, (x) => pick(real.sinCosOfDegrees(x)));

const rounding = (name: "floor" | "ceil" | "trunc"): Op<"same"> =>
  op("same", 1, (x) => (isFloat(x.type) ? x[name]() : x));

const isInf = (x: Value): Value => (isFloat(x.type) ? x.abs().eq(Infinity) : x.isFinite().not());

export const UNARY_OPS = {
  /** `-x` */
  neg: op("signed", 1, (x) => x.neg(), complex.neg),
  /** The absolute value, or the magnitude of a complex number. */
  abs: op(
    "part",
    1,
    (x) => (x.type === "bool" ? x : x.abs()),
    (z) => [complex.abs(z)],
  ),
  /** -1, 0, 1 or NaN, and `z / abs(z)` for a complex number. */
  sign: op("signed", 3, real.sign, complex.sign),
  /** The square root. That of a negative real number is NaN. */
  sqrt: op("float", 8, (x) => x.sqrt(), complex.sqrt),
  /** The cube root. */
  cbrt: maths("cbrt"),
  /** `x * x` */
  square: op(
    "number",
    1,
    (x) => x.mul(x),
    (z) => complex.mul(z, z),
  ),
  /** e to the power x. */
  exp: maths("exp", complex.exp),
  /** 2 to the power x. */
  exp2: maths("exp2", (z) => complex.exp(complex.scale(z, Math.LN2))),
  /** `exp(x) - 1`, accurate near 0. */
  expm1: maths("expm1", complex.expm1),
  /** The natural logarithm. */
  log: maths("log", complex.log),
  /** The logarithm to base 2. */
  log2: maths("log2", (z) => complex.scale(complex.log(z), Math.LOG2E)),
  /** The logarithm to base 10. */
  log10: maths("log10", (z) => complex.scale(complex.log(z), Math.LOG10E)),
  /** `log(1 + x)`, accurate near 0. */
  log1p: maths("log1p", complex.log1p),
  /** The sine of an angle in radians. */
  sin: maths("sin", complex.rotated(complex.sinh)),
  /** The cosine of an angle in radians. */
  cos: maths("cos", (z) => complex.cosh(complex.timesI(z))),
  /** The tangent of an angle in radians. */
  tan: maths("tan", complex.rotated(complex.tanh)),
  /** The sine of an angle in degrees, exact at multiples of 90. */
  sind: inDegrees(({ sin }) => sin),
  /** The cosine of an angle in degrees, exact at multiples of 90. */
  cosd: inDegrees(({ cos }) => cos),
  /** The tangent of an angle in degrees. */
  tand: inDegrees(({ sin, cos }) => sin.div(cos)),
  /** The cotangent of an angle in degrees. */
  cotd: inDegrees(({ sin, cos }) => cos.div(sin)),
  /** The inverse sine. */
  asin: maths("asin", complex.asin),
  /** The inverse cosine. */
  acos: maths("acos", complex.acos),
  /** The inverse tangent. */
  atan: maths("atan", complex.rotated(complex.atanh)),
  /** The hyperbolic sine. */
  sinh: maths("sinh", complex.sinh),
  /** The hyperbolic cosine. */
  cosh: maths("cosh", complex.cosh),
  /** The hyperbolic tangent. */
  tanh: maths("tanh", complex.tanh),
  /** The inverse hyperbolic sine. */
  asinh: maths("asinh", complex.rotated(complex.asin)),
  /** The inverse hyperbolic cosine. */
  acosh: maths("acosh", complex.acosh),
  /** The inverse hyperbolic tangent. */
  atanh: maths("atanh", complex.atanh),
  /** The error function. */
  erf: maths("erf"),
  /** `1 - erf(x)`, accurate for large x. */
  erfc: maths("erfc"),
  /** The gamma function. */
  gamma: maths("tgamma"),
  /** The logarithm of the gamma function's absolute value. */
  lgamma: maths("lgamma"),
  /** Rounds down. */
  floor: rounding("floor"),
  /** Rounds up. */
  ceil: rounding("ceil"),
  /** Rounds toward zero. */
  trunc: rounding("trunc"),
  /** Rounds to the nearest whole number, and halves to the even one. */
  round: op(
    "rounded",
    1,
    (x) => (isFloat(x.type) ? x.rint() : x),
    (z) => z.map((part) => part.rint()),
  ),
  /** Whether an element is NaN. */
  isNaN: op(
    "test",
    1,
    (x) => x.isNaN(),
    (z) => [complex.hasNaN(z)],
  ),
  /** Whether an element is infinite. */
  isInf: op("test", 2, isInf, ([x, y]) => [isInf(x).or(isInf(y))]),
  /** Whether an element is neither infinite nor NaN. */
  isFinite: op(
    "test",
    2,
    (x) => x.isFinite(),
    ([x, y]) => [x.isFinite().and(y.isFinite())],
  ),
  /** Flips every bit, or negates a bool. */
  not: op("bits", 1, (x) => x.not()),
  /** The real part. */
  real: op(
    "part",
    0,
    (x) => x,
    ([x]) => [x],
  ),
  /** The imaginary part, which is 0 for a real number. */
  imag: op(
    "part",
    0,
    (x) => x.like(0),
    ([, y]) => [y],
  ),
  /** The complex conjugate. */
  conj: op("number", 1, (x) => x, complex.conj),
  /** The angle to the positive real axis, in radians. */
  angle: op(
    "floatPart",
    24,
    (x) => x.like(0).maths("atan2", x),
    (z) => [complex.angle(z)],
  ),
} as const;

const extreme = (pick: typeof real.minimum, beats: (z: Element, w: Element) => Value): Op<"same"> =>
  op("same", 3, pick, (z, w) => complex.select(complex.hasNaN(z).or(beats(z, w)), z, w));

const order = (name: "lt" | "le"): Op<"test"> =>
  op(
    "test",
    1,
    (x, y) => real.compare(name, x, y),
    (z, w) => [complex.precedes(name, z, w)],
  );

const reverseOrder = (name: "lt" | "le"): Op<"test"> =>
  op(
    "test",
    1,
    (x, y) => real.compare(name, y, x),
    (z, w) => [complex.precedes(name, w, z)],
  );

export const BINARY_OPS = {
  /** `a + b`. Integers wrap. */
  add: op("same", 1, (x, y) => (x.type === "bool" ? x.or(y) : x.add(y)), complex.add),
  /** `a - b`. Integers wrap. */
  sub: op("signed", 1, (x, y) => x.sub(y), complex.sub),
  /** `a * b`, element by element. Integers wrap. */
  mul: op("same", 1, (x, y) => (x.type === "bool" ? x.and(y) : x.mul(y)), complex.mul),
  /** `a / b`. Integers give float64. */
  div: op("quotient", 8, (x, y) => x.div(y), complex.div),
  /** The quotient rounded down. Integer division by zero gives 0. */
  floorDiv: op("number", 32, real.floorDiv),
  /** The remainder of `floorDiv`, which has the sign of `b`. */
  mod: op("number", 32, real.mod),
  /** The remainder with the sign of `a`, as JavaScript's `%` gives it. */
  rem: op("number", 32, real.rem),
  /** `a ** b`. A small whole number as the exponent multiplies. */
  pow: op("number", 48, (x, y, b) => (isFloat(x.type) ? x.maths("pow", y) : real.integerPower(b, x, y)), complex.pow),
  /** The angle of the point with y = `a` and x = `b`. */
  atan2: maths("atan2"),
  /** `sqrt(a * a + b * b)`, with no overflow on the way. */
  hypot: maths("hypot"),
  /** The smaller of each pair, or NaN if either is. */
  minimum: extreme(real.minimum, (z, w) => complex.precedes("le", z, w)),
  /** The larger of each pair, or NaN if either is. */
  maximum: extreme(real.maximum, (z, w) => complex.precedes("le", w, z)),
  /** `a == b` */
  eq: op(
    "test",
    1,
    (x, y) => real.compare("eq", x, y),
    (z, w) => [complex.equal(z, w)],
  ),
  /** `a != b` */
  ne: op(
    "test",
    1,
    (x, y) => real.compare("ne", x, y),
    (z, w) => [complex.equal(z, w).not()],
  ),
  /** `a < b` */
  lt: order("lt"),
  /** `a <= b` */
  le: order("le"),
  /** `a > b` */
  gt: reverseOrder("lt"),
  /** `a >= b` */
  ge: reverseOrder("le"),
  /** `a & b`, on integers or bools. */
  and: op("bits", 1, (x, y) => x.and(y)),
  /** `a | b`, on integers or bools. */
  or: op("bits", 1, (x, y) => x.or(y)),
  /** `a ^ b`, on integers or bools. */
  xor: op("bits", 1, (x, y) => x.xor(y)),
  /** `a << b`. A count as large as the width gives 0. */
  shl: op("shift", 3, (x, y) => real.shift("shl", x, y)),
  /** `a >> b`, which keeps the sign of a signed type. */
  shr: op("shift", 3, (x, y) => real.shift("shr", x, y)),
} as const;

export type UnaryName = keyof typeof UNARY_OPS;
export type BinaryName = keyof typeof BINARY_OPS;
