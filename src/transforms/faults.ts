// Makes a gradient carry the errors of its forward pass, even those of terms that it doesn't depend on.
import { reshaped } from "../array/bind.js";
import { filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { leavesOf, nodesOf } from "../array/tree.js";
import { NO_INPUTS, type Node, newVisit, nodesBehind } from "../graph/node.js";
import { where } from "../numpy/choosing.js";
import { conformed } from "../numpy/conformed.js";
import { stopGradient } from "./custom.js";
import { withLeaves } from "./trees.js";

/** The pending nodes that may fail, and the records of stored ones that may have. */
function risksBehind(arrays: readonly NDArray[]): Set<unknown> {
  const risks = new Set<unknown>();
  for (const node of nodesBehind(arrays.map(({ node }) => node))) {
    if (node.site) risks.add(node);
    else if (node.storage) for (const record of node.storage.faults) risks.add(record);
  }
  return risks;
}

/** The nodes behind `roots`, as far as the walk `passes` them, that no walk with this mark has come by. */
function newNodesBehind(roots: readonly Node[], visit: number, passes: (node: Node) => boolean): Node[] {
  const found: Node[] = [];
  for (let k = 0, next = roots; ; next = passes(found[k++]) ? found[k - 1].inputs : NO_INPUTS) {
    for (const node of next) {
      if (node.visit !== visit) found.push(node);
      node.visit = visit;
    }
    if (k === found.length) return found;
  }
}

/** A quick test, which leaves alone the earlier steps of a loop, and their records: is all that is the value's own safe? */
function addsNoRisk(value: NDArray, leaves: readonly NDArray[], start: number): boolean {
  const visit = newVisit();
  newNodesBehind(nodesOf(leaves), visit, ({ serial }) => serial >= start);
  return newNodesBehind([value.node], visit, () => true).every(({ site, storage }) => !site && !storage?.faults.length);
}

/**
 * Mostly the gradient has them all already, and then the value need not be computed. `start` is the serial of the forward
 * pass's first node.
 */
export function withFaultsOf(value: NDArray, gradient: unknown, start: number): unknown {
  const leaves = leavesOf(gradient);
  if (addsNoRisk(value, leaves, start)) return gradient;
  const risks = risksBehind([value]);
  const carried = risks.size > 0 ? risksBehind(leaves) : risks;
  if ([...risks].every((risk) => carried.has(risk))) return gradient;
  const always = filled([], true, "bool", value.node.placement);
  return withLeaves(
    gradient,
    leaves.map((leaf) =>
      reshaped(where(always, leaf, conformed(stopGradient(value), leaf.dtype)), leaf.shape, leaf.node.placement),
    ),
  );
}
