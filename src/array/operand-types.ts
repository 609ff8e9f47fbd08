// The dtypes of element-wise results, for the type checker.
import type { DType, FloatOr, HalfDType, Promote } from "../core/dtype.js";
import type { BINARY_OPS, BinaryName, UNARY_OPS, UnaryName } from "../ir/ops/table.js";
import type { ResultOf } from "../ir/ops/typing.js";
import type { NDArray } from "./ndarray.js";
import type { Operand } from "./operands.js";
import type { Complex } from "./scalar.js";

type DTypeOfScalar<S> = S extends number
  ? "float64"
  : S extends bigint
    ? "int64"
    : S extends boolean
      ? "bool"
      : "complex128";
type WithScalar<D extends DType, S> = S extends Complex
  ? D extends HalfDType | "float32" | "complex64"
    ? "complex64"
    : "complex128"
  : FloatOr<D, D extends "bool" ? DTypeOfScalar<S> : D>;
export type With<D extends DType, B> = B extends { readonly dtype: infer E extends DType }
  ? Promote<D, E>
  : WithScalar<D, B>;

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
    ? FloatOr<Meeting, [Operands] extends [{ readonly dtype: "int8" | "int16" | "uint16" }] ? "float32" : Meeting>
    : Meeting
>[Binary[Name]["typing"]];

export interface UnaryFunction<Name extends UnaryName> {
  <A extends Operand>(a: A): NDArray<ResultOf<Common<A, boolean>>[Unary[Name]["typing"]]>;
  /** The type of the method. */
  method?: <D extends DType>(this: NDArray<D>) => NDArray<ResultOf<D>[Unary[Name]["typing"]]>;
}

export interface BinaryFunction<Name extends BinaryName> {
  <A extends Operand, B extends Operand>(a: A, b: B): NDArray<BinaryResult<Name, Common<A, B>, A | B>>;
  /** The type of the method. */
  method?: <D extends DType, B extends Operand>(
    this: NDArray<D>,
    b: B,
  ) => NDArray<BinaryResult<Name, With<D, B>, NDArray<D> | B>>;
}
