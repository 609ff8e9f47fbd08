// Questions about dtypes. Wherever one is asked for, an array stands for its own.

import { define } from "../array/define.js";
import { NDArray } from "../array/ndarray.js";
import { dtypeOfScalar, type Scalar } from "../array/scalar.js";
import { named } from "../core/call.js";
import { checkChoice, checkDType } from "../core/check.js";
import {
  ALL_DTYPES,
  bytesOf,
  complexOf,
  DTYPES,
  type DType,
  type DTypeKind,
  type FloatDType,
  integerRange,
  isComplex,
  isFloat,
  isInexact,
  isInteger,
  partOf,
  promote,
} from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import { FLOAT_FORMATS } from "../core/half.js";

const dtypeIn = (type: DType | NDArray): DType => (type instanceof NDArray ? type.dtype : checkDType(type));

/** What `finfo` gives. */
export interface FloatInfo {
  bits: number;
  /** The distance from 1 to the next float. */
  eps: number;
  max: number;
  min: number;
  smallestNormal: number;
  smallestSubnormal: number;
  dtype: FloatDType;
}

/** The limits of a float dtype, or of a complex dtype's parts. */
export const finfo = define("finfo", ["value"], (type: DType | NDArray): FloatInfo => {
  const given = dtypeIn(type);
  const dtype = isComplex(given) ? partOf(given) : given;
  if (!isFloat(dtype)) throw new DTypeError(named(`${dtype} is not a float dtype. Use iinfo for integers.`));
  const { fractionBits, bias } = FLOAT_FORMATS[dtype];
  const eps = 2 ** -fractionBits;
  const [max, smallestNormal] = [(2 - eps) * 2 ** bias, 2 ** (1 - bias)];
  return {
    bits: 8 * bytesOf(dtype),
    eps,
    max,
    min: -max,
    smallestNormal,
    smallestSubnormal: eps * smallestNormal,
    dtype,
  };
});

/** What `iinfo` gives. The limits of 64-bit integers are bigints. */
export interface IntegerInfo<D extends DType> {
  bits: number;
  max: D extends "int64" | "uint64" ? bigint : number;
  min: D extends "int64" | "uint64" ? bigint : number;
  dtype: D;
}

/** The limits of an integer dtype. */
export const iinfo = define("iinfo", ["value"], <D extends DType>(type: D | NDArray<D>): IntegerInfo<D> => {
  const dtype = dtypeIn(type);
  if (!isInteger(dtype)) throw new DTypeError(named(`${dtype} is not an integer dtype. Use finfo for floats.`));
  const bits = 8 * bytesOf(dtype);
  const [min, max] = integerRange(dtype).map((limit) => (bits < 64 ? Number(limit) : limit));
  return { bits, max, min, dtype } as IntegerInfo<D>;
});

/** The dtype in which dtypes, arrays and numbers meet. As in arithmetic, a plain number takes the dtype of the others. */
export const resultType = define(
  "resultType",
  ["value", "rest"],
  (...operands: (DType | NDArray | Scalar)[]): DType => {
    if (operands.length === 0) throw new TypeError(named("give at least one dtype, array or number."));
    const isTyped = (x: unknown): x is DType | NDArray => typeof x === "string" || x instanceof NDArray;
    const typed = operands.filter(isTyped).map(dtypeIn).reduce(promote, "bool");
    const plain = operands
      .filter((x) => !isTyped(x))
      .map(dtypeOfScalar)
      .reduce(promote, "bool");
    if (typed === "bool") return plain;
    return isComplex(plain) ? complexOf(isInexact(typed) ? typed : plain) : typed;
  },
);

const CASTINGS = ["no", "equiv", "safe", "same_kind", "unsafe"] as const;
const KIND_ORDER: readonly DTypeKind[] = ["bool", "unsigned", "signed", "float", "complex"];

/** Whether NumPy's rule allows a conversion. By default that is "safe", which allows those that promotion makes. */
export const canCast = define(
  "canCast",
  ["value", "value", ["casting"]],
  (from: DType | NDArray, to: DType, options: { casting?: (typeof CASTINGS)[number] } = {}): boolean => {
    const [source, target] = [dtypeIn(from), checkDType(to)];
    const casting = checkChoice("casting", options.casting ?? "safe", CASTINGS);
    if (casting === "safe") return promote(source, target) === target;
    if (casting === "same_kind")
      return KIND_ORDER.indexOf(DTYPES[source].kind) <= KIND_ORDER.indexOf(DTYPES[target].kind);
    return casting === "unsafe" || source === target;
  },
);

const KINDS = {
  "signed integer": ["signed"],
  "unsigned integer": ["unsigned"],
  integral: ["signed", "unsigned"],
  "real floating": ["float"],
  "complex floating": ["complex"],
  numeric: ["signed", "unsigned", "float", "complex"],
} satisfies Record<string, DTypeKind[]>;

type Kind = DType | keyof typeof KINDS;

/** Whether a dtype is a given one or of a given kind, such as "integral" or "real floating", or any of a list of those. */
export const isdtype = define("isdtype", ["value", "value"], (dtype: DType, kind: Kind | readonly Kind[]): boolean => {
  const own = DTYPES[checkDType(dtype)].kind;
  const kinds = [kind].flat().map((each) => checkChoice<string>("kind", each, [...Object.keys(KINDS), ...ALL_DTYPES]));
  return kinds.some((each) => each === dtype || (KINDS as Record<string, DTypeKind[]>)[each]?.includes(own));
});
