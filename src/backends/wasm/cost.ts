// Estimates the cost of one group from a launch's arguments. That decides whether the launch is too short to be worth
// another thread, or may be too long for the main one. Each kernel's loop bounds become a list of formulas, made once.

import { sizeOf } from "../../core/shape.js";
import { costOfOp } from "../../ir/cost.js";
import {
  type Body,
  type Kernel,
  type Label,
  type Primitive,
  type Statement,
  type Triple,
  type Variable,
  walk,
} from "../../ir/kernel.js";
import { asCountedLoop, asWhileLoop } from "../../ir/loops.js";
import type { Value } from "../../ir/value.js";
import { formOf, partCountOf } from "./lanes.js";

/** NaN stands for anything that can't be told before the launch. */
export type Estimate = (args: readonly unknown[], groups: Triple) => number;

type Formula = (x: number, y: number, z: number) => number;
/** A place in the list of numbers that an estimate works out. */
type Slot = number;

const UNKNOWN: Slot = 0;
/** Loop bounds are short formulas. Deeper ones are not worth the time, or the stack. */
const MAX_DEPTH = 32;

const sum: Formula = (x, y) => x + y;
const difference: Formula = (x, y) => x - y;
const product: Formula = (x, y) => x * y;

const FORMULAS: Partial<Record<Primitive, Formula>> = {
  plus: sum,
  add: sum,
  minus: difference,
  sub: difference,
  times: product,
  mul: product,
  neg: (x) => -x,
  div: (x, y) => Math.trunc(x / y),
  rem: (x, y) => x % y,
  shl: (x, y) => x * 2 ** y,
  shr: (x, y) => Math.floor(x / 2 ** y),
  // Written so as to keep a NaN, and the bits above 32.
  and: (x, y) => (y < 0 ? x - (x & ~y) : Math.min(x, y, x & y)),
  or: (x, y) => Math.max(x, y, x | y),
  not: (x) => (x === 0 || x === 1 ? 1 - x : Number.NaN),
  min: (x, y) => Math.min(x, y),
  max: (x, y) => Math.max(x, y),
  eq: (x, y) => 1 - Math.abs(Math.sign(x - y)),
  ne: (x, y) => Math.abs(Math.sign(x - y)),
  lt: (x, y) => Math.max(0, Math.sign(y - x)),
  le: (x, y) => 1 - Math.max(0, Math.sign(x - y)),
  select: (x, y, z) => (Number.isNaN(x) ? Math.max(y, z) : x ? y : z),
  cast: (x) => x,
};

/** Takes the middle group and the middle turn of each loop as typical, which is right for triangular work too. */
class Estimator {
  readonly #kernel: Kernel;
  readonly steps: Estimate[] = [() => Number.NaN];
  readonly numbers: number[] = [];
  readonly #slots = new Map<Value, Slot>();
  /** Each variable's formula, made only if a loop's bound depends on it. */
  readonly #variables = new Map<Variable, (depth: number) => Slot>();
  readonly #reads = new Map<Value, ((depth: number) => Slot) | undefined>();

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
  }

  #step(step: Estimate): Slot {
    return this.steps.push(step) - 1;
  }

  #apply(formula: Formula, [x, y = x, z = x]: readonly Slot[]): Slot {
    const { numbers } = this;
    return this.#step(() => formula(numbers[x], numbers[y], numbers[z]));
  }

  #slotOf(value: Value, depth = 0): Slot {
    const slot = this.#slots.get(value) ?? (depth > MAX_DEPTH ? UNKNOWN : this.#follow(value, depth + 1));
    this.#slots.set(value, slot);
    return slot;
  }

  #follow(value: Value, depth: number): Slot {
    const { instruction } = value;
    switch (instruction.op) {
      case "const":
        return this.#step(() => Number(instruction.value));
      case "parameter": {
        const position = this.#kernel.parameters.indexOf(instruction.parameter);
        return this.#step((args) => Number(args[position]));
      }
      case "groupCount":
        return this.#step((_, groups) => groups[instruction.dimension]);
      case "groupId":
        return this.#step((_, groups) => (groups[instruction.dimension] - 1) >> 1);
      case "localId":
        return this.#step(() => 0);
      case "get":
        return this.#reads.get(value)?.(depth) ?? UNKNOWN;
      default: {
        const formula = FORMULAS[instruction.op as Primitive];
        if (!formula) return UNKNOWN;
        const operands = value.args.map((arg) => this.#slotOf(arg, depth));
        return this.#apply(formula, operands);
      }
    }
  }

  /** Counts both sides of every branch. */
  costOf(body: Body): Slot {
    let straight = 0;
    const loops: Slot[] = [];
    const add = (s: Statement): void => {
      if (s.kind !== "value") straight++;
      else {
        straight += partCountOf(formOf(s.type, s.lanes)) * costOfOp(s.instruction.op);
        if (s.instruction.op === "get") this.#reads.set(s, this.#variables.get(s.instruction.variable));
      }
      if (s.kind === "set") this.#variables.set(s.variable, (depth) => this.#slotOf(s.value, depth));
      else if (s.kind === "if") [...s.whenTrue, ...s.whenFalse].forEach(add);
      else if (s.kind === "block") s.body.forEach(add);
      else if (s.kind === "loop") loops.push(this.#costOfLoop(s.label, s.body));
    };
    body.forEach(add);
    return loops.reduce(
      (total, loop) => this.#apply(sum, [total, loop]),
      this.#step(() => straight),
    );
  }

  #costOfLoop(label: Label, body: Body): Slot {
    const [first, ...rest] = body;
    // A loop that starts with another is the tail of a vector loop. They share one range, so their costs add.
    if (first?.kind === "loop")
      return this.#apply(sum, [this.#costOfLoop(first.label, first.body), this.#costOfLoop(label, rest)]);
    // A `vectorLoop` ends in a choice between a run of vectors and a single position. Only the vectors are counted.
    const last = body.at(-1);
    const run = last?.kind === "if" && last.whenFalse.length > 0 ? last.whenTrue.at(-1) : undefined;
    const vector = run?.kind === "loop" && asWhileLoop(run.label, run.body);
    if (vector && !asCountedLoop(label, body)) return this.#costOfLoop(label, [...body.slice(0, -1), ...vector.rest]);
    const loop = asCountedLoop(label, body);
    const start = loop && this.#variables.get(loop.counter)?.(0);
    // What a loop changes is unknown in it and after it.
    const forget = (): void => walk(body, (s) => s.kind === "set" && this.#variables.delete(s.variable));
    forget();
    if (!loop || start === undefined) return UNKNOWN;
    const stride = this.#slotOf(loop.step);
    const turns = this.#apply(
      // A counter that goes the wrong way may never get there.
      (from, to, by) =>
        from >= to + loop.inclusive ? 0 : by > 0 ? Math.ceil((to + loop.inclusive - from) / by) : Number.NaN,
      [start, this.#slotOf(loop.end), stride],
    );
    this.#variables.set(loop.counter, () =>
      this.#apply((from, count, by) => from + Math.floor(count / 2) * by, [start, turns, stride]),
    );
    const turn = this.costOf(body);
    forget();
    this.#variables.set(loop.counter, () =>
      this.#apply((from, count, by) => from + count * by, [start, turns, stride]),
    );
    return this.#apply((count, each) => (count === 0 ? 0 : count * each), [turns, turn]);
  }
}

export function estimateCost(kernel: Kernel): Estimate {
  const items = sizeOf(kernel.groupSize);
  const estimator = new Estimator(kernel);
  const item = estimator.costOf(kernel.body);
  const { steps, numbers } = estimator;
  return (args, groups) => {
    for (let slot = 0; slot < steps.length; slot++) numbers[slot] = steps[slot](args, groups);
    return items * numbers[item];
  };
}
