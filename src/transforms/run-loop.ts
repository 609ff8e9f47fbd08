// Runs a traced loop: a small one as a single operation on the device, and any other by recording its steps in batches.
import { bind, bindAll } from "../array/bind.js";
import { filled } from "../array/fill.js";
import { NDArray } from "../array/ndarray.js";
import { select } from "../array/selection.js";
import { tracing } from "../array/tracing.js";
import { range } from "../core/shape.js";
import type { Placement } from "../device/registry.js";
import { type Body, numbersIn } from "../graph/body.js";
import type { Node } from "../graph/node.js";
import { identified, type Primitive, primitive } from "../graph/primitive.js";
import { item } from "../numpy/download.js";
import { loop, loopResultTypes, type PlannedBody, rootsOf, STEP_COUNT } from "../ops/loop.js";
import { refuseToRead } from "../ops/placeholder.js";
import { update } from "../ops/update.js";
import { canBeResident } from "../routines/loop/resident.js";
import { planFor } from "../runtime/plan-cache.js";
import { realize } from "../runtime/realize.js";
import { PLAN_OPERATIONS, RESIDENT } from "../runtime/tuning.js";
import type { Plan } from "../schedule/plan.js";
import { type Expander, instantiate } from "./trace.js";

export interface Loop {
  readonly body: Body;
  /** Without it, the loop goes on for as long as its first carry is true. */
  readonly length: number | undefined;
  readonly placement: Placement;
}

/** A loop inside another that the host has to drive. It is recorded anew in each step of the outer one. */
const nestedLoop = primitive<Loop>({
  name: "loop",
  kind: "other",
  isTracedOnly: true,
  type: () => STEP_COUNT,
  moreTypes: (_, { body, length }) => loopResultTypes(body, length),
  interpret: refuseToRead,
});

/** Bodies with equal plans differ at most in these. */
const variantOf = ({ carries, stepped, results }: Body): string =>
  `${carries} ${stepped} ${results.map(({ position }) => position)}`;

const planned = new WeakMap<Plan, Map<string, PlannedBody | undefined>>();

function workOf(node: Node): number {
  const positions = node.op?.positions?.(node) ?? Infinity;
  return positions < Infinity ? positions : Math.max(node.size, ...node.inputs.map(({ size }) => size));
}

/** The body with its plan, if the loop is best run on the device. */
function asResident({ body, length, placement: { device } }: Loop): PlannedBody | undefined {
  const operations = body.nodes.filter(({ op }) => op);
  const most = RESIDENT.positions[device.traits.schedule];
  const suits = (node: Node): boolean =>
    node.op?.lower !== undefined &&
    node.placement.device === device &&
    (node.op.kind === "view" || node.op === loop || workOf(node) <= most);
  const isLong = length === undefined || tracing.current || length * operations.length >= RESIDENT.leastOperations;
  const isSized = ({ size }: Node): boolean => size > 0 && size <= most;
  if (length === 0 || !isLong || !body.results.every(isSized) || !operations.every(suits)) return undefined;
  const plan = planFor(device, body.nodes, rootsOf(body));
  const variants = planned.get(plan) ?? new Map<string, PlannedBody | undefined>();
  const variant = variantOf(body);
  if (!variants.has(variant))
    variants.set(variant, canBeResident(device.traits, plan, body) ? identified({ body, device, plan }) : undefined);
  planned.set(plan, variants);
  return variants.get(variant);
}

const expand: Expander = ({ op, params, numbers }, inputs) => {
  if (op !== nestedLoop) return bindAll(op as Primitive<unknown>, params, inputs, numbers);
  const args = inputs.map((node) => new NDArray(node));
  const results = runLoop(params as Loop, args);
  disposeAll(args);
  return results;
};

function disposeAll(arrays: readonly NDArray[]): void {
  for (const array of arrays) array[Symbol.dispose]();
}

function withRow(stack: NDArray, step: number, row: NDArray): NDArray {
  if (stack.size === 0) return stack;
  const { region, offsets } = select(stack.node, [step]);
  const next = bind(update, region, [stack.node, row.node], offsets);
  stack[Symbol.dispose]();
  return next;
}

function driveFromHost({ body, length, placement }: Loop, args: readonly NDArray[]): NDArray[] {
  const captured = args.slice(body.carries);
  let carries = args.slice(0, body.carries).map(({ node }) => new NDArray(node));
  let stacks = loopResultTypes(body, length)
    .slice(body.carries)
    .map(({ shape, dtype }) => filled(shape, 0, dtype, placement));
  const operations = body.nodes.filter(({ op }) => op && op.kind !== "view").length;
  const batch = length === undefined ? 1 : Math.max(1, Math.floor(PLAN_OPERATIONS / Math.max(1, operations)));
  let step = 0;
  while (length === undefined ? item(carries[0]) : step < length) {
    const rows = range(Math.min(batch, (length ?? Infinity) - step)).map((k) => {
      const results = instantiate(body, [...carries, ...captured], step + k, expand);
      disposeAll(carries);
      carries = results.slice(0, body.carries);
      return results.slice(body.carries);
    });
    // Writes in place come last, so that they don't keep the steps from being fused.
    for (const row of rows) {
      stacks = stacks.map((stack, k) => withRow(stack, step, row[k]));
      disposeAll(row);
      step++;
    }
    if (length === undefined || step < length) realize([...carries, ...stacks].map(({ node }) => node));
  }
  return [filled([], step, "int64", placement), ...carries, ...stacks];
}

/** `args` are for the body's parameters. Gives the count of steps, the last carries and the stacks. */
export function runLoop(given: Loop, args: readonly NDArray[]): NDArray[] {
  const resident = asResident(given);
  const inputs = args.map(({ node }) => node);
  if (resident)
    return bindAll(loop, { planned: resident, length: given.length }, inputs, numbersIn(given.body), given.placement);
  return tracing.current ? bindAll(nestedLoop, given, inputs, [], given.placement) : driveFromHost(given, args);
}
