// Finds the plan for a graph by its structure: rules, shapes and wiring, but not the data or the run-time numbers.
import { ALL_DTYPES } from "../../core/dtype.js";
import type { Device } from "../../device/device.js";
import type { Node } from "../../graph/node.js";
import { makePlan, type Plan } from "./plan.js";

const MAX_PLANS = 1024;
const DTYPE_CODES = new Map(ALL_DTYPES.map((dtype, code) => [dtype, code]));

interface Entry {
  readonly signature: readonly number[];
  readonly plan: Plan;
}

const caches = new WeakMap<Device, Map<number, Entry>>();
/** Reused, since this runs for every submission. */
const signature: number[] = [];

function sign(nodes: readonly Node[], roots: readonly Node[]): number {
  let length = 0;
  for (let k = 0; k < nodes.length; k++) {
    const node = nodes[k];
    const { rule, inputs, shape } = node;
    signature[length++] = rule ? 2 * rule.id + Number(node.computedBefore) : 0;
    const first = inputs.length > 0 ? inputs[0] : undefined;
    const sameType = first?.shape === shape && first.dtype === node.dtype;
    signature[length++] = 2 * inputs.length + Number(sameType);
    for (let i = 0; i < inputs.length; i++) signature[length++] = inputs[i].position;
    if (sameType) continue;
    signature[length++] = 16 * shape.length + (DTYPE_CODES.get(node.dtype) as number);
    for (let axis = 0; axis < shape.length; axis++) signature[length++] = shape[axis];
  }
  for (const root of roots) signature[length++] = -1 - root.position;
  return length;
}

function matches({ signature: known }: Entry, length: number): boolean {
  if (known.length !== length) return false;
  for (let i = 0; i < length; i++) if (known[i] !== signature[i]) return false;
  return true;
}

function hashOf(length: number): number {
  let hash = 0;
  for (let i = 0; i < length; i++) hash = Math.imul(hash ^ signature[i], 0x01000193) ^ (hash >>> 15);
  return hash >> 2;
}

const sighted = new Set<number>();

/** Whether this is, as far as is remembered, the first call for a graph of this structure. */
export function isFirstSighting(nodes: readonly Node[], roots: readonly Node[]): boolean {
  if (sighted.size >= MAX_PLANS) sighted.clear();
  return sighted.size < sighted.add(hashOf(sign(nodes, roots))).size;
}

export function planFor(device: Device, nodes: readonly Node[], roots: readonly Node[]): Plan {
  const length = sign(nodes, roots);
  const hash = hashOf(length);
  let cache = caches.get(device);
  if (!cache) {
    cache = new Map();
    caches.set(device, cache);
  }
  const entry = cache.get(hash);
  if (entry && matches(entry, length)) return entry.plan;
  if (cache.size >= MAX_PLANS) cache.clear();
  const made = { signature: signature.slice(0, length), plan: makePlan(device, nodes, roots) };
  cache.set(hash, made);
  return made.plan;
}
