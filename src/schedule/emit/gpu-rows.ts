// The GPU schedule for reductions along rows: a team of neighbouring items takes each row.

import { BLOCK_STEPS } from "../../codegen/accumulator.js";
import { teamSizeFor } from "../../codegen/fixed-order.js";
import { groupSizeFor } from "../../codegen/launch.js";
import { combineTeams, hasSubgroups } from "../../codegen/team.js";
import { powerOfTwoAbove, powerOfTwoBelow } from "../../core/rounding.js";
import type { Traits } from "../../device/backend.js";
import { MAX_LANES } from "../../ir/kernel.js";
import { flatLoop, type Scheduled, type WriterFactory } from "./domain.js";
import { Evaluator } from "./evaluate.js";
import { Row, type RowLayout } from "./rows.js";
import { loopingWalk, unrolledWalk } from "./walks.js";
import type { Writer } from "./writer.js";

/** How many elements of a row an item takes if it can, and how many it may keep in registers. */
const USUAL_SHARE = 16;
const REGISTER_SHARE = 32;
const LARGEST_TEAM = 1024;
/** Half of a compute unit's registers. */
const ROW_VECTORS = 8192;
/** The single elements that an item takes at a time, from long rows that don't start on whole vectors. */
const RAGGED_BATCH = 8;

const longestLoop = ({ loopLengths }: RowLayout): number => Math.max(...loopLengths);

/** Whether several loops go over the very same positions. */
const rereads = ({ loopLengths, passes }: RowLayout): boolean =>
  loopLengths.length > 1 && loopLengths.every((length) => length === loopLengths[0]) && !passes[0].chunk;

/** A larger team keeps a longer row in registers, or failing that, leaves fewer rows to share the cache. */
function groupSizeOver(traits: Traits, layout: RowLayout): number {
  const wanted =
    rereads(layout) && layout.orderedLength === undefined && hasSubgroups(traits)
      ? powerOfTwoAbove(longestLoop(layout) / REGISTER_SHARE)
      : 0;
  return Math.max(groupSizeFor(traits), Math.min(wanted, powerOfTwoBelow(traits.maxGroupSize), LARGEST_TEAM));
}

interface Sharing {
  readonly walk: "unrolled" | "batched" | "looping";
  readonly lanes: number;
  readonly teamSize: number;
}

function sharingOf({ b, specialised, traits }: Writer, layout: RowLayout, widestLanes: number): Sharing {
  const [[groupSize], length, { rowCount }] = [b.groupSize, longestLoop(layout), layout];
  if (layout.orderedLength !== undefined) {
    const teamSize = teamSizeFor(traits, layout.orderedLength);
    const staysInRegisters = specialised && rereads(layout) && length <= teamSize * BLOCK_STEPS;
    return { walk: staysInRegisters ? "unrolled" : "looping", lanes: 1, teamSize };
  }
  if (!specialised) return { walk: "looping", lanes: 1, teamSize: Math.min(groupSize, length > 256 ? groupSize : 32) };
  const sharing = (walk: Sharing["walk"], lanes: number): Sharing => {
    // With few rows, larger teams keep more of the device busy.
    const share = rowCount * length >= 2 ** 22 ? Math.max(Math.min(USUAL_SHARE, length / 2), lanes) : lanes;
    return { walk, lanes, teamSize: Math.min(groupSize, powerOfTwoAbove(length / share)) };
  };
  const isWhole = length % widestLanes === 0;
  const capacity = Math.min(groupSize * REGISTER_SHARE, ROW_VECTORS * widestLanes);
  if (rereads(layout) && length > 1 && length <= capacity) return sharing("unrolled", isWhole ? widestLanes : 1);
  if (!isWhole && rowCount > 1 && length >= groupSize * RAGGED_BATCH) return sharing("batched", 1);
  // Two loads in flight hide more of the wait for memory, in a loop whose body is too long for the compiler to unroll.
  const doubled = Math.min(MAX_LANES, 2 * widestLanes);
  if (length % doubled === 0 && length >= groupSize * doubled) return sharing("looping", doubled);
  return sharing("looping", isWhole || length >= 4 * widestLanes ? widestLanes : 1);
}

export function gpuRows(traits: Traits, open: WriterFactory, layout: RowLayout, widestLanes: number): Scheduled {
  const groupSize = groupSizeOver(traits, layout);
  const writer = open(groupSize);
  const { b, indexType } = writer;
  const { rowCount, innerSize } = layout;
  const { walk: kind, lanes, teamSize } = sharingOf(writer, layout, widestLanes);
  const item = b.localId().cast(indexType);
  const member = item.and(teamSize - 1);
  const rowNumber = b
    .groupId()
    .cast(indexType)
    .times(groupSize / teamSize)
    .plus(item.shr(Math.log2(teamSize)));
  const [rows] = writer.sizes(rowCount);
  const { variable, at } = flatLoop(layout.rowShape);
  // Every item has to reach the barriers, so a team past the last row repeats it and stores nothing.
  writer.lowering.bind(variable, rowNumber.min(rows.minus(1)));
  const row = new Row(layout, new Evaluator(writer, layout.group), at);
  const own = { writer, place: member, teamSize, lanes };
  const walk =
    kind === "unrolled"
      ? unrolledWalk(own, longestLoop(layout))
      : loopingWalk(own, kind === "batched" ? RAGGED_BATCH : 1);
  for (const each of layout.passes) {
    const pass = row.pass(each);
    pass.finish(combineTeams(b, traits, pass.reducers, walk.reduce(pass), teamSize));
  }
  b.if(rowNumber.lt(rows), () => {
    if (innerSize === 1) b.if(member.eq(0), () => row.storeOutputs());
    else walk.forEach(innerSize, (position) => row.prepareOutputs(position));
  });
  return { writer, groups: Math.ceil((rowCount * teamSize) / groupSize) };
}
