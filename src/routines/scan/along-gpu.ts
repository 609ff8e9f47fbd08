// Scans of contiguous lines on a GPU: a team of items takes a line, or a chunk of one, a tile at a time.

import { splitLanes, Total } from "../../codegen/accumulator.js";
import { groupSizeFor, isSpecialised } from "../../codegen/launch.js";
import { Register } from "../../codegen/variables.js";
import { bytesOf } from "../../core/dtype.js";
import { powerOfTwoAbove, powerOfTwoBelow, range, roundUp, sizeOf } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import { type Coords, unflatten } from "../../graph/symbolic.js";
import type { State } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import {
  coordsOf,
  runningStates,
  type Scan,
  type ScanPhase,
  scanRest,
  sidesOf,
  type Walk,
  widestBytes,
} from "./job.js";
import { canLookBack, type LookBack, planLookBack } from "./look-back.js";
import { scanSteps } from "./team-scan.js";

/** The bytes of states that an item holds in registers, and the most vectors that they may be in. */
const ITEM_BYTES = 256;
const MAX_STEPS = 16;
/** So many loads in flight for each item keep the memory busy. */
const USUAL_STEPS = 4;
/** From this length, a line is read in vectors even if it ends in part of one. */
const LONG_LINE = 1024;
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
  const lanes = inner === 1 && (length % widest === 0 || length >= LONG_LINE) ? widest : 1;
  const stateBytes = scan.monoid.types.reduce((sum, type) => sum + Math.max(4, bytesOf(type)), 0);
  const localShare = traits.localMemoryBytes / 2 / groupSize;
  const mostSteps = powerOfTwoBelow(Math.min(MAX_STEPS, Math.min(ITEM_BYTES / lanes, localShare) / stateBytes));
  const vectors = Math.floor(length / lanes);
  const teamSize = Math.min(groupSize, powerOfTwoAbove(vectors / Math.min(USUAL_STEPS, mostSteps)));
  return { teamSize, steps: Math.min(mostSteps, powerOfTwoAbove(vectors / teamSize)), lanes };
}

/** A team's part of a line. */
interface Part {
  /** Whether the team has a part at all. One past the last repeats it, since every item has to reach the barriers. */
  readonly active: Value;
  /** Where the line's whole vectors end, and where it does. */
  readonly ends: readonly Value[];
  at(position: Value, lanes: number): Coords;
  /** Takes a tile's total, and gives the state ahead of that tile. Undefined if nothing is to be written. */
  stateAhead(total: State): State | undefined;
}

function scanTile(
  k: RoutineKernel,
  traits: Traits,
  scan: Scan,
  { teamSize, steps, lanes }: Tile,
  part: Part,
  first: Value,
): void {
  const { b } = k;
  const { monoid } = scan;
  const stride = teamSize * lanes;
  const member = b.localId().and(teamSize - 1);
  const own = first.plus(member.times(lanes).cast(k.indexType));
  // An item past the end repeats the last vector, and writes nothing.
  const toLast = part.ends[0].minus(lanes).minus(own);
  const running = range(steps)
    .map((step) => scan.read(k, part.at(own.plus(toLast.min(step * stride)), lanes)))
    .map((vector) => runningStates(monoid, splitLanes(vector, lanes)));
  const sums = running.map((states) => states[lanes - 1]);
  const { before, total } = scanSteps(k, traits, monoid, sums, teamSize);
  const ahead = part.stateAhead(total);
  if (!ahead) return;

  const latest = new Register(b, ahead);
  for (const step of range(steps)) {
    b.if(toLast.ge(step * stride).and(part.active), () => {
      const states = running[step].map((state) => monoid.combine(ahead, monoid.combine(before[step], state)));
      const vector = ahead.map((_, field) => b.pack(states.map((state) => state[field])));
      scan.write(k, part.at(own.plus(step * stride), lanes), vector);
      latest.set(states[lanes - 1]);
    });
  }
  if (sidesOf(scan).length % lanes === 0) return;
  const hasLast = toLast
    .ge(0)
    .and(toLast.lt(steps * stride))
    .and(toLast.and(stride - 1).eq(0));
  b.if(hasLast.and(part.active), () => {
    scanRest(k, scan, latest.get(), part.ends, (position) => part.at(position, 1));
  });
}

export function walkAlongOnGpu(plan: RoutinePlan, scan: Scan): Walk {
  const { traits } = plan;
  const { monoid } = scan;
  const { outer, length, inner } = sidesOf(scan);
  const tile = tileOf(traits, scan);
  const { teamSize, steps, lanes } = tile;
  const groupSize = groupSizeFor(traits);
  const [lines, inVectors, tileLength] = [outer * inner, length - (length % lanes), teamSize * steps * lanes];
  const whole = lines >= ENOUGH_GROUPS || !isSpecialised(length);
  const singlePass = !whole && canLookBack(traits);
  const chunk = singlePass ? tileLength : roundUp(whole ? inVectors : (inVectors * lines) / ENOUGH_GROUPS, tileLength);
  const grid = [outer, Math.ceil(inVectors / chunk), inner];
  const teams = sizeOf(grid);

  const build = (k: RoutineKernel, phase: ScanPhase, lookBack: LookBack | undefined): void => {
    const { b, indexType } = k;
    const inGroup = b.localId().shr(Math.log2(teamSize)).cast(indexType);
    const team = b
      .groupId()
      .cast(indexType)
      .times(groupSize / teamSize)
      .plus(inGroup);
    const [lastTeam, perChunk, ...ends] = k.sizes(teams - 1, chunk, inVectors, length);
    const [block, piece, column] = unflatten(k.index(team.min(lastTeam), teams), grid);
    const start = k.valueAt(piece).times(perChunk);
    const place = {
      active: team.le(lastTeam),
      ends,
      at: (position: Value, count: number): Coords =>
        coordsOf(scan, [block, k.index(position, length, { count, multipleOf: count }), column]),
    };
    if (lookBack) {
      const stateAhead = (total: State): State =>
        lookBack(k, k.valueAt(block.times(inner).plus(column)), k.valueAt(piece), total);
      scanTile(k, traits, scan, tile, { ...place, stateAhead }, start);
      return;
    }
    const chunkAt = coordsOf(scan, [block, piece, column]);
    const carry = new Total(k.b, monoid, phase.start?.(k, chunkAt));
    const stateAhead = (total: State): State | undefined => {
      const { state } = carry;
      carry.add(total);
      return phase.total ? undefined : state;
    };
    b.for(0, perChunk, tileLength, (offset) => {
      scanTile(k, traits, scan, tile, { ...place, stateAhead }, start.plus(offset));
      b.barrier();
    });
    const member = b.localId().and(teamSize - 1);
    b.if(member.eq(0), () => phase.total?.(k, chunkAt, carry.state));
  };

  return {
    chunks: singlePass ? 1 : grid[1],
    launch(phase): void {
      const lookBack = singlePass ? planLookBack(plan, monoid, lines, grid[1]) : undefined;
      plan.kernel(scan.name, groupSize, (k) => build(k, phase, lookBack))(Math.ceil((teams * teamSize) / groupSize));
    },
  };
}
