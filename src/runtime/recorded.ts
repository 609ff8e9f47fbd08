// What recording an operation may set off: work whose waiting would cost too much memory.
import type { Node } from "../graph/node.js";
import { realize, realizeEarlierPart } from "./realize.js";
import { noteIfSmallResult, smallResultsBeside } from "./small-results.js";
import { inRecordedOrder } from "./survey.js";
import { MAX_DEPTH } from "./tuning.js";

/** The work behind a node. It brings the depths up to date, which go stale when nodes behind them are computed. */
function measured(latest: Node): Node[] {
  const nodes = inRecordedOrder([latest]);
  for (let k = 0; k < nodes.length; k++) if (nodes[k].op) nodes[k].measure();
  return nodes;
}

/** Keeps the graph of a loop that never reads from growing. */
function shorten(latest: Node): void {
  const nodes = measured(latest);
  if (latest.depth < MAX_DEPTH) return;
  const roots = [latest, ...smallResultsBeside(nodes)];
  realizeEarlierPart(roots, roots.length > 1 ? inRecordedOrder(roots) : nodes);
  measured(latest);
  if (latest.depth >= MAX_DEPTH) realize([latest]);
}

export function recorded(node: Node): void {
  noteIfSmallResult(node);
  if (node.depth >= MAX_DEPTH) shorten(node);
}
