// What a scan is asked to do, and what its schedules have in common.

import { identityOf, type Monoid } from "../../codegen/accumulator.js";
import { Register } from "../../codegen/variables.js";
import { bytesOf } from "../../core/dtype.js";
import { type Shape, sizeOf } from "../../core/shape.js";
import type { RoutineKernel } from "../../graph/routine.js";
import { type Coords, type Index, unflatten } from "../../graph/symbolic.js";
import type { Loose, State } from "../../ir/ops/reducers.js";
import { allOf, type Value } from "../../ir/value.js";

/** In additions, roughly. */
export const WORK_PER_ELEMENT = 4;

/** An inclusive scan of every line along one axis. `at` may have lanes, and an element may be read more than once. */
export interface Scan {
  readonly name: string;
  readonly shape: Shape;
  readonly axis: number;
  readonly monoid: Monoid;
  readonly loose?: Loose;
  /** With `loose`, it gives the state that that lifts. */
  read(k: RoutineKernel, at: Coords, loose?: Pick<Loose, "lift">): State;
  write(k: RoutineKernel, at: Coords, state: State): void;
}

/** One launch over the chunks of all lines. In `at`, the scanned axis counts chunks. */
export interface ScanPhase {
  /** The state ahead of a chunk. By default, the identity. */
  start?(k: RoutineKernel, at: Coords): State;
  /** If given, it takes each chunk's total, and no element is written. That of a line's last chunk is arbitrary. */
  total?(k: RoutineKernel, at: Coords, state: State): void;
}

/** A schedule's way through a scan: lines are cut into chunks, each of which is walked in order. */
export interface Walk {
  readonly chunks: number;
  launch(phase: ScanPhase): void;
}

/** The array seen as `[outer, length, inner]`. */
export function sidesOf({ shape, axis }: Scan): Record<"outer" | "length" | "inner", number> {
  return { outer: sizeOf(shape.slice(0, axis)), length: shape[axis], inner: sizeOf(shape.slice(axis + 1)) };
}

export const coordsOf = ({ shape, axis }: Scan, [outer, position, inner]: readonly Index[]): Coords => [
  ...unflatten(outer, shape.slice(0, axis)),
  position,
  ...unflatten(inner, shape.slice(axis + 1)),
];

export const widestBytes = ({ types }: Monoid): number => Math.max(...types.map(bytesOf));

/** Each state combined with all before it. */
export function runningStates(monoid: Monoid, states: readonly State[]): State[] {
  const running = states.slice(0, 1);
  for (const state of states.slice(1)) running.push(monoid.combine(running[running.length - 1], state));
  return running;
}

/** Reads a few places, and calls `use` with what `scanAll` makes of their states, in the loose way if that is safe. */
export function scanTile(
  k: RoutineKernel,
  scan: Scan,
  places: readonly Coords[],
  scanAll: (monoid: Monoid, states: State[]) => State[],
  use: (monoid: Monoid, running: State[]) => void,
): void {
  const { monoid, loose } = scan;
  const read = (how?: Loose): State[] => places.map((at) => scan.read(k, at, how));
  const carefully = (): void => use(monoid, scanAll(monoid, read()));
  if (!loose) {
    carefully();
    return;
  }
  const cheap = { ...monoid, combine: loose.combine };
  const running = scanAll(cheap, read(loose));
  const isSafe = allOf(running.map(loose.isSafe));
  k.b.if(isSafe.not().anyLane(), carefully, () => use(cheap, running));
}

/** Scans the few elements that fill no vector, from `start` to `end`, one by one. */
export function scanRest(
  k: RoutineKernel,
  scan: Scan,
  before: State,
  [start, end]: readonly Value[],
  at: (position: Value) => Coords,
): void {
  const { b } = k;
  const { monoid } = scan;
  const rest = new Register(b, identityOf(b, monoid));
  b.for(start, end, 1, (position) => {
    const place = at(position);
    const running = monoid.combine(rest.get(), scan.read(k, place));
    rest.set(running);
    scan.write(k, place, monoid.combine(before, running));
  });
}
