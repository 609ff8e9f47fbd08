// Cuts a kernel at its barriers into phases, and finds what an item must keep from one phase to the next.
import { isInteger } from "../../core/dtype.js";
import {
  type Body,
  bodiesOf,
  hasBarrier,
  type Kernel,
  type Label,
  type Memory,
  operandsOf,
  type Statement,
  type Variable,
  walk,
} from "../kernel.js";
import { hasEffect } from "../prune.js";
import type { Value } from "../value.js";
import { Divergence, IRREGULAR } from "./divergence.js";

/** Statements with no barrier among them, which every item runs before any goes on. */
export interface Phase {
  readonly kind: "phase";
  readonly body: Body;
  /** Blocks that end where the phase does, so that to break out of them is just to end it. */
  readonly endsWith: readonly Label[];
  /** What the phase uses that other phases do too. */
  readonly values: Set<Value>;
  readonly variables: Set<Variable>;
  readonly assigned: Set<Variable>;
}

/** A loop or block with a barrier in it, which the group goes through as one. */
export interface GroupStatement {
  readonly kind: "loop" | "block";
  readonly label: Label;
  readonly segments: readonly Segment[];
}

export type Segment = Phase | GroupStatement;

/** Turns each `if` with a barrier in it into blocks, so that items diverge in only one way: by `break`. */
function withoutGroupIfs(body: Body): Body {
  return body.map((s): Statement => {
    if (!hasBarrier(s)) return s;
    if (s.kind === "loop" || s.kind === "block") return { ...s, body: withoutGroupIfs(s.body) };
    if (s.kind !== "if") return s;
    const [end, otherwise] = [{ id: -1 }, { id: -1 }];
    const skip: Statement = { ...s, whenTrue: [], whenFalse: [{ kind: "break", label: otherwise }] };
    const first: Body = [skip, ...withoutGroupIfs(s.whenTrue), { kind: "break", label: end }];
    return {
      kind: "block",
      label: end,
      body: [{ kind: "block", label: otherwise, body: first }, ...withoutGroupIfs(s.whenFalse)],
    };
  });
}

export class Phases {
  readonly segments: readonly Segment[];
  readonly divergence: Divergence;
  /** The labels of the group's statements. */
  readonly labels: Label[] = [];
  /** Values that are kept for later phases, and private memory that several use. Other values are computed again. */
  readonly kept = new Set<Value | Memory>();
  /** Whether some items may skip a phase that others run. */
  itemsWait = false;
  readonly #phases: Phase[] = [];
  readonly #cheap = new Set<Value>();

  constructor(kernel: Kernel) {
    const body = withoutGroupIfs(kernel.body);
    this.divergence = new Divergence(body, ({ instruction }) =>
      instruction.op === "localId" || (instruction.op === "load" && instruction.memory.writable)
        ? IRREGULAR
        : undefined,
    );
    this.segments = this.#cut(body, []);
    const homes = new Map<Value | Variable | Memory, Phase>();
    const crossing = new Set<Value | Variable | Memory>();
    for (const phase of this.#phases) {
      const touch = (subject: Value | Variable | Memory): boolean => {
        if (!homes.has(subject)) homes.set(subject, phase);
        return homes.get(subject) !== phase && Boolean(crossing.add(subject));
      };
      walk(phase.body, (s) => {
        for (const operand of operandsOf(s)) if (touch(operand)) this.#need(phase, operand);
        const subject = s.kind === "value" ? s.instruction : s;
        if (s.kind === "value") this.#define(s, touch);
        if ("memory" in subject && subject.memory.space === "private" && touch(subject.memory))
          this.kept.add(subject.memory);
        if ("variable" in subject) touch(subject.variable);
        if ("variable" in subject) phase.variables.add(subject.variable);
        if (s.kind === "set") phase.assigned.add(s.variable);
        if (s.kind === "break" && this.labels.includes(s.label) && !phase.endsWith.includes(s.label)) {
          this.itemsWait ||= this.divergence.parts(s);
        }
      });
    }
    for (const { variables } of this.#phases)
      for (const variable of variables) if (!crossing.has(variable)) variables.delete(variable);
  }

  /**
   * Which items have work of their own in a phase: "none" if all do the same, the value `n` if it is all under one
   * `if (localId < n)`, as in a reduction's tree, and else "all".
   */
  workersIn({ body }: Phase): "all" | "none" | Value {
    const isCommon = (subject: Value | Variable): boolean => this.divergence.strideOf(subject) === 0;
    const isOwn = (s: Statement): boolean => {
      if (s.kind === "value") return hasEffect(s.instruction) || (this.kept.has(s) && !isCommon(s));
      if (s.kind === "set") return !isCommon(s.variable);
      if (s.kind === "break") return s.label.fatal === true || this.divergence.parts(s);
      return s.kind === "store" || bodiesOf(s).some((inner) => inner.some(isOwn));
    };
    const [only, ...others] = body.filter(isOwn);
    if (this.itemsWait || others.length > 0) return "all";
    if (!only) return "none";
    if (only.kind !== "if" || only.whenFalse.length > 0 || only.condition.instruction.op !== "lt") return "all";
    const [{ instruction: id }, bound] = only.condition.args;
    if (id.op !== "localId" || id.dimension !== 0 || !isCommon(bound)) return "all";
    const firstEffect = body.findIndex((s) => s.kind !== "value");
    const isKnownAtStart = bound.instruction.op === "get" && body.slice(0, firstEffect).includes(bound);
    return isKnownAtStart || bound.known !== undefined ? bound : "all";
  }

  /** Indices are computed again rather than loaded, which lets a vectoriser see their strides. */
  #define(value: Value, touch: (value: Value) => unknown): void {
    touch(value);
    const { op } = value.instruction;
    if (op === "get" || op === "load" || op === "atomic" || op === "native") return;
    const atHand = (arg: Value): boolean => this.#cheap.has(arg) || this.divergence.strideOf(arg) === 0;
    if (value.args.length === 0 || (isInteger(value.type) && value.args.every(atHand))) this.#cheap.add(value);
  }

  /** Operands come first. */
  #need(phase: Phase, value: Value): void {
    if (phase.values.has(value)) return;
    if (this.#cheap.has(value)) for (const arg of value.args) this.#need(phase, arg);
    else this.kept.add(value);
    phase.values.add(value);
  }

  #cut(body: Body, endsWith: readonly Label[]): Segment[] {
    const segments: Segment[] = [];
    let start = 0;
    const closePhase = (end: number): void => {
      if (end > start) {
        const sets = { values: new Set<Value>(), variables: new Set<Variable>(), assigned: new Set<Variable>() };
        const phase: Phase = {
          kind: "phase",
          body: body.slice(start, end),
          endsWith: end === body.length ? endsWith : [],
          ...sets,
        };
        segments.push(phase);
        this.#phases.push(phase);
      }
      start = end + 1;
    };
    body.forEach((s, at) => {
      if (!hasBarrier(s)) return;
      closePhase(at);
      if (s.kind !== "loop" && s.kind !== "block") return;
      this.labels.push(s.label);
      const ending = s.kind === "loop" ? [] : [s.label, ...(at === body.length - 1 ? endsWith : [])];
      segments.push({ kind: s.kind, label: s.label, segments: this.#cut(s.body, ending) });
    });
    closePhase(body.length);
    return segments;
  }
}
