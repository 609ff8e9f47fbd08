// For a language that takes a barrier only where its compiler can prove that the whole group comes to it. The IR asks
// only that the group does, so wherever the proof would fail, the items first agree on the way to go.
import type { Builder } from "../builder.js";
import {
  type Body,
  bodiesOf,
  contains,
  hasBarrier,
  type Kernel,
  type Label,
  type Statement,
  type Variable,
  walk,
} from "../kernel.js";
import { Divergence, IRREGULAR } from "../passes/divergence.js";
import { Rewriter } from "../passes/rewrite.js";
import type { Value } from "../value.js";

type Break = Extract<Statement, { kind: "break" }>;

/** The breaks that jump over a barrier. `open` has the labels around the body, and `ahead` those that have one to come. */
function findSkipping(body: Body, open: readonly Label[], ahead: readonly Label[], found: Set<Statement>): void {
  for (const s of body.toReversed()) {
    if (s.kind === "break" && ahead.includes(s.label)) found.add(s);
    const [inner, waits] = [s.kind === "loop" || s.kind === "block" ? [...open, s.label] : open, hasBarrier(s)];
    for (const nested of bodiesOf(s)) findSkipping(nested, inner, s.kind === "loop" && waits ? inner : ahead, found);
    if (waits) ahead = open;
  }
}

/** The breaks that leave these statements. */
function exitsOf(body: Body): Break[] {
  const [inside, exits] = [new Set<Label>(), [] as Break[]];
  walk(body, (s) => {
    if (s.kind === "loop" || s.kind === "block") inside.add(s.label);
    else if (s.kind === "break" && !inside.has(s.label)) exits.push(s);
  });
  return exits;
}

/** The only native function here is a vote. */
const differsByItem = ({ instruction: { op } }: Value): number | undefined =>
  op === "native" ? 0 : op === "localId" || op === "load" ? IRREGULAR : undefined;

/** Whether a bool is true for any item of the group, in a form that the compiler knows to be the same for all. */
export type Vote = (b: Builder, condition: Value) => Value;

/** Knows which breaks some items may take, past a barrier, while others don't. */
class BarrierPass extends Rewriter {
  protected readonly vote: Vote;
  protected readonly divergence = new Divergence(this.kernel.body, differsByItem);
  protected readonly skipping = new Set<Statement>();

  constructor(kernel: Kernel, vote: Vote) {
    super(kernel);
    this.vote = vote;
    findSkipping(kernel.body, [], [], this.skipping);
  }

  protected partsAtBarrier(s: Statement): boolean {
    return this.skipping.has(s) && this.divergence.parts(s);
  }

  /** Copies an `if` with another condition. */
  protected branch(s: Extract<Statement, { kind: "if" }>, condition: Value): void {
    this.b.if(
      condition,
      () => this.body(s.whenTrue),
      () => this.body(s.whenFalse),
    );
  }
}

/** The blocks that end where the kernel does. */
function finalLabels(body: Body): Label[] {
  const last = body.at(-1);
  return last?.kind === "block" ? [last.label, ...finalLabels(last.body)] : [];
}

class ExitDeferrer extends BarrierPass {
  readonly #final = finalLabels(this.kernel.body);
  readonly #isLive = this.b.variable(this.b.constant("bool", 1));

  readonly #isExit = (s: Statement): boolean =>
    s.kind === "break" && (s.label.fatal || (this.partsAtBarrier(s) && this.#final.includes(s.label)));

  override run(): Kernel {
    return contains(this.kernel.body, this.#isExit) ? super.run() : this.kernel;
  }

  protected override value(old: Value, args: readonly Value[]): Value {
    const { b } = this;
    const run = (): Value => super.value(old, args);
    return old.instruction.op === "atomic"
      ? b.choose(b.get(this.#isLive), old, run, () => b.constant(old.type, 0))
      : run();
  }

  protected override statement(s: Statement): void {
    const { b } = this;
    const isLive = (): Value => b.get(this.#isLive);
    if (this.#isExit(s)) b.set(this.#isLive, 0);
    else if (s.kind === "store" || this.partsAtBarrier(s)) b.if(isLive(), () => super.statement(s));
    else if (s.kind === "if" && hasBarrier(s) && this.divergence.strideOf(s.condition) !== 0)
      this.branch(s, this.use(s.condition).and(isLive()));
    else if (s.kind !== "loop") super.statement(s);
    else
      b.loop((label) => {
        this.labels.set(s.label, label);
        b.breakIf((hasBarrier(s) ? this.vote(b, isLive()) : isLive()).not(), label);
        this.body(s.body);
      });
  }
}

/** An item that fails or returns early goes on with its group, but writes nothing and has no vote. Any load must be harmless. */
export const deferExits = (kernel: Kernel, vote: Vote): Kernel =>
  kernel.body.some(hasBarrier) ? new ExitDeferrer(kernel, vote).run() : kernel;

class Converger extends BarrierPass {
  /** Whether the statement being copied has no barrier. */
  #isFree = false;
  #caught: { readonly exit: Label; readonly flags: ReadonlyMap<Label, Variable> } | undefined;

  protected override body(body: Body): void {
    if (this.#isFree) {
      super.body(body);
      return;
    }
    for (const [position, s] of body.entries()) {
      if (hasBarrier(s)) this.statement(s);
      else if (!exitsOf([s]).some((exit) => !this.skipping.has(exit))) this.#free([s]);
      else {
        // Some items may now be gone, so the group can't vote until the end of this body, which has no more barriers.
        this.#free(body.slice(position));
        break;
      }
    }
  }

  /** Copies statements that have no barrier. If they may jump over one, they only note where to, and the group then votes. */
  #free(body: Body): void {
    const { b } = this;
    const exits = exitsOf(body);
    const voted = exits.filter((exit) => this.skipping.has(exit));
    this.#isFree = true;
    if (!voted.some((exit) => this.divergence.parts(exit))) this.body(body);
    else {
      const labels = new Set([...voted, ...exits].map(({ label }) => label));
      const flags = new Map([...labels].map((label) => [label, b.variable(b.constant("bool", 0))]));
      b.block((exit) => {
        this.#caught = { exit, flags };
        this.body(body);
        this.#caught = undefined;
      });
      for (const [label, flag] of flags) {
        const needsVote = voted.some((exit) => exit.label === label);
        b.breakIf(needsVote ? this.vote(b, b.get(flag)) : b.get(flag), this.labels.get(label) as Label);
      }
    }
    this.#isFree = false;
  }

  protected override statement(s: Statement): void {
    const { b } = this;
    const flag = s.kind === "break" ? this.#caught?.flags.get(s.label) : undefined;
    if (flag) {
      b.set(flag, 1);
      b.break(this.#caught?.exit as Label);
    } else if (s.kind === "if" && !this.#isFree && this.divergence.strideOf(s.condition) !== 0) {
      this.branch(s, this.vote(b, this.use(s.condition)));
    } else super.statement(s);
  }
}

export const convergeAtBarriers = (kernel: Kernel, vote: Vote): Kernel =>
  kernel.body.some(hasBarrier) ? new Converger(kernel, vote).run() : kernel;
