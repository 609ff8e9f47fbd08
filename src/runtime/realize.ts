// Computes pending nodes: on their own device, or on the next one if that fails.
import type { QueuedWork } from "../device/event.js";
import { isDeviceFailure, withFallback } from "../device/fallback.js";
import type { Placement } from "../device/registry.js";
import { type Node, nodesBehind } from "../graph/node.js";
import type { Plan } from "../schedule/plan.js";
import { execute } from "./execute.js";
import { planFor } from "./plan-cache.js";

/** The pending roots that share the first one's placement. */
function nextBatch(roots: readonly Node[]): Node[] {
  const batch: Node[] = [];
  for (let k = 0; k < roots.length; k++) {
    if (roots[k].op && (batch.length === 0 || roots[k].placement === batch[0].placement)) batch.push(roots[k]);
  }
  return batch;
}

function pendingElsewhere(nodes: readonly Node[], home: Placement): Node[] {
  const found: Node[] = [];
  for (let k = 0; k < nodes.length; k++)
    if (nodes[k].op && nodes[k].placement.device !== home.device) found.push(nodes[k]);
  return found;
}

/** Starts the work. With `spans`, its launches are timed and added there. */
export function realize(roots: readonly Node[], spans?: QueuedWork[]): void {
  for (let batch = nextBatch(roots); batch.length > 0; batch = nextBatch(roots)) {
    const home = batch[0].placement;
    const nodes = nodesBehind(batch, home);
    const foreign = pendingElsewhere(nodes, home);
    if (foreign.length > 0) {
      realize(foreign, spans);
      continue;
    }
    const run = (placement: Placement): QueuedWork | undefined =>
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
  const pending = roots.filter(({ op }) => op);
  return [...new Set(pending.map(({ placement }) => placement))].flatMap((placement) => {
    const batch = pending.filter((root) => root.placement === placement);
    const nodes = nodesBehind(batch, placement);
    const foreign = pendingElsewhere(nodes, placement);
    return foreign.length > 0 ? plansOf(foreign) : { placement, plan: planFor(placement.device, nodes, batch) };
  });
}

/** `realize` meets the same failure, and falls back. */
function ignoreDeviceFailure(error: unknown): undefined {
  if (isDeviceFailure(error)) return undefined;
  throw error;
}

function waitsFor(batch: readonly Node[]): Promise<unknown>[] {
  const { placement } = batch[0];
  const { device } = placement;
  const nodes = nodesBehind(batch, placement);
  const foreign = pendingElsewhere(nodes, placement);
  if (foreign.length > 0) {
    const thenTheRest = (): Promise<unknown> | undefined => {
      realize(foreign);
      return prepareToRealize(batch);
    };
    return [Promise.resolve(prepareToRealize(foreign)).then(thenTheRest)];
  }
  const waits = planFor(device, nodes, batch).steps.map(({ program }) => device.programs.prepare(program));
  for (const { storage } of nodes) if (storage && storage.device !== device) waits.push(storage.prefetch(device));
  return waits.filter((wait) => wait !== undefined);
}

/** Does ahead, with the event loop free, what `realize` would block for: builds, and moves between devices. */
export function prepareToRealize(roots: readonly Node[]): Promise<unknown> | undefined {
  try {
    const waits: Promise<unknown>[] = [];
    for (let rest = roots, batch = nextBatch(rest); batch.length > 0; batch = nextBatch(rest)) {
      for (const wait of waitsFor(batch)) waits.push(wait.catch(ignoreDeviceFailure));
      rest = rest.filter(({ placement }) => placement !== batch[0].placement);
    }
    return waits.length > 0 ? Promise.all(waits) : undefined;
  } catch (error) {
    return ignoreDeviceFailure(error);
  }
}
