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

/** Cuts where the fewest elements cross, which in a loop is between two steps, so that the same kernels come up again. */
export function cutChain(latest: Node): void {
  for (;;) {
    const pending = nodesBehind([latest]).filter(({ rule }) => rule !== undefined);
    const lastUse = new Map<Node, number>();
    for (const node of pending) {
      node.measure();
      for (const input of node.inputs) {
        if (input.depth > SHALLOW && input.depth <= CUT.to && node.depth > CUT.from) {
          lastUse.set(input, Math.max(node.depth, lastUse.get(input) ?? 0));
        }
      }
    }
    if (latest.depth < MAX_DEPTH) return;
    let best = { nodes: [latest], elements: Infinity };
    for (let depth = CUT.to; depth >= CUT.from; depth--) {
      const nodes: Node[] = [];
      let elements = 0;
      for (const [node, until] of lastUse) {
        if (node.depth > depth || until <= depth) continue;
        nodes.push(node);
        // A slice of a step's result looks cheap, but leaves the rest of that result to be computed again.
        const isView = node.rule?.kind === "map" && !node.rule.emit;
        elements += isView ? 2 * Math.max(node.size, node.inputs[0].size) : node.size;
      }
      if (nodes.length > 0 && elements < best.elements) best = { nodes, elements };
    }
    realize(best.nodes);
    for (const node of pending) if (node.rule) node.measure();
    if (latest.depth < MAX_DEPTH) return;
  }
}
