// Makes a gradient carry the errors of its forward pass, even those of terms that it doesn't depend on.
import { reshaped } from "../array/bind.js";
import { filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { leavesOf } from "../array/tree.js";
import { nodesBehind } from "../graph/node.js";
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

/** Mostly the gradient has them all already, and then the value need not be computed. */
export function withFaultsOf(value: NDArray, gradient: unknown): unknown {
  const [risks, leaves] = [risksBehind([value]), leavesOf(gradient)];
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
