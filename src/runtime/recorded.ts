// What recording an operation may set off: a loop's next plan, and work whose waiting would cost too much memory.

import { type Node, nodesBehind } from "../graph/node.js";
import { expected, expectNothing, expectSequel, takeExpected } from "./prediction.js";
import { realize, realizeEarlierPart, runAsBefore } from "./realize.js";
import { noteIfSmallResult, smallResultsBeside } from "./small-results.js";
import { inRecordedOrder } from "./survey.js";
import { noteIfTip, takeTipsBeside } from "./tips.js";
import { EARLY, MAX_DEPTH } from "./tuning.js";

let maxDepth = MAX_DEPTH;

/** For the work behind a node. It brings the depths up to date, which go stale when nodes behind them are computed. */
function isStillDeep(nodes: readonly Node[]): boolean {
  for (let k = 0; k < nodes.length; k++) if (nodes[k].op) nodes[k].measure();
  return nodes[nodes.length - 1].depth >= maxDepth;
}

function runIfExpected(node: Node): void {
  const results = takeExpected(node);
  if (!results) return;
  const nodes = results.every(({ op }) => op) ? nodesBehind(results) : undefined;
  const plan = nodes && smallResultsBeside(nodes).length === 0 && runAsBefore(results, nodes);
  if (plan) expectSequel(plan, results);
  else expectNothing();
}

const isExpected = (node: Node): boolean => expected.serial > 0 && node.serial >= expected.serial;

/** Keeps the graph of a loop that never reads from growing. */
function shorten(latest: Node): void {
  const nodes = inRecordedOrder([latest]);
  if (nodes.length < 2 * maxDepth && !isStillDeep(nodes)) return;
  const ends = [latest, ...takeTipsBeside(nodes)];
  const roots = [...ends, ...smallResultsBeside(ends.length > 1 ? inRecordedOrder(ends) : nodes)];
  realizeEarlierPart(roots, roots.length > 1 ? inRecordedOrder(roots) : nodes);
  if (expected.serial > 0)
    for (const node of inRecordedOrder(roots)) if (node.op && isExpected(node)) runIfExpected(node);
  if (isStillDeep(inRecordedOrder([latest]))) realize([latest]);
  maxDepth = MAX_DEPTH;
}

export function recorded(node: Node): void {
  noteIfSmallResult(node);
  if (isExpected(node)) runIfExpected(node);
  if (node.size >= EARLY.size && node.op?.kind === "pointwise" && node.placement.device.traits.schedule === "gpu")
    maxDepth = EARLY.depth;
  noteIfTip(node, maxDepth);
  if (node.depth >= maxDepth) shorten(node);
}
