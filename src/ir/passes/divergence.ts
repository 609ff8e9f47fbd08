// Works out how values differ between items that run a body together, and where they may take different branches.
import { isInteger } from "../../core/dtype.js";
import { type Body, bodiesOf, type Label, type Statement, type Variable } from "../kernel.js";
import type { Value } from "../value.js";

/**
 * A stride is how much a value grows from one item to the next: 0 if all have the same, and `IRREGULAR` if it varies.
 */
export const IRREGULAR = Infinity;

/** Gives the stride of a value that makes items differ. */
export type Seed = (value: Value) => number | undefined;

/** A branch of an `if`, or the body of a loop or block. */
interface Region {
  readonly owner: Extract<Statement, { kind: "if" | "loop" | "block" }>;
  readonly parent: Region | undefined;
  /** The body that holds the owner. */
  readonly siblings: Body;
}

interface Accesses {
  readonly gets: (Region | undefined)[];
  readonly sets: (Region | undefined)[];
}

/** Whether a branch reports a failure and gives up. */
export function isFatal(body: Body): boolean {
  const last = body.at(-1);
  return last?.kind === "break" && last.label.fatal === true;
}

function isInside(region: Region | undefined, outer: Region): boolean {
  while (region && region !== outer) region = region.parent;
  return region !== undefined;
}

export class Divergence {
  readonly #seed: Seed;
  readonly #statements: (readonly [Statement, Region | undefined])[] = [];
  readonly #accesses = new Map<Variable, Accesses>();
  readonly #strides = new Map<Value | Variable, number>();
  /** Breaks that some items take without the others, and their labels. */
  readonly #parting = new Set<Statement | Label>();
  readonly #masked = new Set<Statement>();

  constructor(body: Body, seed: Seed) {
    this.#seed = seed;
    this.#collect(body, undefined);
    for (let changed = true; changed; ) {
      changed = false;
      for (const [statement, region] of this.#statements) changed = this.#visit(statement, region) || changed;
    }
  }

  /** What comes from outside the body is the same for all items. */
  strideOf(subject: Value | Variable): number {
    return this.#strides.get(subject) ?? 0;
  }

  parts(subject: Statement | Label): boolean {
    return this.#parting.has(subject);
  }

  /** Whether items that are not at this `set` may still need the variable's old value. */
  isMasked(set: Statement): boolean {
    return this.#masked.has(set);
  }

  #collect(body: Body, region: Region | undefined): void {
    for (const s of body) {
      this.#statements.push([s, region]);
      const subject = s.kind === "value" ? s.instruction : s;
      if ("variable" in subject) {
        const accesses = this.#accesses.get(subject.variable) ?? { gets: [], sets: [] };
        this.#accesses.set(subject.variable, accesses);
        accesses[s.kind === "set" ? "sets" : "gets"].push(region);
      }
      for (const inner of bodiesOf(s))
        this.#collect(inner, { owner: s as Region["owner"], parent: region, siblings: body });
    }
  }

  /** Says whether it changed anything that an earlier statement may depend on. */
  #visit(s: Statement, region: Region | undefined): boolean {
    if (s.kind === "value") this.#strides.set(s, this.#seed(s) ?? this.#strideAfter(s));
    if (s.kind === "set") {
      for (let outer = region; outer; outer = outer.parent) {
        if (this.#splits(outer) && !this.#isConfined(s.variable, outer)) this.#masked.add(s);
      }
      const [before, given] = [this.#strides.get(s.variable), this.strideOf(s.value)];
      const after = this.#masked.has(s) || (before ?? given) !== given ? IRREGULAR : given;
      this.#strides.set(s.variable, after);
      return after !== before;
    }
    if (s.kind !== "break" || s.label.fatal || this.#parting.has(s)) return false;
    for (
      let outer = region;
      outer && (outer.owner.kind === "if" || outer.owner.label !== s.label);
      outer = outer.parent
    ) {
      if (this.#splits(outer)) return Boolean(this.#parting.add(s).add(s.label));
    }
    return false;
  }

  #splits({ owner }: Region): boolean {
    return owner.kind === "if" ? this.strideOf(owner.condition) !== 0 : this.#parting.has(owner.label);
  }

  /** Whether a variable is read only in a region, and starts afresh each time that is entered. */
  #isConfined(variable: Variable, region: Region): boolean {
    const { gets, sets } = this.#accesses.get(variable) as Accesses;
    const inside = (place: Region | undefined): boolean => isInside(place, region);
    if (!gets.every(inside)) return false;
    const earlier = region.siblings.slice(0, region.siblings.indexOf(region.owner));
    return sets.every(inside) || earlier.some((s) => s.kind === "set" && s.variable === variable);
  }

  #strideAfter({ instruction, args, type }: Value): number {
    if (instruction.op === "get") {
      if (!this.#strides.has(instruction.variable)) this.#strides.set(instruction.variable, 0);
      return this.strideOf(instruction.variable);
    }
    if (instruction.op === "atomic" || (instruction.op === "native" && !instruction.callee.pure)) return IRREGULAR;
    const [x, y] = args.map((arg) => this.strideOf(arg));
    if (args.every((arg) => this.strideOf(arg) === 0)) return 0;
    const factor = Number(args[x === 0 ? 0 : 1]?.known);
    const linear: Partial<Record<typeof instruction.op, number>> = {
      add: x + y,
      plus: x + y,
      sub: x - y,
      minus: x - y,
      mul: (x + y) * factor,
      times: (x + y) * factor,
      shl: y === 0 ? x * 2 ** factor : undefined,
    };
    const stride = (isInteger(type) ? linear[instruction.op] : undefined) ?? IRREGULAR;
    return Math.abs(stride) < 2 ** 24 ? stride : IRREGULAR;
  }
}
