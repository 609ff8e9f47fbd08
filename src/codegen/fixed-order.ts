// The one order in which a small reduction adds, whether it is fused into a kernel or interpreted. So no bit of it
// depends on how often it has run, on what it is fused with or on the way that its memory lies.
//
// A short one goes position by position. In any other, position p belongs to chain p % n. On a CPU, each block of 128
// positions has 8 chains, which are added one after another, and the blocks make a compensated total. On a GPU, each
// member of a team makes a compensated total of its chain, and the team combines those.

import { range } from "../core/shape.js";
import type { Traits } from "../device/backend.js";
import { isLargeReduction } from "../graph/grain.js";
import type { Builder } from "../ir/builder.js";
import type { Reducer, State } from "../ir/ops/reducers.js";
import { anyOf, type Value } from "../ir/value.js";
import { BLOCK_STEPS, compensated, identityOf, type Monoid, splitLanes, Total } from "./accumulator.js";
import { Register, Scratch } from "./variables.js";

export const SHORT_LENGTH = 16;
export const CPU_CHAINS = 8;
const CPU_BLOCK = CPU_CHAINS * BLOCK_STEPS;

/** A team of the smaller size takes a row for as long as its chains have a single block. */
export const SMALL_TEAM = 32;

export const largeTeamOf = ({ maxGroupSize }: Traits): number =>
  Math.max(SMALL_TEAM, Math.min(256, 2 ** Math.floor(Math.log2(maxGroupSize))));

export const teamSizeFor = (traits: Traits, length: number): number =>
  length <= SMALL_TEAM * BLOCK_STEPS ? SMALL_TEAM : largeTeamOf(traits);

export const hasFixedOrder = (traits: Traits, rows: number, length: number): boolean =>
  !isLargeReduction(traits, rows, length);

/** Whether another order could round differently. */
export const rounds = ({ types, idempotent, values }: Reducer): boolean =>
  !idempotent && !values && types.some((type) => type.startsWith("float"));

/** Folds several reductions in one loop. */
export type Fold = (reducers: readonly Reducer[]) => State[];

/** A total with no compensation. */
const plainTotal = (b: Builder, monoid: Monoid, lanes: number): Total =>
  new Total(b, { ...monoid, sumsFloats: false }, undefined, lanes);

/** For a CPU: folds without the extra sums that means and norms keep against overflow, and again if it needed them. */
export function hopefully(b: Builder, reducers: readonly Reducer[], lanes: number, fold: Fold): State[] {
  if (!reducers.some(({ usually }) => usually)) return fold(reducers);
  const usual = reducers.map((reducer) => {
    const { types, identity, usually } = reducer;
    return { ...reducer, types: types.slice(0, usually?.parts), identity: identity.slice(0, usually?.parts) };
  });
  const states = fold(usual).map((state, k) =>
    identityOf(b, reducers[k]).map((zero, part) => (state[part] ?? zero).splat(lanes)),
  );
  const kept = states.map((state) => new Register(b, state));
  const failures = reducers.flatMap(({ usually }, k) => usually?.suffice(states[k]).not().anyLane() ?? []);
  b.if(anyOf(failures), () => {
    for (const [k, state] of fold(reducers).entries()) kept[k].set(state);
  });
  return kept.map((register) => register.get());
}

/** For a short reduction whose positions are written out. */
export const foldShort = (b: Builder, reducer: Reducer, steps: readonly State[]): State =>
  steps.reduce((total, step) => reducer.combine(total, step), identityOf(b, reducer));

/** Each lane folds a row of its own. On a GPU that is only for short rows. */
export function foldAlone(
  b: Builder,
  reducers: readonly Reducer[],
  length: Value,
  lanes: number,
  lift: (position: Value) => State[],
): State[] {
  const chains = length.le(SHORT_LENGTH).select(length.like(1), CPU_CHAINS);
  const totals = reducers.map((reducer) => new Total(b, reducer, undefined, lanes));
  b.for(0, length, CPU_BLOCK, (block) => {
    const sums = reducers.map((reducer) => plainTotal(b, reducer, lanes));
    b.for(block, block.plus(chains), 1, (first) => {
      const chain = reducers.map((reducer) => plainTotal(b, reducer, lanes));
      b.for(first, block.plus(CPU_BLOCK).min(length), chains, (position) => {
        for (const [k, state] of lift(position).entries()) chain[k].add(state);
      });
      for (const [k, sum] of sums.entries()) sum.add(chain[k].state);
    });
    for (const [k, total] of totals.entries()) total.add(sums[k].state);
  });
  return totals.map(({ state }) => state);
}

/** The most rows that `foldStrip` takes. */
export const STRIP_ROWS = 256;

/**
 * The same as `foldAlone` for `rows` neighbouring rows that are not short, a multiple of `lanes`. It takes all of them
 * at each position, so that it reads memory in order, and keeps their chains in the cache.
 */
export function foldStrip(
  b: Builder,
  reducer: Reducer,
  [rows, length]: readonly Value[],
  lanes: number,
  lift: (row: Value, position: Value) => State,
  finish: (row: Value, state: State) => void,
): void {
  const wide = compensated(reducer);
  const chains = new Scratch(b, "private", reducer.types, CPU_CHAINS * STRIP_ROWS);
  const totals = new Scratch(b, "private", wide.types, STRIP_ROWS);
  const eachVector = (body: (row: Value) => void): void => b.for(0, rows, lanes, body);
  const [none, noTotal] = [reducer, wide].map((monoid) => identityOf(b, monoid).map((part) => part.splat(lanes)));
  const placesOf = (row: Value): Value[] => range(CPU_CHAINS).map((chain) => row.plus(chain * STRIP_ROWS));
  eachVector((row) => totals.store(row, noTotal));
  b.for(0, length, CPU_BLOCK, (block) => {
    eachVector((row) => {
      for (const at of placesOf(row)) chains.store(at, none);
    });
    b.for(block, block.plus(CPU_BLOCK).min(length), 1, (position) =>
      eachVector((row) => {
        const at = position
          .and(CPU_CHAINS - 1)
          .times(STRIP_ROWS)
          .plus(row);
        chains.store(at, reducer.combine(chains.load(at, lanes), lift(row, position)));
      }),
    );
    eachVector((row) => {
      const sum = placesOf(row).reduce<State>((state, at) => reducer.combine(state, chains.load(at, lanes)), none);
      totals.store(row, wide.combine(totals.load(row, lanes), wide.widen(sum)));
    });
  });
  eachVector((row) => finish(row, wide.narrow(totals.load(row, lanes))));
}

/** Adds the states of a vector that starts at a multiple of `CPU_CHAINS`, or with `position` those of a single one. */
export type AddStates = (states: readonly State[], position?: Value) => void;

/** On a CPU, the lanes of a vector are the chains of one row that is not short. `walk` goes through a block. */
export function foldAlong(
  b: Builder,
  reducers: readonly Reducer[],
  length: Value,
  walk: (start: Value, end: Value, add: AddStates) => void,
): State[] {
  const totals = reducers.map((reducer) => new Total(b, reducer));
  b.for(0, length, CPU_BLOCK, (block) => {
    const chains = reducers.map((reducer) => plainTotal(b, reducer, CPU_CHAINS));
    walk(block, block.plus(CPU_BLOCK).min(length), (states, position) => {
      const own = position && b.ramp(position.type, CPU_CHAINS).eq(position.and(CPU_CHAINS - 1));
      for (const [k, state] of states.entries()) chains[k].add(state, own);
    });
    for (const [k, { state }] of chains.entries())
      totals[k].add(foldShort(b, reducers[k], splitLanes(state, CPU_CHAINS)));
  });
  return totals.map(({ state }) => state);
}

/** On a GPU, the chain of the team's member `place`. */
export function foldChain(
  b: Builder,
  reducers: readonly Reducer[],
  length: Value,
  [place, teamSize]: readonly [Value, number],
  lift: (position: Value) => State[],
): State[] {
  const totals = reducers.map((reducer) => new Total(b, reducer));
  const span = BLOCK_STEPS * teamSize;
  b.for(0, length, span, (block) => {
    const chain = reducers.map((reducer) => plainTotal(b, reducer, 1));
    b.for(block.plus(place), block.plus(span).min(length), teamSize, (position) => {
      for (const [k, state] of lift(position).entries()) chain[k].add(state);
    });
    for (const [k, total] of totals.entries()) total.add(chain[k].state);
  });
  return totals.map(({ state }) => state);
}
