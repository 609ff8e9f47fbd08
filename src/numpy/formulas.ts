// Element-wise functions of numbers that are formulas of those in the op table.

import { asOne } from "../array/as-one.js";
import { bind } from "../array/bind.js";
import { define, sameDType } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import type { BinaryFunction, Common, UnaryFunction } from "../array/operand-types.js";
import { applyUnary, binaryFunction, commonDType, type Operand } from "../array/operands.js";
import { fitsInteger } from "../array/scalar.js";
import { readSizes, type Size } from "../array/sizes.js";
import { named } from "../core/call.js";
import { checkWhole } from "../core/check.js";
import {
  bytesOf,
  type DType,
  type FloatDType,
  type InexactOf,
  isInexact,
  isInteger,
  type QuotientOf,
  quotientOf,
  unsignedOfBytes,
} from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import type { ResultOf } from "../ir/ops/typing.js";
import { countBits, countBitsParams } from "../ops/count-bits.js";
import { exponent, exponentParams, mantissa, mantissaParams } from "../ops/exponent.js";
import { arraysOf, byParts, checkReal, commonFloat, dtypeOf, realFloat } from "./arguments.js";
import { astype, where } from "./choosing.js";
import { finfo } from "./dtypes.js";
import {
  abs,
  add,
  and,
  div,
  eq,
  exp,
  isFinite as finite,
  floorDiv,
  gcd,
  ge,
  gt,
  isInf,
  isNaN as isNan,
  log1p,
  lt,
  maximum,
  minimum,
  mod,
  mul,
  or,
  sin,
  sub,
} from "./elementwise.js";

/** Works on one operand as an array of the dtype that `working` gives for its own. */
const ofOne = (name: string, working: (dtype: DType) => DType, body: (x: NDArray) => NDArray): unknown =>
  define(name, ["operand"], (a: Operand) => body(arraysOf([a], working(dtypeOf(a)))[0]));

const ofTwo = (
  name: string,
  working: (a: Operand, b: Operand) => DType,
  body: (x: NDArray, y: NDArray) => NDArray,
): unknown =>
  define(name, ["operand", "operand"], (a: Operand, b: Operand) => {
    const [x, y] = arraysOf([a, b], working(a, b));
    return body(x, y);
  });

const countable = (dtype: DType): DType => (dtype === "bool" ? "int8" : dtype);

/** `log(exp(a) + exp(b))`, with no overflow on the way. */
export const logaddexp = ofTwo("logaddexp", commonFloat, (x, y) => {
  // `maximum` and `minimum` would share a tie, and so lose the second derivative of the gap.
  const isFirst = or(ge(x, y), isNan(x));
  const [greater, lesser] = [where(isFirst, x, y), where(isFirst, y, x)];
  return add(greater, log1p(exp(where(isInf(greater), -Infinity, sub(lesser, greater)))));
}) as BinaryFunction<"hypot">;

/** `1 / x`. As in NumPy, integers stay integers, so all but 1 and -1 give 0. */
export const reciprocal = ofOne("reciprocal", countable, (x) =>
  isInexact(x.dtype) ? div(1, x) : where(eq(abs(x), 1), x, 0),
) as UnaryFunction<"square">;

const skippingNaN = (name: string, pick: (x: NDArray, y: NDArray) => NDArray): unknown =>
  ofTwo(name, commonDType, (x, y) => where(isNan(y), x, where(isNan(x), y, pick(x, y))));

/** The larger of each pair. A NaN loses to any number. */
export const fmax = skippingNaN("fmax", maximum) as BinaryFunction<"maximum">;
/** The smaller of each pair. A NaN loses to any number. */
export const fmin = skippingNaN("fmin", minimum) as BinaryFunction<"minimum">;

/** `sin(πx) / (πx)`, and 1 at 0. */
export const sinc = ofOne(
  "sinc",
  quotientOf,
  asOne("sinc", (x: NDArray) => {
    const angle = mul(x, Math.PI);
    return where(eq(x, 0), 1, where(and(isInf(angle), finite(x)), 0, div(sin(angle), angle)));
  }),
) as <A extends Operand>(a: A) => NDArray<QuotientOf<Common<A, boolean>>>;

/** 0 where `a` is negative, 1 where it is positive, and `b` where it is 0. */
export const heaviside = ofTwo("heaviside", commonFloat, (x, y) =>
  where(eq(x, 0), y, where(isNan(x), x, gt(x, 0))),
) as BinaryFunction<"hypot">;

/** Degrees as radians. */
export const deg2rad = ofOne("deg2rad", realFloat, (x) => mul(x, Math.PI / 180)) as UnaryFunction<"sin">;
/** Radians as degrees. */
export const rad2deg = ofOne("rad2deg", realFloat, (x) => mul(x, 180 / Math.PI)) as UnaryFunction<"sin">;

const scaled = binaryFunction("ldexp");

/** `a * 2 ** b`, rounded once, in the float dtype of `a`. An exponent that is not whole is truncated. */
export const ldexp = ofTwo(
  "ldexp",
  (a, b) => {
    checkReal(dtypeOf(b));
    return realFloat(dtypeOf(a));
  },
  scaled,
) as <A extends Operand>(a: A, b: Operand) => NDArray<InexactOf<Common<A, boolean>>>;

/** Splits each element into `mantissa * 2 ** exponent`, with a mantissa from 0.5 up to 1 in size. 0, infinities and NaN get the exponent 0. */
export const frexp = define(
  "frexp",
  ["array"],
  <D extends DType>(a: NDArray<D>): { mantissa: NDArray<InexactOf<D>>; exponent: NDArray<"int32"> } => {
    const x = astype(a, realFloat(a.dtype));
    const dtype = x.dtype as FloatDType;
    return {
      mantissa: bind(mantissa, mantissaParams(dtype), [x.node]),
      exponent: bind(exponent, exponentParams(dtype), [x.node]),
    };
  },
);

/** The least common multiple of integers, which is never negative unless it wraps. */
export const lcm = ofTwo("lcm", commonDType, (x, y) => abs(mul(floorDiv(x, gcd(x, y)), y))) as BinaryFunction<"gcd">;

const popcount = ({ node }: NDArray): NDArray => bind(countBits, countBitsParams(node.dtype), [node]);

/** How many bits are set in an integer's absolute value. */
export const bitwiseCount = ofOne("bitwiseCount", countable, (x) => {
  if (!isInteger(x.dtype))
    throw new DTypeError(named(`it is not defined for ${x.dtype}. Convert the array with astype first.`));
  return popcount(astype(abs(x), unsignedOfBytes(bytesOf(x.dtype))));
}) as (a: Operand) => NDArray<"uint8">;

/** What `nanToNum` puts in. */
export interface NanToNumOptions {
  /** 0 by default. */
  nan?: number;
  /** By default the greatest finite float. */
  posinf?: number;
  /** By default the least finite float. */
  neginf?: number;
}

/** Puts numbers in place of NaN and the infinities. */
export const nanToNum = sameDType(
  "nanToNum",
  [["nan", "posinf", "neginf"]],
  (a, options: NanToNumOptions = {}): NDArray => {
    if (!isInexact(a.dtype)) return astype(a, a.dtype);
    const { nan = 0, posinf = finfo(a).max, neginf = finfo(a).min } = options;
    return byParts(a, (x) => where(isNan(x), nan, where(eq(x, Infinity), posinf, where(eq(x, -Infinity), neginf, x))));
  },
);

function roundFloats(x: NDArray, decimals: number): NDArray {
  const unit = Number(`1e${Math.abs(decimals)}`);
  if (decimals < 0 && unit > finfo(x).max) return where(finite(x), mul(x, 0), x);
  if (decimals < 0) return mul(applyUnary("round", div(x, unit)), unit);
  const shifted = mul(x, unit);
  // From this size on, a float has no digits behind the point.
  return where(lt(abs(shifted), 2 / finfo(x).eps), div(applyUnary("round", shifted), unit), x);
}

function roundIntegers(x: NDArray, places: number): NDArray {
  const unit = 10n ** BigInt(Math.min(places, 20));
  if (!fitsInteger(unit, x.dtype)) return mul(x, 0);
  const [count, rest] = [floorDiv(x, unit), mod(x, unit)];
  return mul(add(count, or(gt(rest, unit / 2n), and(eq(rest, unit / 2n), eq(and(count, 1), 1)))), unit);
}

/** Options of `round`. */
export interface RoundOptions {
  /** How many digits to keep behind the point, 0 by default. -2 rounds to hundreds. */
  decimals?: Size;
}

interface Round {
  <A extends Operand>(a: A, options?: RoundOptions): NDArray<ResultOf<Common<A, boolean>>["rounded"]>;
  /** The type of the method. */
  method?: <D extends DType>(this: NDArray<D>, options?: RoundOptions) => NDArray<ResultOf<D>["rounded"]>;
}

/** Rounds to the nearest whole number, or to some decimals, and halves to the even one. */
export const round = define("round", ["operand", ["decimals"]], (a: Operand, options?: RoundOptions): NDArray => {
  const decimals = readSizes(options?.decimals);
  if (decimals === undefined || checkWhole("decimals", decimals) === 0) return applyUnary("round", a);
  const [x] = arraysOf([a], dtypeOf(a) === "bool" ? "float32" : dtypeOf(a));
  if (isInexact(x.dtype)) return byParts(x, (part) => roundFloats(part, decimals));
  return decimals > 0 ? astype(x, x.dtype) : roundIntegers(x, -decimals);
}) as Round;
