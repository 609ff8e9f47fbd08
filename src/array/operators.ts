// The element-wise functions and methods, with their types, all from the op table.
import { checkDType, type DType, integerRange, isInteger } from "../core/dtype.js";
import type { ComplexOf, Promote } from "../core/dtype-types.js";
import { BINARY_OPS, type BinaryName, UNARY_OPS, type UnaryName } from "../ir/ops/table.js";
import type { ResultOf } from "../ir/ops/typing.js";
import { applyComplex, applyWhere, astypeRule, binaryFunction, type Operand, unaryFunction } from "./elementwise.js";
import { addMethods, type NDArray, nodeOf } from "./ndarray.js";
import { record, recordReshape } from "./record.js";
import type { Complex } from "./scalar.js";

type DTypeOfScalar<S> = S extends number
  ? "float64"
  : S extends bigint
    ? "int64"
    : S extends boolean
      ? "bool"
      : "complex128";
type WithScalar<D extends DType, S> = D extends "bool"
  ? DTypeOfScalar<S>
  : S extends Complex
    ? D extends "float32" | "complex64"
      ? "complex64"
      : "complex128"
    : D;
type With<D extends DType, B> = B extends { readonly dtype: infer E extends DType } ? Promote<D, E> : WithScalar<D, B>;

/** The dtype in which two operands meet. */
export type Common<A, B> = A extends { readonly dtype: infer D extends DType }
  ? With<D, B>
  : B extends { readonly dtype: infer E extends DType }
    ? WithScalar<E, A>
    : Promote<DTypeOfScalar<A>, DTypeOfScalar<B>>;

type Unary = typeof UNARY_OPS;
type Binary = typeof BINARY_OPS;

/** The dtype of a binary op. A float function takes 16-bit integers in float32, though two of them may meet in int32. */
type BinaryResult<Name extends BinaryName, Meeting extends DType, Operands> = ResultOf<
  Binary[Name]["typing"] extends "float"
    ? [Operands] extends [{ readonly dtype: "int8" | "int16" | "uint16" }]
      ? "float32"
      : Meeting
    : Meeting
>[Binary[Name]["typing"]];

type UnaryFunctions = {
  [Name in keyof Unary]: <A extends Operand>(a: A) => NDArray<ResultOf<Common<A, boolean>>[Unary[Name]["typing"]]>;
};
type BinaryFunctions = {
  [Name in keyof Binary]: <A extends Operand, B extends Operand>(
    a: A,
    b: B,
  ) => NDArray<BinaryResult<Name, Common<A, B>, A | B>>;
};
type UnaryMethods = {
  [Name in keyof Unary]: <D extends DType>(this: NDArray<D>) => NDArray<ResultOf<D>[Unary[Name]["typing"]]>;
};
type BinaryMethods = {
  [Name in keyof Binary]: <D extends DType, B extends Operand>(
    this: NDArray<D>,
    b: B,
  ) => NDArray<BinaryResult<Name, With<D, B>, NDArray<D> | B>>;
};

/** The names of all element-wise functions of one operand and of two. */
export const elementwiseNames: { readonly unary: readonly UnaryName[]; readonly binary: readonly BinaryName[] } = {
  unary: Object.keys(UNARY_OPS) as UnaryName[],
  binary: Object.keys(BINARY_OPS) as BinaryName[],
};

const unary = Object.fromEntries(elementwiseNames.unary.map((name) => [name, unaryFunction(name)]));
const binary = Object.fromEntries(elementwiseNames.binary.map((name) => [name, binaryFunction(name)]));

// biome-ignore format: a list of words
export const {
  neg, abs, sign, sqrt, cbrt, square, exp, exp2, expm1, log, log2, log10, log1p, sin, cos, tan, sind, cosd, tand, cotd,
  asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh, erf, erfc, gamma, lgamma, floor, ceil, trunc, round,
  // biome-ignore lint/suspicious/noShadowRestrictedNames: these are the names of the API
  isNaN, isFinite,
  isInf, not, real, imag, conj, angle,
} = unary as unknown as UnaryFunctions;

// biome-ignore format: a list of words
export const {
  add, sub, mul, div, floorDiv, mod, rem, pow, atan2, hypot, minimum, maximum, eq, ne, lt, le, gt, ge,
  and, or, xor, shl, shr,
} = binary as unknown as BinaryFunctions;

/** Converts to another dtype. A float becomes an integer by truncating and saturating, and NaN becomes 0. */
export function astype<E extends DType>(a: NDArray, dtype: E): NDArray<E> {
  const node = nodeOf("astype", a);
  if (checkDType("astype", dtype) === node.dtype) return recordReshape(node, node.shape);
  return record(astypeRule(dtype), [node], node.shape, dtype);
}

/** `a` where the condition is true or non-zero, and `b` elsewhere. */
export function where<A extends Operand, B extends Operand>(
  condition: NDArray | boolean,
  a: A,
  b: B,
): NDArray<Common<A, B>> {
  return applyWhere(condition, a, b) as NDArray<Common<A, B>>;
}

const isNumber = (limit: unknown): limit is number | bigint => typeof limit === "number" || typeof limit === "bigint";

type Limited<D extends DType, B> = B extends null | undefined ? D : With<D, B>;

/** Limits each element to the range from `low` to `high`. Either may be null. */
export function clip<D extends DType, Low extends Operand | null, High extends Operand | null>(
  a: NDArray<D>,
  low: Low,
  high: High,
): NDArray<Limited<Limited<D, Low>, High>> {
  const node = nodeOf("clip", a);
  // As in NumPy, a limit beyond all that an integer dtype holds is no limit.
  const [least, greatest] = isInteger(node.dtype) ? integerRange(node.dtype) : [-Infinity, Infinity];
  const raised =
    low === null || (isNumber(low) && low < least) ? recordReshape(node, node.shape) : binary.maximum(a, low);
  const clipped = high === null || (isNumber(high) && high > greatest) ? raised : binary.minimum(raised, high);
  return clipped as NDArray<Limited<Limited<D, Low>, High>>;
}

/** A complex array from its real and imaginary parts. */
export function complex<A extends Operand, B extends Operand>(re: A, im: B): NDArray<ComplexOf<Common<A, B>>> {
  return applyComplex(re, im) as NDArray<ComplexOf<Common<A, B>>>;
}

declare module "./ndarray.js" {
  interface NDArray<D> extends UnaryMethods, BinaryMethods {
    astype<E extends DType>(dtype: E): NDArray<E>;
    where<A extends Operand, B extends Operand>(a: A, b: B): NDArray<Common<A, B>>;
    clip<E extends DType, Low extends Operand | null, High extends Operand | null>(
      this: NDArray<E>,
      low: Low,
      high: High,
    ): NDArray<Limited<Limited<E, Low>, High>>;
    complex<E extends DType, B extends Operand>(this: NDArray<E>, im: B): NDArray<ComplexOf<With<E, B>>>;
  }
}
addMethods({ ...unary, ...binary, astype, where, clip, complex });
