// Turns symbolic indices into IR. Across the lanes of a vector an index is kept as a base and a stride for as long as
// possible, since that is what makes a load contiguous.

import { gcd } from "../core/shape.js";
import type { Lanes } from "../graph/routine.js";
import type { Atom, Bound, Index, IndexVariable } from "../graph/symbolic.js";
import type { Builder } from "../ir/builder.js";
import type { ScalarType } from "../ir/kernel.js";
import type { Value } from "../ir/value.js";

/** With a divisor this many vectors long, the lanes of a vector nearly always have the same quotient. */
const RARELY_CROSSED = 8;
/** Stands for "to the end of the loop". */
const LONG_REACH = 2 ** 30;

/** Lane k is `base + constant + k * stride`. If `base` is itself a vector, the stride is 0. */
export interface Ramp {
  readonly base: Value;
  readonly constant: number;
  readonly stride: number;
  /** 1 if the index is the same in all lanes. */
  readonly lanes: number;
  /** What `base` is sure to be a multiple of; 0 if it is 0. */
  readonly multipleOf: number;
}

/**
 * What a vector's code takes for granted, such as that no lane is clamped or that all lanes are in one row. It gives the
 * number of positions, from the first lane's on, for which that holds. Short of a vector, single lanes run instead.
 */
export type Assumption = () => Value;

export interface Numerals {
  /** A number of the index type, as a literal or a parameter. */
  numeral(value: number): Value;
  /** What a division by `by` multiplies and then shifts by. */
  reciprocal(by: number): readonly [Value, Value];
}

export class IndexLowering {
  readonly #b: Builder;
  readonly #type: ScalarType;
  readonly #numerals: Numerals;
  readonly #bindings = new Map<IndexVariable, Ramp & { readonly time: number }>();
  /** Counts bindings. An assumption is checked ahead of the vector, so it may use only variables bound by then. */
  #time = 0;
  #assuming: { readonly until: number; readonly found: Map<string, Assumption> } | undefined;

  constructor(b: Builder, type: ScalarType, numerals: Numerals) {
    this.#b = b;
    this.#type = type;
    this.#numerals = numerals;
  }

  /** Gives a variable its value, or with `lanes` the first of its values. */
  bind(variable: IndexVariable, value: Value, lanes?: Lanes): void {
    const count = lanes?.count ?? 1;
    const ramp = {
      base: value.cast(this.#type),
      constant: 0,
      stride: count > 1 ? 1 : 0,
      lanes: Math.max(count, value.lanes),
    };
    this.#bindings.set(variable, { ...ramp, multipleOf: lanes?.multipleOf ?? 1, time: variable.order && ++this.#time });
  }

  /** Runs `build`, which may assume things about the variables that are bound by now, and gives what it assumed. */
  assuming(build: () => void): Assumption[] {
    const outer = this.#assuming;
    const found = new Map<string, Assumption>();
    this.#assuming = { until: this.#time, found };
    build();
    this.#assuming = outer;
    return [...found.values()];
  }

  /** For how many positions all assumptions hold, from where their variables are now bound, up to `most`. */
  reach(assumptions: readonly Assumption[], most: Value): Value {
    let reach = most;
    this.assuming(() => {
      for (const assumption of assumptions) reach = reach.min(assumption());
    });
    return reach;
  }

  ramp(index: Index): Ramp {
    let base = this.#b.constant(this.#type, 0);
    let [constant, stride, lanes, multipleOf] = [index.constant, 0, 1, 0];
    for (const { atom, factor } of index.terms) {
      const part = this.#atom(atom);
      base = factor === -1 ? base.minus(part.base) : base.plus(part.base.times(this.#numerals.numeral(factor)));
      constant += factor * part.constant;
      stride += factor * part.stride;
      lanes = Math.max(lanes, part.lanes);
      multipleOf = gcd(multipleOf, factor * part.multipleOf);
    }
    if (base.lanes > 1) return this.#opaque(this.#spread({ base, constant, stride, lanes, multipleOf }));
    return { base, constant, stride, lanes: stride === 0 ? 1 : lanes, multipleOf };
  }

  /** The index in one lane, as a scalar if the ramp's base is. */
  laneOf({ base, constant, stride }: Ramp, lane = 0): Value {
    return base.plus(this.#numerals.numeral(constant)).plus(this.#numerals.numeral(stride).times(lane));
  }

  /** The index as a scalar, or as a vector if its lanes differ. */
  value(index: Index): Value {
    return this.#spread(this.ramp(index));
  }

  /** Whether all bounds hold, lane by lane. */
  inside(bounds: readonly Bound[]): Value {
    return bounds.reduce(
      (all, bound) => all.and(this.#within(bound, this.value(bound.index))),
      this.#b.constant("bool", 1),
    );
  }

  /** The same as one scalar, if the lanes agree or may be assumed to. */
  uniformlyInside(bounds: readonly Bound[]): Value | undefined {
    const varying = bounds.filter((bound) => !isSettled(bound) && this.ramp(bound.index).lanes > 1);
    if (varying.some(({ index }) => this.ramp(index).base.lanes > 1 || !this.#mayAssume(index))) return undefined;
    for (const bound of varying) {
      this.#assume(`${bound.index.key} ${bound.low} ${bound.high}`, () => {
        const { before, after, untilEntry, untilExit } = this.#passage(bound);
        return before.select(untilEntry, after.select(LONG_REACH, untilExit));
      });
    }
    const firstLane = (bound: Bound): Value => this.#within(bound, this.laneOf(this.ramp(bound.index)));
    return varying.reduce(
      (all, bound) => all.and(firstLane(bound)),
      this.inside(bounds.filter((bound) => !varying.includes(bound))),
    );
  }

  /** How many steps of `stride` from `first` stay on this side of `last`, counting the first. */
  #stepsTo(last: number, first: Value, stride: number): Value {
    const limit = this.#numerals.numeral(last);
    const distance = stride > 0 ? limit.minus(first) : first.minus(limit);
    return distance.div(this.#numerals.numeral(Math.abs(stride))).plus(1);
  }

  /** Where the first lane is in relation to a bound's range, seen in the direction in which the lanes run. */
  #passage({ index, low, high }: Bound): Record<"before" | "after" | "untilEntry" | "untilExit", Value> {
    const ramp = this.ramp(index);
    const first = this.laneOf(ramp);
    const ends = [
      { at: Math.max(low, index.min), beyond: this.#within({ index, low, high: Infinity }, first).not() },
      { at: Math.min(high, index.max), beyond: this.#within({ index, low: -Infinity, high }, first).not() },
    ];
    const [entry, exit] = ramp.stride > 0 ? ends : ends.reverse();
    return {
      before: entry.beyond,
      after: exit.beyond,
      untilEntry: this.#stepsTo(entry.at - Math.sign(ramp.stride), first, ramp.stride),
      untilExit: this.#stepsTo(exit.at, first, ramp.stride),
    };
  }

  #within({ index, low, high }: Bound, value: Value): Value {
    if (index.max < low || index.min > high) return this.#b.constant("bool", 0);
    const always = this.#b.constant("bool", 1);
    const aboveLow = index.min >= low ? always : value.ge(this.#numerals.numeral(low));
    return aboveLow.and(index.max <= high ? always : value.le(this.#numerals.numeral(high)));
  }

  /** The ramp as one value. */
  #spread(ramp: Ramp): Value {
    const first = ramp.base.plus(this.#numerals.numeral(ramp.constant));
    if (ramp.stride === 0) return first;
    return first.plus(this.#b.ramp(this.#type, ramp.lanes).times(this.#numerals.numeral(ramp.stride)));
  }

  /** A ramp for a value whose lanes follow no known pattern. */
  #opaque(base: Value, multipleOf = 1): Ramp {
    return { base, constant: 0, stride: 0, lanes: base.lanes, multipleOf };
  }

  #mayAssume(index: Index): boolean {
    const until = this.#assuming?.until ?? -1;
    return [...index.variables()].every((variable) => (this.#bindings.get(variable)?.time ?? 0) <= until);
  }

  #assume(key: string, assumption: Assumption): void {
    this.#assuming?.found.set(key, assumption);
  }

  #atom(atom: Atom): Ramp {
    if (atom.kind === "variable") return this.#bindings.get(atom) as Ramp;
    const inner = this.ramp(atom.of);
    const isRamp = inner.stride !== 0;
    if (atom.kind === "clamp") {
      const bound = { index: atom.of, low: atom.low, high: atom.high };
      if (isRamp && atom.high - atom.low >= 2 * inner.lanes && this.#mayAssume(atom.of)) {
        this.#assume(atom.key, () => {
          const { before, untilExit } = this.#passage(bound);
          return before.select(0, untilExit);
        });
        return inner;
      }
      const value = this.#spread(inner);
      const raised = atom.of.min < atom.low ? value.max(this.#numerals.numeral(atom.low)) : value;
      return this.#opaque(atom.of.max > atom.high ? raised.min(this.#numerals.numeral(atom.high)) : raised);
    }
    const firstMultipleOf = gcd(gcd(inner.multipleOf, inner.constant), atom.by);
    if (isRamp && !(inner.stride > 0 && firstMultipleOf > inner.stride * (inner.lanes - 1))) {
      if (atom.by < RARELY_CROSSED * inner.lanes * Math.abs(inner.stride) || !this.#mayAssume(atom.of)) {
        return this.#opaque(this.#divide(this.#spread(inner), atom.by)[atom.kind]);
      }
      this.#assume(`${atom.of.key} ${atom.by}`, () => {
        const ramp = this.ramp(atom.of);
        return this.#stepsTo(
          ramp.stride > 0 ? atom.by - 1 : 0,
          this.#divide(this.laneOf(ramp), atom.by).mod,
          ramp.stride,
        );
      });
    }
    // All lanes have the quotient of the first.
    const { div, mod } = this.#divide(this.laneOf(inner), atom.by);
    if (atom.kind === "div") return this.#opaque(div);
    return { ...this.#opaque(mod, firstMultipleOf), stride: inner.stride, lanes: inner.lanes };
  }

  #divide(value: Value, by: number): { div: Value; mod: Value } {
    const divisor = this.#numerals.numeral(by);
    let div: Value;
    if (this.#type === "int64") div = value.cast("uint64").div(divisor.cast("uint64")).cast("int64");
    else {
      const [multiplier, shift] = this.#numerals.reciprocal(by);
      div = value.cast("uint32").mulhi(multiplier).shr(shift).cast("int32");
    }
    return { div, mod: value.sub(div.mul(divisor)) };
  }
}

const isSettled = ({ index, low, high }: Bound): boolean =>
  (index.min >= low && index.max <= high) || index.max < low || index.min > high;
