// The running state of some reductions inside a loop.
import { range } from "../core/shape.js";
import type { Builder } from "../ir/builder.js";
import type { Variable } from "../ir/kernel.js";
import type { Reducer, State, Usually } from "../ir/ops/reducers.js";
import type { Value } from "../ir/value.js";

/** Floats are added plainly for this many steps, as in NumPy's pairwise sum, and those totals then without loss. */
export const BLOCK_STEPS = 16;

const read = (b: Builder, variables: readonly Variable[]): State => variables.map((variable) => b.get(variable));

function write(b: Builder, variables: readonly Variable[], state: State): void {
  for (const [part, variable] of variables.entries()) b.set(variable, state[part]);
}

export const identityOf = (b: Builder, reducer: Pick<Reducer, "types" | "identity">): State =>
  reducer.types.map((type, part) => b.constant(type, reducer.identity[part]));

export type Combiner = Pick<Reducer, "types" | "combine">;

/** Combines as a balanced tree, which is the most accurate order and the one with the most parallelism. */
export function combineAll(reducer: Combiner, states: readonly State[]): State {
  if (states.length === 1) return states[0];
  const half = Math.ceil(states.length / 2);
  return reducer.combine(combineAll(reducer, states.slice(0, half)), combineAll(reducer, states.slice(half)));
}

export function combineLanes(reducer: Reducer, state: State, lanes: number): State {
  if (lanes === 1) return state;
  const half = (first: number): State =>
    state.map((part) => part.splat(lanes).shuffle(range(lanes / 2).map((lane) => first + lane)));
  return combineLanes(reducer, reducer.combine(half(0), half(lanes / 2)), lanes / 2);
}

/** An associative operation on states. `combine` gets the earlier one first. */
export type Monoid = Pick<Reducer, "types" | "identity" | "sumsFloats" | "combine">;

/** A monoid whose state of float sums is followed by their rounding errors. */
export interface Compensated extends Monoid {
  widen(state: State): State;
  narrow(state: State): State;
}

/** Makes the error of a float sum independent of its length. Any other monoid stays as it is. */
export function compensated(monoid: Monoid): Compensated {
  if (!monoid.sumsFloats) return { ...monoid, widen: (state) => state, narrow: (state) => state };
  const parts = monoid.types.length;
  return {
    types: [...monoid.types, ...monoid.types],
    identity: [...monoid.identity, ...monoid.identity],
    widen: (state) => [...state, ...state.map((part) => part.like(0))],
    combine(earlier, later): State {
      const sums = monoid.combine(earlier.slice(0, parts), later);
      const errors = sums.map((sum, part) => {
        // Knuth's two-sum: `lost` is exactly what the addition rounded away.
        const taken = sum.sub(earlier[part]);
        const lost = earlier[part].sub(sum.sub(taken)).add(later[part].sub(taken));
        return earlier[parts + part].add(later[parts + part].known === 0 ? lost : later[parts + part].add(lost));
      });
      return [...sums, ...errors];
    },
    // After an infinity the error is NaN, and an error of 0 must not change the sign of a sum of -0.
    narrow: (state) =>
      state.slice(parts).map((error, part) => error.abs().gt(0).select(state[part].add(error), state[part])),
  };
}

/** A running total that is compensated at every step. */
export class Total {
  readonly #b: Builder;
  readonly #monoid: Compensated;
  readonly #variables: readonly Variable[];

  constructor(b: Builder, monoid: Monoid, start: State = identityOf(b, monoid), lanes = 1) {
    this.#b = b;
    this.#monoid = compensated(monoid);
    this.#variables = this.#monoid.widen(start).map((part) => b.variable(part.splat(lanes)));
  }

  get state(): State {
    return this.#monoid.narrow(read(this.#b, this.#variables));
  }

  add(later: State): void {
    write(this.#b, this.#variables, this.#monoid.combine(read(this.#b, this.#variables), this.#monoid.widen(later)));
  }
}

/** The state of a reduction, of which floats are summed plainly within a block, and the blocks in a `Total`. */
export class Accumulator {
  readonly reducer: Reducer;
  readonly #b: Builder;
  readonly #running: readonly Variable[];
  readonly #total: Total | undefined;
  /** How many parts of the state `add` keeps up. The code for the others is pruned. */
  #parts: number;

  constructor(b: Builder, reducer: Reducer, lanes: number) {
    this.#b = b;
    this.reducer = reducer;
    this.#running = identityOf(b, reducer).map((part) => b.variable(part.splat(lanes)));
    this.#total = reducer.sumsFloats ? new Total(b, reducer, undefined, lanes) : undefined;
    this.#parts = this.#running.length;
  }

  /** Positions must come in rising order. */
  add(state: State): void {
    const next = (this.reducer.append ?? this.reducer.combine)(read(this.#b, this.#running), state);
    write(this.#b, this.#running.slice(0, this.#parts), next);
  }

  get state(): State {
    return this.#total?.state ?? read(this.#b, this.#running);
  }

  /**
   * Folds one block into all the accumulators. Those with vectors first leave out their fallback sums, which would slow
   * a CPU down, and the block is run again in the rare case that one needs them.
   */
  static runBlock(b: Builder, all: readonly Accumulator[], run: () => void): void {
    const hopeful = all.filter((each) => each.reducer.usually && each.#running[0].lanes > 1);
    if (hopeful.length > 0) {
      const before = all.map((each) => read(b, each.#running));
      const checks = hopeful.map((each) => each.reducer.usually as Usually);
      for (const [k, each] of hopeful.entries()) each.#parts = checks[k].parts;
      run();
      for (const each of hopeful) each.#parts = each.#running.length;
      const failures = hopeful.map((each, k) => checks[k].suffice(read(b, each.#running)).not().anyLane());
      b.if(
        failures.reduce((x, y) => x.or(y)),
        () => {
          for (const [k, each] of all.entries()) write(b, each.#running, before[k]);
          run();
        },
      );
    } else run();
    for (const each of all.filter((each) => each.#total)) {
      each.#total?.add(read(b, each.#running));
      write(b, each.#running, identityOf(b, each.reducer));
    }
  }
}

/**
 * Calls `run` for spans that cover `start` to `end` in steps of `step`, each short enough to be summed plainly. The
 * spans are taken in turn from `streams` equal parts of the range, a power of two, so they may come out of order.
 */
export function inBlocks(
  b: Builder,
  accumulators: readonly Accumulator[],
  [start, end, step]: readonly [Value, Value, number],
  run: (start: Value, end: Value) => void,
  streams = 1,
): void {
  if (streams === 1 && !accumulators.some(({ reducer }) => reducer.sumsFloats)) {
    Accumulator.runBlock(b, accumulators, () => run(start, end));
    return;
  }
  const span = BLOCK_STEPS * step;
  const block = (first: Value): void =>
    Accumulator.runBlock(b, accumulators, () => run(first, first.plus(span).min(end)));
  if (streams === 1) {
    b.for(start, end, span, block);
    return;
  }
  const rounds = end
    .minus(start)
    .plus(streams * span - 1)
    .div(streams * span);
  b.for(0, rounds.times(streams), 1, (turn) => {
    const [stream, round] = [turn.and(streams - 1), turn.shr(Math.log2(streams))];
    block(start.plus(stream.times(rounds).plus(round).times(span)));
  });
}
