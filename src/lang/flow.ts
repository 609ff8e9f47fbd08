// Control flow: builds branches and jumps, and tracks what is known of variables and integers along them.

import type { Builder } from "../ir/builder.js";
import type { Label } from "../ir/kernel.js";
import type { Cell } from "./cells.js";
import { intersect } from "./interval.js";
import { copyOf, type DataflowNode } from "./precision.js";
import { derive, either, type ValueRange } from "./ranges.js";
import type { Bool, Bounds, IntegerFacts } from "./values.js";

/** What holds at one point of the function. */
export interface State {
  readonly reachable: boolean;
  /** The variables that surely have a value, with what is known of those that are integers. */
  readonly cells: Map<Cell, IntegerFacts | undefined>;
  /** Where the value of each float variable came from. */
  readonly floats: Map<Cell, DataflowNode>;
  /** By id, the integers that tests have narrowed. */
  readonly bounds: Map<number, ValueRange>;
}

/** The end of a block or loop, and the states in which jumps arrive there. */
export interface JumpTarget {
  readonly label: Label;
  readonly arrivals: State[];
  readonly dryRuns: number;
}

export const copyState = ({ reachable, cells, floats, bounds }: State): State => ({
  reachable,
  cells: new Map(cells),
  floats: new Map(floats),
  bounds: new Map(bounds),
});

export function rangeIn({ bounds }: State, { id, range }: IntegerFacts): ValueRange {
  const bound = bounds.get(id);
  return bound && bound !== range ? derive(intersect, range, bound) : range;
}

export class Flow {
  state: State = { reachable: true, cells: new Map(), floats: new Map(), bounds: new Map() };
  /** The keys of the loops around this point. */
  readonly loops: string[] = [];
  /** How many of them are being translated only to learn their ranges. That code is thrown away. */
  dryRuns = 0;
  readonly #b: Builder;
  readonly #newId: () => number;

  constructor(b: Builder, newId: () => number) {
    this.#b = b;
    this.#newId = newId;
  }

  rangeOf(integer: IntegerFacts): ValueRange {
    return rangeIn(this.state, integer);
  }

  assume(bounds: Bounds): void {
    for (const [id, range] of bounds) this.state.bounds.set(id, this.rangeOf({ id, range }));
  }

  branch(condition: Bool, whenTrue: () => void, whenFalse?: () => void): void {
    const before = this.state;
    const ends: State[] = [];
    const side = (bounds: Bounds, build?: () => void) => (): void => {
      this.state = copyState(before);
      this.assume(bounds);
      build?.();
      ends.push(this.state);
    };
    this.#b.if(condition.value, side(condition.whenTrue, whenTrue), side(condition.whenFalse, whenFalse));
    this.#join(ends);
  }

  /** Builds a block or loop, which `jump` can leave. */
  enclose(kind: "block" | "loop", build: (end: JumpTarget) => void): void {
    const arrivals: State[] = [];
    this.#b[kind]((label) => build({ label, arrivals, dryRuns: this.dryRuns }));
    this.#join([...arrivals, kind === "block" ? this.state : { ...this.state, reachable: false }]);
  }

  jump(target: JumpTarget): void {
    if (!this.state.reachable) return;
    if (target.dryRuns === this.dryRuns) target.arrivals.push(this.state);
    this.#b.break(target.label);
    this.state = { ...copyState(this.state), reachable: false };
  }

  #join(states: readonly State[]): void {
    const live = states.filter(({ reachable }) => reachable);
    this.state = live.length > 0 ? live.reduce((a, b) => this.#meet(a, b)) : states[0];
  }

  #meet(a: State, b: State): State {
    const joined: State = { reachable: true, cells: new Map(), floats: new Map(), bounds: new Map() };
    for (const [id, range] of a.bounds) {
      const other = b.bounds.get(id);
      if (other) joined.bounds.set(id, either(range, other));
    }
    for (const [cell, x] of a.floats) {
      const y = b.floats.get(cell);
      if (y) joined.floats.set(cell, x === y ? x : copyOf(x, y));
    }
    for (const [cell, x] of a.cells) {
      if (!b.cells.has(cell)) continue;
      const y = b.cells.get(cell);
      if (x === y || !x || !y) joined.cells.set(cell, x && y);
      else {
        const [p, q] = [x.induction, y.induction];
        const induction = p && p.from === q?.from ? { from: p.from, by: either(p.by, q.by) } : undefined;
        joined.cells.set(cell, { id: this.#newId(), range: either(rangeIn(a, x), rangeIn(b, y)), induction });
      }
    }
    return joined;
  }
}
