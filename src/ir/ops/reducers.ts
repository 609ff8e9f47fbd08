// Reductions as monoids over a tuple of values. Schedules choose the order, so `combine` must not depend on it.
import { bytesOf, type DType, integerRange, isFloat, partTypesOf, signedOfBytes } from "../../core/dtype.js";
import type { ScalarType } from "../kernel.js";
import type { Value } from "../value.js";
import { add, type Element, equal, hasNaN, isNonZero, mul, precedes, select } from "./complex.js";
import { convert } from "./typing.js";

export type State = readonly Value[];

/** For a state whose later parts only matter if its first `parts` overflow or underflow. */
export interface Usually {
  readonly parts: number;
  /** Whether the elements that gave this state may be left out of the later parts. It looks only at the first ones. */
  suffice(state: State): Value;
}

/** A cheaper way to fold a short block, with a state of its own, which works for nearly all data. */
export interface Shortcut extends Pick<Reducer, "types" | "identity"> {
  /** Takes in a state from the reducer's `lift`. */
  append(own: State, lifted: State): State;
  worked(own: State): Value;
  /** The reducer's state for the block. */
  finish(own: State): State;
}

/** A cheaper way to scan a few elements, whose results are right if all of them are safe. */
export interface Loose extends Pick<Reducer, "lift" | "combine"> {
  isSafe(running: State): Value;
}

export interface Reducer {
  readonly types: readonly ScalarType[];
  readonly identity: readonly (number | bigint)[];
  /** Whether every part of the state is a float sum, whose rounding errors a schedule has to keep in check. */
  readonly sumsFloats?: boolean;
  readonly usually?: Usually;
  readonly shortcut?: Shortcut;
  readonly loose?: Loose;
  /** Whether folding a position a second time changes nothing. */
  readonly idempotent?: boolean;
  /** The state of one position alone, from the elements that were read there. */
  lift(args: readonly Element[], ...indices: Value[]): State;
  combine(a: State, b: State): State;
  /** A cheaper `combine`, for when `b` is from a later position than all of `a`. */
  append?(a: State, b: State): State;
  /** For a state that is a position and then a value: the cheaper reduction of the values alone. */
  readonly values?: Reducer;
  /** A mean's count. `finish` gets it as an argument of the kernel, so that a new length compiles nothing. */
  readonly divisor?: number;
  finish(state: State, divisor?: Value): Element;
}

type Direction = "min" | "max";

/** Adds, or multiplies, in `dtype`. */
export function arithmetic(op: "sum" | "prod", dtype: DType): Reducer {
  const types = partTypesOf(dtype);
  return {
    types,
    identity: types.map((_, part) => (op === "prod" && part === 0 ? 1 : 0)),
    sumsFloats: op === "sum" && isFloat(types[0]),
    lift: ([element]) => convert(element, dtype),
    combine: op === "sum" ? add : mul,
    finish: (state) => state,
  };
}

export function logical(op: "any" | "all"): Reducer {
  return {
    types: ["bool"],
    identity: [op === "all" ? 1 : 0],
    idempotent: true,
    lift: ([element]) => [isNonZero(element)],
    combine: ([a], [b]) => [op === "all" ? a.and(b) : a.or(b)],
    finish: (state) => state,
  };
}

const beats = (direction: Direction, z: Element, w: Element): Value =>
  direction === "min" ? precedes("lt", z, w) : precedes("lt", w, z);

/** This NaN has every bit set, so that a vector takes it from the mask in one instruction. */
const nanWhere = (condition: Value, x: Value): Value =>
  condition.select(-1, x.bitcast(signedOfBytes(bytesOf(x.type)))).bitcast(x.type);

/** The least or greatest element. A NaN beats everything. */
export function extreme(direction: Direction, dtype: DType): Reducer {
  const types = partTypesOf(dtype);
  const [least, greatest] = isFloat(types[0]) ? [-Infinity, Infinity] : integerRange(dtype);
  return {
    types,
    identity: types.map(() => (direction === "min" ? greatest : least)),
    idempotent: true,
    lift: ([element]) => element,
    combine(a: State, b: State): State {
      if (a.length > 1) {
        const isFirstNaN = hasNaN(b).and(hasNaN(a).not());
        return select(isFirstNaN.or(beats(direction, b, a)), b, a);
      }
      const best = a[0][direction](b[0]);
      return [isFloat(best.type) ? nanWhere(b[0].isNaN(), best) : best];
    },
    finish: (state) => state,
  };
}

/** The least or greatest of real floats, passing over NaN. It keeps both, which stay crossed if there is no number. */
export function extremeNumber(direction: Direction, dtype: DType): Reducer {
  const [type] = partTypesOf(dtype);
  return {
    types: [type, type],
    identity: [Infinity, -Infinity],
    idempotent: true,
    lift: ([[x]]) => [x.like(Infinity).min(x), x.like(-Infinity).max(x)],
    combine: (a, b) => [a[0].min(b[0]), a[1].max(b[1])],
    finish: ([least, greatest]) => [least.gt(greatest).select(NaN, direction === "min" ? least : greatest)],
  };
}

/** The first position of the extreme element. If nothing beats the identity, that is position 0. */
export function extremePosition(direction: Direction, dtype: DType, positionType: ScalarType): Reducer {
  const values = extreme(direction, dtype);
  const { types, identity } = values;
  const valueIn = (state: State): Element => state.slice(1);
  const better = (b: Element, a: Element): Value => beats(direction, b, a).or(hasNaN(b).and(hasNaN(a).not()));
  return {
    types: [positionType, ...types],
    identity: [0, ...identity],
    values,
    lift: ([element], position) => [position.cast(positionType), ...element],
    append(a: State, b: State): State {
      if (types.length > 1) return select(better(valueIn(b), valueIn(a)), b, a);
      const holds = direction === "min" ? a[1].le(b[1]) : b[1].le(a[1]);
      return select(holds.or(a[1].isNaN()), a, b);
    },
    combine(a: State, b: State): State {
      const [x, y] = [valueIn(a), valueIn(b)];
      const tied = equal(x, y).or(hasNaN(x).and(hasNaN(y)));
      return select(better(y, x).or(tied.and(b[0].lt(a[0]))), b, a);
    },
    finish: ([position]) => [position.cast("int64")],
  };
}

/** The first or last position of an element that is not zero, or -1. */
export function nonZeroPosition(which: "first" | "last", positionType: ScalarType): Reducer {
  const none = which === "first" ? integerRange(positionType)[1] : -1;
  return {
    types: [positionType],
    identity: [none],
    idempotent: true,
    lift: ([element], position) => [isNonZero(element).select(position.cast(positionType), none)],
    combine: ([a], [b]) => [which === "first" ? a.min(b) : a.max(b)],
    finish: ([position]) => [position.eq(none).select(-1, position).cast("int64")],
  };
}
