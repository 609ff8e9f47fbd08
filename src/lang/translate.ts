// Translates a function into the IR, in as many rounds as it takes for the facts to settle.

import type { AnyNode, Expression, Node, Statement } from "acorn";
import { TranslationError } from "../core/errors.js";
import { Builder } from "../ir/builder.js";
import type { Kernel, Parameter, Triple } from "../ir/kernel.js";
import { eliminateDeadCode } from "../ir/passes/dead-code.js";
import type { Call, Read } from "./call.js";
import { Checks, type FaultMessage } from "./checks.js";
import type { Activation, Context, LexicalScope, Settings } from "./context.js";
import { EXPRESSIONS } from "./expressions.js";
import { Facts } from "./facts.js";
import { Flow } from "./flow.js";
import { closureOf } from "./functions.js";
import { type ArrayInput, type InputPolicy, Inputs } from "./inputs.js";
import { MAIN_FUNCTION } from "./outer-names.js";
import { Precision } from "./precision.js";
import { type Guard, holds, RangeEvaluator, type ValueRange } from "./ranges.js";
import { excerpt, type Place, Refusal, refuse, TOO_DEEP } from "./source.js";
import { STATEMENTS } from "./statements.js";
import { callOf } from "./tuples.js";
import type { AbstractValue, ResultUse } from "./values.js";

/** Calls are inlined, so a short source can stand for far more code than any compiler would finish. */
const MAX_EXPRESSIONS = 200_000;

/** The code around the user's function, which differs between a kernel and a map. */
export interface Frame {
  readonly name: string;
  groupSize(facts: Facts): Triple;
  /** `invoke` translates a call of the user's function. */
  build(cx: Context, invoke: (args: readonly AbstractValue[], use: ResultUse) => AbstractValue): void;
}

function unknownSyntax({ type }: AnyNode): never {
  const words = type.replace(/\B[A-Z]/g, " $&").toLowerCase();
  return refuse(`A kernel has no ${words}. It works on numbers, tuples and typed arrays, with loops and functions.`);
}

class Translator implements Context {
  readonly b: Builder;
  readonly settings: Settings;
  readonly facts: Facts;
  readonly flow: Flow;
  readonly checks = new Checks(this);
  readonly precision = new Precision(this);
  readonly inputs: Inputs;
  readonly guards: Guard[] = [];
  place: Place;
  scope: LexicalScope;
  activation: Activation = { depth: 0, use: "effect", jumps: [] };
  inLoopTest = false;
  readonly #ids = new Map<string, number>();
  #lastId = 0;
  #expressions = 0;

  constructor(b: Builder, settings: Settings, facts: Facts, call: Call, policy: InputPolicy) {
    const { source } = settings;
    this.b = b;
    this.settings = settings;
    this.facts = facts;
    this.flow = new Flow(b, () => this.idOf());
    this.inputs = new Inputs(this, call, policy);
    this.place = { source, node: source.tree };
    this.scope = { cells: new Map(), parent: undefined, source, path: "", owner: MAIN_FUNCTION };
  }

  evaluate(node: Expression, use: ResultUse = "value"): AbstractValue {
    if (++this.#expressions > MAX_EXPRESSIONS) refuse("With its calls inlined, this function is too long. Use loops.");
    const handler = EXPRESSIONS[node.type] as
      | ((cx: Context, node: Expression, use: ResultUse) => AbstractValue)
      | undefined;
    return this.#at(node, () => (handler ? handler(this, node, use) : unknownSyntax(node)));
  }

  execute(node: Statement, labels: readonly string[] = []): void {
    const handler = STATEMENTS[node.type] as ((cx: Context, node: Statement, outer: typeof labels) => void) | undefined;
    this.#at(node, () => (handler ? handler(this, node, labels) : unknownSyntax(node)));
  }

  keyOf({ type, start, end }: Node): string {
    return `${this.scope.path}/${type}${start}-${end}`;
  }

  idOf(description?: string): number {
    if (description === undefined) return ++this.#lastId;
    if (!this.#ids.has(description)) this.#ids.set(description, ++this.#lastId);
    return this.#ids.get(description) as number;
  }

  proves(inner: ValueRange, outer: ValueRange): boolean {
    const guard = [inner, outer] as const;
    if (!holds(guard)) return false;
    if (inner.order > 0 || outer.order > 0) this.guards.push(guard);
    return true;
  }

  /** If `translate` throws, `place` is not restored, so the error's caret points at the innermost node. */
  #at<T>(node: AnyNode, translate: () => T): T {
    const outer = this.place;
    this.place = { source: this.scope.source, node };
    const result = translate();
    this.place = outer;
    return result;
  }
}

/** A kernel, and the launches that it is right for. */
export class Translation {
  readonly kernel: Kernel;
  /** For each of the kernel's parameters, what to pass. One that the frame made for itself is there as it made it. */
  readonly sources: readonly (Read | ArrayInput | Parameter)[];
  readonly arrays: readonly ArrayInput[];
  readonly sites: readonly FaultMessage[];
  readonly facts: Facts;
  readonly #tags: readonly (readonly [Read, unknown])[];
  readonly #constants: readonly (readonly [Read, unknown])[];
  readonly #guards: readonly Guard[];
  readonly #ranges: RangeEvaluator;
  #guardsHold = true;

  constructor({ b, inputs, checks, guards, facts }: Translator) {
    const { kernel, kept } = eliminateDeadCode(b.finish());
    this.kernel = kernel;
    const byMemory = new Map<Parameter, ArrayInput>(inputs.arrays.map((array) => [array.memory, array]));
    this.sources = kept.map((parameter) => inputs.scalars.get(parameter) ?? byMemory.get(parameter) ?? parameter);
    this.arrays = inputs.arrays.filter(({ memory }) => kept.includes(memory));
    this.sites = checks.sites;
    this.facts = facts;
    this.#tags = [...inputs.tags.values()];
    this.#constants = [...inputs.constants.values()];
    this.#guards = guards;
    this.#ranges = new RangeEvaluator([...guards.flat(), ...inputs.arrays.flatMap(({ writes }) => writes)]);
  }

  /** Whether a launch has the same kinds of values. */
  accepts(call: Call): boolean {
    return this.#tags.every(([read, tag]) => read(call) === tag);
  }

  /** For a launch that it accepts: whether the numbers that were made constant are the same. */
  sharesConstants(call: Call): boolean {
    return this.#constants.every(([read, value]) => read(call) === value);
  }

  /** For a launch that it accepts: whether the constants are the same and all the guards hold. */
  isRightFor(call: Call): boolean {
    if (!this.sharesConstants(call)) return false;
    if (this.#ranges.update(call)) this.#guardsHold = this.#guards.every(holds);
    return this.#guardsHold;
  }
}

const isStackOverflow = (error: unknown): boolean =>
  error instanceof RangeError && error.message.includes("call stack");

export function translate(settings: Settings, frame: Frame, call: Call, policy: InputPolicy): Translation {
  const facts = new Facts();
  for (;;) {
    facts.revised = false;
    const translator = new Translator(new Builder(frame.name, frame.groupSize(facts)), settings, facts, call, policy);
    const located = (message: string): TranslationError =>
      new TranslationError(`${settings.subject}: ${message}\n${excerpt(translator.place)}`);
    try {
      const fn = closureOf(translator, "the function", settings.source.tree, translator.scope);
      frame.build(translator, (args, use) => callOf(fn)(args, "", use));
      facts.endRound();
      if (!facts.revised) translator.precision.solve();
      if (!facts.revised) return new Translation(translator);
    } catch (error) {
      if (isStackOverflow(error)) throw located(TOO_DEEP);
      facts.endRound();
      // An error in a round that built on a wrong assumption may not come up in the next.
      if (facts.revised) continue;
      throw error instanceof Refusal ? located(error.message) : error;
    }
  }
}
