// The rules of dtype.ts again for the type checker, so that a result's dtype is known at compile time.
import type { ComplexDType, DType, FloatDType, RealDType, SignedDType, TypedArray, UnsignedDType } from "./dtype.js";

type Inexact = FloatDType | ComplexDType;
type Narrow = "bool" | "int8" | "uint8" | "int16" | "uint16" | "float32" | "complex64";
type Widest<U, Order> = Order extends [infer First, ...infer Rest]
  ? First extends U
    ? First
    : Widest<U, Rest>
  : never;
type SignedFor<D> = D extends "uint8" ? "int16" : D extends "uint16" ? "int32" : D extends "uint32" ? "int64" : D;

/** The dtype that a float function gives for `D`. */
export type InexactOf<D extends DType> = D extends Inexact ? D : D extends Narrow ? "float32" : "float64";

/** The dtype of a quotient or mean of `D`. */
export type QuotientOf<D extends DType> = D extends Inexact ? D : "float64";

/** The real dtype of `D`'s parts. */
export type PartOf<D extends DType> = D extends "complex64" ? "float32" : D extends "complex128" ? "float64" : D;

/** The complex dtype that holds `D`. */
export type ComplexOf<D extends DType> = D extends Narrow ? "complex64" : "complex128";

/** The dtype of a sum or product of `D`. */
export type SumOf<D extends DType> = D extends Inexact ? D : D extends UnsignedDType ? "uint64" : "int64";

type PromoteInexact<U> = [Extract<U, ComplexDType>] extends [never]
  ? [U] extends [Narrow]
    ? "float32"
    : "float64"
  : [U] extends [Narrow]
    ? "complex64"
    : "complex128";

type PromoteExact<U> = [Extract<U, SignedDType>] extends [never]
  ? Widest<U, ["uint64", "uint32", "uint16", "uint8", "bool"]>
  : "uint64" extends U
    ? "float64"
    : Widest<SignedFor<U>, ["int64", "int32", "int16", "int8"]>;

/** The dtype in which `A` and `B` meet. */
export type Promote<A extends DType, B extends DType> = A extends unknown
  ? B extends unknown
    ? Extract<[Extract<A | B, Inexact>] extends [never] ? PromoteExact<A | B> : PromoteInexact<A | B>, DType>
    : never
  : never;

/** The dtype of a typed array. */
export type DTypeOfTyped<T> = T extends Uint8ClampedArray
  ? "uint8"
  : { [D in Exclude<RealDType, "bool">]: T extends TypedArray<D> ? D : never }[Exclude<RealDType, "bool">];
