// The GPU schedule for reductions along rows: a team of neighbouring items takes each row.

import { combineTeams } from "../../codegen/team.js";
import { longestLoop, type RowLayout, sharingOf } from "../choose/rows.js";
import { GPU } from "../choose/tuning.js";
import type { Evaluator } from "./evaluate.js";
import { Row } from "./rows.js";
import { loopingWalk, unrolledWalk } from "./walks.js";
import { flatLoop } from "./writer.js";

export function gpuRows(evaluator: Evaluator, layout: RowLayout, widestLanes: number): number {
  const { writer } = evaluator;
  const { b, indexType, traits } = writer;
  const [groupSize] = b.groupSize;
  const { rowCount, innerSize } = layout;
  const { walk: kind, lanes, teamSize } = sharingOf(traits, layout, widestLanes, writer.specialised);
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
  const row = new Row(layout, evaluator, at);
  const own = { writer, place: member, teamSize, lanes };
  const walk =
    kind === "unrolled"
      ? unrolledWalk(own, longestLoop(layout))
      : loopingWalk(own, kind === "batched" ? GPU.raggedBatch : 1);
  for (const each of layout.passes) {
    const pass = row.pass(each);
    pass.finish(combineTeams(b, traits, pass.reducers, walk.reduce(pass), teamSize));
  }
  b.if(rowNumber.lt(rows), () => {
    if (innerSize === 1) b.if(member.eq(0), () => row.storeOutputs());
    else walk.forEach(innerSize, (position) => row.prepareOutputs(position));
  });
  return Math.ceil((rowCount * teamSize) / groupSize);
}
