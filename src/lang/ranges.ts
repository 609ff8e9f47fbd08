// What is known of a kernel's integers, as formulas over the sizes and numbers of a launch. The translator decides by
// the launch in hand, and keeps what it relied on as guards. A later launch reuses the code if the guards hold for it.
import type { Call, Read } from "./call.js";
import { EMPTY, hull, type Interval, isEmpty, isWithin } from "./interval.js";

type Formula = (...operands: Interval[]) => Interval;

/** An integer that comes from the host. */
export interface RangeInput {
  readonly name: string;
  readonly read: Read<number>;
  /** The interval that the translator may rely on for this value: the value alone, or all of its size class. */
  readonly around: (value: number) => Interval;
  last: number;
}

export interface ValueRange {
  /** For the launch that was last looked at. */
  now: Interval;
  /** For a topological sort: greater than its operands'. 0 for a range that is the same in every launch. */
  readonly order: number;
  readonly operands: readonly ValueRange[];
  readonly formula?: Formula;
  readonly input?: RangeInput;
}

let made = 0;

export const fixedRange = (now: Interval): ValueRange => ({ now, order: 0, operands: [] });

export const inputRange = (input: RangeInput): ValueRange => ({
  now: input.around(input.last),
  order: ++made,
  operands: [],
  input,
});

/** An empty set stands for code that is never reached, and so does all that is computed from it. */
function compute(formula: Formula, operands: readonly ValueRange[]): Interval {
  const intervals = operands.map(({ now }) => now);
  return formula !== hull && intervals.some(isEmpty) ? EMPTY : formula(...intervals);
}

export function derive(formula: Formula, ...operands: ValueRange[]): ValueRange {
  const now = compute(formula, operands);
  return operands.some(({ order }) => order > 0) ? { now, order: ++made, operands, formula } : fixedRange(now);
}

export const either = (a: ValueRange, b: ValueRange): ValueRange => (a === b ? a : derive(hull, a, b));

/** The ranges that depend on the launch and that `roots` need, operands first. */
export function dependencies(roots: readonly ValueRange[]): ValueRange[] {
  const found = new Set(roots);
  for (const range of found) for (const operand of range.operands) found.add(operand);
  return [...found].filter(({ order }) => order > 0).sort((a, b) => a.order - b.order);
}

/** Some ranges, which can be worked out again for another launch. */
export class RangeEvaluator {
  readonly #inputs: readonly ValueRange[];
  readonly #derived: readonly ValueRange[];

  constructor(roots: readonly ValueRange[]) {
    const all = dependencies(roots);
    this.#inputs = all.filter(({ input }) => input);
    this.#derived = all.filter(({ formula }) => formula);
  }

  /** Says whether anything changed. */
  update(call: Call): boolean {
    let changed = false;
    for (const range of this.#inputs) {
      const input = range.input as RangeInput;
      const value = input.read(call);
      if (value === input.last) continue;
      input.last = value;
      range.now = input.around(value);
      changed = true;
    }
    if (changed) for (const range of this.#derived) range.now = compute(range.formula as Formula, range.operands);
    return changed;
  }
}

/** A condition for reusing a translation: that the first range lies within the second. */
export type Guard = readonly [ValueRange, ValueRange];

export const holds = ([inner, outer]: Guard): boolean => isWithin(inner.now, outer.now);
