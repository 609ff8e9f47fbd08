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

export function planFor(device: Device, nodes: readonly Node[], roots: readonly Node[]): Plan {
  const { hash } = signature.describe(nodes, roots);
  let cache = caches.get(device);
  if (!cache) {
    cache = new Map();
    caches.set(device, cache);
  }
  const entry = cache.get(hash);
  if (entry && signature.equals(entry.signature)) {
    entry.isUsed = true;
    return entry.plan;
  }
  if (cache.size >= MAX_PLANS) evictOne(cache);
  const made = {
    signature: signature.copy(),
    plan: timing("planningMs", () => makePlan(device, nodes, roots, runsOnHost(device, nodes))),
    isUsed: false,
  };
  cache.set(hash, made);
  return made.plan;
}
