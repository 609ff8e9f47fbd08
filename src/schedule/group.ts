// A fusion group: the nodes that one kernel, or one routine, computes.
import { bytesOf } from "../core/dtype.js";
import type { Shape } from "../core/shape.js";
import { type Coords, Index, type IndexVariable, keyOf } from "../graph/symbolic.js";
import type { Direction } from "./choose/reduction.js";
import type { Stage } from "./choose/stage.js";
import { FUSION } from "./choose/tuning.js";
import { type ScheduleNode, variablesOf } from "./node.js";

/** OpenCL promises 1,024 bytes of arguments. The rest is left for sizes and strides. */
const MAX_ARGUMENT_BYTES = 720;
const POINTER_BYTES = 8;

export const lengthsOf = (shape: Shape, axes: readonly number[]): Shape => axes.map((axis) => shape[axis]);

/** One element of a node. */
export type NodeAt = { readonly node: ScheduleNode; readonly at: Coords };

/** One place where a kernel needs a node's element. */
export interface Access {
  readonly group: FusionGroup;
  readonly at: Coords;
  /** How many times it is needed in all. */
  readonly count: number;
  /** Names the `choose` branch or the routine's read that it is under. Empty if it is reached for every element. */
  readonly branch: string;
  /** The reduction loops around it, outermost first. */
  readonly loops: readonly IndexVariable[];
  /** Whether a node that reads it is kept in a row cache, so that only the first pass needs this one. */
  readonly behindRowCache?: boolean;
}

/** An access under no branch and in no reduction's loop. */
export const plainAccess = (group: FusionGroup, at: Coords, count: number): Access => ({
  group,
  at,
  count,
  branch: "",
  loops: [],
});

/** Independent reductions that share one loop over a row. */
export interface RowPass {
  readonly level: number;
  readonly length: number;
  readonly chunk: number | undefined;
  readonly position: IndexVariable;
  readonly reductions: NodeAt[];
}

/** A kernel with long reductions works row by row: first its passes, then its outputs. `axes` are those that pick a row. */
export interface Rows {
  readonly axes: readonly number[];
  readonly direction: Direction;
  readonly passes: RowPass[];
}

export class FusionGroup {
  readonly shape: Shape;
  readonly variables: readonly IndexVariable[];
  /** The coordinates of the output element that is being computed. */
  readonly at: Coords;
  readonly outputs: ScheduleNode[] = [];
  /** What is computed here, from the outputs back. */
  readonly members = new Set<ScheduleNode>();
  /** All that is read here, computed or loaded. */
  readonly reached = new Set<ScheduleNode>();
  /** The groups that must run first. */
  readonly needs = new Set<FusionGroup>();
  /** The positions of all loads. */
  readonly loads: { readonly node: ScheduleNode; readonly position: Index; readonly count: number }[] = [];
  /** Indices that are used as values or tested. */
  readonly indices: Index[] = [];
  /** Expensive nodes that several passes over a row read. */
  readonly rowCached = new Set<ScheduleNode>();
  /** Members that are computed once for each tile, each listed after its readers. */
  readonly stages: Stage[] = [];
  rows: Rows | undefined;
  /** The routine that makes this group's kernels. */
  routine: ScheduleNode | undefined;
  /** In additions, over the whole launch. */
  work = 0;
  #argumentBytes = 0;
  #codeCost = 0;

  constructor(shape: Shape) {
    this.shape = shape;
    this.variables = variablesOf(shape);
    this.at = this.variables.map(Index.of);
  }

  /** Whether an access is for the very element that is being stored. */
  isOwnElement(access: Access): boolean {
    return access.branch === "" && access.loops.length === 0 && keyOf(access.at) === keyOf(this.at);
  }

  /** Whether `node`, in this many places, still fits the kernel. */
  hasRoomFor(node: ScheduleNode, copies: number): boolean {
    const added = numberBytes(node) + POINTER_BYTES * node.inputs.filter((input) => !this.reached.has(input)).length;
    if (node.isView && added <= POINTER_BYTES && this.members.size < 2 * FUSION.kernel.members) return true;
    return (
      this.#argumentBytes + added <= MAX_ARGUMENT_BYTES &&
      this.#codeCost + copies * node.ownCost <= FUSION.kernel.cost &&
      this.members.size < FUSION.kernel.members
    );
  }

  addOutput(node: ScheduleNode): void {
    this.outputs.push(node);
    this.#argumentBytes += POINTER_BYTES;
  }

  /** Until it is known to be computed here, a node is counted as a buffer. */
  reach(node: ScheduleNode): void {
    if (!this.reached.has(node)) this.#argumentBytes += POINTER_BYTES;
    this.reached.add(node);
  }

  addMember(node: ScheduleNode, copies: number): void {
    this.reach(node);
    this.members.add(node);
    this.#argumentBytes += numberBytes(node) - POINTER_BYTES;
    this.#codeCost += copies * node.ownCost;
  }

  dependsOn(other: FusionGroup): boolean {
    const seen = new Set<FusionGroup>([this]);
    for (const group of seen) for (const need of group.needs) seen.add(need);
    return seen.has(other);
  }
}

/** Arguments are aligned to their size, so each is counted as at least four bytes, and a wide one with its padding. */
function numberBytes({ rule, offsets }: ScheduleNode): number {
  const scalars = rule?.scalarTypes?.reduce((sum, type) => sum + (bytesOf(type) > 4 ? 10 : 4), 0) ?? 0;
  return scalars + POINTER_BYTES * (offsets.length + (rule?.explainFault ? 1 : 0));
}
