// Turns a function of arrays into a `Body`, by calling it once on placeholders, and records a body on real arrays.

import { bind, bindAll } from "../array/bind.js";
import { outsideCall } from "../array/define.js";
import { filled } from "../array/fill.js";
import { NDArray } from "../array/ndarray.js";
import { sliceOf } from "../array/selection.js";
import { type Trace, tracing } from "../array/tracing.js";
import type { Placement } from "../device/registry.js";
import type { Body } from "../graph/body.js";
import { NO_INPUTS, Node } from "../graph/node.js";
import { type ArrayType, laterResult, type Primitive } from "../graph/primitive.js";
import { loop } from "../ops/loop.js";
import { placeholder } from "../ops/placeholder.js";

export interface Traced {
  readonly body: Body;
  /** For its parameters after the carries. */
  readonly captured: readonly NDArray[];
  /** To be called once the loop is recorded. */
  readonly endings: readonly ((steps: () => number) => void)[];
}

export interface Signature {
  readonly carries: readonly NDArray[];
  /** The function gets one row of each. */
  readonly sequences: readonly NDArray[];
  readonly placement: Placement;
  /** Whether the loop may turn out to take no step. */
  readonly mayNotRun: boolean;
}

const placeholderFor = ({ shape, dtype }: ArrayType, placement: Placement): Node =>
  new Node(shape, dtype, placement).define(placeholder, { shape, dtype }, NO_INPUTS).retain();

/** The operations from `since` on that the results follow from, in the order in which they were recorded. */
function recordedSince(results: readonly Node[], since: number): Node[] {
  const found = new Set(results);
  const isNew = ({ op, serial }: Node): boolean => op !== undefined && serial >= since;
  for (const node of found) if (isNew(node)) for (const input of node.inputs) found.add(input);
  return [...found].filter(isNew).sort((a, b) => a.serial - b.serial);
}

/** Those that differ from step to step, and those that only a body can run. If it may not run, so is whatever could fail or never end. */
function varyingAmong(recorded: readonly Node[], mayNotRun: boolean): Set<Node> {
  const needsBody = ({ op, site }: Node): boolean =>
    op?.isTracedOnly || (mayNotRun && (site !== undefined || op === loop));
  const varying = new Set<Node>();
  for (const node of recorded)
    if (needsBody(node) || node.inputs.some((input) => varying.has(input))) varying.add(node);
  return varying;
}

/** `stepped` has the operations that stand in for some of the placeholders. */
function bodyOf(
  carries: readonly Node[],
  stepped: ReadonlyMap<Node, Node>,
  results: readonly Node[],
  recorded: readonly Node[],
  varying: ReadonlySet<Node>,
): Omit<Traced, "endings"> {
  // What is the same in all steps is computed ahead of the loop, except views and constants, which cost nothing.
  const needed = new Set(results);
  const inside: Node[] = [];
  for (const node of recorded.toReversed()) {
    const isFree = node.op?.kind === "view" || node.inputs.length === 0;
    if (!needed.has(node) || !(varying.has(node) || isFree) || carries.includes(node)) continue;
    inside.push(node);
    for (const input of (stepped.get(node) ?? node).inputs) needed.add(input);
  }
  for (const node of [...inside, ...carries]) needed.delete(node);

  const nodes: Node[] = [];
  const copies = new Map<Node, Node>();
  const copyOf = (node: Node): Node => copies.get(node) as Node;
  const add = (node: Node): Node => {
    const copy = new Node(node.shape, node.dtype, node.placement);
    copy.position = nodes.push(copy) - 1;
    copies.set(node, copy);
    return copy;
  };
  for (const node of [...carries, ...needed]) add(node);
  for (const node of inside.reverse()) {
    const { op, params, inputs, numbers } = stepped.get(node) ?? node;
    add(node).define(op as Primitive<unknown>, params, inputs.map(copyOf), numbers);
  }
  for (const node of inside)
    copyOf(node).siblings = node.siblings.map(
      (each) => copyOf(each) ?? new Node(each.shape, each.dtype, each.placement),
    );
  const body = {
    nodes,
    parameters: carries.length + needed.size,
    carries: carries.length,
    results: results.map(copyOf),
    stepped: inside.filter((node) => stepped.has(node)).map((node) => copyOf(node).position),
  };
  return { body, captured: [...needed].map((node) => new NDArray(node)) };
}

/** An array that left the function would keep the captured ones alive. It now has no values, and says so. */
export function detach(node: Node): void {
  const { shape, dtype, inputs, storage } = node.retain();
  storage?.release();
  node.define(placeholder, { shape, dtype }, NO_INPUTS);
  for (const input of inputs) input.release();
}

export function trace(
  { carries, sequences, placement, mayNotRun }: Signature,
  fn: (carries: NDArray[], rows: NDArray[]) => readonly NDArray[],
): Traced {
  // Row 0 of an empty sequence is never read, so only its type matters.
  const rowOf = (xs: NDArray): NDArray =>
    xs.shape[0] > 0 ? sliceOf(xs, [0]) : filled(xs.shape.slice(1), 0, xs.dtype, xs.node.placement);
  const sources = [filled([], 0, "int64", placement), ...sequences.map(rowOf)];
  const [step, ...parameters] = [...sources, ...carries].map(({ node }, k) =>
    node.size === 0 && k < sources.length ? node : placeholderFor(node, node.placement),
  );
  const firstArray = new NDArray(step).serial;
  const [rows, carried] = [parameters.slice(0, sources.length - 1), parameters.slice(sources.length - 1)];
  const own: Trace = { outer: tracing.current, firstArray, step, whenTraced: [] };
  const arraysOf = (nodes: readonly Node[]): NDArray[] => nodes.map((node) => new NDArray(node));
  const args = [arraysOf(carried), arraysOf(rows)] as const;
  tracing.current = own;
  try {
    const results = outsideCall(() => fn(...args)).map(({ node }) => node);
    const endings = own.whenTraced.map((call) => call());
    const recorded = recordedSince(results, step.serial);
    const varying = varyingAmong(recorded, mayNotRun);
    const stepped = new Map([step, ...rows].map((node, k) => [node, sources[k].node]));
    const traced = { ...bodyOf(carried, stepped, results, recorded, varying), endings };
    for (const node of varying) detach(node);
    return traced;
  } finally {
    tracing.current = own.outer;
  }
}

/** Records an operation of several results, given its inputs. */
export type Expander = (node: Node, inputs: readonly Node[]) => NDArray[];

const asItIs: Expander = ({ op, params, numbers }, inputs) =>
  bindAll(op as Primitive<unknown>, params, inputs, numbers);

/** Records the body's operations as those of one step, and gives its results. The caller disposes of them. */
export function instantiate(body: Body, args: readonly NDArray[], step = 0, expand = asItIs): NDArray[] {
  const arrays = [...args];
  const results = new Map<Node, NDArray[]>();
  for (const node of body.nodes.slice(body.parameters)) {
    const { op, params, placement } = node;
    const inputs = node.inputs.map(({ position }) => arrays[position].node);
    const numbers = body.stepped.includes(node.position) ? node.numbers.map(() => step) : node.numbers;
    if (op === laterResult)
      arrays.push(results.get(node.inputs[0])?.[node.inputs[0].siblings.indexOf(node) + 1] as NDArray);
    else if (node.siblings.length > 0) arrays.push(results.set(node, expand(node, inputs)).get(node)?.[0] as NDArray);
    else arrays.push(bind(op as Primitive<unknown>, params, inputs, numbers, placement));
  }
  const given = body.results.map(({ position }) => new NDArray(arrays[position].node));
  for (const array of [...arrays.slice(body.parameters), ...[...results.values()].flat()]) array[Symbol.dispose]();
  return given;
}
