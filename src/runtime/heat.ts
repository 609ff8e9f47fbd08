// Decides whether a stretch of work is worth a plan: at once if it is large, and else when it has come often enough.
import type { Device } from "../device/device.js";
import type { Identified } from "../graph/primitive.js";
import { update } from "../ops/update.js";
import { NEEDS_FUSING, type Survey, VIEW } from "./survey.js";
import { GROUPS } from "./tape/encoder.js";
import { tuningOf } from "./tuning.js";

/** Work that needs a build anyway is fused with this many neighbours for each such operation. */
const NEIGHBOURS = 8;
/** Even the smallest build takes as long as one of this many more operations. */
const LEAST_BUILD = 24;
const MAX_REMEMBERED = 2 ** 14;

/** For each stretch, by a hash: what a plan would have saved so far. */
const savings = new WeakMap<Device, Map<number, number>>();

export interface Estimate {
  readonly operations: number;
  /** Those that can't be interpreted. */
  readonly uninterpreted: number;
  readonly mustFuse: boolean;
  /** Whether any takes several groups. */
  readonly isWide: boolean;
  /** By a plan, in microseconds for each run. */
  readonly saving: number;
}

/** For the nodes from `start` up to `end`. */
export function estimate(survey: Survey, start: number, end: number): Estimate {
  const { nodes, positions, flags, device } = survey;
  const { large, perOperation, perPosition, launch, tape } = tuningOf(device);
  let operations = 0;
  let uninterpreted = 0;
  let largest = 0;
  let mustFuse = false;
  // A plan that stands between two tapes makes one more of them.
  let saving = (start === survey.start && end === nodes.length ? tape : -tape) - launch;
  for (let k = start; k < end; k++) {
    mustFuse ||= (flags[k] & NEEDS_FUSING) !== 0;
    if (flags[k] & VIEW) continue;
    const { op, size, inputs } = nodes[k];
    const count = positions[k];
    operations++;
    largest = Math.max(largest, count === Infinity ? Math.max(size, inputs[0]?.size ?? 0) : count);
    if (count === Infinity) uninterpreted++;
    else if (op?.kind === "reduction") saving += perOperation - launch / 2;
    else saving += perOperation + perPosition * (op === update ? 2 * count - size : count);
  }
  const isWide = largest > GROUPS[device.traits.schedule].alone;
  return { operations, uninterpreted, mustFuse: mustFuse || largest > large, isWide, saving };
}

/** Coarser than a plan's signature, and much quicker. */
function hashOf({ nodes }: Survey, start: number, end: number): number {
  let hash = 0;
  const mix = (value: number): void => {
    hash = Math.imul(hash ^ value, 0x01000193) ^ (hash >>> 15);
  };
  for (let k = start; k < end; k++) {
    const { op, params, size, inputs } = nodes[k];
    mix(op?.kind === "pointwise" ? (params as Identified).id : (op as Identified).id);
    mix(size);
    for (let i = 0; i < inputs.length; i++) mix(inputs[i].position < start ? 0 : k - inputs[i].position);
  }
  return hash >> 2;
}

/** It counts as one more run of that work. */
export function isWorthAPlan(
  survey: Survey,
  start: number,
  end: number,
  { operations, uninterpreted, mustFuse, isWide, saving }: Estimate,
): boolean {
  if (mustFuse || (uninterpreted > 0 && operations <= NEIGHBOURS * uninterpreted)) return true;
  if (saving <= 0 || operations === 0) return false;
  const { atOnce, payoff } = tuningOf(survey.device);
  const known = savings.get(survey.device) ?? new Map<number, number>();
  const hash = hashOf(survey, start, end);
  const saved = known.get(hash);
  if (saved !== undefined && (isWide || saving >= atOnce || saved >= payoff * (operations + LEAST_BUILD))) return true;
  if (known.size >= MAX_REMEMBERED) known.delete(known.keys().next().value as number);
  savings.set(survey.device, known.set(hash, (saved ?? 0) + saving));
  return false;
}
