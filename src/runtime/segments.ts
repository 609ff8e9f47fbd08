// Cuts pending work, in the order in which it was recorded, into segments that are each interpreted or fused. A cut
// depends only on the work around it, so a loop is cut in the same phase each time, wherever it starts and whatever it reads.
import type { Node } from "../graph/node.js";
import { type Estimate, estimate, isCandidate, isWorthAPlan } from "./heat.js";
import { GIANT, IN_PLACE, type Survey, VIEW } from "./survey.js";
import { GROUPS } from "./tape/encoder.js";
import { overwrites } from "./tape/tape.js";
import { PLAN_OPERATIONS } from "./tuning.js";

/** This many small operations in a row are kept out of the kernels of larger ones. */
const SMALL_RUN = 16;

export interface Segment {
  readonly fused: boolean;
  /** The position after its last node. */
  end: number;
  /** What it must store: the nodes that were asked for, and those that later ones read. */
  readonly outputs: Node[];
}

class Cutter {
  readonly segments: Segment[] = [];
  readonly #survey: Survey;
  /** Nothing from here on is run. */
  readonly #limit: number;
  #crossing: number[] | undefined;
  #stopped = false;

  constructor(survey: Survey, limit: number) {
    this.#survey = survey;
    this.#limit = limit;
  }

  /** Writes in place and long runs of small operations stand apart. What lies between them could be fused. */
  cut(): void {
    const { nodes, positions, flags, device } = this.#survey;
    const { alone } = GROUPS[device.traits.schedule];
    let { start } = this.#survey;
    let [runStart, run] = [start, 0];
    const takeUpTo = (end: number): void => {
      if (run >= SMALL_RUN && runStart > start) this.#take(start, runStart);
      this.#take(run >= SMALL_RUN ? runStart : start, end);
      start = end;
    };
    for (let k = start; k < nodes.length && !this.#stopped; k++) {
      if (flags[k] & IN_PLACE) {
        takeUpTo(k);
        this.#add(false, k + 1);
        start = k + 1;
      } else if (
        (positions[k] === Infinity ? nodes[k].size + (nodes[k].inputs[0]?.size ?? 0) : positions[k]) <= alone
      ) {
        run += flags[k] & VIEW ? 0 : 1;
        continue;
      } else if (run >= SMALL_RUN) takeUpTo(k);
      runStart = k + 1;
      run = 0;
    }
    takeUpTo(nodes.length);
  }

  #add(fused: boolean, end: number): void {
    if (this.#stopped) return;
    this.#stopped = end >= this.#limit;
    // A plan is never cut short, or its phase would change.
    if (fused && end > this.#limit && this.segments.length > 0) return;
    const last = this.segments.at(-1);
    if (!fused && last?.fused === false) last.end = Math.min(end, this.#limit);
    else this.segments.push({ fused, end: Math.min(end, this.#limit), outputs: [] });
  }

  #take(first: number, end: number): void {
    if (first === end || this.#stopped) return;
    const whole = estimate(this.#survey, first, end);
    if (!isCandidate(this.#survey, whole)) this.#add(false, end);
    else {
      for (let start = first; start < end && !this.#stopped; ) {
        const next = this.#nextCut(start, end);
        this.#stopped = next > this.#limit && this.segments.length > 0;
        if (!this.#stopped)
          this.#takePiece(start, next, start === first && next === end ? whole : estimate(this.#survey, start, next));
        start = next;
      }
    }
  }

  #takePiece(start: number, end: number, guess: Estimate): void {
    const { positions, flags } = this.#survey;
    const fused = isWorthAPlan(this.#survey, start, end, guess);
    if (fused || guess.uninterpreted === 0) {
      this.#add(fused, end);
      return;
    }
    let isPlanned = false;
    for (let k = start; k < end; k++) {
      if (flags[k] & VIEW || (positions[k] === Infinity) === isPlanned) continue;
      if (k > start) this.#add(isPlanned, k);
      isPlanned = !isPlanned;
    }
    this.#add(isPlanned, end);
  }

  /** Where the fewest elements cross, which in a loop is between two steps. Among equals, the recorded operations decide. */
  #nextCut(start: number, end: number): number {
    const { nodes, flags } = this.#survey;
    const after: number[] = [];
    let k = start;
    for (; k < end && after.length <= 1.25 * PLAN_OPERATIONS; k++) if (!(flags[k] & VIEW)) after.push(k + 1);
    const mayEndHere = end <= this.#limit || this.segments.length > 0;
    if (k === end && mayEndHere) return end;
    const options = after
      .slice(0, PLAN_OPERATIONS)
      .filter((cut) => mayEndHere || cut <= this.#limit || this.#limit > k);
    this.#crossing ??= crossingsOf(this.#survey);
    const crossing = this.#crossing;
    const rank = (a: number, b: number): number => crossing[a] - crossing[b] || nodes[a - 1].place - nodes[b - 1].place;
    return options
      .slice(options.length >> 1)
      .reduce((best, cut) => (rank(cut, best) <= 0 ? cut : best), options.at(-1) ?? end);
  }
}

/** Whether a node is computed again by each segment that reads it, and never stored between them. */
const passesThrough = ({ nodes, flags }: Survey, position: number): boolean =>
  (flags[position] & (VIEW | GIANT)) !== 0 || nodes[position].inputs.length === 0;

/** For each position, how many elements a cut ahead of it would have to store. */
function crossingsOf(survey: Survey): number[] {
  const { nodes, start } = survey;
  const [readUntil, change] = [0, 0].map((zero): number[] => new Array(nodes.length + 2).fill(zero));
  for (let k = nodes.length - 1; k >= start; k--) {
    const passes = passesThrough(survey, k);
    for (const { position } of nodes[k].inputs)
      readUntil[position] = Math.max(readUntil[position], passes ? readUntil[k] : 0, k);
    if (passes || readUntil[k] === 0) continue;
    change[k + 1] += nodes[k].size;
    change[readUntil[k] + 1] -= nodes[k].size;
  }
  for (let k = 1; k < change.length; k++) change[k] += change[k - 1];
  return change;
}

/**
 * For each segment, the one that runs its nodes. A short tape that no plan reads waits for the next tape, so that a loop
 * which writes each result into an array starts one tape for many steps.
 */
function runnersOf(survey: Survey, segments: readonly Segment[]): readonly Segment[] {
  if (segments.length <= 2) return segments;
  const { nodes, start, positions, device } = survey;
  const isReadByPlan = new Uint8Array(nodes.length);
  const runners = [...segments];
  let next: Segment | undefined;
  for (let index = segments.length - 1; index >= 0; index--) {
    const { fused, end } = segments[index];
    let [work, isNeeded] = [0, false];
    for (let k = end - 1; k >= (index > 0 ? segments[index - 1].end : start); k--) {
      const passes = passesThrough(survey, k);
      if (fused || (passes && isReadByPlan[k])) for (const { position } of nodes[k].inputs) isReadByPlan[position] = 1;
      isNeeded ||= isReadByPlan[k] === 1 && !passes;
      work += positions[k];
    }
    if (fused) continue;
    if (next && !isNeeded && work <= GROUPS[device.traits.schedule].alone) runners[index] = next;
    next = runners[index];
  }
  return runners;
}

function findOutputs(survey: Survey, segments: readonly Segment[], wanted: readonly Node[]): void {
  const { nodes, start, flags } = survey;
  /** The last position that needs it. */
  const readUntil: number[] = new Array(nodes.length).fill(0);
  const [isWanted, isOverwritten] = [0, 0].map(() => new Uint8Array(nodes.length));
  const runners = runnersOf(survey, segments);
  for (const { position } of wanted) isWanted[position] = 1;
  for (let k = start; k < nodes.length; k++)
    if (flags[k] & IN_PLACE && overwrites(nodes[k])) isOverwritten[nodes[k].inputs[0].position] = 1;
  for (let k = nodes.length - 1, index = segments.length - 1; k >= start; k--) {
    const node = nodes[k];
    while (index > 0 && k < segments[index - 1].end) index--;
    const { end, outputs } = runners[index];
    // A slice that outlived a write would need its whole array as it was.
    const isCopiedOut =
      flags[k] & VIEW &&
      node.inputs.length > 0 &&
      isOverwritten[node.inputs[0].position] &&
      node.size < node.inputs[0].size;
    const passes = !isWanted[k] && !isCopiedOut && passesThrough(survey, k);
    if (k < end && (isWanted[k] || (readUntil[k] >= end && !passes))) outputs.push(node);
    const runAt = k < end ? Math.max(k, end - 1) : k;
    const until = passes ? Math.max(runAt, readUntil[k]) : runAt;
    for (let i = 0; i < node.inputs.length; i++)
      readUntil[node.inputs[i].position] = Math.max(readUntil[node.inputs[i].position], until);
  }
}

/** With `leavesLatest`, the latest work stays pending: only what follows a node shows whether anything still needs it. */
export function segmentsOf(survey: Survey, wanted: readonly Node[], leavesLatest: boolean): Segment[] {
  const { nodes, start } = survey;
  const cutter = new Cutter(survey, leavesLatest ? nodes.length - Math.ceil((nodes.length - start) / 4) : nodes.length);
  cutter.cut();
  const { segments } = cutter;
  if (segments.length === 1 && !leavesLatest) segments[0].outputs.push(...new Set(wanted));
  else if (segments.length > 0) findOutputs(survey, segments, wanted);
  return segments;
}
