// What each row of the op table should give, in plain JavaScript that shares no formula or dtype rule with it.
import { DTYPES, type DType, inexactOf } from "../core/dtype.js";
import type { BinaryName, UnaryName } from "../ir/ops/table.js";
import * as complex from "./complex-functions.js";
import * as real from "./real-functions.js";
import { asPair, hasNaN, isNonZero, type Pair, type Round, realOf, type Tolerance, type Value } from "./values.js";

type Loop<T> = (x: T, y: T, round: Round) => Value | boolean;

/** As in NumPy, operands use the loop for their kind or else a later one, and null refuses them. */
export interface Reference extends Tolerance {
  readonly bool?: Loop<bigint> | null;
  readonly integer?: Loop<bigint>;
  readonly float?: Loop<number>;
  readonly complex?: Loop<Pair>;
  /** The dtype of the result, if it is not the loop's. */
  readonly result?: (working: DType) => DType;
  /** Where booleans and integers go that have no loop, if not to the usual dtype. */
  readonly widen?: (dtype: DType) => DType;
}

/** The dtype in which an op works on operands of `dtype`, and its loop there. Nothing, if it refuses them. */
export function resolve(reference: Reference, dtype: DType): { working: DType; loop: Loop<Value> } | undefined {
  const { kind } = DTYPES[dtype];
  const loop = reference[kind === "signed" || kind === "unsigned" ? "integer" : kind];
  if (loop) return { working: dtype, loop: loop as Loop<Value> };
  if (loop === null || kind === "float" || kind === "complex") return undefined;
  return resolve(reference, reference.widen?.(dtype) ?? (reference.integer ? "int8" : inexactOf(dtype)));
}

const same = <T>(x: T): T => x;
const exact = <T extends Loop<bigint> | null>(loop: T): { bool: T; integer: T } => ({ bool: loop, integer: loop });
const toBool = (): DType => "bool";

/** `ulps` is OpenCL's bound for the function. */
const maths = (ulps: number, float: Loop<number>, complex?: Loop<Pair>): Reference => ({ ulps, float, complex });
const rounding = (float: (x: number) => number): Reference => ({ ...exact(same), float });

const test = (holds: (parts: Pair) => boolean): Reference => ({
  ...exact(() => holds([0, 0])),
  float: (x) => holds([x, 0]),
  complex: holds,
  result: toBool,
});

export const UNARY_REFERENCES: Record<UnaryName, Reference> = {
  neg: { bool: null, integer: (x) => -x, float: (x) => -x, complex: (z) => complex.scale(z, -1) },
  abs: { ...exact((x) => (x < 0n ? -x : x)), float: Math.abs, complex: (z) => Math.hypot(...z), result: realOf },
  sign: {
    bool: null,
    integer: (x) => BigInt(Math.sign(Number(x))),
    float: (x) => Math.sign(x) + 0,
    complex: complex.sign,
  },
  sqrt: maths(0, Math.sqrt, complex.sqrt),
  cbrt: maths(2, Math.cbrt),
  square: { integer: (x) => x * x, float: (x) => x * x, complex: (z, _, round) => complex.mul(z, z, round) },
  exp: maths(3, Math.exp, complex.exp),
  exp2: maths(
    3,
    (x) => 2 ** x,
    (z, _, round) => complex.exp(complex.scale(z, round(Math.LN2), round)),
  ),
  expm1: maths(3, Math.expm1, complex.expm1),
  log: maths(3, Math.log, complex.log),
  log2: maths(3, Math.log2, (z) => complex.scale(complex.log(z), Math.LOG2E)),
  log10: maths(3, Math.log10, (z) => complex.scale(complex.log(z), Math.LOG10E)),
  log1p: maths(2, Math.log1p, complex.log1p),
  sin: maths(4, Math.sin, complex.turned(complex.sinh)),
  cos: maths(4, Math.cos, (z) => complex.cosh(complex.timesI(z))),
  tan: maths(5, Math.tan, complex.turned(complex.tanh)),
  sind: { ...maths(5, real.sind), eitherZero: true },
  cosd: maths(5, real.cosd),
  tand: { ...maths(10, (x) => real.sind(x) / real.cosd(x)), eitherZero: true },
  cotd: maths(10, (x) => real.cosd(x) / real.sind(x)),
  asin: maths(4, Math.asin, complex.asin),
  acos: maths(4, Math.acos, complex.acos),
  atan: maths(5, Math.atan, complex.turned(complex.atanh)),
  sinh: maths(4, Math.sinh, complex.sinh),
  cosh: maths(4, Math.cosh, complex.cosh),
  tanh: maths(5, Math.tanh, complex.tanh),
  asinh: maths(4, Math.asinh, complex.turned(complex.asin)),
  acosh: maths(4, Math.acosh, complex.acosh),
  atanh: maths(5, Math.atanh, complex.atanh),
  erf: maths(16, real.erf),
  erfc: maths(16, real.erfc),
  // The reference's own error is the larger one here, and OpenCL gives `lgamma` no bound.
  gamma: maths(48, real.gamma),
  lgamma: { ...maths(48, real.lgamma), scale: 1 },
  floor: rounding(Math.floor),
  ceil: rounding(Math.ceil),
  trunc: rounding(Math.trunc),
  round: { integer: same, float: real.rint, complex: ([x, y]) => [real.rint(x), real.rint(y)], widen: inexactOf },
  isNaN: test(hasNaN),
  isInf: test((parts) => parts.some((part) => Math.abs(part) === Infinity)),
  isFinite: test((parts) => parts.every(Number.isFinite)),
  signbit: { ...exact((x) => x < 0n), float: real.signbit, result: toBool },
  not: { bool: (x) => !x, integer: (x) => ~x },
  real: { ...exact(same), float: same, complex: ([x]) => x, result: realOf },
  imag: { ...exact(() => 0n), float: () => 0, complex: ([, y]) => y, result: realOf },
  conj: { integer: same, float: same, complex: ([x, y]) => [x, -y] },
  angle: {
    ...maths(
      6,
      (x) => Math.atan2(0, x),
      ([x, y]) => Math.atan2(y, x),
    ),
    widen: (dtype) => (dtype === "bool" ? "float64" : inexactOf(dtype)),
    result: realOf,
  },
};

/** Negative, zero, positive or NaN. */
export const compare = (x: Value, y: Value): number =>
  typeof x === "bigint" ? Number(x - (y as bigint)) : complex.compare(asPair(x), asPair(y));

const everyKind = (loop: Loop<Value>): Reference => ({ ...exact(loop), float: loop, complex: loop });
const comparison = (holds: (order: number) => boolean): Reference => ({
  ...everyKind((x, y) => holds(compare(x, y))),
  result: toBool,
});
const choice = (direction: 1 | -1): Reference => ({
  ...everyKind((x, y) => (hasNaN(x) || direction * compare(x, y) >= 0 ? x : y)),
  eitherZero: true,
});

const floorMod = (x: bigint, y: bigint): bigint => y && ((x % y) + y) % y;
const power = (x: bigint, y: bigint): bigint =>
  y === 0n ? 1n : BigInt.asUintN(64, power(BigInt.asUintN(64, x * x), y / 2n) * (y % 2n ? x : 1n));
const gcd = (x: bigint, y: bigint): bigint => (y === 0n ? (x < 0n ? -x : x) : gcd(y, x % y));
const shiftCount = (y: bigint): bigint => (y < 0n || y > 64n ? 64n : y);

export const BINARY_REFERENCES: Record<BinaryName, Reference> = {
  add: { ...exact((x, y) => x + y), float: (x, y) => x + y, complex: ([a, b], [c, d]) => [a + c, b + d] },
  sub: { bool: null, integer: (x, y) => x - y, float: (x, y) => x - y, complex: ([a, b], [c, d]) => [a - c, b - d] },
  mul: { ...exact((x, y) => x * y), float: (x, y) => x * y, complex: complex.mul },
  div: { float: (x, y) => x / y, complex: complex.div, widen: () => "float64" },
  floorDiv: { integer: (x, y) => y && (x - floorMod(x, y)) / y, float: real.floorDiv },
  mod: { integer: floorMod, float: real.mod },
  rem: { integer: (x, y) => y && x % y, float: (x, y) => x % y },
  pow: { ...maths(16, real.pow, complex.pow), integer: power },
  atan2: maths(6, Math.atan2),
  hypot: maths(4, (x, y) => Math.hypot(x, y)),
  copysign: { float: (x, y) => (real.signbit(y) ? -Math.abs(x) : Math.abs(x)) },
  nextafter: { float: real.nextafter },
  ldexp: { float: real.ldexp },
  gcd: { integer: gcd },
  minimum: choice(-1),
  maximum: choice(1),
  eq: comparison((order) => order === 0),
  ne: comparison((order) => order !== 0),
  lt: comparison((order) => order < 0),
  le: comparison((order) => order <= 0),
  gt: comparison((order) => order > 0),
  ge: comparison((order) => order >= 0),
  and: exact((x, y) => x & y),
  or: exact((x, y) => x | y),
  xor: exact((x, y) => x ^ y),
  shl: { integer: (x, y) => x << shiftCount(y) },
  shr: { integer: (x, y) => x >> shiftCount(y) },
};

/** `where(x, x, y)`. */
export const WHERE_REFERENCE = everyKind((x, y) => (isNonZero(x) ? x : y));
