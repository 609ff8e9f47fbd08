// The state that a scan carries from tile to tile. A float sum carries its rounding error along, so that the error of
// a result doesn't grow with the length of the line.

import type { RoutineKernel } from "../../graph/routine.js";
import type { Variable } from "../../ir/kernel.js";
import type { State } from "../../ir/ops/reducers.js";
import { identityOf } from "../../schedule/accumulator.js";
import type { Monoid } from "./job.js";

/** A monoid whose states can be combined any number of times without loss. */
export interface Lossless extends Monoid {
  widen(state: State): State;
  narrow(state: State): State;
}

export function lossless(monoid: Monoid): Lossless {
  if (!monoid.sumsFloats) return { ...monoid, widen: (state) => state, narrow: (state) => state };
  const parts = monoid.types.length;
  return {
    types: [...monoid.types, ...monoid.types],
    identity: [...monoid.identity, ...monoid.identity],
    widen: (state) => [...state, ...state.map((part) => part.like(0))],
    combine(earlier, later) {
      const sums = monoid.combine(earlier.slice(0, parts), later);
      // Knuth's two-sum.
      const errors = sums.map((sum, part) => {
        const taken = sum.sub(earlier[part]);
        const lost = earlier[part].sub(sum.sub(taken)).add(later[part].sub(taken));
        return earlier[parts + part].add(later[parts + part].add(lost));
      });
      return [...sums, ...errors];
    },
    // After an infinity the error is NaN, and an error of 0 must not change the sign of a sum of -0.
    narrow: (state) =>
      state.slice(parts).map((error, part) => error.abs().gt(0).select(state[part].add(error), state[part])),
  };
}

export class Carry {
  readonly #k: RoutineKernel;
  readonly #monoid: Lossless;
  readonly #variables: readonly Variable[];

  constructor(k: RoutineKernel, monoid: Monoid, start: State = identityOf(k.b, monoid), lanes = 1) {
    this.#k = k;
    this.#monoid = lossless(monoid);
    this.#variables = this.#monoid.widen(start).map((part) => k.b.variable(part.splat(lanes)));
  }

  get state(): State {
    return this.#monoid.narrow(this.#read());
  }

  add(later: State): void {
    const next = this.#monoid.combine(this.#read(), this.#monoid.widen(later));
    for (const [part, variable] of this.#variables.entries()) this.#k.b.set(variable, next[part]);
  }

  #read(): State {
    return this.#variables.map((variable) => this.#k.b.get(variable));
  }
}
