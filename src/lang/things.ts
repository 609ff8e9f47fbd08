// What a JavaScript expression stands for while it is translated.
import type { Memory, ScalarType } from "../ir/kernel.js";
import type { Value } from "../ir/value.js";
import type { Read } from "./call.js";
import type { Cell } from "./cells.js";
import type { Range } from "./ranges.js";
import { refuse } from "./source.js";

/** An integer is its variable's value at the head of a loop, plus something. */
export interface Drift {
  readonly from: number;
  readonly by: Range;
}

export interface IntegerFacts {
  /** Integers with the same id are equal, so what a test shows of one holds for the other. */
  readonly id: number;
  readonly range: Range;
  readonly drift?: Drift;
}

/** An exact integer, as an int32, uint32 or int64. */
export interface Int extends IntegerFacts {
  readonly kind: "int";
  readonly value: Value;
  /** The same number, converted by the host. */
  readonly asFloat?: Value;
  /** Whether it may stand for `true` or `false`, which `===` would tell from 1 and 0. */
  readonly maybeBoolean?: boolean;
}

export interface Float {
  readonly kind: "float";
  readonly value: Value;
  /** A constant with all its digits. */
  readonly known?: number;
  /** The element as it was in memory, so that a vector's bits move unchanged whatever type floats have. */
  readonly element?: Value;
  /** The integers that were divided, so that rounding it is an integer division. */
  readonly quotient?: readonly [Int, Int];
  readonly maybeBoolean?: boolean;
}

/** What the outcome of a test shows of some integers. */
export type Bounds = readonly (readonly [id: number, range: Range])[];

export interface Bool {
  readonly kind: "bool";
  readonly value: Value;
  readonly whenTrue: Bounds;
  readonly whenFalse: Bounds;
}

/** The low 64 bits of a bigint, which are always right, and its sign, which is right if it is `exact`. */
export interface Big {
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

export interface TypedArrayThing {
  readonly kind: "array";
  readonly name: string;
  readonly memory: Memory;
  readonly length: Int;
  readonly lengthIn: Read<number>;
  /** Stores to a `Uint8ClampedArray` saturate, and those to a bool array give 0 or 1. */
  readonly flavour?: "clamped" | "bool";
  /** Told of each access, with the elements that it may touch. */
  readonly onRead?: () => void;
  readonly onWrite?: (elements: Range) => void;
}

/** How the value of an expression is used: as it is, only for its truth, or not at all. */
export type Use = "value" | "test" | "effect";

/** A function, an object from outside, or both. */
export interface ObjectThing {
  readonly kind: "object";
  readonly name: string;
  /** `site` names this call among all those of the kernel. */
  readonly call?: (args: readonly Thing[], site: string, use: Use) => Thing;
  readonly member?: (key: string) => Thing | undefined;
  /** For a typed array's constructor. */
  readonly elements?: Pick<TypedArrayThing, "flavour"> & { readonly type: ScalarType };
}

export type Numeric = Int | Float;
export type Thing = Numeric | Bool | Big | Tuple | TypedArrayThing | ObjectThing | { readonly kind: "undefined" };

export const UNDEFINED: Thing = { kind: "undefined" };

export const bool = (value: Value): Bool => ({ kind: "bool", value, whenTrue: [], whenFalse: [] });

export const builtIn = (name: string, call: NonNullable<ObjectThing["call"]>): ObjectThing => ({
  kind: "object",
  name,
  call,
});

/** An object with these members. One that is a function is only called when the member is asked for. */
export function namespace(name: string, members: Readonly<Record<string, () => Thing>>): ObjectThing {
  return { kind: "object", name, member: (key) => (Object.hasOwn(members, key) ? members[key]() : undefined) };
}

export function nameOf(thing: Thing = UNDEFINED): string {
  if (thing.kind === "array") return `the array ${thing.name}`;
  if (thing.kind === "object") return `${thing.call ? "the function" : "the object"} ${thing.name}`;
  if (thing.kind === "tuple") return thing.keys ? "an object" : `a tuple of ${thing.cells.length}`;
  return { int: "a number", float: "a number", bool: "a boolean", bigint: "a bigint", undefined: "undefined" }[
    thing.kind
  ];
}

export function expectArray(operation: string, thing: Thing | undefined): TypedArrayThing {
  return thing?.kind === "array" ? thing : refuse(`${operation} needs a typed array here, not ${nameOf(thing)}.`);
}
