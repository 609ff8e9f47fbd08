// The 15 element types, their host arrays, and NumPy's rules for combining them.

export type SignedDType = "int8" | "int16" | "int32" | "int64";
export type UnsignedDType = "uint8" | "uint16" | "uint32" | "uint64";
/** The signed and unsigned integers. */
export type IntegerDType = SignedDType | UnsignedDType;
/** The floats of 2 bytes. They are computed in float32, and rounded after each operation. */
export type HalfDType = "float16" | "bfloat16";
/** The floats that kernels compute in. */
export type Precision = "float32" | "float64";
/** The real floating-point dtypes. */
export type FloatDType = HalfDType | Precision;
/** Pairs of float32 and of float64. */
export type ComplexDType = "complex64" | "complex128";
/** Every dtype that is not complex. */
export type RealDType = "bool" | IntegerDType | FloatDType;
/** The type of an array's elements. */
export type DType = RealDType | ComplexDType;

interface HostArrays {
  bool: Uint8Array;
  int8: Int8Array;
  uint8: Uint8Array;
  int16: Int16Array;
  uint16: Uint16Array;
  int32: Int32Array;
  uint32: Uint32Array;
  int64: BigInt64Array;
  uint64: BigUint64Array;
  float32: Float32Array;
  float64: Float64Array;
  complex64: Float32Array;
  complex128: Float64Array;
  float16: Float32Array;
  bfloat16: Float32Array;
}

/** The typed array that holds a dtype on the host. Complex data is interleaved, and halves are float32 there. */
export type TypedArray<D extends DType = DType> = HostArrays[D];

/** An array in host memory, row-major. */
export interface HostArray<D extends DType = DType> {
  data: TypedArray<D>;
  shape: number[];
  dtype: D;
}

export type DTypeKind = "bool" | "signed" | "unsigned" | "float" | "complex";

interface DTypeFacts {
  readonly kind: DTypeKind;
  readonly bytes: number;
  readonly Host: {
    new (length: number): TypedArray;
    new (buffer: ArrayBuffer, byteOffset?: number, length?: number): TypedArray;
  };
}

export const DTYPES: Readonly<Record<DType, DTypeFacts>> = {
  bool: { kind: "bool", bytes: 1, Host: Uint8Array },
  int8: { kind: "signed", bytes: 1, Host: Int8Array },
  uint8: { kind: "unsigned", bytes: 1, Host: Uint8Array },
  int16: { kind: "signed", bytes: 2, Host: Int16Array },
  uint16: { kind: "unsigned", bytes: 2, Host: Uint16Array },
  int32: { kind: "signed", bytes: 4, Host: Int32Array },
  uint32: { kind: "unsigned", bytes: 4, Host: Uint32Array },
  int64: { kind: "signed", bytes: 8, Host: BigInt64Array },
  uint64: { kind: "unsigned", bytes: 8, Host: BigUint64Array },
  float32: { kind: "float", bytes: 4, Host: Float32Array },
  float64: { kind: "float", bytes: 8, Host: Float64Array },
  complex64: { kind: "complex", bytes: 8, Host: Float32Array },
  complex128: { kind: "complex", bytes: 16, Host: Float64Array },
  float16: { kind: "float", bytes: 2, Host: Float32Array },
  bfloat16: { kind: "float", bytes: 2, Host: Float32Array },
};

export const ALL_DTYPES = Object.keys(DTYPES) as readonly DType[];

/** Each small operation asks several times, and a comparison is much quicker than the table. */
export const bytesOf = (dtype: DType): number =>
  dtype === "float64" ? 8 : dtype === "float32" ? 4 : DTYPES[dtype].bytes;
export const isSigned = (dtype: DType): dtype is SignedDType => DTYPES[dtype].kind === "signed";
export const isUnsigned = (dtype: DType): dtype is UnsignedDType => DTYPES[dtype].kind === "unsigned";
export const isInteger = (dtype: DType): dtype is IntegerDType => isSigned(dtype) || isUnsigned(dtype);
export const isHalf = (dtype: DType): dtype is HalfDType => dtype === "float16" || dtype === "bfloat16";
export const isFloat = (dtype: DType): dtype is FloatDType =>
  dtype === "float32" || dtype === "float64" || isHalf(dtype);
export const isComplex = (dtype: DType): dtype is ComplexDType => dtype === "complex64" || dtype === "complex128";
export const isInexact = (dtype: DType): dtype is FloatDType | ComplexDType => isFloat(dtype) || isComplex(dtype);
export const is64BitInteger = (dtype: DType): dtype is "int64" | "uint64" => dtype === "int64" || dtype === "uint64";
export const needsFloat64 = (dtype: DType): boolean => dtype === "float64" || dtype === "complex128";

export const signedOfBytes = (bytes: number): SignedDType => `int${bytes * 8}` as SignedDType;
export const unsignedOfBytes = (bytes: number): UnsignedDType => `uint${bytes * 8}` as UnsignedDType;

/** The type that kernels compute in: that of a complex dtype's parts, float32 for a half, and else the dtype itself. */
export function partOf(dtype: DType): RealDType {
  if (dtype === "complex64" || isHalf(dtype)) return "float32";
  return dtype === "complex128" ? "float64" : dtype;
}

/** The type of the numbers that hold a dtype in memory. */
export const storedTypeOf = (dtype: DType): RealDType =>
  dtype === "bool" ? "uint8" : isHalf(dtype) ? "uint16" : partOf(dtype);

/** How many host numbers one element takes. */
export const partCount = (dtype: DType): 1 | 2 => (isComplex(dtype) ? 2 : 1);

/** The type of each of an element's parts. */
export const partTypesOf = (dtype: DType): RealDType[] => Array(partCount(dtype)).fill(partOf(dtype));

/** The type that holds every position along an axis of `length`, and the length itself. */
export const positionTypeFor = (length: number): "int32" | "int64" => (length < 2 ** 31 ? "int32" : "int64");

/** The least and greatest value of an integer or bool dtype. */
export function integerRange(dtype: DType): readonly [bigint, bigint] {
  if (dtype === "bool") return [0n, 1n];
  const count = 1n << BigInt(bytesOf(dtype) * 8);
  return isSigned(dtype) ? [-count / 2n, count / 2n - 1n] : [0n, count - 1n];
}

/** The dtype that a float function gives: the smallest inexact one that NumPy deems to hold `dtype`. */
export function inexactOf(dtype: DType): FloatDType | ComplexDType {
  if (isInexact(dtype)) return dtype;
  return bytesOf(dtype) <= 2 ? "float32" : "float64";
}

/** The dtype of a quotient or mean: integers and bools count as float64. */
export const quotientOf = (dtype: DType): FloatDType | ComplexDType => (isInexact(dtype) ? dtype : "float64");

export const complexOf = (dtype: DType): ComplexDType => (needsFloat64(inexactOf(dtype)) ? "complex128" : "complex64");

/** NumPy's `promote_types`. bfloat16 goes as float16 does, and the two meet in float32. */
export function promote(a: DType, b: DType): DType {
  if (a === b || b === "bool") return a;
  if (a === "bool") return b;
  if (isHalf(a) && bytesOf(b) === 1) return a;
  if (isHalf(b) && bytesOf(a) === 1) return b;
  if (isInexact(a) || isInexact(b)) {
    const part = needsFloat64(inexactOf(a)) || needsFloat64(inexactOf(b)) ? "float64" : "float32";
    return isComplex(a) || isComplex(b) ? complexOf(part) : part;
  }
  if (isSigned(a) === isSigned(b)) return bytesOf(a) > bytesOf(b) ? a : b;
  const [signed, unsigned] = isSigned(a) ? [a, b] : [b, a];
  return unsigned === "uint64" ? "float64" : signedOfBytes(Math.max(bytesOf(signed), 2 * bytesOf(unsigned)));
}

/** A zeroed typed array for `size` elements of `dtype`. */
export function hostArrayOf<D extends DType>(dtype: D, size: number): TypedArray<D> {
  return new DTYPES[dtype].Host(size * partCount(dtype)) as TypedArray<D>;
}

// By tag rather than by constructor, so that a Buffer or an array from another realm is known too.
const DTYPE_BY_TAG = new Map<unknown, RealDType>([
  ...ALL_DTYPES.filter((dtype) => dtype !== "bool").map((dtype) => [DTYPES[dtype].Host.name, partOf(dtype)] as const),
  ["Uint8ClampedArray", "uint8"],
]);

/** The dtype of a typed array, or undefined for any other value. */
export function dtypeOfTypedArray(value: unknown): RealDType | undefined {
  return ArrayBuffer.isView(value) ? DTYPE_BY_TAG.get((value as TypedArray)[Symbol.toStringTag]) : undefined;
}

/** `instanceof` misses one from another realm, as under Jest. */
export const isArrayBuffer = (value: unknown): value is ArrayBuffer =>
  /^\[object (Shared)?ArrayBuffer]$/.test(Object.prototype.toString.call(value));

export const asBytes = (view: ArrayBufferView): Uint8Array =>
  new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

/** Bytes that say nothing of their elements' type, or a `Buffer`. */
export type RawBytes = ArrayBufferLike | ArrayBufferView;

/** The bytes of a buffer or of a view of one, from any realm, and undefined for any other value. */
export function bytesIn(value: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(value)) return asBytes(value);
  return isArrayBuffer(value) ? new Uint8Array(value) : undefined;
}

// The same rules again for the type checker, so that a result's dtype is known at compile time.

type Inexact = FloatDType | ComplexDType;
type Narrow = "bool" | "int8" | "uint8" | "int16" | "uint16" | HalfDType | "float32" | "complex64";
type Widest<U, Order> = Order extends [infer First, ...infer Rest]
  ? First extends U
    ? First
    : Widest<U, Rest>
  : never;
type SignedFor<D> = D extends "uint8" ? "int16" : D extends "uint16" ? "int32" : D extends "uint32" ? "int64" : D;

/**
 * `D` if it is a real float, and else `Otherwise`. Put this way, the compiler decides it for a type parameter too, by its
 * bound, so a function that is generic in a float dtype needs no conversions.
 */
export type FloatOr<D extends DType, Otherwise extends DType> = D[] extends (infer Float extends FloatDType)[]
  ? Float & D
  : Otherwise;

/** The dtype that a float function gives for `D`. */
export type InexactOf<D extends DType> = FloatOr<D, D extends Inexact ? D : D extends Narrow ? "float32" : "float64">;

/** The dtype of a quotient or mean of `D`. */
export type QuotientOf<D extends DType> = FloatOr<D, D extends Inexact ? D : "float64">;

/** The real dtype of `D`'s parts. */
export type PartOf<D extends DType> = FloatOr<
  D,
  D extends "complex64" ? "float32" : D extends "complex128" ? "float64" : D
>;

/** The complex dtype that holds `D`. */
export type ComplexOf<D extends DType> = D extends Narrow ? "complex64" : "complex128";

/** The dtype of a sum or product of `D`. */
export type SumOf<D extends DType> = FloatOr<D, D extends Inexact ? D : D extends UnsignedDType ? "uint64" : "int64">;

type OneByte = "bool" | "int8" | "uint8";
export type PromoteNarrow<U> = [U] extends [OneByte | "float16"]
  ? "float16"
  : [U] extends [OneByte | "bfloat16"]
    ? "bfloat16"
    : "float32";

type PromoteInexact<U> = [Extract<U, ComplexDType>] extends [never]
  ? [U] extends [Narrow]
    ? PromoteNarrow<U>
    : "float64"
  : [U] extends [Narrow]
    ? "complex64"
    : "complex128";

type PromoteExact<U> = [Extract<U, SignedDType>] extends [never]
  ? Widest<U, ["uint64", "uint32", "uint16", "uint8", "bool"]>
  : "uint64" extends U
    ? "float64"
    : Widest<SignedFor<U>, ["int64", "int32", "int16", "int8"]>;

type PromoteEach<A extends DType, B extends DType> = A extends unknown
  ? B extends unknown
    ? Extract<[Extract<A | B, Inexact>] extends [never] ? PromoteExact<A | B> : PromoteInexact<A | B>, DType>
    : never
  : never;

type Identity<T> = (value: T) => T;

/** The dtype in which `A` and `B` meet. As in `FloatOr`, a real float meets itself at once. */
export type Promote<A extends DType, B extends DType> =
  ((both: A & B) => A | B) extends Identity<infer Float extends FloatDType> ? Float & A : PromoteEach<A, B>;

type HasTypedArray = Exclude<RealDType, "bool" | HalfDType>;

/** The dtype of a typed array. */
export type DTypeOfTyped<T> = T extends Uint8ClampedArray
  ? "uint8"
  : { [D in HasTypedArray]: T extends TypedArray<D> ? D : never }[HasTypedArray];
