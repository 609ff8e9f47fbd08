// Runs a whole work-group on one thread: each phase between barriers becomes a loop over the group's items.
import { sizeOf } from "../../core/shape.js";
import type { Kernel, Label, Memory, ScalarType, Statement, Variable } from "../kernel.js";
import type { Value } from "../value.js";
import { type GroupStatement, type Phase, Phases, type Segment } from "./phases.js";
import { Rewriter } from "./rewrite.js";
import { forItems } from "./vectorise.js";

/** The phase being written, for one item. */
interface Turn {
  readonly phase: Phase;
  readonly ids: readonly Value[];
  readonly item: Value;
  readonly end: Label;
  readonly registers: ReadonlyMap<Variable, Variable>;
}

/** Where a value or variable is kept between phases: one for the group, or an element for each item. */
type Keeper = Variable | Memory;

class Serialiser extends Rewriter {
  readonly #phases: Phases;
  readonly #registerBytes: number;
  readonly #items: number;
  readonly #keepers = new Map<Value | Variable | Memory, Keeper>();
  readonly #shared = new Set<Variable>();
  /** The number of the label that the whole group has just broken out to, or 0. */
  readonly #taken: Variable;
  /** If items can diverge: for each, the number of the label at whose end it waits, or 0. */
  readonly #waiting: Memory | undefined;
  #jumps = new Set<Label>();
  #turn!: Turn;

  constructor(kernel: Kernel, registerBytes: number) {
    super(kernel, [1, 1, 1]);
    this.#phases = new Phases(kernel);
    this.#registerBytes = registerBytes;
    this.#items = sizeOf(kernel.groupSize);
    this.#taken = this.b.declare("int32");
    this.#shared.add(this.#taken);
    this.#waiting = this.#phases.itemsWait ? this.b.scratch("local", "int32", this.#items) : undefined;
  }

  override run(): Kernel {
    const [b, waiting] = [this.b, this.#waiting];
    if (waiting) b.for(0, this.#items, 1, (item) => b.store(waiting, item, 0));
    this.#segments(this.#phases.segments);
    return new Rewriter(b.finish()).run();
  }

  #numberOf(label: Label): number {
    return this.#phases.labels.indexOf(label) + 1;
  }

  #segments(segments: readonly Segment[]): void {
    for (const segment of segments) {
      if (segment.kind === "phase") this.#phase(segment);
      else this.#enclose(segment);
    }
  }

  #enclose({ kind, label: old, segments }: GroupStatement): void {
    const [b, waiting] = [this.b, this.#waiting];
    b[kind]((label) => {
      this.labels.set(old, label);
      this.#segments(segments);
      if (!waiting || kind === "block") return;
      const someRun = b.variable(b.constant("bool", 0));
      b.for(0, this.#items, 1, (item) => b.set(someRun, b.get(someRun).or(b.load(waiting, item).eq(0))));
      b.breakIf(b.get(someRun).not(), label);
    }, old.fatal);
    if (!waiting) return;
    b.for(0, this.#items, 1, (item) =>
      b.if(b.load(waiting, item).eq(this.#numberOf(old)), () => b.store(waiting, item, 0)),
    );
  }

  #phase(phase: Phase): void {
    const [b, waiting] = [this.b, this.#waiting];
    const workers = this.#phases.workersIn(phase);
    const [width, height, depth] = workers === "none" ? [1, 1, 1] : this.kernel.groupSize;
    // Each item must start from what the group had, and not from what the item before it left.
    const common = [...phase.variables, ...phase.values].filter((subject) => this.#isCommon(subject));
    const before = new Map(common.map((subject) => [subject, b.get(this.#keeperOf(subject) as Variable)]));
    const fetch = (subject: Value | Variable, item: Value): Value =>
      before.get(subject) ??
      b.load(this.#keeperOf(subject) as Memory, item.times(subject.lanes), { lanes: subject.lanes }).cast(subject.type);
    const turn = (ids: Value[], item: Value): void =>
      b.block((end) => {
        const registers = new Map([...phase.variables].map((old) => [old, b.variable(fetch(old, item))]));
        this.#turn = { phase, ids, item, end, registers };
        for (const value of phase.values) {
          if (this.#phases.kept.has(value)) this.values.set(value, fetch(value, item));
          else super.statement(value);
        }
        this.body(phase.body);
        this.#keepVariables(true);
      });
    const count = (size: number, body: (id: Value) => void): void =>
      size === 1 ? body(b.int(0)) : b.for(0, size, 1, body);
    const limit = typeof workers === "string" ? undefined : this.#atStart(workers, before);
    const row = { start: b.int(0), end: b.int(width), limit, registerBytes: this.#registerBytes, shared: this.#shared };
    this.#jumps = new Set();
    b.set(this.#taken, 0);
    count(depth, (z) =>
      count(height, (y) =>
        forItems(b, row, (x) => {
          const item = z.times(height).plus(y).times(width).plus(x);
          b.if(waiting ? b.load(waiting, item).eq(0) : b.constant("bool", 1), () => turn([x, y, z], item));
        }),
      ),
    );
    for (const label of this.#jumps)
      b.breakIf(b.get(this.#taken).eq(this.#numberOf(label)), this.labels.get(label) as Label);
  }

  /** A constant, or a variable as a phase finds it. */
  #atStart({ instruction, known }: Value, before: ReadonlyMap<Value | Variable, Value>): Value | undefined {
    return instruction.op === "get" ? before.get(instruction.variable) : this.b.int(Number(known));
  }

  #isCommon(subject: Value | Variable): boolean {
    return this.#phases.divergence.strideOf(subject) === 0;
  }

  #keeperOf(subject: Value | Variable): Keeper {
    const { type, lanes } = subject;
    if (!this.#isCommon(subject)) return this.#perItem(subject, type, lanes);
    const variable = (this.#keepers.get(subject) as Variable | undefined) ?? this.b.declare(type, lanes);
    this.#keepers.set(subject, variable);
    this.#shared.add(variable);
    return variable;
  }

  #perItem(subject: Value | Variable | Memory, type: ScalarType, length: number): Memory {
    const memory =
      (this.#keepers.get(subject) as Memory | undefined) ?? this.b.scratch("local", type, length * this.#items);
    this.#keepers.set(subject, memory);
    return memory;
  }

  #keep(subject: Value | Variable, value: Value): void {
    const keeper = this.#keeperOf(subject);
    if ("space" in keeper) this.b.store(keeper, this.#turn.item.times(subject.lanes), value);
    else this.b.set(keeper, value);
  }

  /** An item that breaks out alone must not save the group's variables: its values of them are out of date. */
  #keepVariables(withOthers: boolean): void {
    const { phase, registers } = this.#turn;
    for (const [old, register] of registers) {
      if (phase.assigned.has(old) && (withOthers || !this.#isCommon(old))) this.#keep(old, this.b.get(register));
    }
  }

  /** Private memory that lasts beyond a phase is one stretch for each item. */
  #indexInto(memory: Memory, index: Value): Value {
    return this.#phases.kept.has(memory) ? this.#turn.item.times(memory.length).plus(index.cast("int32")) : index;
  }

  protected override memory(old: Memory): Memory {
    return this.#phases.kept.has(old) ? this.#perItem(old, old.type, old.length) : super.memory(old);
  }

  protected override variable(old: Variable): Variable {
    return this.#turn.registers.get(old) ?? super.variable(old);
  }

  protected override value(old: Value, args: readonly Value[]): Value {
    const { instruction } = old;
    if (instruction.op === "localId") return this.#turn.ids[instruction.dimension];
    if (instruction.op !== "load" || !this.#phases.kept.has(instruction.memory)) return super.value(old, args);
    return this.b.load(this.memory(instruction.memory), this.#indexInto(instruction.memory, args[0]), {
      lanes: old.lanes,
    });
  }

  protected override statement(s: Statement): void {
    if (s.kind === "break" && !s.label.fatal && this.#numberOf(s.label) > 0) this.#leave(s);
    else if (s.kind === "store" && this.#phases.kept.has(s.memory)) {
      this.b.store(this.memory(s.memory), this.#indexInto(s.memory, this.use(s.index)), this.use(s.value));
    } else super.statement(s);
    if (s.kind === "value" && this.#phases.kept.has(s)) this.#keep(s, this.use(s));
  }

  #leave(s: Extract<Statement, { kind: "break" }>): void {
    const { phase, item, end } = this.#turn;
    this.#keepVariables(!this.#phases.divergence.parts(s));
    if (!phase.endsWith.includes(s.label)) {
      if (this.#waiting) this.b.store(this.#waiting, item, this.#numberOf(s.label));
      else {
        this.b.set(this.#taken, this.#numberOf(s.label));
        this.#jumps.add(s.label);
      }
    }
    this.b.break(end);
  }
}

/**
 * The same kernel with groups of one item and no barriers, to be launched over the same groups. With `registerBytes`,
 * items run in vectors of that size where that pays. A variable that only one phase uses starts afresh each time.
 */
export const serialise = (kernel: Kernel, registerBytes = 0): Kernel => new Serialiser(kernel, registerBytes).run();
