// Looks through pending work to the buffers behind it, to learn which way their memory runs.
import { flatten, Index, keyOf, newVariable } from "../../graph/symbolic.js";
import type { NodeAt } from "../group.js";
import { readsOf, type ScheduleNode } from "../node.js";

/** The answer is only a guide, so a large graph is not searched to its end. */
const MAX_VISITS = 96;

export interface Load {
  readonly position: Index;
  /** Of the buffer. */
  readonly size: number;
}

/** The loads behind some elements, supposing that only long reductions and routines get buffers of their own, and any `asIfStored`. */
export function loadsBehind(elements: readonly NodeAt[], asIfStored?: (node: ScheduleNode) => boolean): Load[] {
  const loads: Load[] = [];
  const seen = new Map<ScheduleNode, string>();
  const queue = [...elements];
  for (let visits = 0; visits < Math.min(queue.length, MAX_VISITS); visits++) {
    const { node, at } = queue[visits];
    const { rule } = node;
    if (seen.get(node) === keyOf(at)) continue;
    seen.set(node, keyOf(at));
    if (
      !rule ||
      node.slot ||
      node.isLongReduction ||
      rule.kind === "routine" ||
      rule.kind === "result" ||
      asIfStored?.(node)
    ) {
      loads.push({ position: flatten(at, node.shape), size: node.size });
      continue;
    }
    const position = Index.of(newVariable(0, rule.kind === "reduce" ? rule.length - 1 : 0));
    for (const read of readsOf(node, at, position).reads) queue.push({ node: node.inputs[read.input], at: read.at });
  }
  return loads;
}
