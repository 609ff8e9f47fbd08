// The GPU schedule for reductions along rows: a team of neighbouring items takes each row.
import { powerOfTwoAbove, powerOfTwoBelow } from "../../core/rounding.js";
import type { Traits } from "../../device/backend.js";
import { flatLoop, type Scheduled, type WriterFactory } from "../domain.js";
import { Evaluator } from "../evaluate.js";
import { groupSizeFor } from "./gpu.js";
import { Row, type RowLayout } from "./rows.js";
import { combineTeams, hasWarps } from "./team.js";
import { loopingWalk, unrolledWalk } from "./walks.js";

const MAX_LANES = 16;
/** How many elements of a row an item takes if it can, and how many it may keep in registers. */
const USUAL_SHARE = 16;
const REGISTER_SHARE = 32;
const LARGEST_TEAM = 1024;
/** Half of a compute unit's registers. */
const ROW_VECTORS = 8192;
/** The single elements that an item takes at a time, from long rows that don't start on whole vectors. */
const RAGGED_BATCH = 8;

export function gpuRows(traits: Traits, open: WriterFactory, layout: RowLayout, widestLanes: number): Scheduled {
  const { loopLengths, rowCount, innerSize } = layout;
  const length = Math.max(...loopLengths);
  const rereads = loopLengths.length > 1 && loopLengths.every((other) => other === length) && !layout.passes[0].chunk;
  // A larger team keeps a longer row in registers, or failing that, leaves fewer rows to share the cache.
  const wanted = rereads && hasWarps(traits) ? powerOfTwoAbove(length / REGISTER_SHARE) : 0;
  const groupSize = Math.max(
    groupSizeFor(traits),
    Math.min(wanted, powerOfTwoBelow(traits.maxGroupSize), LARGEST_TEAM),
  );
  const writer = open(groupSize);
  const { b, indexType, specialised } = writer;
  const capacity = Math.min(groupSize * REGISTER_SHARE, ROW_VECTORS * widestLanes);
  const unrolled = specialised && rereads && length > 1 && length <= capacity;
  const isWhole = length % widestLanes === 0;
  const batched = specialised && !unrolled && !isWhole && rowCount > 1 && length >= groupSize * RAGGED_BATCH;
  const vectorised = specialised && (isWhole || (!unrolled && !batched && length >= 4 * widestLanes));
  // Two loads in flight hide more of the wait for memory, in a loop whose body is too long for the compiler to unroll.
  const doubled = Math.min(MAX_LANES, 2 * widestLanes);
  const takesTwo = !unrolled && length % doubled === 0 && length >= groupSize * doubled;
  const lanes = !vectorised ? 1 : takesTwo ? doubled : widestLanes;
  // With few rows, larger teams keep more of the device busy.
  const share = rowCount * length >= 2 ** 22 ? Math.max(Math.min(USUAL_SHARE, length / 2), lanes) : lanes;
  const teamSize = Math.min(groupSize, specialised ? powerOfTwoAbove(length / share) : length > 256 ? groupSize : 32);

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
  const walk = unrolled ? unrolledWalk(own, length) : loopingWalk(own, batched ? RAGGED_BATCH : 1);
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
