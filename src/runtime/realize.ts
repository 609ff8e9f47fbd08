// Computes pending nodes, segment by segment: on their own device, or on the next one if that fails.

import type { QueuedWork } from "../device/event.js";
import { isDeviceFailure, withFallback } from "../device/fallback.js";
import { isBuilt } from "../device/programs.js";
import type { Placement } from "../device/registry.js";
import { type Node, nodesBehind } from "../graph/node.js";
import type { Plan } from "../schedule/plan.js";
import { execute } from "./execute.js";
import { ANY_PLAN, type Approval, noteRequest } from "./heat.js";
import { worthKeeping } from "./keeping.js";
import { hasPlans, knownPlan, newPlan, planFor } from "./plan-cache.js";
import { expectNothing, expectSequel } from "./prediction.js";
import { type Cutting, segmentsOf } from "./segments.js";
import { inRecordedOrder, Survey } from "./survey.js";
import { TapeRun } from "./tape/tape.js";
import { PLAN_OPERATIONS, runsOnHost } from "./tuning.js";

interface Manner extends Cutting {
  /** The launches are timed, and added here. */
  readonly spans?: QueuedWork[];
  /** Whether builds and moves between devices leave the event loop free. */
  readonly awaits?: boolean;
}

/** Work that yields whatever it has to wait for. */
type Work = Generator<Promise<unknown>, void>;

const isPending = ({ op }: Node): boolean => op !== undefined;

/** The pending roots that share the first one's placement. */
function nextBatch(roots: readonly Node[]): Node[] {
  const pending = roots.filter(isPending);
  return pending.length > 1 ? pending.filter(({ placement }) => placement === pending[0].placement) : pending;
}

const pendingElsewhere = (nodes: readonly Node[], home: Placement): Node[] =>
  nodes.filter(({ op, placement }) => op && placement.device !== home.device);

function isAllOn(nodes: readonly Node[], home: Placement): boolean {
  for (let k = 0; k < nodes.length; k++) if (nodes[k].op && nodes[k].placement.device !== home.device) return false;
  return true;
}

/** Nodes that have no form in a plan. */
const interpretedOnly = (nodes: readonly Node[]): Node[] => nodes.filter(({ op }) => op && !op.lower);

/** Running meets the same failure, and falls back. */
function ignoreDeviceFailure(error: unknown): undefined {
  if (isDeviceFailure(error)) return undefined;
  throw error;
}

/** Does ahead what running a segment would block for. */
function prepare(
  placement: Placement,
  nodes: readonly Node[],
  outputs: readonly Node[],
  fused: boolean,
): Promise<unknown> | undefined {
  const { device } = placement;
  try {
    let waits = nodes.flatMap(({ storage }) => storage?.prefetch(device) ?? []);
    if (waits.length === 0) {
      const programs = fused
        ? planFor(device, nodes, outputs).programs
        : TapeRun.programsFor(placement, nodes, outputs);
      waits = device.programs.prepare(programs);
    }
    const earlier = device.traits.sharesHostMemory && (!fused || runsOnHost(device, nodes)) && device.backend.fence();
    if (earlier && !earlier.done) waits.push(earlier.wait());
    return waits.length > 0 ? Promise.all(waits.map((wait) => wait.catch(ignoreDeviceFailure))) : undefined;
  } catch (error) {
    return ignoreDeviceFailure(error);
  }
}

/** Once for moves and once for builds. Whatever is still missing then has failed. */
const MAX_WAITS = 2;

/** `known` is the walk behind the outputs, or a longer one, if it is at hand. */
function* runSegment(
  home: Placement,
  wanted: readonly Node[],
  approval: Approval | undefined,
  manner: Manner,
  known?: readonly Node[],
): Work {
  const fused = approval !== undefined;
  for (let waits = manner.awaits ? 0 : MAX_WAITS; ; known = undefined) {
    const outputs = wanted.filter(isPending);
    if (outputs.length === 0) return;
    const nodes = known ?? (fused ? nodesBehind(outputs) : inRecordedOrder(outputs));
    const unplannable = fused ? interpretedOnly(nodes) : [];
    if (unplannable.length > 0) {
      yield* realizing(unplannable, manner);
      continue;
    }
    let plan = fused && approval !== ANY_PLAN ? planFor(home.device, nodes, outputs) : undefined;
    if (plan && !approval?.(plan)) {
      return yield* realizing(outputs, { spans: manner.spans, awaits: manner.awaits, isCold: true });
    }
    const wait = waits++ < MAX_WAITS && prepare(home, nodes, outputs, fused);
    if (wait) {
      yield wait;
      continue;
    }
    const timed = manner.spans !== undefined;
    const span = withFallback(home, (placement) => {
      if (fused && (!plan || placement !== home)) plan = planFor(placement.device, nodes, outputs);
      if (plan) placement.device.programs.buildTogether(plan.programs);
      return plan ? execute(plan, nodes, placement, timed) : new TapeRun(placement, nodes, outputs).run(timed);
    });
    if (plan && manner.leavesLatest) expectSequel(plan, outputs);
    else expectNothing();
    if (span) manner.spans?.push(span);
    for (let k = 0; k < nodes.length; k++) nodes[k].runs++;
    return;
  }
}

/** `nodes` are those behind `roots`, in recorded order and all for one device. */
function* runInSegments(roots: readonly Node[], nodes: readonly Node[], manner: Manner): Work {
  const home = roots[0].placement;
  const survey = new Survey(home.device, nodes);
  const segments = segmentsOf(
    survey,
    manner.isCold ? roots : roots.concat(worthKeeping(survey, roots, !manner.leavesLatest)),
    manner,
  );
  for (let k = 0; k < segments.length; k++) {
    const { fused, end, outputs } = segments[k];
    const known = k > 0 || fused ? undefined : end === nodes.length ? nodes : nodes.slice(0, end);
    yield* runSegment(home, outputs, fused, manner, known);
  }
}

function* realizing(roots: readonly Node[], manner: Manner): Work {
  for (let batch = nextBatch(roots); batch.length > 0; batch = nextBatch(roots)) {
    const nodes = inRecordedOrder(batch);
    const home = batch[0].placement;
    if (isAllOn(nodes, home)) yield* runInSegments(batch, nodes, manner);
    else yield* realizing(pendingElsewhere(nodesBehind(batch, home), home), manner);
  }
}

const isFresh = (node: Node, home: Placement): boolean =>
  !node.isGuess &&
  (!node.op ||
    (node.op.lower !== undefined &&
      node.placement === home &&
      (node.runs === 0 || node.op.kind === "view" || node.inputs.length === 0)));

/**
 * The short way, for new work that is all one plan and has been before. `nodes` is the walk behind the roots. Gives that
 * plan, or does nothing.
 */
export function runAsBefore(roots: readonly Node[], nodes: readonly Node[], spans?: QueuedWork[]): Plan | undefined {
  const { placement } = roots[0];
  for (let k = 0; k < nodes.length; k++) if (!isFresh(nodes[k], placement)) return undefined;
  const plan = knownPlan(placement.device, nodes, roots);
  if (!plan?.programs.every(isBuilt)) return undefined;
  const span = withFallback(placement, (at) =>
    execute(at === placement ? plan : planFor(at.device, nodes, roots), nodes, at, spans !== undefined),
  );
  if (span) spans?.push(span);
  for (let k = 0; k < nodes.length; k++) nodes[k].runs++;
  return plan;
}

/** Starts the work. With `spans`, its launches are timed and added there. */
export function realize(roots: readonly Node[], spans?: QueuedWork[]): void {
  if (roots.length === 0) return;
  noteRequest();
  const { op, depth, placement } = roots[0];
  const mayBeKnown = op && depth <= PLAN_OPERATIONS && hasPlans(placement.device);
  if (mayBeKnown && runAsBefore(roots, nodesBehind(roots), spans)) return;
  realizing(roots, { spans }).next();
}

/** Runs the earlier part of the work behind `roots`, and stores any root that is in that part. `nodes` is that work, in recorded order. */
export function realizeEarlierPart(roots: readonly Node[], nodes: readonly Node[]): void {
  const home = roots[0].placement;
  if (isAllOn(nodes, home)) runInSegments(roots, nodes, { leavesLatest: true }).next();
  else realize(pendingElsewhere(nodesBehind(roots, home), home));
}

/** The same as `realize` with the event loop free. It gives a promise only if it has had to wait. */
export function realizeAwaiting(roots: readonly Node[]): Promise<void> | undefined {
  noteRequest();
  const work = realizing(roots, { awaits: true });
  const goOn = (): Promise<void> | undefined => work.next().value?.then(goOn);
  return goOn();
}

/** The plans that would compute the roots if all their work were fused. It runs only what no plan can do. */
export function plansOf(roots: readonly Node[]): { placement: Placement; plan: Plan }[] {
  realize(interpretedOnly(nodesBehind(roots)));
  const pending = roots.filter(isPending);
  return [...new Set(pending.map(({ placement }) => placement))].flatMap((placement) => {
    const batch = pending.filter((root) => root.placement === placement);
    const nodes = nodesBehind(batch, placement);
    const foreign = pendingElsewhere(nodes, placement);
    return foreign.length > 0 ? plansOf(foreign) : { placement, plan: newPlan(placement.device, nodes, batch) };
  });
}
