// The sizes of a kernel that works row by row, and the teams that a GPU gives its rows.

import { BLOCK_STEPS } from "../../codegen/accumulator.js";
import { teamSizeFor } from "../../codegen/fixed-order.js";
import { groupSizeFor } from "../../codegen/launch.js";
import { hasSubgroups } from "../../codegen/team.js";
import { powerOfTwoAbove, range, sizeOf } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { ReduceRule } from "../../graph/rule.js";
import { MAX_LANES } from "../../ir/kernel.js";
import { type FusionGroup, lengthsOf, type RowPass, type Rows } from "../group.js";
import { keepsOrder, readsTable, type ScheduleNode } from "../node.js";
import { needsOwnLanes, ownLanesOf } from "./order.js";
import { GPU } from "./tuning.js";

export const leaderOf = ({ reductions }: RowPass): ScheduleNode | undefined =>
  reductions.find(({ node }) => needsOwnLanes(node))?.node;

/** The sizes of a row-wise kernel. */
export class RowLayout {
  readonly group: FusionGroup;
  readonly rowAxes: readonly number[];
  readonly innerAxes: readonly number[];
  readonly rowShape: readonly number[];
  readonly rowCount: number;
  /** How many elements of each output belong to one row. */
  readonly innerSize: number;
  /** In the order in which they must run. */
  readonly passes: readonly RowPass[];

  constructor(group: FusionGroup, { axes, passes }: Rows) {
    this.group = group;
    this.rowAxes = axes;
    this.innerAxes = range(group.shape.length).filter((axis) => !axes.includes(axis));
    this.rowShape = lengthsOf(group.shape, axes);
    this.rowCount = sizeOf(this.rowShape);
    this.innerSize = sizeOf(group.shape) / this.rowCount;
    this.passes = passes.toSorted((a, b) => a.level - b.level);
  }

  /** The length of a pass that must add in the fixed order, if there is one. */
  get orderedLength(): number | undefined {
    return this.passes.find(({ reductions }) => reductions.some(({ node }) => keepsOrder(node.rule as ReduceRule)))
      ?.length;
  }

  /** A large float reduction, if there is one. All the kernel's loops then go its way. */
  get leader(): ScheduleNode | undefined {
    return this.passes.map(leaderOf).find(Boolean);
  }

  /** The lengths of all loops over a row. */
  get loopLengths(): number[] {
    return [
      ...this.passes.map(({ chunk, length }) => chunk ?? length),
      ...(this.innerSize > 1 ? [this.innerSize] : []),
    ];
  }
}

export const longestLoop = ({ loopLengths }: RowLayout): number => Math.max(...loopLengths);

/** Whether several loops go over the very same positions. */
const rereads = ({ loopLengths, passes }: RowLayout): boolean =>
  loopLengths.length > 1 && loopLengths.every((length) => length === loopLengths[0]) && !passes[0].chunk;

/** A larger team keeps a longer row in registers, or failing that, leaves fewer rows to share the cache. */
function groupSizeToHold(traits: Traits, length: number): number {
  const wanted = hasSubgroups(traits) ? powerOfTwoAbove(length / GPU.rowInRegisters.perItem) : 0;
  return Math.max(groupSizeFor(traits), groupSizeFor(traits, Math.min(wanted, GPU.rowInRegisters.team)));
}

export function groupSizeOver(traits: Traits, layout: RowLayout): number {
  const { leader, orderedLength } = layout;
  if (orderedLength !== undefined) return groupSizeFor(traits);
  if (leader) return Math.max(groupSizeFor(traits), ownSharingOf(traits, leader).teamSize);
  return rereads(layout) ? groupSizeToHold(traits, longestLoop(layout)) : groupSizeFor(traits);
}

/** How a team of a GPU's items shares a row. The walks are in `emit/gpu-rows.ts`. */
interface Sharing {
  readonly walk: "unrolled" | "batched" | "looping";
  readonly lanes: number;
  readonly teamSize: number;
}

/** With `holds`, the row stays in registers if it fits. */
function shareRows(
  traits: Traits,
  [rowCount, length]: readonly number[],
  widestLanes: number,
  holds: boolean,
): Sharing {
  const groupSize = holds ? groupSizeToHold(traits, length) : groupSizeFor(traits);
  const sharing = (walk: Sharing["walk"], lanes: number): Sharing => {
    const share =
      rowCount * length >= GPU.share.fromSize ? Math.max(Math.min(GPU.share.elements, length / 2), lanes) : lanes;
    return { walk, lanes, teamSize: Math.min(groupSize, powerOfTwoAbove(length / share)) };
  };
  const isWhole = length % widestLanes === 0;
  const capacity = Math.min(groupSize * GPU.rowInRegisters.perItem, GPU.rowInRegisters.vectors * widestLanes);
  if (holds && length > 1 && length <= capacity) return sharing("unrolled", isWhole ? widestLanes : 1);
  if (!isWhole && rowCount > 1 && length >= groupSize * GPU.raggedBatch) return sharing("batched", 1);
  // Two loads in flight hide more of the wait for memory, in a loop whose body is too long for the compiler to unroll.
  const doubled = Math.min(MAX_LANES, 2 * widestLanes);
  if (length % doubled === 0 && length >= groupSize * doubled) return sharing("looping", doubled);
  return sharing("looping", isWhole || length >= 4 * widestLanes ? widestLanes : 1);
}

/** For a large float reduction. Whether its row is read again depends on what is stored, so it is taken to be. */
export function ownSharingOf(traits: Traits, node: ScheduleNode): Sharing {
  const { length, chunk } = node.rule as ReduceRule;
  return shareRows(traits, [node.size, chunk ?? length], ownLanesOf(traits, node), !chunk && !readsTable(node));
}

export function sharingOf(traits: Traits, layout: RowLayout, widestLanes: number, specialised: boolean): Sharing {
  const [length, { rowCount, leader, loopLengths, group }] = [longestLoop(layout), layout];
  if (layout.orderedLength !== undefined) {
    const teamSize = teamSizeFor(traits, layout.orderedLength);
    const staysInRegisters = specialised && rereads(layout) && length <= teamSize * BLOCK_STEPS;
    return { walk: staysInRegisters ? "unrolled" : "looping", lanes: 1, teamSize };
  }
  if (leader) {
    const own = ownSharingOf(traits, leader);
    const isCheap = loopLengths.length === 1 && group.work <= GPU.rowInRegisters.cost * rowCount * length;
    // A loop adds in the same order.
    return own.walk === "unrolled" && !rereads(layout) && !isCheap ? { ...own, walk: "looping" } : own;
  }
  if (specialised) return shareRows(traits, [rowCount, length], widestLanes, rereads(layout));
  const groupSize = groupSizeOver(traits, layout);
  const teamSize = length > GPU.smallTeam.length ? groupSize : Math.min(groupSize, GPU.smallTeam.size);
  return { walk: "looping", lanes: 1, teamSize };
}
