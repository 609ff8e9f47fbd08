// Cuts pending work, in the order in which it was recorded, into segments that are each interpreted or fused. A cut
// depends only on the work around it, so a loop is cut in the same phase each time, wherever it starts and whatever it reads.
import type { Node } from "../graph/node.js";
import { ANY_PLAN, type Approval, approvalFor, type Estimate, estimate, isCandidate, needsPlan } from "./heat.js";
import { GIANT, IN_PLACE, NEEDS_PLAN, OVERWRITTEN, type Survey, VIEW } from "./survey.js";
import { GROUPS } from "./tape/encoder.js";
import { PLAN_OPERATIONS } from "./tuning.js";
import { workspace } from "./workspace.js";

/** This many small operations in a row are kept out of the kernels of larger ones. */
const SMALL_RUN = 16;

/** Of a loop that has read nothing for long, a quarter of the nodes stay pending, up to this many. They are surveyed twice. */
const MOST_LEFT = 3 * PLAN_OPERATIONS;

export interface Segment {
  /** Set if it is to be fused. */
  readonly fused: Approval | undefined;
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
  readonly #isCold: boolean;
  #crossing: Float64Array | undefined;
  #last: Segment | undefined;
  #stopped = false;

  constructor(survey: Survey, limit: number, isCold: boolean) {
    this.#isCold = isCold;
    this.#survey = survey;
    this.#limit = limit;
  }

  /** Writes in place and long runs of small operations stand apart. What lies between them could be fused. */
  cut(): void {
    const { nodes, positions, flags, device } = this.#survey;
    const { alone } = GROUPS[device.traits.schedule];
    let { start } = this.#survey;
    let runStart = start;
    let run = 0;
    const takeUpTo = (end: number): void => {
      if (run >= SMALL_RUN && runStart > start) this.#take(start, runStart);
      this.#take(run >= SMALL_RUN ? runStart : start, end);
      start = end;
    };
    for (let k = start; k < nodes.length && !this.#stopped; k++) {
      if (flags[k] & IN_PLACE) {
        takeUpTo(k);
        this.#add(undefined, k + 1);
        start = k + 1;
      } else if (positions[k] <= alone) {
        run += flags[k] & VIEW ? 0 : 1;
        continue;
      } else if (run >= SMALL_RUN) takeUpTo(k);
      runStart = k + 1;
      run = 0;
    }
    takeUpTo(nodes.length);
  }

  #add(fused: Approval | undefined, end: number): void {
    if (this.#stopped) return;
    this.#stopped = end >= this.#limit;
    // A plan is never cut short, or its phase would change.
    if (fused && end > this.#limit && this.segments.length > 0) return;
    if (!fused && this.#last && !this.#last.fused) this.#last.end = Math.min(end, this.#limit);
    else {
      this.#last = { fused, end: Math.min(end, this.#limit), outputs: [] };
      this.segments.push(this.#last);
    }
  }

  #take(first: number, end: number): void {
    if (first === end || this.#stopped) return;
    const whole = estimate(this.#survey, first, end);
    if (whole.operations <= PLAN_OPERATIONS && !isCandidate(this.#survey, whole)) this.#add(undefined, end);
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
    const { flags } = this.#survey;
    const fused = needsPlan(this.#survey, guess)
      ? ANY_PLAN
      : this.#isCold
        ? undefined
        : approvalFor(this.#survey, start, end, guess);
    if (fused || guess.uninterpreted === 0) {
      this.#add(fused, end);
      return;
    }
    let isPlanned = false;
    for (let k = start; k < end; k++) {
      if (flags[k] & VIEW || Boolean(flags[k] & NEEDS_PLAN) === isPlanned) continue;
      if (k > start) this.#add(isPlanned ? ANY_PLAN : undefined, k);
      isPlanned = !isPlanned;
    }
    this.#add(isPlanned ? ANY_PLAN : undefined, end);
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

const [newReadUntil, newMarks] = [workspace(), workspace()];

/** For each position, how many elements a cut ahead of it would have to store. */
function crossingsOf(survey: Survey): Float64Array {
  const { nodes, start } = survey;
  const readUntil = newReadUntil(nodes.length);
  const change = new Float64Array(nodes.length + 2);
  for (let k = nodes.length - 1; k >= start; k--) {
    const passes = passesThrough(survey, k);
    const { inputs, size } = nodes[k];
    const until = passes && readUntil[k] > k ? readUntil[k] : k;
    for (let i = 0; i < inputs.length; i++)
      if (readUntil[inputs[i].position] < until) readUntil[inputs[i].position] = until;
    if (passes || readUntil[k] === 0) continue;
    change[k + 1] += size;
    change[readUntil[k] + 1] -= size;
  }
  for (let k = 1; k < change.length; k++) change[k] += change[k - 1];
  return change;
}

/**
 * For each segment, the one that runs its nodes. A short tape that no plan reads waits for the next tape, so that a loop
 * which writes each result into an array starts one tape for many steps.
 */
function runnersOf(survey: Survey, segments: readonly Segment[]): readonly Segment[] {
  if (segments.length <= 2 || segments.every(({ fused }) => fused)) return segments;
  const { nodes, start, positions, device } = survey;
  const isReadByPlan = newMarks(nodes.length);
  const runners = [...segments];
  let next: Segment | undefined;
  for (let index = segments.length - 1; index >= 0; index--) {
    const { fused, end } = segments[index];
    let work = 0;
    let isNeeded = false;
    for (let k = end - 1; k >= (index > 0 ? segments[index - 1].end : start); k--) {
      const passes = passesThrough(survey, k);
      const { inputs } = nodes[k];
      if (fused || (passes && isReadByPlan[k]))
        for (let i = 0; i < inputs.length; i++) isReadByPlan[inputs[i].position] = 1;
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
  const runners = runnersOf(survey, segments);
  /** The last position that needs it. */
  const readUntil = newReadUntil(nodes.length);
  const isWanted = newMarks(nodes.length);
  for (let k = 0; k < wanted.length; k++) isWanted[wanted[k].position] = 1;
  for (let k = nodes.length - 1, index = segments.length - 1; k >= start; k--) {
    while (index > 0 && k < segments[index - 1].end) index--;
    const { end, outputs } = runners[index];
    // What the first segment alone reads concerns no other.
    if (end === segments[0].end && k < end && readUntil[k] < end && !isWanted[k]) continue;
    const node = nodes[k];
    const { inputs } = node;
    // A slice that outlived a write would need its whole array as it was.
    const isCopiedOut =
      flags[k] & VIEW && inputs.length > 0 && flags[inputs[0].position] & OVERWRITTEN && node.size < inputs[0].size;
    const passes = !isWanted[k] && !isCopiedOut && passesThrough(survey, k);
    if (k < end && (isWanted[k] || (readUntil[k] >= end && !passes))) outputs.push(node);
    const runAt = k < end ? end - 1 : k;
    const until = passes && readUntil[k] > runAt ? readUntil[k] : runAt;
    for (let i = 0; i < inputs.length; i++)
      if (readUntil[inputs[i].position] < until) readUntil[inputs[i].position] = until;
  }
}

export interface Cutting {
  /** Whether the latest work stays pending, as in a loop that has read nothing for long. Only what follows a node shows whether anything still needs it. */
  readonly leavesLatest?: boolean;
  /** Whether only what needs a plan gets one, however often it has come. */
  readonly isCold?: boolean;
}

export function segmentsOf(
  survey: Survey,
  wanted: readonly Node[],
  { leavesLatest, isCold = false }: Cutting,
): Segment[] {
  const { nodes, start } = survey;
  const left = leavesLatest ? Math.min(Math.ceil((nodes.length - start) / 4), MOST_LEFT) : 0;
  const cutter = new Cutter(survey, nodes.length - left, isCold);
  cutter.cut();
  const { segments } = cutter;
  if (segments.length === 1 && !leavesLatest)
    segments[0].outputs.push(...(wanted.length > 1 ? new Set(wanted) : wanted));
  else if (segments.length > 0) findOutputs(survey, segments, wanted);
  return segments;
}
