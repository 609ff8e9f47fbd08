// The scheduler's own copy of a graph. It has the nodes' structure and none of their data, so a plan can be reused.

import { hasFixedOrder, rounds } from "../codegen/fixed-order.js";
import { bytesOf, type DType } from "../core/dtype.js";
import { type Shape, sizeOf } from "../core/shape.js";
import type { Traits } from "../device/backend.js";
import { findGrain, type Grain } from "../graph/grain.js";
import type { Node } from "../graph/node.js";
import type { ArrayType } from "../graph/primitive.js";
import type { Slot } from "../graph/routine.js";
import { isView, type MapRule, type Read, type ReduceRule, type Rule } from "../graph/rule.js";
import {
  type Bound,
  broadcastCoords,
  type Coords,
  Index,
  type IndexVariable,
  newVariable,
  ZERO,
} from "../graph/symbolic.js";
import { FUSION, REDUCTION } from "./choose/tuning.js";

/** Costs are summed as if nothing were shared, so they need a cap. */
const MAX_COST = 10_000;

export class ScheduleNode {
  readonly shape: Shape;
  readonly dtype: DType;
  readonly size: number;
  /** The place of its graph node in the walk, or -1 if the scheduler made it. */
  readonly position: number;
  /** Undefined for data that is already there. */
  rule: Rule | undefined;
  inputs: readonly ScheduleNode[] = [];
  /** A routine's further results. */
  siblings: readonly ArrayType[] = [];
  readonly offsetVariables: readonly IndexVariable[];
  readonly offsets: Coords;
  /** The cost of one element, with all that leads to it back to the nearest input, long reduction or routine. */
  cost = 1;
  /** The longest chain of reductions that leads here. Reductions of one level are independent of each other. */
  level = 0;
  /** The size of the largest array that goes into one element of this one. */
  sourceSize: number;
  /** See `graph/grain.ts`. */
  grain: Grain = "rows";
  chain = 0;
  /** The latest reduction that this node is, or follows from. */
  reduction: ScheduleNode | undefined;
  /** From its `Spread`. */
  chains: number | undefined;
  /** Whether the result has to outlive the plan. */
  wanted = false;
  /** Set once it is decided that the node gets a buffer, with the reason. */
  slot: Slot | undefined;
  reason = "";

  constructor(type: ArrayType, position: number, rule: Rule | undefined, inputs: readonly ScheduleNode[]) {
    this.shape = type.shape;
    this.dtype = type.dtype;
    this.size = this.sourceSize = sizeOf(type.shape);
    this.position = position;
    this.offsetVariables = rule?.offsetLimits?.map((limit) => newVariable(0, limit, true)) ?? [];
    this.offsets = this.offsetVariables.map(Index.of);
    if (rule) this.define(rule, inputs);
  }

  define(rule: Rule, inputs: readonly ScheduleNode[]): void {
    this.rule = rule;
    this.inputs = inputs;
    if (rule.kind === "routine" || rule.kind === "result") return;
    this.level = Math.max(0, ...inputs.map(({ level }) => level)) + Number(rule.kind === "reduce");
    this.reduction = rule.kind === "reduce" ? this : inputs.find(({ level }) => level === this.level)?.reduction;
    if (this.isLongReduction) return;
    this.sourceSize = Math.max(0, ...inputs.map(({ sourceSize }) => sourceSize));
    this.cost = Math.min(MAX_COST, this.elementCost);
  }

  /** The work for one element, with this node's own loop if it is a reduction. */
  get elementCost(): number {
    const origin = this.shape.map(() => ZERO);
    const { reads } = readsOf(this, origin, ZERO);
    const costs = reads.map(({ input }) => this.inputs[input].cost);
    const cost = this.rule?.kind === "choose" ? Math.max(...costs) : costs.reduce((sum, each) => sum + each, 0);
    return (cost + this.ownCost) * (this.rule?.kind === "reduce" ? (this.rule.chunk ?? this.rule.length) : 1);
  }

  get ownCost(): number {
    return this.rule?.kind === "map" ? this.rule.cost : 2;
  }

  get isView(): boolean {
    return isView(this.rule);
  }

  get isTableOfPairs(): boolean {
    return this.size >= FUSION.pairsGrowth * this.sourceSize;
  }

  /** Whether it folds pairs of short vectors, and so is best unrolled inside the loop over one side of the pairs. */
  get fitsRegisters(): boolean {
    const { rule, inputs } = this;
    if (rule?.kind !== "reduce" || !inputs[0].isTableOfPairs) return false;
    return rule.length * Math.max(4, bytesOf(inputs[0].dtype)) <= REDUCTION.registerBytes;
  }

  /** Whether it needs a loop and a schedule of its own, and can't be treated as a formula for each element. */
  get isLongReduction(): boolean {
    const { rule } = this;
    if (rule?.kind !== "reduce") return false;
    return (
      rule.chunk !== undefined || rule.length > REDUCTION.inline.length || this.size < REDUCTION.inline.fromResults
    );
  }
}

export function itemsOf(traits: Traits, nodes: readonly Node[]): ScheduleNode[] {
  const items: ScheduleNode[] = [];
  for (const node of nodes) {
    const type = { shape: node.shape, dtype: node.dtype };
    const inputs = node.inputs.map((input) => items[input.position]);
    const rule = node.op?.lower?.(inputs, node.params, type);
    // Two arrays that are updated in turn then make one chain, whose steps can share a kernel.
    if (rule?.overwrites && rule.overwrites === inputs[0].rule?.overwrites) inputs[0] = inputs[0].inputs[0];
    const isFixed = rule?.kind === "reduce" && hasFixedOrder(traits, node.size, rule.length);
    const item = new ScheduleNode(type, node.position, isFixed ? { ...rule, fixedOrder: true } : rule, inputs);
    if (rule) findGrain(item, node, inputs);
    item.siblings = node.siblings.map(({ shape, dtype }) => ({ shape, dtype }));
    items.push(item);
  }
  return items;
}

export function mapReads(node: ScheduleNode, rule: MapRule, at: Coords): readonly Read[] {
  return (
    rule.reads?.(at, node.offsets) ?? node.inputs.map(({ shape }, input) => ({ input, at: broadcastCoords(at, shape) }))
  );
}

/** What one element of a node reads, and the other indices that it works out. `position` is for a reduction. */
export function readsOf(node: ScheduleNode, at: Coords, position: Index): { reads: readonly Read[]; indices: Coords } {
  const { rule, offsets } = node;
  const indicesOf = (bounds: readonly Bound[] = []): Coords => bounds.map(({ index }) => index);
  switch (rule?.kind) {
    case "map":
      return {
        reads: mapReads(node, rule, at),
        indices: [...(rule.indices?.(at, offsets) ?? []), ...indicesOf(rule.bounds?.(at, offsets))],
      };
    case "choose": {
      const { bounds, inside, outside } = rule.choose(at, offsets);
      return { reads: [inside, outside], indices: indicesOf(bounds) };
    }
    case "gather": {
      const picked = rule.lengths.map((length) => Index.of(newVariable(0, length - 1)));
      return { reads: [...rule.picks(at), { input: 0, at: rule.source(at, picked) }], indices: [] };
    }
    case "reduce":
      return { reads: rule.reads(at, position), indices: [] };
    default:
      return { reads: [], indices: [] };
  }
}

/** Whether two reductions differ only in how they finish, as the partial results for the parts of one state do. */
export const sharesFold = (x: ScheduleNode, y: ScheduleNode): boolean =>
  (x.rule as ReduceRule).reads === (y.rule as ReduceRule).reads && x.inputs === y.inputs;

/** Whether it must add in the order of `codegen/fixed-order.ts`. */
export const keepsOrder = ({ fixedOrder, reducer }: ReduceRule): boolean => fixedOrder === true && rounds(reducer);

/** Whether its order is chosen for speed, and yet must not depend on what is stored. */
export const isLargeAndRounds = ({ fixedOrder, reducer }: ReduceRule): boolean => !fixedOrder && rounds(reducer);

export const readsTable = ({ inputs }: ScheduleNode): boolean => inputs.some(({ grain }) => grain === "table");

/** A variable for each axis. */
export const variablesOf = (shape: Shape): IndexVariable[] => shape.map((length) => newVariable(0, length - 1));
