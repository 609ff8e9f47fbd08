// Runs the steps of an iterative method on the device, and looks at their progress only now and then.
import { freeTemporaries, temporaryCount } from "../array/lifetime.js";
import type { NDArray } from "../array/ndarray.js";
import { nodesOf } from "../array/tree.js";
import { item } from "../numpy/download.js";
import { realize } from "../runtime/realize.js";
import { takeOver } from "../transforms/program.js";
import { withLeaves } from "../transforms/trees.js";
import type { Apply } from "./operator.js";

/** The most steps between two reads. */
const MAX_BATCH = 32;

/** Solving `apply(x) = r` from zero, for an `r` of length 1. That scale keeps sums of squares in range. */
export interface Cycle {
  readonly apply: Apply;
  readonly precondition: Apply | undefined;
  /** The length of the residual that is to be reached. */
  readonly target: number;
  /** How many steps are left, and how many earlier cycles took. */
  readonly limit: number;
  readonly taken: number;
}

export interface Progress {
  /** The residual's length as the method reckons it, or NaN once that has broken down. */
  readonly residual: NDArray;
  /** How many steps counted. Those that start from a residual that is not above the target don't, and do no harm. */
  readonly count: NDArray;
}

export type Method = (cycle: Cycle, r: NDArray) => Progress & { readonly x: NDArray };

/** Gives a function that starts the work for a loop's state, and gives it in new arrays. It frees all others made since this call. */
export function stepper(): <State>(state: State) => State {
  const first = temporaryCount();
  return (state) => {
    const held = nodesOf(state).map((node) => node.retain());
    freeTemporaries(first, undefined);
    const next = withLeaves(state, held.map(takeOver));
    realize(held);
    return next;
  };
}

/** Steps past the target are wasted, so a batch is at most half of those so far, and half of those that seem to be left. */
function batchAfter(steps: number, residual: number, { target, taken }: Cycle): number {
  const left = steps === 0 ? 0 : residual < 1 ? (steps * Math.log(target / residual)) / Math.log(residual) : Infinity;
  return Math.max(1, Math.floor(Math.min(MAX_BATCH, (taken + steps) / 2, left / 2)));
}

export function iterate<State extends Progress>(
  cycle: Cycle,
  start: () => State,
  step: (state: State, number: number) => State,
): State {
  const settle = stepper();
  let state = settle(start());
  for (let [steps, residual] = [0, 1]; steps < cycle.limit && residual > cycle.target; ) {
    const end = Math.min(cycle.limit, steps + batchAfter(steps, residual, cycle));
    while (steps < end) state = settle(step(state, steps++));
    residual = item(state.residual) as number;
  }
  return state;
}
