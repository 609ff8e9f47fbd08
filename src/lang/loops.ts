// Finds the ranges of a loop's variables. A rehearsal of the body, under a guess that it then confirms, shows how far
// each turn moves each variable. That bounds the number of turns, and so every variable that moves by steps.
import type { Cell } from "./cells.js";
import type { Context } from "./context.js";
import { copyState, rangeIn, type State, type Target } from "./flow.js";
import { accumulate, add, between, hull, type Interval, intersect, min, point, SAFE, turns } from "./interval.js";
import { derive, either, fixedRange, type Range } from "./ranges.js";
import type { IntegerFacts } from "./things.js";

/** Each rehearsal translates the loops inside it once more, so only this many are nested. */
const MAX_REHEARSALS = 3;

/** The guesses are that a variable goes no lower, and no higher, than its start or zero. */
const floorOf = ({ lo }: Interval): Interval => between(Math.min(lo, 0), SAFE.hi);
const ceilingOf = ({ hi }: Interval): Interval => between(SAFE.lo, Math.max(hi, 0));

interface Mover {
  readonly cell: Cell;
  readonly before: IntegerFacts;
  readonly start: Range;
  /** Each guess that still stands, by the fact that would withdraw it. */
  readonly guesses: readonly (readonly [string, Range])[];
  head: IntegerFacts;
}

export const assignsFact = (loop: string, cell: Cell): string => `${loop} assigns ${cell.key}`;

function moverOf(cx: Context, loop: string, cell: Cell, before: IntegerFacts): Mover {
  const start = cx.flow.rangeOf(before);
  const guesses = Object.entries({ falls: floorOf, rises: ceilingOf })
    .map(([verb, limit]) => [`${cell.key} ${verb} in ${loop}`, derive(limit, start)] as const)
    .filter(([fact]) => !cx.facts.has(fact));
  const range = guesses.reduce((sofar, [, limit]) => derive(intersect, sofar, limit), fixedRange(SAFE));
  const id = cx.idOf();
  return { cell, before, start, guesses, head: { id, range, drift: { from: id, by: fixedRange(point(0)) } } };
}

function confirmGuesses(cx: Context, movers: readonly Mover[], end: State): void {
  for (const { cell, guesses } of movers) {
    const last = end.reachable && end.cells.get(cell);
    for (const [fact, limit] of guesses) if (last && !cx.proves(rangeIn(end, last), limit)) cx.facts.learn(fact);
  }
}

function narrowHeads(cx: Context, movers: readonly Mover[], end: State): void {
  const moves = movers.map(({ cell, head }) => {
    const last = (end.reachable && end.cells.get(cell)) || head;
    return { reach: rangeIn(end, last), step: last.drift?.from === head.id ? last.drift.by : undefined };
  });
  // A turn that no launch of this size completes has empty ranges, and counts as none.
  const orZero = (range: Range): Range => derive(hull, range, fixedRange(point(0)));
  const counts = moves.flatMap(({ reach, step }, at) =>
    step ? [orZero(derive(turns, movers[at].start, reach, step))] : [],
  );
  movers.forEach((mover, at) => {
    const { before, start } = mover;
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
    mover.head = {
      id: cx.idOf(),
      range: moved ? derive(intersect, derive(add, start, moved), reached) : reached,
      drift: moved && before.drift && { from: before.drift.from, by: derive(add, before.drift.by, moved) },
    };
  });
}

/** Builds a loop. `turn` builds its body, which must jump to `exit` to end it, and may be called more than once. */
export function buildLoop(cx: Context, key: string, turn: (exit: Target) => void): void {
  const { b, flow, facts } = cx;
  const entry = flow.state;
  const movers = [...entry.cells].flatMap(([cell, before]) =>
    before && facts.has(assignsFact(key, cell)) ? [moverOf(cx, key, cell, before)] : [],
  );
  const build = (): State => {
    let end = entry;
    flow.state = copyState(entry);
    for (const { cell, head } of movers) flow.state.cells.set(cell, head);
    flow.loops.push(key);
    flow.enclose("loop", (exit) => {
      turn(exit);
      end = flow.state;
    });
    flow.loops.pop();
    return end;
  };
  if (movers.length === 0 || flow.rehearsals >= MAX_REHEARSALS) {
    confirmGuesses(cx, movers, build());
    return;
  }
  let end = entry;
  flow.rehearsals++;
  b.nest(() => {
    end = build();
  }, true);
  flow.rehearsals--;
  confirmGuesses(cx, movers, end);
  narrowHeads(cx, movers, end);
  build();
}
