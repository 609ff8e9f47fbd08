// The running state of some reductions inside a loop.
import { range } from "../core/shape.js";
import type { Builder } from "../ir/builder.js";
import type { Variable } from "../ir/kernel.js";
import type { Reducer, State } from "../ir/ops/reducers.js";
import type { Value } from "../ir/value.js";

/** Floats are added plainly for this many steps, as in NumPy's pairwise sum, and those totals then without loss. */
export const BLOCK_STEPS = 16;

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

export class Accumulator {
  readonly reducer: Reducer;
  readonly #b: Builder;
  readonly #running: readonly Variable[];
  /** For float sums: the total of the finished blocks, and the rounding errors made in adding them. */
  readonly #totals: readonly { readonly sum: Variable; readonly error: Variable }[];

  constructor(b: Builder, reducer: Reducer, lanes: number) {
    const fresh = (identity: Value): Variable => b.variable(identity.splat(lanes));
    const identity = identityOf(b, reducer);
    this.#b = b;
    this.reducer = reducer;
    this.#running = identity.map(fresh);
    this.#totals = reducer.sumsFloats ? identity.map((zero) => ({ sum: fresh(zero), error: fresh(zero) })) : [];
  }

  /** Positions must come in rising order. */
  add(state: State): void {
    const running = this.#running.map((variable) => this.#b.get(variable));
    const next = (this.reducer.append ?? this.reducer.combine)(running, state);
    for (const [part, variable] of this.#running.entries()) this.#b.set(variable, next[part]);
  }

  /** Knuth's two-sum: `error` gains exactly what the addition rounds away. */
  endBlock(): void {
    const b = this.#b;
    for (const [part, { sum, error }] of this.#totals.entries()) {
      const [before, block] = [b.get(sum), b.get(this.#running[part])];
      const after = before.add(block);
      const taken = after.sub(before);
      b.set(error, b.get(error).add(before.sub(after.sub(taken)).add(block.sub(taken))));
      b.set(sum, after);
      b.set(this.#running[part], 0);
    }
  }

  get state(): State {
    const b = this.#b;
    if (this.#totals.length === 0) return this.#running.map((variable) => b.get(variable));
    return this.#totals.map(({ sum, error }) => {
      const [total, lost] = [b.get(sum), b.get(error)];
      // After an infinity the error is NaN.
      return lost.isFinite().select(total.add(lost), total);
    });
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
    run(start, end);
    return;
  }
  const span = BLOCK_STEPS * step;
  const block = (first: Value): void => {
    run(first, first.plus(span).min(end));
    for (const accumulator of accumulators) accumulator.endBlock();
  };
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
