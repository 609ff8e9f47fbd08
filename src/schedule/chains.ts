// Keeps the graph of a loop that never reads from growing, by computing its older part.
import { type Node, nodesBehind } from "../graph/node.js";
import { realize } from "./realize.js";

/** Deeper graphs launch less often, but take longer to compile. */
export const MAX_DEPTH = 112;
/**
 * The cut is made between these depths. The latest steps are left alone: only what follows a node shows whether it is
 * all that a step hands on, or just a part of one.
 */
const CUT = { from: 72, to: 96 };
/** Shallow nodes, such as a loop's constants, are left pending, since they add little to each new chain. */
const SHALLOW = 24;

/** For each depth, how many more elements cross a cut there than at the depth before. */
const change = new Float64Array(CUT.to + 2);

/** What it costs to store a node at a cut. */
function weightOf({ rule, size, inputs }: Node): number {
  // A slice of a step's result looks cheap, but leaves the rest of that result to be computed again.
  return rule?.kind === "map" && !rule.emit ? 2 * Math.max(size, inputs[0].size) : size;
}

/** The nodes at the depth where the fewest elements cross. `nodes` is a walk whose depths are up to date. */
function narrowestCut(nodes: readonly Node[]): Node[] {
  /** For each position, the depth of the node's deepest reader, if that is past the first possible cut. */
  const readUntil: number[] = new Array(nodes.length).fill(0);
  const candidates: Node[] = [];
  for (let k = nodes.length - 1; k >= 0; k--) {
    const node = nodes[k];
    const { depth, inputs } = node;
    if (readUntil[k] > 0 && depth > SHALLOW && depth <= CUT.to) candidates.push(node);
    if (depth <= CUT.from) continue;
    for (let i = 0; i < inputs.length; i++)
      readUntil[inputs[i].position] = Math.max(readUntil[inputs[i].position], depth);
  }
  change.fill(0);
  for (let k = 0; k < candidates.length; k++) {
    const node = candidates[k];
    change[Math.max(node.depth, CUT.from)] += weightOf(node);
    change[Math.min(readUntil[node.position], CUT.to + 1)] -= weightOf(node);
  }
  let best = CUT.to;
  for (let depth = CUT.from, crossing = 0, fewest = Infinity; depth <= CUT.to; depth++) {
    crossing += change[depth];
    if (crossing > fewest) continue;
    fewest = crossing;
    best = depth;
  }
  return candidates.filter((node) => node.depth <= best && readUntil[node.position] > best);
}

/** Cuts where the fewest elements cross, which in a loop is between two steps, so that the same kernels come up again. */
export function cutChain(latest: Node): void {
  for (;;) {
    // Depths are upper bounds, which go stale when nodes behind them are computed.
    const nodes = nodesBehind([latest]);
    for (let k = 0; k < nodes.length; k++) if (nodes[k].rule) nodes[k].measure();
    if (latest.depth < MAX_DEPTH) return;
    const cut = narrowestCut(nodes);
    realize(cut.length > 0 ? cut : [latest]);
  }
}
