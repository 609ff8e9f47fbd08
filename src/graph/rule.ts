// What a primitive is lowered to. A rule says where it reads and what it computes, and nothing of loops.
import type { FaultExplainer } from "../device/faults.js";
import type { Builder } from "../ir/builder.js";
import type { ScalarType } from "../ir/kernel.js";
import type { Element } from "../ir/ops/complex.js";
import type { Reducer } from "../ir/ops/reducers.js";
import type { Value } from "../ir/value.js";
import type { Routine } from "./routine.js";
import type { Bound, Coords, Index } from "./symbolic.js";

/** One element of one input. */
export interface Read {
  readonly input: number;
  readonly at: Coords;
}

interface Common {
  /** Shown in kernels' names. */
  readonly name: string;
  /**
   * A node's `numbers` are passed at launch, so that new values compile nothing. First come offsets, each from 0 to the
   * limit given here, which the functions below receive as indices.
   */
  readonly offsetLimits?: readonly number[];
  /** For a write: names the elements of input 0 that it replaces, if they are fixed. An earlier write to just those is dead. */
  readonly overwrites?: string;
  /** The types of the rest of a node's `numbers`. */
  readonly scalarTypes?: readonly ScalarType[];
  /** Makes the error for a `fail` on the device. */
  readonly explainFault?: FaultExplainer;
}

/** Any of these values may be a vector, of neighbouring elements, and the others scalars. */
export interface MapOperands {
  readonly b: Builder;
  /** One for each read. */
  readonly args: readonly Element[];
  readonly scalars: readonly Value[];
  /** One int32 or int64 for each of the rule's `indices`. */
  readonly indices: readonly Value[];
  /** Whether all the rule's `bounds` hold. */
  readonly inside: Value;
  /** Reports an error, with an integer for its message, if `condition` holds. */
  fail(condition: Value, value: Value, site?: number): void;
}

/** Each element is a function of a fixed list of input elements. */
export interface MapRule extends Common {
  readonly kind: "map";
  /** In additions, roughly. */
  readonly cost: number;
  /** By default, each input is read at the same place, broadcast. */
  reads?(at: Coords, offsets: Coords): readonly Read[];
  indices?(at: Coords, offsets: Coords): Coords;
  bounds?(at: Coords, offsets: Coords): readonly Bound[];
  /** Absent for a view, whose element is the one that it reads. */
  emit?(operands: MapOperands): Element;
  /** Whether this view has the very bytes of its input, as a reshape does. */
  readonly sameBytes?: boolean;
}

/** Each element comes from one of two reads. Only that one is made, so the other may be out of range. */
export interface ChooseRule extends Common {
  readonly kind: "choose";
  choose(at: Coords, offsets: Coords): { bounds: readonly Bound[]; inside: Read; outside: Read };
}

/** Input 0 is read at places that depend on integer inputs. */
export interface GatherRule extends Common {
  readonly kind: "gather";
  /** The length of the axis that each pick indexes. Picks are known to be in range. */
  readonly lengths: readonly number[];
  picks(at: Coords): readonly Read[];
  source(at: Coords, picked: Coords): Coords;
}

export interface ReduceRule extends Common {
  readonly kind: "reduce";
  /** How many positions each result folds. At least 1. */
  readonly length: number;
  readonly reducer: Reducer;
  reads(at: Coords, position: Index): readonly Read[];
  /** The indices that the reducer's `lift` gets. By default, the position itself. */
  indices?(at: Coords, position: Index): Coords;
  /** If set, the result at `[part, ...]` folds only this many positions, from `part * chunk` on. */
  readonly chunk?: number;
  /** Set by the scheduler: see `codegen/fixed-order.ts`. */
  readonly fixedOrder?: boolean;
}

/** Kernels of its own, such as a sort's. */
export interface RoutineRule extends Common, Routine {
  readonly kind: "routine";
}

/** A routine's second or later result. Its input is the node of the first. */
export interface ResultRule extends Common {
  readonly kind: "result";
  readonly position: number;
}

export type Rule = MapRule | ChooseRule | GatherRule | ReduceRule | RoutineRule | ResultRule;

export const isView = (rule: Rule | undefined): boolean => rule?.kind === "map" && !rule.emit;

/** A view whose element `at` is its input's at `source(at)`. */
export const view = (source: (at: Coords, offsets: Coords) => Coords, more?: Partial<MapRule>): MapRule => ({
  kind: "map",
  name: "view",
  cost: 0,
  reads: (at, offsets) => [{ input: 0, at: source(at, offsets) }],
  ...more,
});
