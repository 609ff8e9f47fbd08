// Finds the ranges of a loop's variables. A dry run of the body, whose code is thrown away, shows how far one
// iteration moves each variable. That bounds the trip count, and so every induction variable.

import type { Cell } from "./cells.js";
import type { Context } from "./context.js";
import { copyState, type JumpTarget, rangeIn, type State } from "./flow.js";
import { accumulate, add, between, hull, type Interval, intersect, min, point, SAFE, tripCount } from "./interval.js";
import { copyOf } from "./precision.js";
import { derive, either, fixedRange, type ValueRange } from "./ranges.js";
import type { IntegerFacts } from "./values.js";

/** Each dry run translates the loops inside it once more, so only this many are nested. */
const MAX_DRY_RUNS = 3;

/** A dry run starts from two guesses, which it must confirm: that a variable goes no lower, and no higher, than its start or zero. */
const floorOf = ({ lo }: Interval): Interval => between(Math.min(lo, 0), SAFE.hi);
const ceilingOf = ({ hi }: Interval): Interval => between(SAFE.lo, Math.max(hi, 0));

interface LoopVariable {
  readonly cell: Cell;
  readonly before: IntegerFacts;
  readonly start: ValueRange;
  /** The guesses not yet disproved, each with the fact to learn if it is. */
  readonly guesses: readonly (readonly [string, ValueRange])[];
  head: IntegerFacts;
}

export const assignsFact = (loop: string, cell: Cell): string => `${loop} assigns ${cell.key}`;

function loopVariableOf(cx: Context, loop: string, cell: Cell, before: IntegerFacts): LoopVariable {
  const start = cx.flow.rangeOf(before);
  const guesses = Object.entries({ falls: floorOf, rises: ceilingOf })
    .map(([verb, limit]) => [`${cell.key} ${verb} in ${loop}`, derive(limit, start)] as const)
    .filter(([fact]) => !cx.facts.has(fact));
  const range = guesses.reduce((sofar, [, limit]) => derive(intersect, sofar, limit), fixedRange(SAFE));
  const id = cx.idOf();
  return { cell, before, start, guesses, head: { id, range, induction: { from: id, by: fixedRange(point(0)) } } };
}

function confirmGuesses(cx: Context, variables: readonly LoopVariable[], end: State): void {
  for (const { cell, guesses } of variables) {
    const last = end.reachable && end.cells.get(cell);
    for (const [fact, limit] of guesses) if (last && !cx.proves(rangeIn(end, last), limit)) cx.facts.learn(fact);
  }
}

function narrowHeads(cx: Context, variables: readonly LoopVariable[], end: State): void {
  const moves = variables.map(({ cell, head }) => {
    const last = (end.reachable && end.cells.get(cell)) || head;
    return { reach: rangeIn(end, last), step: last.induction?.from === head.id ? last.induction.by : undefined };
  });
  // If no iteration reaches the end of the body, its ranges are empty, and the trip count is 0.
  const orZero = (range: ValueRange): ValueRange => derive(hull, range, fixedRange(point(0)));
  const counts = moves.flatMap(({ reach, step }, at) =>
    step ? [orZero(derive(tripCount, variables[at].start, reach, step))] : [],
  );
  variables.forEach((variable, at) => {
    const { before, start } = variable;
    const { reach, step } = moves[at];
    const reached = either(start, reach);
    const moved =
      step &&
      orZero(
        derive(
          accumulate,
          step,
          counts.reduce((a, b) => derive(min, a, b)),
        ),
      );
    variable.head = {
      id: cx.idOf(),
      range: moved ? derive(intersect, derive(add, start, moved), reached) : reached,
      induction: moved &&
        before.induction && { from: before.induction.from, by: derive(add, before.induction.by, moved) },
    };
  });
}

/** Builds a loop. `iterate` builds its body, which must jump to `exit` to end it, and may be called more than once. */
export function buildLoop(cx: Context, key: string, iterate: (exit: JumpTarget) => void): void {
  const { b, flow, facts } = cx;
  const entry = flow.state;
  const variables = [...entry.cells].flatMap(([cell, before]) =>
    before && facts.has(assignsFact(key, cell)) ? [loopVariableOf(cx, key, cell, before)] : [],
  );
  const build = (): State => {
    let end = entry;
    flow.state = copyState(entry);
    for (const { cell, head } of variables) flow.state.cells.set(cell, head);
    const floats = [...entry.floats].flatMap(([cell, before]) =>
      facts.has(assignsFact(key, cell)) ? { cell, head: copyOf(before) } : [],
    );
    for (const { cell, head } of floats) flow.state.floats.set(cell, head);
    flow.loops.push(key);
    flow.enclose("loop", (exit) => {
      iterate(exit);
      end = flow.state;
    });
    flow.loops.pop();
    if (end.reachable) for (const { cell, head } of floats) head.inputs.push(end.floats.get(cell) ?? head);
    return end;
  };
  if (variables.length === 0 || flow.dryRuns >= MAX_DRY_RUNS) {
    confirmGuesses(cx, variables, build());
    return;
  }
  let end = entry;
  flow.dryRuns++;
  b.nest(() => {
    end = build();
  }, true);
  flow.dryRuns--;
  confirmGuesses(cx, variables, end);
  narrowHeads(cx, variables, end);
  build();
}
