// Looks through pending work to the buffers behind it, to learn which way their memory runs.
import { type Coords, flatten, Index, keyOf, newVariable } from "../graph/symbolic.js";
import { type Item, stepOf } from "./item.js";

/** A guess needs no more of a large graph than this. */
const MAX_VISITS = 96;

export interface Load {
  readonly position: Index;
  /** Of the buffer. */
  readonly size: number;
}

/** The loads behind some elements, supposing that only long reductions and routines get buffers of their own. */
export function loadsBehind(elements: readonly { item: Item; at: Coords }[]): Load[] {
  const loads: Load[] = [];
  const seen = new Map<Item, string>();
  const queue = [...elements];
  for (let visits = 0; visits < Math.min(queue.length, MAX_VISITS); visits++) {
    const { item, at } = queue[visits];
    const { rule } = item;
    if (seen.get(item) === keyOf(at)) continue;
    seen.set(item, keyOf(at));
    if (!rule || item.slot || item.isLongReduction || rule.kind === "routine" || rule.kind === "result") {
      loads.push({ position: flatten(at, item.shape), size: item.size });
      continue;
    }
    const position = Index.of(newVariable(0, rule.kind === "reduce" ? rule.length - 1 : 0));
    for (const read of stepOf(item, at, position).reads) queue.push({ item: item.inputs[read.input], at: read.at });
  }
  return loads;
}
