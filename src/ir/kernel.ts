// The kernel IR: structured statements over typed values, each value a scalar or a short vector.
// Array expressions, routines and TypeScript functions all become this, and each back end prints it.
import type { RealDType } from "../core/dtype.js";
import type { Value } from "./value.js";

/** No value or memory has a half type. See `ops/half.ts`. */
export type ScalarType = RealDType;
export type Triple = readonly [number, number, number];

/** Functions that a back end takes from its driver or from `ir/maths`. Floats only; special values as in C99. */
// biome-ignore format: a list of words
export const MATHS_OPS = [
  "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt", "sin", "cos", "tan", "asin", "acos", "atan",
  "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "erf", "erfc", "tgamma", "lgamma", "pow", "atan2", "hypot", "fmod",
] as const;
export type MathsOp = (typeof MATHS_OPS)[number];

const MATHS_NAMES = new Set<string>(MATHS_OPS);
export const isMathsOp = (op: string): op is MathsOp => MATHS_NAMES.has(op);

/** Lane-wise operations. All operands have the same type and lanes, except the bool condition of `select`. */
export type Primitive =
  // Integers wrap. Floats round as IEEE 754 says and are never contracted.
  | ("add" | "sub" | "mul" | "neg" | "abs" | "sqrt")
  // Integer add, sub and mul that the author knows not to overflow, which frees the compiler. For indices.
  | ("plus" | "minus" | "times")
  // Integer division truncates, and is undefined for a zero divisor and for MIN / -1. `rem` is for integers only.
  | ("div" | "rem")
  // `b < a ? b : a` and `a < b ? b : a`, so a NaN in `a` stays and one in `b` is passed over.
  | ("min" | "max")
  // `a * b + c` on floats, fused or not as the device likes, but always the same way on one device.
  | "mad"
  // Integers and bools. A shift count must be within the width; `shr` follows the type's sign.
  | ("and" | "or" | "xor" | "not" | "shl" | "shr")
  // Integers only. `mulhi` is the high half of the full product of two uint32.
  | ("mulhi" | "clz" | "popcount")
  | ("eq" | "ne" | "lt" | "le" | "select")
  // `rint` takes halves to even.
  | ("floor" | "ceil" | "trunc" | "rint")
  // Integers wrap, and bool becomes 0 or 1. Float to integer truncates and saturates, and NaN gives 0. Never to bool.
  | "cast"
  // The same bytes as another type, little-endian. The lanes may change if the total size doesn't.
  | "bitcast"
  // A scalar in every lane; one scalar for each lane; whether any lane of a bool vector is true.
  | ("splat" | "pack" | "anyLane")
  | MathsOp;

export type AtomicUpdate = "add" | "sub" | "min" | "max" | "and" | "or" | "xor" | "exchange" | "compareExchange";

/** Instructions that a device has only if its abilities say so. All items of a group must reach a collective one. */
const INTRINSICS = {
  /** Takes a uint32 and an int32 mask. Gives the uint32 of the member whose place differs from this one's by the mask. */
  subgroupShuffleXor: "collective",
  /** Takes an int32. Gives a uint32 with a bit for each member that agrees with this one on whether that is 0. */
  subgroupMatch: "collective",
  /** Orders the subgroup's accesses to local memory. Gives an int32 0. */
  subgroupBarrier: "collective",
  /**
   * Takes `left`, `right` and `sum`, and gives `sum + left × right`, where a subgroup of 32 holds each matrix between its
   * members. Member `4g + t` has rows g and g + 8 of the left and of the sum, column g of the right, every fourth depth
   * from t, and columns 2t and 2t + 1 of the sum. float32 factors are read as TF32, and their sum may round toward zero.
   */
  matrixMultiplyAdd: "collective",
  /** The nearest float32 with 11 significant bits. Scalar. */
  roundToTf32: "pure",
  /** A bool that turns true when the device is reset. */
  stopRequested: "volatile",
} as const;
export type Intrinsic = keyof typeof INTRINSICS;

export const isIntrinsic = (op: string): op is Intrinsic => op in INTRINSICS;

export const intrinsicKind = ({ op }: Instruction): (typeof INTRINSICS)[Intrinsic] | undefined =>
  isIntrinsic(op) ? INTRINSICS[op] : undefined;

/** A function in OpenCL C: a user's own, or one that the OpenCL back end brings in. Other back ends refuse it. */
export interface NativeFunction {
  readonly name: string;
  /** The whole definition. It is printed once, ahead of the kernel. */
  readonly source: string;
  /** Whether calls may be merged, moved and dropped. */
  readonly pure: boolean;
}

/** The widest vector, as in OpenCL C. */
export const MAX_LANES = 16;

export interface Memory {
  readonly kind: "memory";
  readonly name: string;
  /** Global and constant memory is a parameter. Local memory is one group's, private memory one item's. */
  readonly space: "global" | "constant" | "local" | "private";
  /** Never bool: the builder keeps bools as uint8. */
  readonly type: ScalarType;
  /** In elements, for local and private memory, which starts out undefined. */
  readonly length: number;
  /** Memory that is not writable must not be reachable through a writable parameter of the same launch. */
  readonly writable: boolean;
  /** Stands for all global memory. Its index is a scalar: an `address` plus a number of bytes. */
  readonly isAnywhere?: boolean;
}

export interface ScalarParameter {
  readonly kind: "scalar";
  readonly name: string;
  /** Never bool. */
  readonly type: ScalarType;
}

export type Parameter = Memory | ScalarParameter;

/** A mutable register of one item. */
export interface Variable {
  readonly id: number;
  readonly type: ScalarType;
  readonly lanes: number;
}

export type Instruction =
  | { readonly op: Primitive | Intrinsic }
  /** The same in every lane. A bigint for 64-bit integers, else a number; bools are 0 and 1. */
  | { readonly op: "const"; readonly value: number | bigint }
  | { readonly op: "parameter"; readonly parameter: ScalarParameter }
  /** The item's place in the launch, as an int32. */
  | { readonly op: "localId" | "groupId" | "groupCount"; readonly dimension: number }
  | { readonly op: "get"; readonly variable: Variable }
  /** Where a buffer starts, as the device's `addressType`. */
  | { readonly op: "address"; readonly memory: Memory }
  /**
   * Takes an int32 or int64 element index. A scalar index reads consecutive lanes, and `aligned` promises that it is a
   * multiple of their number. A vector index gathers. A `volatile` one, of a scalar, sees what other groups store.
   */
  | { readonly op: "load"; readonly memory: Memory; readonly aligned: boolean; readonly volatile?: boolean }
  /**
   * Takes index, value and, to compare, the expected value, and gives the old value. Scalar, on 32 or 64 bits. Floats
   * are compared by their bits, and can only be exchanged, or with `floatAtomics` added in global memory. An add of
   * 64-bit integers `inHalves` needs only 32-bit atomics, but gives no old value.
   */
  | { readonly op: "atomic"; readonly memory: Memory; readonly update: AtomicUpdate; readonly inHalves?: boolean }
  /** Picks lanes from its operands laid end to end. One pick gives a scalar. */
  | { readonly op: "shuffle"; readonly picks: readonly number[] }
  | { readonly op: "native"; readonly callee: NativeFunction }
  /** A pure function of scalars, whose last parameter is a buffer for its result. Only `legalise/` makes these. */
  | { readonly op: "call"; readonly subroutine: Kernel };

/** Names a block or loop for `break`. */
export interface Label {
  readonly id: number;
  /** Marks a block that is left only on failure, when results no longer matter: other items may leave it too. */
  readonly fatal?: boolean;
}

export type Statement =
  /** Defines a value, for the statements after it in this body and for those nested in them. */
  | Value
  | { readonly kind: "set"; readonly variable: Variable; readonly value: Value }
  /** Indexes as a load does. A vector index scatters, in lane order. */
  | {
      readonly kind: "store";
      readonly memory: Memory;
      readonly index: Value;
      readonly value: Value;
      readonly aligned: boolean;
    }
  | { readonly kind: "if"; readonly condition: Value; readonly whenTrue: Body; readonly whenFalse: Body }
  /** A loop repeats until a `break` leaves it; a block runs once. */
  | { readonly kind: "loop" | "block"; readonly label: Label; readonly body: Body }
  | { readonly kind: "break"; readonly label: Label }
  /** Waits for the whole group, and orders its local and global memory accesses. */
  | { readonly kind: "barrier" };

export type Body = readonly Statement[];

/** A launch runs `body` once for each item of each group. Groups run in any order, possibly all on one thread. */
export interface Kernel {
  readonly name: string;
  readonly groupSize: Triple;
  readonly parameters: readonly Parameter[];
  /** Local and private memory. */
  readonly scratch: readonly Memory[];
  readonly variables: readonly Variable[];
  readonly body: Body;
  /** Where loops depend on data: the position of a parameter that gives about what one group costs, as in `cost.ts`. */
  readonly costParameter?: number;
  /** Whether it is for small work, which a device that `sharesHostMemory` leaves to the calling thread. */
  readonly isSmall?: boolean;
}

export const bodiesOf = (s: Statement): Body[] =>
  s.kind === "if" ? [s.whenTrue, s.whenFalse] : s.kind === "loop" || s.kind === "block" ? [s.body] : [];

/** Whether `test` holds for any statement, at any depth. */
export const contains = (body: Body, test: (statement: Statement) => boolean): boolean =>
  body.some((s) => test(s) || bodiesOf(s).some((inner) => contains(inner, test)));

export const hasBarrier = (statement: Statement): boolean => contains([statement], ({ kind }) => kind === "barrier");

/** Calls `visit` on every statement, outer ones first. */
export function walk(body: Body, visit: (statement: Statement) => void): void {
  for (const statement of body) {
    visit(statement);
    if (statement.kind === "if") {
      walk(statement.whenTrue, visit);
      walk(statement.whenFalse, visit);
    } else if (statement.kind === "loop" || statement.kind === "block") walk(statement.body, visit);
  }
}

/** The values that a statement itself reads. */
export function operandsOf(statement: Statement): readonly Value[] {
  switch (statement.kind) {
    case "value":
      return statement.args;
    case "set":
      return [statement.value];
    case "store":
      return [statement.index, statement.value];
    case "if":
      return [statement.condition];
    default:
      return [];
  }
}

export const usesSubgroups = ({ body }: Kernel): boolean =>
  contains(body, (s) => s.kind === "value" && intrinsicKind(s.instruction) === "collective");

export const checksForStop = ({ body }: Kernel): boolean =>
  contains(body, (s) => s.kind === "value" && s.instruction.op === "stopRequested");

export const usesFloat64 = ({ parameters, scratch, body }: Kernel): boolean =>
  [...parameters, ...scratch].some(({ type }) => type === "float64") ||
  contains(body, (s) => s.kind === "value" && s.type === "float64");
