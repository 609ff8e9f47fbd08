// Abstract values: what the translator knows of a JavaScript expression, with the IR that computes it.

import type { HalfDType } from "../core/dtype.js";
import type { Memory, ScalarType } from "../ir/kernel.js";
import type { Value } from "../ir/value.js";
import type { Cell } from "./cells.js";
import type { PassedNumbers } from "./checks.js";
import type { DataflowNode } from "./precision.js";
import type { ValueRange } from "./ranges.js";
import { refuse } from "./source.js";

/** Says that an integer is a variable's value at the head of a loop, whose id is `from`, plus a step in `by`. */
export interface Induction {
  readonly from: number;
  readonly by: ValueRange;
}

export interface IntegerFacts {
  /** Integers with the same id are equal, so what a test shows of one holds for the other. */
  readonly id: number;
  readonly range: ValueRange;
  readonly induction?: Induction;
}

/** An exact integer, as an int32, uint32 or int64. */
export interface Int extends IntegerFacts {
  readonly kind: "int";
  readonly value: Value;
  /** The same number as a float, where that is cheaper than converting it. */
  readonly asFloat?: Value;
  /** Builds the flag that says whether it is -0. Absent, or gives undefined, if it never is. */
  readonly negativeZero?: () => Value | undefined;
  /** Whether it may stand for `true` or `false`, which `===` would tell from 1 and 0. */
  readonly maybeBoolean?: boolean;
}

export interface Float {
  readonly kind: "float";
  readonly value: Value;
  /** A constant with all its digits. */
  readonly known?: number;
  /** Where it came from, which decides the types of those operations. */
  readonly node: DataflowNode;
  /** For a `value` of float64: the same number as a float32, made with no float64 on the way. */
  readonly asFloat32?: Value;
  /** For the result of an integer division that may be by zero: the integer that it is, if it is finite. */
  readonly integer?: { readonly int: Int; readonly finite: Value };
  /** The bigint that it was rounded from, so that it needs no float64 to be an index. */
  readonly bigint?: BigIntValue;
  /** The integers that were divided, so that rounding it is an integer division. */
  readonly quotient?: readonly [Int, Int];
  readonly maybeBoolean?: boolean;
}

/** The narrower ranges that some integers have, by id, when a test has come out one way. */
export type Bounds = readonly (readonly [id: number, range: ValueRange])[];

export interface Bool {
  readonly kind: "bool";
  readonly value: Value;
  readonly whenTrue: Bounds;
  readonly whenFalse: Bounds;
}

/** The low 64 bits of a bigint, which are always right, and its sign, which is right if it is `exact`. */
export interface BigIntValue {
  readonly kind: "bigint";
  readonly bits: Value;
  readonly negative: Value;
  readonly exact: Value;
}

/** An array literal or a vector, or with `keys`, an object literal. */
export interface Tuple {
  readonly kind: "tuple";
  readonly cells: readonly Cell[];
  readonly keys?: readonly string[];
}

export interface ArrayValue {
  readonly kind: "array";
  readonly name: string;
  readonly memory: Memory;
  readonly length: Int;
  /** Its length in one launch, for a message. */
  lengthIn(passed: PassedNumbers): number;
  /** Stores to a `Uint8ClampedArray` saturate, and those to a bool array give 0 or 1. Halves are kept as their bits. */
  readonly conversion?: "clamped" | "bool" | HalfDType;
  /** Told of each access, with the elements that it may touch. */
  readonly onRead?: () => void;
  readonly onWrite?: (elements: ValueRange) => void;
}

/** How the value of an expression is used: as it is, only for its truth, or not at all. */
export type ResultUse = "value" | "test" | "effect";

/** A function, an object from outside, or both. */
export interface ObjectValue {
  readonly kind: "object";
  readonly name: string;
  /** `site` names this call among all those of the kernel. */
  readonly call?: (args: readonly AbstractValue[], site: string, use: ResultUse) => AbstractValue;
  readonly member?: (key: string) => AbstractValue | undefined;
  /** For a typed array's constructor. */
  readonly elements?: Pick<ArrayValue, "conversion"> & { readonly type: ScalarType };
}

export type Numeric = Int | Float;
export type AbstractValue =
  Numeric | Bool | BigIntValue | Tuple | ArrayValue | ObjectValue | { readonly kind: "undefined" };

export const UNDEFINED: AbstractValue = { kind: "undefined" };

export const bool = (value: Value): Bool => ({ kind: "bool", value, whenTrue: [], whenFalse: [] });

export const builtIn = (name: string, call: NonNullable<ObjectValue["call"]>): ObjectValue => ({
  kind: "object",
  name,
  call,
});

/** An object with these members. One that is a function is only called when the member is asked for. */
export function namespace(name: string, members: Readonly<Record<string, () => AbstractValue>>): ObjectValue {
  return { kind: "object", name, member: (key) => (Object.hasOwn(members, key) ? members[key]() : undefined) };
}

export function nameOf(value: AbstractValue = UNDEFINED): string {
  if (value.kind === "array") return `the array ${value.name}`;
  if (value.kind === "object") return `${value.call ? "the function" : "the object"} ${value.name}`;
  if (value.kind === "tuple") return value.keys ? "an object" : `a tuple of ${value.cells.length}`;
  return { int: "a number", float: "a number", bool: "a boolean", bigint: "a bigint", undefined: "undefined" }[
    value.kind
  ];
}

export function expectArray(operation: string, value: AbstractValue | undefined): ArrayValue {
  return value?.kind === "array" ? value : refuse(`${operation} needs a typed array here, not ${nameOf(value)}.`);
}
