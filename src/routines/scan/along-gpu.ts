// Scans of contiguous lines on a GPU: a team of items takes a line, or a chunk of one, a tile at a time.

import { bytesOf } from "../../core/dtype.js";
import { powerOfTwoAbove, powerOfTwoBelow, roundUp } from "../../core/rounding.js";
import { range, sizeOf } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import { unflatten } from "../../graph/symbolic.js";
import type { State } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { groupSizeFor } from "../../schedule/gpu.js";
import { WARP } from "../../schedule/team.js";
import { isSpecialised } from "../../schedule/writer.js";
import { Carry } from "./carry.js";
import { coordsOf, runningStates, type Scan, type Stage, sidesOf, type Walk, widestBytes } from "./job.js";
import { groupsMayWait, openRelay, type Relay } from "./relay.js";
import { scanSteps } from "./team-scan.js";

/** The bytes of states that an item holds in registers, and the most vectors that they may be in. */
const ITEM_BYTES = 128;
const MAX_STEPS = 16;
/** So many loads in flight for each item keep the memory busy. */
const USUAL_STEPS = 4;
const ENOUGH_GROUPS = 1024;

/** Each of a team's items takes `steps` vectors. */
interface Tile {
  readonly teamSize: number;
  readonly steps: number;
  readonly lanes: number;
}

function tileOf(traits: Traits, scan: Scan): Tile {
  const { length, inner } = sidesOf(scan);
  const groupSize = groupSizeFor(traits);
  if (!isSpecialised(sizeOf(scan.shape))) return { teamSize: groupSize, steps: USUAL_STEPS, lanes: 1 };
  const widest = traits.vectorBytes / widestBytes(scan.monoid);
  const lanes = inner === 1 && length % widest === 0 ? widest : 1;
  const stateBytes = scan.monoid.types.reduce((sum, type) => sum + Math.max(4, bytesOf(type)), 0);
  const localShare = traits.localMemoryBytes / 2 / groupSize;
  const mostSteps = powerOfTwoBelow(Math.min(MAX_STEPS, Math.min(ITEM_BYTES / lanes, localShare) / stateBytes));
  const vectors = length / lanes;
  const wanted = Math.max(Math.min(WARP, vectors / USUAL_STEPS), vectors / mostSteps);
  const teamSize = Math.min(groupSize, powerOfTwoAbove(wanted));
  return { teamSize, steps: Math.min(mostSteps, powerOfTwoAbove(vectors / teamSize)), lanes };
}

export function walkAlongOnGpu(plan: RoutinePlan, scan: Scan): Walk {
  const { traits } = plan;
  const { monoid } = scan;
  const { outer, length, inner } = sidesOf(scan);
  const { teamSize, steps, lanes } = tileOf(traits, scan);
  const groupSize = groupSizeFor(traits);
  const tile = teamSize * steps * lanes;
  const lines = outer * inner;
  const whole = length <= tile || lines >= ENOUGH_GROUPS || !isSpecialised(length);
  const relayed = !whole && groupsMayWait(traits);
  const chunk = relayed ? tile : roundUp(whole ? length : (length * lines) / ENOUGH_GROUPS, tile);
  const grid = [outer, Math.ceil(length / chunk), inner];
  const units = sizeOf(grid);

  const build = (k: RoutineKernel, stage: Stage, relay: Relay | undefined): void => {
    const { b } = k;
    const item = b.localId().cast(k.indexType);
    const member = item.and(teamSize - 1);
    const team = b
      .groupId()
      .cast(k.indexType)
      .times(groupSize / teamSize)
      .plus(item.shr(Math.log2(teamSize)));
    const [teams, end, perChunk] = k.sizes(units, length, chunk);
    // Every item has to reach the barriers, so those past an end repeat its last place, and write nothing.
    const [block, piece, column] = unflatten(k.index(team.min(teams.minus(1)), units), grid);
    const start = k.valueAt(piece).times(perChunk);

    const scanTile = (first: Value, stateAhead: (total: State) => State): void => {
      const positions = range(steps).map((step) => first.plus(member.plus(step * teamSize).times(lanes)));
      const places = positions.map((position) => {
        const index = k.index(position.min(end.minus(lanes)), length, { count: lanes, multipleOf: lanes });
        return coordsOf(scan, [block, index, column]);
      });
      const vectors = places.map((at) => scan.read(k, at));
      const running = vectors.map((vector) =>
        runningStates(
          monoid,
          range(lanes).map((lane) => vector.map((part) => part.lane(lane))),
        ),
      );
      const sums = running.map((states) => states[lanes - 1]);
      const { before, total } = scanSteps(k, traits, monoid, sums, teamSize);
      const ahead = stateAhead(total);
      if (stage.total) return;
      for (const [step, at] of places.entries()) {
        const states = running[step].map((state) => monoid.combine(ahead, monoid.combine(before[step], state)));
        const vector = monoid.types.map((_, part) => b.pack(states.map((state) => state[part])));
        b.if(positions[step].lt(end).and(team.lt(teams)), () => scan.write(k, at, vector));
      }
    };

    if (relay) {
      const line = k.valueAt(block.times(inner).plus(column));
      scanTile(start, (total) => relay(k, line, k.valueAt(piece), total));
      return;
    }
    const chunkAt = coordsOf(scan, [block, piece, column]);
    const carry = new Carry(k, monoid, stage.start?.(k, chunkAt));
    b.for(0, perChunk, tile, (offset) => {
      scanTile(start.plus(offset), (total) => {
        const ahead = carry.state;
        carry.add(total);
        return ahead;
      });
      b.barrier();
    });
    b.if(member.eq(0), () => stage.total?.(k, chunkAt, carry.state));
  };

  return {
    chunk: relayed ? length : chunk,
    launch(stage): void {
      const relay = relayed ? openRelay(plan, monoid, lines, grid[1]) : undefined;
      plan.kernel(scan.name, groupSize, (k) => build(k, stage, relay))(Math.ceil((units * teamSize) / groupSize));
    },
  };
}
