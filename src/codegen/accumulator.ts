// The running state of reductions inside a loop, with float sums kept accurate however long they are.

import { range } from "../core/shape.js";
import type { Builder } from "../ir/builder.js";
import { isNonZero, select } from "../ir/ops/complex.js";
import type { Reducer, State, Usually } from "../ir/ops/reducers.js";
import { anyOf, type Value } from "../ir/value.js";
import { Register } from "./variables.js";

/** Floats are added plainly for this many steps, as in NumPy's pairwise sum, and those totals with compensation. */
export const BLOCK_STEPS = 16;

export const identityOf = (b: Builder, reducer: Pick<Reducer, "types" | "identity">): State =>
  reducer.types.map((type, part) => b.constant(type, reducer.identity[part]));

/** The identity that changes no bit: for a float sum, that is -0. */
export const neutralOf = (b: Builder, reducer: Monoid): State =>
  identityOf(b, reducer.sumsFloats ? { ...reducer, identity: reducer.types.map(() => -0) } : reducer);

const splatAll = (state: State, lanes: number): State => state.map((part) => part.splat(lanes));

/** The state in each lane. */
export const splitLanes = (state: State, count: number): State[] =>
  range(count).map((lane) => state.map((part) => part.lane(lane)));

export type Combiner = Pick<Reducer, "types" | "combine">;

/** Combines as a balanced tree, which is the most accurate order and the one with the most parallelism. */
export function combineAll(reducer: Combiner, states: readonly State[]): State {
  if (states.length === 1) return states[0];
  const half = Math.ceil(states.length / 2);
  return reducer.combine(combineAll(reducer, states.slice(0, half)), combineAll(reducer, states.slice(half)));
}

/** Combines the states of each block in turn, and then those totals, as a loop would. */
export function combineInBlocks(reducer: Combiner, states: readonly State[], block: number): State {
  const inTurn = (some: readonly State[]): State => some.reduce((total, state) => reducer.combine(total, state));
  return inTurn(range(Math.ceil(states.length / block)).map((k) => inTurn(states.slice(k * block, (k + 1) * block))));
}

export function combineLanes(reducer: Combiner, state: State, lanes: number): State {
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
  readonly #monoid: Compensated;
  readonly #running: Register;

  constructor(b: Builder, monoid: Monoid, start: State = identityOf(b, monoid), lanes = 1) {
    this.#monoid = compensated(monoid);
    this.#running = new Register(b, splatAll(this.#monoid.widen(start), lanes));
  }

  get state(): State {
    return this.#monoid.narrow(this.#running.get());
  }

  /** With `where`, only in some lanes. Parts of `later` that the total does not have are ignored. */
  add(later: State, where?: Value): void {
    const state = this.#running.get();
    const next = this.#monoid.combine(state, this.#monoid.widen(later).slice(0, state.length));
    this.#running.set(where ? select(where, next, state) : next);
  }

  /** Adds only the first `parts` of `later`, so that no code is made for the others. */
  addFirst(later: State, parts: number): void {
    const earlier = this.#running.get();
    const next = this.#monoid.combine(earlier, this.#monoid.widen(later));
    this.#running.set(next.map((part, k) => (k % later.length < parts ? part : earlier[k])));
  }
}

/** The state of a reduction, of which floats are summed plainly within a block, and the blocks in a `Total`. */
export class Accumulator {
  readonly reducer: Reducer;
  readonly #running: Register;
  readonly #lanes: number;
  readonly #total: Total | undefined;
  /** How many parts of the state `add` keeps up. The code for the others is pruned. */
  #parts: number;
  /** While it is set, `add` takes the reducer's shortcut, whose state is here. */
  #quick: Register | undefined;

  constructor(b: Builder, reducer: Reducer, lanes: number) {
    this.reducer = reducer;
    this.#running = new Register(b, splatAll(identityOf(b, reducer), lanes));
    this.#lanes = lanes;
    this.#total = reducer.sumsFloats ? new Total(b, reducer, undefined, lanes) : undefined;
    this.#parts = reducer.types.length;
  }

  /** Positions must come in rising order. */
  add(state: State): void {
    const { shortcut, combine, append = combine } = this.reducer;
    if (shortcut && this.#quick) this.#quick.set(shortcut.append(this.#quick.get(), state));
    else this.#running.set(append(this.#running.get(), state).slice(0, this.#parts));
  }

  get state(): State {
    return this.#total?.state ?? this.#running.get();
  }

  /** Makes `add` take a cheaper way. The function that it gives ends that, and says in which lanes it went right. */
  #tryCheaply(b: Builder): () => Value {
    const { types, usually, shortcut } = this.reducer;
    this.#parts = usually?.parts ?? types.length;
    this.#quick = shortcut && new Register(b, splatAll(identityOf(b, shortcut), this.#lanes));
    return () => {
      const own = (this.#quick ?? this.#running).get();
      [this.#parts, this.#quick] = [types.length, undefined];
      if (!shortcut) return (usually as Usually).suffice(own);
      this.add(shortcut.finish(own));
      return shortcut.worked(own);
    };
  }

  /** Moves the first `parts` of a block's sums into the total. */
  #endBlock(b: Builder, parts = this.reducer.types.length): void {
    if (!this.#total) return;
    this.#total.addFirst(this.#running.get(), parts);
    this.#running.set(identityOf(b, this.reducer).slice(0, parts));
  }

  /**
   * Folds one block into all the accumulators. Vectors are faster without the checks against overflow and underflow (see
   * `Usually` and `Shortcut`), so they leave them out, and fold the block again if it needed them. A shortcut changes the
   * order, so single lanes take it too.
   */
  static runBlock(b: Builder, all: readonly Accumulator[], run: () => void): void {
    const optimistic = all.filter((each) => each.reducer.shortcut || (each.reducer.usually && each.#lanes > 1));
    if (optimistic.length === 0) {
      run();
      for (const each of all) each.#endBlock(b);
      return;
    }
    const before = all.map((each) => (each.#total ? identityOf(b, each.reducer) : each.#running.get()));
    const checks = optimistic.map((each) => each.#tryCheaply(b));
    run();
    b.if(
      anyOf(checks.map((check) => check().not().anyLane())),
      () => {
        for (const [k, each] of all.entries()) each.#running.set(before[k]);
        run();
        for (const each of optimistic) each.#endBlock(b);
      },
      () => {
        for (const each of optimistic) each.#endBlock(b, each.reducer.usually?.parts);
      },
    );
    for (const each of all.filter((each) => each.#total && !optimistic.includes(each))) {
      // Most blocks leave nothing for the accumulators of single positions.
      if (each.#lanes === 1) b.if(isNonZero(each.#running.get()), () => each.#endBlock(b));
      else each.#endBlock(b);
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
  if (streams === 1 && !accumulators.some(({ reducer }) => reducer.sumsFloats || reducer.shortcut)) {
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

/** Goes through a block, and calls `add` with the states of each vector or single position, one for each reducer. */
export type BlockWalk = (start: Value, end: Value, add: (states: readonly State[], lanes: number) => void) => void;

/** Reduces a range in vectors of `lanes`, with accumulators of their own for the positions that fill no vector. */
export function foldVectors(
  b: Builder,
  reducers: readonly Reducer[],
  [start, end]: readonly Value[],
  { lanes, streams }: { lanes: number; streams?: number },
  walk: BlockWalk,
): State[] {
  const [vectors, singles] = [lanes, 1].map((count) => reducers.map((reducer) => new Accumulator(b, reducer, count)));
  const add = (states: readonly State[], count: number): void => {
    for (const [k, state] of states.entries()) (count > 1 ? vectors : singles)[k].add(state);
  };
  inBlocks(b, [...vectors, ...singles], [start, end, lanes], (from, to) => walk(from, to, add), streams);
  return reducers.map((reducer, k) =>
    reducer.combine(combineLanes(reducer, vectors[k].state, lanes), singles[k].state),
  );
}

/** Each lane folds a row of its own, in the order in which `foldVectors` would with `chains` lanes and one stream. */
export function foldAsVectors(
  b: Builder,
  reducers: readonly Reducer[],
  length: Value,
  { chains, lanes }: { chains: number; lanes: number },
  lift: (position: Value) => State[],
): State[] {
  const totals = reducers.map(({ types }) => types.map((type) => b.scratch("private", type, (chains + 1) * lanes)));
  const whole = length.and(-chains);
  // The last turn is for the positions that fill no vector.
  b.for(length.like(0), chains + 1, 1, (chain) => {
    const isRest = chain.eq(chains);
    const accumulators = reducers.map((reducer) => new Accumulator(b, reducer, lanes));
    inBlocks(b, accumulators, [isRest.select(whole, chain), isRest.select(length, whole), chains], (start, end) =>
      b.for(start, end, isRest.select(length.like(1), chains), (position) => {
        for (const [k, state] of lift(position).entries()) accumulators[k].add(state);
      }),
    );
    for (const [k, { state }] of accumulators.entries())
      for (const [part, value] of state.entries()) b.store(totals[k][part], chain.times(lanes), value);
  });
  return reducers.map((reducer, k) => {
    const totalOf = (chain: number): State => totals[k].map((memory) => b.load(memory, chain * lanes, { lanes }));
    const halved = (first: number, step: number): State =>
      step === chains ? totalOf(first) : reducer.combine(halved(first, 2 * step), halved(first + step, 2 * step));
    return reducer.combine(halved(0, 1), totalOf(chains));
  });
}
