// What the graph knows of an operation. Each primitive is defined once, in `ops/`.

import type { DType } from "../core/dtype.js";
import type { Shape } from "../core/shape.js";
import type { Traits } from "../device/backend.js";
import type { Rule } from "./rule.js";
import type { Strided, Tape } from "./tape.js";

export interface ArrayType {
  readonly shape: Shape;
  readonly dtype: DType;
}

/**
 * Plans are found by the value of a node's params, so those are plain data: numbers, strings, booleans, and lists and
 * records of them. Anything else must be `identified`. What may change without a new kernel is in the node's numbers.
 */
export interface Definition<Params> {
  readonly name: string;
  /** A view only moves elements about. A pointwise operation reads its inputs at the place that it writes. */
  readonly kind: "view" | "pointwise" | "reduction" | "routine" | "other";
  /** Whether it has a meaning only in the body of a loop. */
  readonly isTracedOnly?: boolean;
  /** The result's shape and dtype. It runs for every node, as it is recorded. */
  type(inputs: readonly ArrayType[], params: Params): ArrayType;
  /** Those of a routine's second and later results. */
  moreTypes?(inputs: readonly ArrayType[], params: Params): readonly ArrayType[];
  /** Whether its kernels may find an error, which its rule's `explainFault` then words. */
  mayFail?(params: Params): boolean;
  /** How to compute it in a plan, which is when this runs. Without it, it is always interpreted. */
  lower?(inputs: readonly ArrayType[], params: Params, result: ArrayType): Rule;
  /** Writes it onto the tape, and gives where its elements then are. A view only says where they are. */
  interpret?(tape: Tape, node: Operation<Params>): Strided;
  /** How many positions that goes through, if not one for each element. Infinity if it can't be interpreted. */
  positions?(node: Operation<Params>): number;
  /** For a view: whether it is no broadcast, and its last axis is not its input's. */
  turns?(node: Operation<Params>): boolean;
  /** In additions for each of those, roughly. */
  cost?(node: Operation<Params>): number;
}

/** A node, as its primitive sees it. */
export interface Operation<Params> extends ArrayType {
  readonly size: number;
  readonly params: Params;
  readonly inputs: readonly (ArrayType & { readonly size: number })[];
  readonly numbers: readonly (number | bigint)[];
  readonly placement: { readonly device: { readonly traits: Traits } };
}

export interface Identified {
  readonly id: number;
}

export type Primitive<Params = never> = Definition<Params> & Identified;

let lastId = 0;

/** Makes an object count by its identity among a node's params. That is also faster than comparing its fields. */
export const identified = <T extends object>(value: T): T & Identified => Object.assign(value, { id: ++lastId });

/** All primitives have the same fields, so that V8 reads them as fast as those of one class. */
export function primitive<Params>(definition: Definition<Params>): Primitive<Params> {
  const { name, kind, isTracedOnly, type, moreTypes, mayFail, lower, interpret, positions, cost, turns } = definition;
  return identified({ name, kind, isTracedOnly, type, moreTypes, mayFail, lower, interpret, positions, cost, turns });
}

/** Stands for a routine's result at this position, from 1 on. Its input is the node of the first. */
export const laterResult = primitive<ArrayType & { readonly position: number }>({
  name: "result",
  kind: "other",
  type: (_, type) => type,
  lower: (_, { position }) => ({ kind: "result", name: "result", position }),
});
