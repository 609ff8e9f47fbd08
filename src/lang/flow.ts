// Control flow: builds branches and jumps, and tracks what is known of variables and integers along them.
import type { Builder } from "../ir/builder.js";
import type { Label } from "../ir/kernel.js";
import type { Cell } from "./cells.js";
import { intersect } from "./interval.js";
import { derive, either, type Range } from "./ranges.js";
import type { Bool, Bounds, IntegerFacts } from "./things.js";

/** What holds at one point of the function. */
export interface State {
  readonly reachable: boolean;
  /** The variables that surely have a value, with what is known of those that are integers. */
  readonly cells: Map<Cell, IntegerFacts | undefined>;
  /** By id, the integers that tests have narrowed. */
  readonly bounds: Map<number, Range>;
}

/** The end of a block or loop, and the states in which jumps arrive there. */
export interface Target {
  readonly label: Label;
  readonly arrivals: State[];
  readonly rehearsals: number;
}

export const copyState = ({ reachable, cells, bounds }: State): State => ({
  reachable,
  cells: new Map(cells),
  bounds: new Map(bounds),
});

export function rangeIn({ bounds }: State, { id, range }: IntegerFacts): Range {
  const bound = bounds.get(id);
  return bound && bound !== range ? derive(intersect, range, bound) : range;
}

export class Flow {
  state: State = { reachable: true, cells: new Map(), bounds: new Map() };
  /** The keys of the loops around this point. */
  readonly loops: string[] = [];
  /** How many of them are being translated only to learn their ranges. That code is thrown away. */
  rehearsals = 0;
  readonly #b: Builder;
  readonly #newId: () => number;

  constructor(b: Builder, newId: () => number) {
    this.#b = b;
    this.#newId = newId;
  }

  rangeOf(integer: IntegerFacts): Range {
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
  enclose(kind: "block" | "loop", build: (end: Target) => void): void {
    const arrivals: State[] = [];
    this.#b[kind]((label) => build({ label, arrivals, rehearsals: this.rehearsals }));
    this.#join([...arrivals, kind === "block" ? this.state : { ...this.state, reachable: false }]);
  }

  jump(target: Target): void {
    if (!this.state.reachable) return;
    if (target.rehearsals === this.rehearsals) target.arrivals.push(this.state);
    this.#b.break(target.label);
    this.state = { ...copyState(this.state), reachable: false };
  }

  #join(states: readonly State[]): void {
    const live = states.filter(({ reachable }) => reachable);
    this.state = live.length > 0 ? live.reduce((a, b) => this.#meet(a, b)) : states[0];
  }

  #meet(a: State, b: State): State {
    const joined: State = { reachable: true, cells: new Map(), bounds: new Map() };
    for (const [id, range] of a.bounds) {
      const other = b.bounds.get(id);
      if (other) joined.bounds.set(id, either(range, other));
    }
    for (const [cell, x] of a.cells) {
      if (!b.cells.has(cell)) continue;
      const y = b.cells.get(cell);
      if (x === y || !x || !y) joined.cells.set(cell, x && y);
      else {
        const [p, q] = [x.drift, y.drift];
        const drift = p && p.from === q?.from ? { from: p.from, by: either(p.by, q.by) } : undefined;
        joined.cells.set(cell, { id: this.#newId(), range: either(rangeIn(a, x), rangeIn(b, y)), drift });
      }
    }
    return joined;
  }
}
