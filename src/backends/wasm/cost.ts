// Estimates, from a launch's arguments, how many instructions one group runs. That decides whether the launch is too
// short to be worth another thread, or may be too long to run on the event loop's.
import { bytesOf } from "../../core/dtype.js";
import {
  type Body,
  type Kernel,
  type Primitive,
  type Statement,
  type Triple,
  type Variable,
  walk,
} from "../../ir/kernel.js";
import { isMathsOp } from "../../ir/maths/expand.js";
import type { Value } from "../../ir/value.js";

/** NaN stands for anything that can't be told before the launch. */
export type Estimate = (args: readonly unknown[], groups: Triple) => number;

const MATHS_INSTRUCTIONS = 30;
/** Loop bounds are short formulas. Following deeper ones could take longer than the launch. */
const MAX_DEPTH = 12;

const UNKNOWN: Estimate = () => Number.NaN;
const fixed =
  (value: number): Estimate =>
  () =>
    value;

const FORMULAS: Partial<Record<Primitive, (x: Estimate, y: Estimate, z: Estimate) => Estimate>> = {
  plus: (x, y) => (args, groups) => x(args, groups) + y(args, groups),
  minus: (x, y) => (args, groups) => x(args, groups) - y(args, groups),
  times: (x, y) => (args, groups) => x(args, groups) * y(args, groups),
  div: (x, y) => (args, groups) => Math.trunc(x(args, groups) / y(args, groups)),
  rem: (x, y) => (args, groups) => x(args, groups) % y(args, groups),
  shl: (x, y) => (args, groups) => x(args, groups) * 2 ** y(args, groups),
  shr: (x, y) => (args, groups) => Math.floor(x(args, groups) / 2 ** y(args, groups)),
  and: (x, y) => (args, groups) =>
    ((mask, value) => (mask < 0 ? value - (value & ~mask) : Math.min(value, mask)))(y(args, groups), x(args, groups)),
  min: (x, y) => (args, groups) => Math.min(x(args, groups), y(args, groups)),
  max: (x, y) => (args, groups) => Math.max(x(args, groups), y(args, groups)),
  // Either side may be the one that sets the pace.
  select: (_, y, z) => (args, groups) => Math.max(y(args, groups), z(args, groups)),
  cast: (x) => x,
};
Object.assign(FORMULAS, { add: FORMULAS.plus, sub: FORMULAS.minus, mul: FORMULAS.times });

/** The parts of a loop that `Builder.for` made, or of one like it. */
function countedLoop(body: Body): { counter: Variable; end: Value; step: Value } | undefined {
  const last = body.at(-1);
  if (last?.kind !== "set" || last.value.instruction.op !== "plus") return undefined;
  const [index, step] = last.value.args;
  if (index.instruction.op !== "get" || index.instruction.variable !== last.variable) return undefined;
  const exit = body.find(
    (s) =>
      s.kind === "if" &&
      s.whenTrue[0]?.kind === "break" &&
      s.condition.instruction.op === "le" &&
      s.condition.args[1] === index,
  );
  return exit?.kind === "if" ? { counter: last.variable, end: exit.condition.args[0], step } : undefined;
}

class Estimator {
  readonly #kernel: Kernel;
  readonly #variables = new Map<Variable, () => Estimate>();
  readonly #reads = new Map<Value, () => Estimate>();

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
  }

  /** The value in the first group. */
  #valueOf(value: Value, depth = 0): Estimate {
    const { instruction } = value;
    if (depth > MAX_DEPTH) return UNKNOWN;
    switch (instruction.op) {
      case "const":
        return fixed(Number(instruction.value));
      case "parameter": {
        const position = this.#kernel.parameters.indexOf(instruction.parameter);
        return (args) => Number(args[position]);
      }
      case "groupCount":
        return (_, groups) => groups[instruction.dimension];
      case "groupId":
      case "localId":
        return fixed(0);
      case "get":
        return this.#reads.get(value)?.() ?? UNKNOWN;
      default: {
        const formula = FORMULAS[instruction.op as Primitive];
        if (formula === undefined) return UNKNOWN;
        const [x, y, z] = value.args.map((arg) => this.#valueOf(arg, depth + 1));
        return formula(x, y, z);
      }
    }
  }

  costOf(body: Body): Estimate {
    let straight = 0;
    const nested: Estimate[] = [];
    const add = (s: Statement): void => {
      straight++;
      if (s.kind === "value") {
        const { instruction } = s;
        straight +=
          Math.ceil((s.lanes * bytesOf(s.type)) / 16) * (isMathsOp(instruction.op) ? MATHS_INSTRUCTIONS : 1) - 1;
        const held = instruction.op === "get" && this.#variables.get(instruction.variable);
        if (held) this.#reads.set(s, held);
      } else if (s.kind === "set") this.#variables.set(s.variable, () => this.#valueOf(s.value));
      else if (s.kind === "if") for (const inner of [...s.whenTrue, ...s.whenFalse]) add(inner);
      else if (s.kind === "block") s.body.forEach(add);
      else if (s.kind === "loop") nested.push(this.#costOfLoop(s.body));
    };
    body.forEach(add);
    return (args, groups) => {
      let total = straight;
      for (const cost of nested) total += cost(args, groups);
      return total;
    };
  }

  #costOfLoop(body: Body): Estimate {
    const loop = countedLoop(body);
    const start = loop && this.#variables.get(loop.counter)?.();
    // What a loop changes is unknown in it and after it.
    const forget = (): void => walk(body, (s) => s.kind === "set" && this.#variables.delete(s.variable));
    forget();
    if (!loop || !start) return UNKNOWN;
    const [end, step] = [this.#valueOf(loop.end), this.#valueOf(loop.step)];
    const turns: Estimate = (args, groups) =>
      Math.max(0, Math.ceil((end(args, groups) - start(args, groups)) / step(args, groups)));
    const after = (share: number) => (): Estimate => (args, groups) =>
      start(args, groups) + Math.floor(share * turns(args, groups)) * step(args, groups);
    // The middle turn stands for all, which suits triangular loops too.
    this.#variables.set(loop.counter, after(0.49));
    const turn = this.costOf(body);
    forget();
    this.#variables.set(loop.counter, after(1));
    return (args, groups) => {
      const count = turns(args, groups);
      return count === 0 ? 0 : count * turn(args, groups);
    };
  }
}

export function estimateCost(kernel: Kernel): Estimate {
  const items = kernel.groupSize[0] * kernel.groupSize[1] * kernel.groupSize[2];
  const item = new Estimator(kernel).costOf(kernel.body);
  return (args, groups) => items * item(args, groups);
}
