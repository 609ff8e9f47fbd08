// A function as a list of steps, which can be replayed on other arrays, forwards or backwards. Unlike the graph, it
// stays whole when work runs.
import { bind } from "../array/bind.js";
import { filled } from "../array/fill.js";
import { freeTemporaries, temporaryCount } from "../array/lifetime.js";
import { NDArray } from "../array/ndarray.js";
import { type Trace, tracing } from "../array/tracing.js";
import {
  type Applicable,
  atLevel,
  findLevel,
  handTo,
  type Level,
  type PlacedType,
  transforming,
} from "../array/transforming.js";
import { sizeOf } from "../core/shape.js";
import { place } from "../device/registry.js";
import { NO_INPUTS, NO_NUMBERS, Node } from "../graph/node.js";
import { placeholder } from "../ops/placeholder.js";
import { reshape } from "../ops/reshape.js";

/** Its inputs and outputs are places in the program's `types`. */
export interface Step {
  readonly operation: Applicable;
  readonly inputs: readonly number[];
  readonly outputs: readonly number[];
}

export interface Program {
  readonly types: readonly PlacedType[];
  /** The function's arguments, and then what it reads from outside. */
  readonly parameters: readonly number[];
  readonly steps: readonly Step[];
  readonly results: readonly number[];
}

export const typeOf = ({ node: { shape, dtype, placement } }: NDArray): PlacedType => ({ shape, dtype, placement });

export const standIn = ({ shape, dtype, placement }: PlacedType): NDArray =>
  new NDArray(new Node(shape, dtype, placement).define(placeholder, { shape, dtype }, NO_INPUTS));

/** The same values in a node of their own, which a level can follow apart from the original. */
export const fresh = ({ node }: NDArray): NDArray => bind(reshape, node.shape, [node]);

/** An operation that is only ever applied to inputs of the same types, and so has results of these. */
export const typed = (
  key: string,
  params: unknown,
  types: readonly PlacedType[],
  run: Applicable["run"],
): Applicable => ({ key, params, numbers: NO_NUMBERS, types: () => types, run });

/** Hands an operation to the innermost level that has a part in it. A loop can't run while a function is traced. */
export function apply(operation: Applicable, inputs: readonly NDArray[]): NDArray[] {
  const takes = (level: Level): boolean =>
    (operation.key === "loop" && level.kind === "trace") || inputs.some(({ node }) => level.follows(node));
  return handTo(findLevel(takes), operation, inputs);
}

function inTrace<T>(trace: Trace, fn: () => T): T {
  tracing.current = trace;
  try {
    return fn();
  } finally {
    tracing.current = trace.outer;
  }
}

/** Records an operation where no transform sees it, and nothing is set off. */
export const runUnseen = (operation: Applicable, inputs: readonly NDArray[]): NDArray[] =>
  inTrace({ outer: tracing.current, firstArray: 0, step: undefined, whenTraced: [] }, () =>
    atLevel(undefined, () => operation.run(inputs)),
  );

/** The nodes of what `fn` gives, for the caller to release. All arrays that it makes are freed. */
export function heldFrom<T extends NDArray | undefined>(
  fn: () => readonly T[],
): (T extends NDArray ? Node : undefined)[] {
  const first = temporaryCount();
  try {
    return fn().map((array) => array?.node.retain()) as never;
  } finally {
    freeTemporaries(first, undefined);
  }
}

/** An array that takes over a hold. */
export function takeOver(node: Node): NDArray {
  const array = new NDArray(node);
  node.release();
  return array;
}

/** Writes down the operations on the arrays that it follows. Their results have types, and no values. */
export class Recorder implements Level {
  readonly outer = transforming.current;
  readonly kind: Level["kind"];
  /** Held. They are for the parameters after the arguments. */
  readonly captured: Node[] = [];
  readonly #types: PlacedType[] = [];
  readonly #parameters: number[] = [];
  readonly #steps: Step[] = [];
  readonly #own = new WeakMap<Node, number>();
  readonly #outside = new Map<Node, number>();

  constructor(kind: Level["kind"]) {
    this.kind = kind;
  }

  argument(type: PlacedType): NDArray {
    const array = standIn(type);
    this.#parameters.push(this.#define(array));
    return array;
  }

  follows(node: Node): boolean {
    return this.#own.has(node);
  }

  differentiates(_: Node): boolean {
    return false;
  }

  apply(operation: Applicable, inputs: readonly NDArray[]): NDArray[] {
    const outputs = this.outputsOf(operation, inputs);
    const places = inputs.map((input) => this.#placeOf(input));
    this.#steps.push({ operation, inputs: places, outputs: outputs.map((output) => this.#define(output)) });
    return outputs;
  }

  finish(results: readonly NDArray[]): Program {
    const places = results.map((result) => this.#placeOf(result));
    return { types: this.#types, parameters: this.#parameters, steps: this.#steps, results: places };
  }

  protected outputsOf(operation: Applicable, inputs: readonly NDArray[]): NDArray[] {
    const types = operation.types?.(inputs.map(({ node }) => node)) ?? runUnseen(operation, inputs).map(typeOf);
    // An empty array has all its values, and can be read.
    return types.map((type) =>
      sizeOf(type.shape) > 0 ? standIn(type) : filled(type.shape, 0, type.dtype, type.placement),
    );
  }

  #define(array: NDArray): number {
    const place = this.#types.push(typeOf(array)) - 1;
    if (array.node.op) this.#own.set(array.node, place);
    return place;
  }

  #placeOf(array: NDArray): number {
    const { node } = array;
    const known = this.#own.get(node) ?? this.#outside.get(node);
    if (known !== undefined) return known;
    const place = this.#types.push(typeOf(array)) - 1;
    this.#outside.set(node, place);
    this.#parameters.push(place);
    this.captured.push(node.retain());
    return place;
  }
}

export interface Recording {
  readonly program: Program;
  readonly captured: readonly NDArray[];
  /** To be called once the program is in use, with the number of times that it runs. */
  readonly endings: readonly ((steps: () => number) => void)[];
}

/** Calls `fn` once, on arrays without values. If argument `counter` counts the rows or steps, `fn` may draw random numbers. */
export function record(
  types: readonly PlacedType[],
  fn: (args: NDArray[]) => readonly NDArray[],
  counter?: number,
): Recording {
  const recorder = new Recorder("trace");
  const args = types.map((type) => recorder.argument(type));
  const firstArray = (args[0] ?? standIn({ shape: [], dtype: "bool", placement: place() })).serial;
  const step = counter === undefined ? undefined : args[counter].node;
  const trace: Trace = { outer: tracing.current, firstArray, step, whenTraced: [] };
  const program = recorder.finish(inTrace(trace, () => atLevel(recorder, () => fn(args))));
  return { program, captured: recorder.captured.map(takeOver), endings: trace.whenTraced.map((call) => call()) };
}

type Evaluate = (step: Step, inputs: NDArray[]) => readonly NDArray[];

/** Applies the steps to arrays, one for each parameter. */
export function replay(
  { parameters, steps, results }: Program,
  args: readonly NDArray[],
  evaluate: Evaluate = ({ operation }, inputs) => apply(operation, inputs),
): NDArray[] {
  const lastUse: number[] = [];
  for (const [k, { inputs, outputs }] of steps.entries())
    for (const place of [...inputs, ...outputs]) lastUse[place] = k;
  for (const place of [...parameters, ...results]) lastUse[place] = Infinity;
  const nodes: (Node | undefined)[] = [];
  const arrayAt = (place: number): NDArray => new NDArray(nodes[place] as Node);
  for (const [k, place] of parameters.entries()) nodes[place] = args[k].node.retain();
  for (const [k, step] of steps.entries()) {
    const outputs = heldFrom(() => evaluate(step, step.inputs.map(arrayAt)));
    for (const [j, place] of step.outputs.entries()) nodes[place] = outputs[j];
    for (const place of [...step.inputs, ...step.outputs]) {
      if (lastUse[place] !== k) continue;
      nodes[place]?.release();
      nodes[place] = undefined;
    }
  }
  const given = results.map(arrayAt);
  for (const node of nodes) node?.release();
  return given;
}

/** For each place, whether it follows from the marked parameters, through outputs that `passes` allows. */
export function reach(
  { parameters, steps }: Program,
  marked: readonly boolean[],
  passes: (step: Step, output: number) => boolean = () => true,
): boolean[] {
  const reached: boolean[] = [];
  for (const [k, place] of parameters.entries()) reached[place] = marked[k];
  for (const step of steps) {
    const isReached = step.inputs.some((place) => reached[place]);
    for (const place of step.outputs) reached[place] = isReached && passes(step, place);
  }
  return reached;
}
