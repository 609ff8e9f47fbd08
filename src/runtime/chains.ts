// Keeps the graph of a loop that never reads from growing, by computing its older part.
import { counters } from "../device/counters.js";
import { type Node, nodesBehind } from "../graph/node.js";
import { isFirstSighting } from "./plan-cache.js";
import { realize } from "./realize.js";

/** Deeper graphs launch less often, but take longer to compile. */
export const MAX_DEPTH = 112;
/**
 * The cut is made between these depths. The latest steps are left alone: only what follows a node shows whether it is
 * all that a step hands on, or just a part of one.
 */
const CUT = { from: 48, to: 96 };
/** Shallow nodes, such as a loop's constants, are left pending, since they add little to each new chain. */
const SHALLOW = 24;
const MAX_NOVEL_CUTS = 4;
/** Up to this size, a chain of single operations takes less time than compiling it. */
const UNFUSED_SIZE = 2 ** 18;

/** For each depth, how many more elements cross a cut there than at the depth before. */
const change = new Float64Array(CUT.to + 2);

/** What it costs to store a node at a cut. */
function weightOf(node: Node): number {
  // A slice of a step's result looks cheap, but leaves the rest of that result to be computed again.
  return node.op?.kind === "view" ? 2 * Math.max(node.size, node.inputs[0].size) : node.size;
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

/** How many cuts in a row have needed new kernels. */
let novelCuts = 0;

/**
 * A loop that branches at random never repeats a chain, and would compile without end. Once that shows, a chain of small
 * arrays is fused only when it comes up a second time, and otherwise runs in single operations, which do repeat.
 */
function realizeCut(cut: readonly Node[]): void {
  const { compiles } = counters;
  if (novelCuts >= MAX_NOVEL_CUTS) {
    const nodes = nodesBehind(cut);
    const steps = nodes.filter((node) => node.op && node.op.kind !== "view");
    if (steps.every(({ size }) => size <= UNFUSED_SIZE) && isFirstSighting(nodes, cut)) {
      for (const node of steps) node.retain();
      try {
        for (const node of steps) realize([node]);
        realize(cut);
      } finally {
        for (const node of steps) node.release();
      }
      return;
    }
  }
  realize(cut);
  novelCuts = counters.compiles > compiles ? novelCuts + 1 : 0;
}

/** Cuts where the fewest elements cross, which in a loop is between two steps, so that the same kernels come up again. */
export function cutChain(latest: Node): void {
  for (;;) {
    // Depths are upper bounds, which go stale when nodes behind them are computed.
    const nodes = nodesBehind([latest]);
    for (let k = 0; k < nodes.length; k++) if (nodes[k].op) nodes[k].measure();
    if (latest.depth < MAX_DEPTH) return;
    const cut = narrowestCut(nodes);
    realizeCut(cut.length > 0 ? cut : [latest]);
  }
}
