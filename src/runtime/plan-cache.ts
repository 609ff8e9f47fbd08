// Finds the plan for a graph by its signature.

import { timing } from "../device/counters.js";
import type { Device } from "../device/device.js";
import type { Node } from "../graph/node.js";
import { makePlan, type Plan } from "../schedule/plan.js";
import { Signature } from "./signature.js";
import { runsOnHost } from "./tuning.js";

const MAX_PLANS = 4096;

interface Entry {
  readonly signature: readonly number[];
  readonly plan: Plan;
  isUsed: boolean;
}

const caches = new WeakMap<Device, Map<number, Entry>>();

/** Reused, since this runs for every submission. */
const signature = new Signature();

/** The oldest that has not been used since it was last passed over. */
function evictOne(cache: Map<number, Entry>): void {
  for (const [hash, entry] of cache) {
    cache.delete(hash);
    if (!entry.isUsed) return;
    entry.isUsed = false;
    cache.set(hash, entry);
  }
}

export const hasPlans = (device: Device): boolean => caches.has(device);

/** The plan that has been made for a graph of this structure, if there is one. */
export function knownPlan(device: Device, nodes: readonly Node[], roots: readonly Node[]): Plan | undefined {
  const entry = caches.get(device)?.get(signature.describe(nodes, roots).hash);
  if (!entry || !signature.equals(entry.signature)) return undefined;
  entry.isUsed = true;
  return entry.plan;
}

export const newPlan = (device: Device, nodes: readonly Node[], roots: readonly Node[]): Plan =>
  timing("planningMs", () => makePlan(device, nodes, roots, runsOnHost(device, nodes)));

export function planFor(device: Device, nodes: readonly Node[], roots: readonly Node[]): Plan {
  const known = knownPlan(device, nodes, roots);
  if (known) return known;
  const cache = caches.get(device) ?? new Map<number, Entry>();
  if (cache.size >= MAX_PLANS) evictOne(cache);
  const { hash } = signature.describe(nodes, roots);
  const entry = { signature: signature.copy(), plan: newPlan(device, nodes, roots), isUsed: false };
  caches.set(device, cache.set(hash, entry));
  return entry.plan;
}
