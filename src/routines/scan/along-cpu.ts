// Scans of contiguous lines on a CPU: a few vectors at a time, each scanned within its register.

import { identityOf, type Monoid, Total } from "../../codegen/accumulator.js";
import { forEachUnit, isSpecialised } from "../../codegen/launch.js";
import { range, sizeOf } from "../../core/shape.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import { type Coords, unflatten, ZERO } from "../../graph/symbolic.js";
import type { State } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { coordsOf, type Scan, scanRest, scanTile, sidesOf, type Walk, WORK_PER_ELEMENT, widestBytes } from "./job.js";

const STEPS = 4;
/** With fewer lines than this, long ones are cut up so that every thread has work. That reads them twice. */
const ENOUGH_LINES = 8;
const CHUNK = 2 ** 16;

/** Sklansky's scan: at each width, the upper half of every block takes in the total of its lower half. */
function scanLanes(k: RoutineKernel, monoid: Monoid, state: State, lanes: number): State {
  const identity = identityOf(k.b, monoid);
  let scanned: State = state.map((part) => part.splat(lanes));
  for (let half = 1; half < lanes; half *= 2) {
    const picks = range(lanes).map((lane) => (lane & half ? lane - (lane % half) - 1 : lanes + lane));
    const lower = scanned.map((part, position) => part.shuffle(picks, identity[position].splat(lanes)));
    scanned = monoid.combine(lower, scanned);
  }
  return scanned;
}

const lastLane = (state: State): State => state.map((part) => part.shuffle(Array(part.lanes).fill(part.lanes - 1)));

export function walkAlongOnCpu(plan: RoutinePlan, scan: Scan): Walk {
  const { name, monoid } = scan;
  const { outer, length } = sidesOf(scan);
  const fitting = Math.min(16, plan.traits.vectorBytes / widestBytes(monoid));
  const lanes = isSpecialised(sizeOf(scan.shape)) && length >= STEPS * fitting ? fitting : 1;
  const tile = STEPS * lanes;
  const chunk = outer < ENOUGH_LINES && length > 4 * CHUNK ? CHUNK : length;
  const grid = [outer, Math.ceil(length / chunk)];
  const units = { name, count: sizeOf(grid), work: WORK_PER_ELEMENT * sizeOf(scan.shape) };
  return {
    chunks: grid[1],
    launch: (phase) =>
      forEachUnit(plan, units, (k, unit) => {
        const { b } = k;
        const [line, piece] = unflatten(k.index(unit, units.count), grid);
        const at = (position: Value, count: number): Coords =>
          coordsOf(scan, [line, k.index(position, length, { count, multipleOf: count }), ZERO]);
        const chunkAt = coordsOf(scan, [line, piece, ZERO]);
        const [perLine, perChunk] = k.sizes(length, chunk);
        const start = k.valueAt(piece).times(perChunk);
        const end = start.plus(perChunk).min(perLine);
        const endOfTiles = end.and(-tile);

        const scanVectors = (how: Monoid, states: State[]): State[] => {
          const vectors = states.map((state) => scanLanes(k, how, state, lanes));
          for (let step = 1; step < STEPS; step++)
            vectors[step] = how.combine(lastLane(vectors[step - 1]), vectors[step]);
          return vectors;
        };
        const carry = new Total(k.b, monoid, phase.start?.(k, chunkAt), lanes);
        b.for(start, endOfTiles, tile, (first) => {
          const places = range(STEPS).map((step) => at(first.plus(step * lanes), lanes));
          scanTile(k, scan, places, scanVectors, ({ combine }, vectors) => {
            const before = carry.state;
            carry.add(lastLane(vectors[STEPS - 1]));
            if (phase.total) return;
            for (const [step, place] of places.entries()) scan.write(k, place, combine(before, vectors[step]));
          });
        });
        const before = carry.state.map((part) => part.lane(0));
        if (phase.total) phase.total(k, chunkAt, before);
        else scanRest(k, scan, before, [endOfTiles, end], (position) => at(position, 1));
      }),
  };
}
