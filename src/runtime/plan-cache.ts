// Finds the plan for a graph by its signature.
import type { Device } from "../device/device.js";
import type { Node } from "../graph/node.js";
import { makePlan, type Plan } from "../schedule/plan.js";
import { Signature } from "./signature.js";

const MAX_PLANS = 1024;

interface Entry {
  readonly signature: readonly number[];
  readonly plan: Plan;
}

const caches = new WeakMap<Device, Map<number, Entry>>();

/** Reused, since this runs for every submission. */
const signature = new Signature();

const sighted = new Set<number>();

/** Whether this is, as far as is remembered, the first call for a graph of this structure. */
export function isFirstSighting(nodes: readonly Node[], roots: readonly Node[]): boolean {
  if (sighted.size >= MAX_PLANS) sighted.clear();
  return sighted.size < sighted.add(signature.describe(nodes, roots).hash).size;
}

export function planFor(device: Device, nodes: readonly Node[], roots: readonly Node[]): Plan {
  const { hash } = signature.describe(nodes, roots);
  let cache = caches.get(device);
  if (!cache) {
    cache = new Map();
    caches.set(device, cache);
  }
  const entry = cache.get(hash);
  if (entry && signature.equals(entry.signature)) return entry.plan;
  if (cache.size >= MAX_PLANS) cache.clear();
  const made = { signature: signature.copy(), plan: makePlan(device, nodes, roots) };
  cache.set(hash, made);
  return made.plan;
}
