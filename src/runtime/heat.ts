// Decides whether a stretch of work is worth a plan: at once if it is large, and else when it has come often enough.

import type { Device } from "../device/device.js";
import type { Identified } from "../graph/primitive.js";
import { update } from "../ops/update.js";
import type { Plan } from "../schedule/plan.js";
import { NEEDS_FUSING, NEEDS_PLAN, type Survey, VIEW } from "./survey.js";
import { GROUPS } from "./tape/encoder.js";
import { tuningOf } from "./tuning.js";

/** Work that needs a build anyway is fused with this many neighbours for each such operation. */
const NEIGHBOURS = 8;
/** Even the smallest build takes as long as one of this many more operations. */
const LEAST_BUILD = 24;
const MAX_REMEMBERED = 2 ** 14;

/** Work that comes back before this many times its own nodes have been recorded is the body of a loop. */
const LOOP_SHARE = 16;
/** Work that has come in this many sizes will go on changing. */
const MANY_SIZES = 4;

/** What is remembered of a stretch of work. */
interface History {
  /** What a plan would have saved so far. Infinity once it has one, and -Infinity if that proved no faster. */
  saved: number;
  /** The serial of its last node when it last ran. */
  seenAt: number;
  /** How many results had been asked for by then. */
  requests: number;
  /** Whether the program waits for its builds, which only a long loop that reads nothing is sure to repay. */
  waits: boolean;
}

/** What is remembered for one device, by hashes. */
class Memory {
  readonly histories = new Map<number, History>();
  /** For work of any size: how many it has come in. */
  readonly sizes = new Map<number, number>();
}

let requests = 0;

/** The program has asked for a result. */
export function noteRequest(): void {
  requests++;
}

const memories = new WeakMap<Device, Memory>();

function remember<T>(map: Map<number, T>, key: number, value: T): void {
  if (map.size >= MAX_REMEMBERED) map.delete(map.keys().next().value as number);
  map.set(key, value);
}

export interface Estimate {
  readonly operations: number;
  /** Those that can't be interpreted. */
  readonly uninterpreted: number;
  readonly mustFuse: boolean;
  /** The most positions of any one. */
  readonly largest: number;
  /** The same without interpreted reductions, which a plan would make no faster. */
  readonly largestFusable: number;
  /** By a plan, in microseconds for each run. */
  readonly saving: number;
  /** How many launches that expects the plan to have. */
  readonly launches: number;
}

/** For the nodes from `start` up to `end`. */
export function estimate(survey: Survey, start: number, end: number): Estimate {
  const { nodes, positions, flags, device } = survey;
  let operations = 0;
  let uninterpreted = 0;
  let reductions = 0;
  let spared = 0;
  let largest = 0;
  let largestFusable = 0;
  let all = 0;
  for (let k = start; k < end; k++) {
    all |= flags[k];
    if (flags[k] & VIEW) continue;
    const count = positions[k];
    const { op, size } = nodes[k];
    operations++;
    if (count > largest) largest = count;
    if (count > largestFusable && (flags[k] & NEEDS_PLAN || op?.kind !== "reduction")) largestFusable = count;
    if (flags[k] & NEEDS_PLAN) uninterpreted++;
    else if (op?.kind === "reduction") reductions++;
    else spared += op === update ? 2 * count - size : count;
  }
  const { perOperation, perPosition, launch, tape } = tuningOf(device);
  const launches = 1 + reductions / 2;
  // A plan that stands between two tapes makes one more of them.
  const tapes = start === survey.start && end === nodes.length ? 1 : -1;
  const saving = tape * tapes - launch * launches + perOperation * (operations - uninterpreted) + perPosition * spared;
  return { operations, uninterpreted, mustFuse: (all & NEEDS_FUSING) !== 0, largest, largestFusable, saving, launches };
}

const mix = (hash: number, value: number): number => Math.imul(hash ^ value, 0x01000193) ^ (hash >>> 15);

/** Coarser than a plan's signature, and much quicker. */
function hashesOf({ nodes }: Survey, start: number, end: number): { structure: number; exact: number } {
  let structure = 0;
  let sizes = 0;
  for (let k = start; k < end; k++) {
    const { op, params, size, inputs } = nodes[k];
    structure = mix(structure, op?.kind === "pointwise" ? (params as Identified).id : (op as Identified).id);
    for (let i = 0; i < inputs.length; i++)
      structure = mix(structure, inputs[i].position < start ? 0 : k - inputs[i].position);
    sizes = mix(mix(sizes, size), inputs.length > 0 ? inputs[0].size : 0);
  }
  return { structure: structure >> 2, exact: mix(structure, sizes) >> 2 };
}

/** Whether it could be worth a plan at all. */
export const isCandidate = ({ device }: Survey, { uninterpreted, mustFuse, largest, saving }: Estimate): boolean =>
  mustFuse || uninterpreted > 0 || saving > 0 || largest > tuningOf(device).large;

/** Says, once the plan is known, whether to run it this time. If not, the work runs as it did when it was new. */
export type Approval = (plan: Plan) => boolean;

export const ANY_PLAN: Approval = () => true;

/** Whether it is fused however new it is. */
export const needsPlan = ({ device }: Survey, { mustFuse, largest, operations, uninterpreted }: Estimate): boolean =>
  mustFuse || largest > tuningOf(device).huge || (uninterpreted > 0 && operations <= NEIGHBOURS * uninterpreted);

/** Undefined if the work is not worth a plan. It counts as one more run of that work. */
export function approvalFor(survey: Survey, start: number, end: number, estimated: Estimate): Approval | undefined {
  const { operations, uninterpreted, largest, saving } = estimated;
  const { device, nodes } = survey;
  const { large, atOnce, payoff, launch } = tuningOf(device);
  if (operations === 0 || !isCandidate(survey, estimated)) return undefined;
  const memory = memories.get(device) ?? new Memory();
  const { structure, exact } = hashesOf(survey, start, end);
  const [history, now] = [memory.histories.get(exact), nodes[end - 1].serial];
  if (!history) {
    const sizes = memory.sizes.get(structure) ?? 0;
    const isPlanned = estimated.largestFusable > large && sizes < MANY_SIZES;
    memories.set(device, memory);
    remember(memory.sizes, structure, sizes + 1);
    remember(memory.histories, exact, {
      saved: isPlanned ? Infinity : saving,
      seenAt: now,
      requests,
      waits: isPlanned,
    });
    return isPlanned ? ANY_PLAN : undefined;
  }
  if (history.saved === -Infinity) return undefined;
  const isSmall = largest <= GROUPS[device.traits.schedule].alone;
  const isLoopBody = now - history.seenAt <= LOOP_SHARE * Math.max(end - start, LEAST_BUILD);
  const paysAtOnce = isLoopBody && (saving >= atOnce || !isSmall);
  history.saved =
    paysAtOnce || history.saved >= payoff * (operations + LEAST_BUILD) ? Infinity : history.saved + saving;
  history.waits ||= paysAtOnce && history.requests === requests;
  history.seenAt = now;
  history.requests = requests;
  if (history.saved < Infinity) return undefined;
  return ({ steps, programs }) => {
    if (isSmall && uninterpreted === 0 && saving <= launch * (steps.length - estimated.launches))
      history.saved = -Infinity;
    return history.saved > 0 && (history.waits || device.programs.areReady(programs));
  };
}
