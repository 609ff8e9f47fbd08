// Computes pending nodes: on their own device, or on the next one if that fails.
import type { Span } from "../device/event.js";
import { isDeviceFailure, withFallback } from "../device/fallback.js";
import type { Placement } from "../device/registry.js";
import { type Node, nodesBehind } from "../graph/node.js";
import { execute } from "./execute.js";
import type { Plan } from "./plan.js";
import { planFor } from "./plan-cache.js";

/** The pending roots that share the first one's placement. */
function nextBatch(roots: readonly Node[]): Node[] {
  const batch: Node[] = [];
  for (let k = 0; k < roots.length; k++) {
    if (roots[k].rule && (batch.length === 0 || roots[k].placement === batch[0].placement)) batch.push(roots[k]);
  }
  return batch;
}

function pendingElsewhere(nodes: readonly Node[], home: Placement): Node[] {
  const found: Node[] = [];
  for (let k = 0; k < nodes.length; k++)
    if (nodes[k].rule && nodes[k].placement.device !== home.device) found.push(nodes[k]);
  return found;
}

/** Starts the work. With `spans`, its launches are timed and added there. */
export function realize(roots: readonly Node[], spans?: Span[]): void {
  for (let batch = nextBatch(roots); batch.length > 0; batch = nextBatch(roots)) {
    const home = batch[0].placement;
    const nodes = nodesBehind(batch, home);
    const foreign = pendingElsewhere(nodes, home);
    if (foreign.length > 0) {
      realize(foreign, spans);
      continue;
    }
    const run = (placement: Placement): Span | undefined =>
      execute(planFor(placement.device, nodes, batch), nodes, placement, spans !== undefined);
    const span = withFallback(home, run);
    if (span) spans?.push(span);
  }
}

/** Runs one pending node, all of whose inputs are computed, on its device and on no other. */
export function realizeWithoutFallback(root: Node): void {
  const nodes = nodesBehind([root]);
  execute(planFor(root.placement.device, nodes, [root]), nodes, root.placement, false);
}

/** The plans that `realize` would start with, and their devices. It runs nothing. */
export function plansOf(roots: readonly Node[]): { placement: Placement; plan: Plan }[] {
  const pending = roots.filter(({ rule }) => rule);
  return [...new Set(pending.map(({ placement }) => placement))].flatMap((placement) => {
    const batch = pending.filter((root) => root.placement === placement);
    const nodes = nodesBehind(batch, placement);
    const foreign = pendingElsewhere(nodes, placement);
    return foreign.length > 0 ? plansOf(foreign) : { placement, plan: planFor(placement.device, nodes, batch) };
  });
}

/** Builds off the main thread the kernels that `roots` need, if there are any to wait for. */
export function precompile(roots: readonly Node[]): Promise<unknown> | undefined {
  try {
    const builds = plansOf(roots).flatMap(({ placement, plan }) =>
      plan.steps.flatMap(({ program }) => placement.device.programs.prepare(program) ?? []),
    );
    return builds.length > 0 ? Promise.all(builds) : undefined;
  } catch (error) {
    // `realize` meets the same failure, and falls back.
    if (isDeviceFailure(error)) return undefined;
    throw error;
  }
}
