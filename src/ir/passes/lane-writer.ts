// Rewrites the code of one item to run several at once, one in each lane. Where their paths diverge, both branches run
// under a mask of the lanes that are on. A branch is skipped if no lane is on, unless it is short and harmless.
import { range } from "../../core/shape.js";
import { type Builder, mayTrapInDivision } from "../builder.js";
import { type Body, bodiesOf, type Label, MATHS_OPS, type Memory, type Statement, type Variable } from "../kernel.js";
import type { Value } from "../value.js";
import { Divergence, IRREGULAR, isFatal } from "./divergence.js";
import { type Access, LaneMemory, type Mask } from "./lane-memory.js";

export interface LaneJob {
  readonly b: Builder;
  readonly lanes: number;
  /**
   * The values that tell the items apart, with their strides. One with a regular stride is given for the first lane.
   */
  readonly inputs: ReadonlyMap<Value, { readonly value: Value; readonly stride: number }>;
  /** The variables that the surrounding code has too. They must be the same for all items. */
  readonly shared?: ReadonlySet<Variable>;
  /** Replacements for the memories that the body names, if it comes from another kernel. */
  readonly memories?: ReadonlyMap<Memory, Memory>;
  /** Takes over a store, if it gives true. */
  readonly intercept?: (memory: Memory, index: Value, value: Value) => boolean;
}

/** A branch with up to this many statements is cheaper to run than to test for. */
const SHORT_BRANCH = 16;
/** Index arithmetic must wrap here: the first lane may be off, and its value may then overflow. */
const WRAPPING: Readonly<Record<string, "add" | "sub" | "mul">> = { plus: "add", minus: "sub", times: "mul" };
/** These may fault in a lane that is off, or take long. */
const COSTLY = new Set<string>(["load", "atomic", "native", "div", "rem", ...MATHS_OPS]);

export function divergenceOf(body: Body, { lanes, inputs }: Pick<LaneJob, "lanes" | "inputs">): Divergence {
  return new Divergence(body, (value) => {
    const { instruction } = value;
    if (lanes === 1) return 0;
    return instruction.op === "load" && instruction.memory.space === "private" ? IRREGULAR : inputs.get(value)?.stride;
  });
}

const isHarmless = (body: Body): boolean =>
  body.length <= SHORT_BRANCH &&
  body.every((s) => {
    if (s.kind === "value") return !COSTLY.has(s.instruction.op);
    return s.kind === "if" ? bodiesOf(s).every(isHarmless) : s.kind === "set";
  });

export class LaneWriter {
  readonly #job: LaneJob;
  readonly #b: Builder;
  readonly #divergence: Divergence;
  readonly #memory: LaneMemory;
  readonly #outer: (value: Value) => Value;
  readonly #values = new Map<Value, Value>();
  readonly #variables = new Map<Variable, Variable>();
  readonly #labels: Map<Label, Label>;
  /** For each open label at which items diverge, the lanes that wait at its end. */
  readonly #left = new Map<Label, Variable>();

  private constructor(job: LaneJob, body: Body, outer: (value: Value) => Value, labels: Map<Label, Label>) {
    this.#job = job;
    this.#b = job.b;
    this.#divergence = divergenceOf(body, job);
    this.#memory = new LaneMemory(job.b, job.lanes, job.memories);
    this.#outer = outer;
    this.#labels = labels;
  }

  /** Values and labels from outside `body` must be the builder's own. */
  static write(job: LaneJob, body: Body): void {
    new LaneWriter(job, body, (value) => value, new Map()).#body(body, undefined);
  }

  #use(old: Value): Value {
    return this.#values.get(old) ?? this.#outer(old);
  }

  #access(old: Value): Access {
    return { value: this.#use(old), stride: this.#divergence.strideOf(old) };
  }

  #vector(old: Value): Value {
    return this.#memory.spread(this.#access(old));
  }

  #variable(old: Variable): Variable {
    const lanes = this.#divergence.strideOf(old) === IRREGULAR ? this.#job.lanes : old.lanes;
    const variable = this.#job.shared?.has(old) ? old : (this.#variables.get(old) ?? this.#b.declare(old.type, lanes));
    this.#variables.set(old, variable);
    return variable;
  }

  /** The open labels to which some lanes may go from a statement while others stay. */
  #exitsOf(s: Statement): Label[] {
    if (s.kind === "break") return this.#divergence.parts(s) && this.#left.has(s.label) ? [s.label] : [];
    return [...new Set(bodiesOf(s).flatMap((body) => body.flatMap((inner) => this.#exitsOf(inner))))];
  }

  #without(mask: Mask, exits: readonly Label[]): Mask {
    return exits.reduce<Mask>((rest, label) => {
      const stays = this.#b.get(this.#left.get(label) as Variable).not();
      return rest?.and(stays) ?? stays;
    }, mask);
  }

  /** `end` is where to go when no lane is left, if the body has a label of its own. */
  #body(body: Body, entered: Mask, end?: Label): void {
    const b = this.#b;
    const exits = body.map((s) => this.#exitsOf(s));
    if (!end && exits.slice(0, -1).some(({ length }) => length > 0)) {
      b.block((label) => this.#body(body, entered, label));
      return;
    }
    let mask = entered;
    body.forEach((s, at) => {
      this.#statement(s, mask);
      mask = this.#without(mask, exits[at]);
      if (end && mask && exits[at].length > 0) b.breakIf(mask.anyLane().not(), end);
    });
  }

  #statement(s: Statement, mask: Mask): void {
    const b = this.#b;
    switch (s.kind) {
      case "value":
        this.#values.set(s, this.#job.inputs.get(s)?.value ?? this.#value(s, mask));
        break;
      case "set": {
        const variable = this.#variable(s.variable);
        const value = variable.lanes === s.variable.lanes ? this.#use(s.value) : this.#vector(s.value);
        b.set(variable, mask && this.#divergence.isMasked(s) ? mask.select(value, b.get(variable)) : value);
        break;
      }
      case "store":
        if (this.#job.intercept?.(s.memory, this.#use(s.index), this.#use(s.value))) break;
        this.#memory.store(s, this.#access(s.index), this.#access(s.value), mask);
        break;
      case "if":
        this.#branch(s, mask);
        break;
      case "loop":
      case "block":
        this.#enclose(s, mask);
        break;
      case "break": {
        const left = this.#divergence.parts(s) ? this.#left.get(s.label) : undefined;
        if (left) b.set(left, b.get(left).or(mask ?? 1));
        else b.break(this.#labels.get(s.label) ?? s.label);
        break;
      }
      case "barrier":
        throw new TypeError("IR: lanes can't wait at a barrier");
      default:
        s satisfies never;
    }
  }

  #value(old: Value, mask: Mask): Value {
    const b = this.#b;
    const { instruction, type } = old;
    const stride = this.#divergence.strideOf(old);
    if (instruction.op === "get") return b.get(this.#variable(instruction.variable));
    if (instruction.op === "load") return this.#memory.load(old, instruction, this.#access(old.args[0]), mask);
    if (stride !== IRREGULAR) {
      const op = stride !== 0 && WRAPPING[instruction.op];
      const args = old.args.map((arg) => this.#use(arg));
      if (instruction.op !== "atomic") return b.emit(op ? { op } : instruction, type, old.lanes, args);
    }
    const args = old.args.map((arg) => this.#vector(arg));
    if (instruction.op === "atomic" || instruction.op === "native") {
      const own =
        instruction.op === "atomic" ? { ...instruction, memory: this.#memory.of(instruction.memory) } : instruction;
      const argsOf = (lane: number): Value[] => args.map((arg) => arg.lane(lane));
      return this.#memory.laneByLane(type, mask, (lane) => b.emit(own, type, 1, argsOf(lane)));
    }
    // A lane that is off may hold anything, even a divisor that traps.
    if (mask && mayTrapInDivision(instruction, args)) args[1] = mask.select(args[1], 1);
    return b.emit(instruction, type, this.#job.lanes, args);
  }

  #branch({ condition, whenTrue, whenFalse }: Extract<Statement, { kind: "if" }>, mask: Mask): void {
    const b = this.#b;
    const test = this.#use(condition);
    if (this.#divergence.strideOf(condition) === 0) {
      const side = (body: Body) => (): void => (isFatal(body) ? this.#fail(body, mask) : this.#body(body, mask));
      b.if(test, side(whenTrue), side(whenFalse));
      return;
    }
    for (const [body, taken] of [[whenTrue, test] as const, [whenFalse, test.not()] as const]) {
      const lanes = mask?.and(taken) ?? taken;
      if (isFatal(body)) b.if(lanes.anyLane(), () => this.#fail(body, lanes));
      else if (isHarmless(body) || (body.length === 1 && body[0].kind === "break")) this.#body(body, lanes);
      else b.if(lanes.anyLane(), () => this.#body(body, lanes));
    }
  }

  /** A failure ends the kernel, so only one of the failing lanes reports it. */
  #fail(body: Body, mask: Mask): void {
    const ofFirstLane = (old: Value): Value => {
      if (this.#divergence.strideOf(old) === 0) return this.#use(old);
      const vector = this.#vector(old);
      const lanes = range(mask ? vector.lanes : 1);
      return lanes.reduceRight(
        (later, lane) => mask?.lane(lane).select(vector.lane(lane), later) ?? later,
        vector.lane(0),
      );
    };
    new LaneWriter({ ...this.#job, lanes: 1 }, body, ofFirstLane, this.#labels).#body(body, undefined);
  }

  #enclose(s: Extract<Statement, { kind: "loop" | "block" }>, mask: Mask): void {
    const b = this.#b;
    if (this.#divergence.parts(s.label)) this.#left.set(s.label, b.variable(b.constant("bool", 0, this.#job.lanes)));
    b[s.kind]((label) => {
      this.#labels.set(s.label, label);
      this.#body(s.body, s.kind === "loop" ? this.#without(mask, this.#exitsOf(s)) : mask, label);
    });
    this.#left.delete(s.label);
  }
}
