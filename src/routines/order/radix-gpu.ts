// A radix pass on a GPU. A group sorts each tile of its chunk in local memory, and then stores it in runs.

import { bytesOf, partCount, partOf } from "../../core/dtype.js";
import { powerOfTwoAbove, roundUp } from "../../core/rounding.js";
import { range } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import type { Builder } from "../../ir/builder.js";
import type { Memory, ScalarType } from "../../ir/kernel.js";
import { arithmetic } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { WARP } from "../../schedule/team.js";
import { runningStates } from "../scan/job.js";
import { hasWarps, scanTeam, sharedStates } from "../scan/team-scan.js";
import { Chunk, DIGITS, type Pass, type RadixSchedule } from "./pass.js";
import { type Peers, peerBytes, peersIn } from "./peers.js";

/** Each item looks after one digit. */
const GROUP_SIZE = DIGITS;
const TEAMS = GROUP_SIZE / WARP;
/** The most elements that an item holds. Without warps, each costs two barriers. */
const MAX_STEPS = { warps: 16, portable: 4 };
const ENOUGH_GROUPS = 4096;
/** Local memory besides the tile: the teams' counters, each digit's shift, and what a scan needs. */
const FIXED_BYTES = (4 * TEAMS + 8 + 5) * DIGITS;

const COUNTING = arithmetic("sum", "int32");

const roomForTile = (traits: Traits): number => traits.localMemoryBytes - FIXED_BYTES - peerBytes(traits, GROUP_SIZE);

/** Whether the device has room for a tile of the widest records: complex128 with an int64 origin. */
export const suitsGpuRadix = (traits: Traits): boolean =>
  traits.schedule === "gpu" && traits.maxGroupSize >= GROUP_SIZE && roomForTile(traits) >= 24 * GROUP_SIZE;

/** For each of an item's digits, how many equal ones lie ahead of it in its team. It leaves the totals in `counters`. */
function rankInTeam(
  b: Builder,
  peers: Peers,
  counters: Memory,
  counterOf: (digit: Value) => Value,
  digits: readonly Value[],
): Value[] {
  const lower = b
    .constant("uint32", 1)
    .shl(
      b
        .localId()
        .and(WARP - 1)
        .cast("uint32"),
    )
    .sub(1);
  return digits.map((digit) => {
    const equal = peers.find(digit);
    const earlier = b.load(counters, counterOf(digit));
    const ahead = equal.and(lower).popcount().cast("int32");
    peers.wait(digit);
    const rank = earlier.plus(ahead);
    // The last of the peers knows the new total.
    b.if(equal.le(lower.shl(1).or(1)), () => b.store(counters, counterOf(digit), rank.plus(1)));
    return rank;
  });
}

function scatter(
  k: RoutineKernel,
  traits: Traits,
  pass: Pass,
  types: readonly ScalarType[],
  steps: number,
  size: number,
  alone: boolean,
): void {
  const { b, indexType } = k;
  const [chunk, digitOf] = [new Chunk(k, pass, size), pass.digits(k)];
  const parts = partCount(pass.from.elements.dtype);
  const item = b.localId();
  const team = item.shr(Math.log2(WARP));
  const tile = sharedStates(k, types, GROUP_SIZE * steps);
  const counters = b.scratch("local", "int32", TEAMS * DIGITS);
  const counterOf = (digit: Value): Value => team.times(DIGITS).plus(digit);
  const ownCounters = range(TEAMS).map((other) => item.plus(other * DIGITS));
  /** For each digit, from a place in the sorted tile to the place in the row. */
  const shifts = b.scratch("local", indexType, DIGITS);
  const peers = peersIn(b, traits);
  const offset = b.variable(alone ? chunk.start : chunk.offset(item));

  b.for(chunk.start, chunk.end, GROUP_SIZE * steps, (first) => {
    const count = chunk.end
      .minus(first)
      .min(GROUP_SIZE * steps)
      .cast("int32");
    const places = range(steps).map((step) =>
      team
        .times(WARP * steps)
        .plus(item.and(WARP - 1))
        .plus(step * WARP),
    );
    const positions = places.map((place) => first.plus(place.min(count.minus(1)).cast(indexType)));
    const elements = positions.map((position) => chunk.element(position));
    // Places past the end sort last.
    const digits = elements.map((element, step) => places[step].lt(count).select(digitOf(element), DIGITS - 1));
    for (const counter of ownCounters) b.store(counters, counter, 0);
    b.barrier();
    const ranks = rankInTeam(b, peers, counters, counterOf, digits);
    b.barrier();

    const running = runningStates(
      COUNTING,
      ownCounters.map((counter) => [b.load(counters, counter)]),
    ).flat();
    const total = running[TEAMS - 1];
    const [start] = scanTeam(k, traits, COUNTING, [total], GROUP_SIZE).before;
    for (const [other, counter] of ownCounters.entries())
      b.store(counters, counter, start.plus(running[other - 1] ?? 0));
    b.store(shifts, item, alone ? 0 : b.get(offset).minus(start.cast(indexType)));
    b.set(offset, b.get(offset).plus(total.cast(indexType)));
    b.barrier();

    const origins = positions.map((position) => chunk.origin(position));
    for (const [step, digit] of digits.entries())
      tile.store(b.load(counters, counterOf(digit)).plus(ranks[step]), [...elements[step], ...origins[step]]);
    b.barrier();
    for (const place of range(steps).map((step) => item.plus(step * GROUP_SIZE))) {
      const record = tile.load(place);
      const element = record.slice(0, parts);
      const position = b.load(shifts, digitOf(element)).plus(place.cast(indexType));
      b.if(place.lt(count), () => chunk.store(position, element, record.slice(parts)));
    }
  });
}

function count(k: RoutineKernel, pass: Pass, steps: number, size: number): void {
  const { b } = k;
  const [chunk, digitOf] = [new Chunk(k, pass, size), pass.digits(k)];
  const item = b.localId();
  const counts = b.scratch("local", "int32", DIGITS);
  b.store(counts, item, 0);
  b.barrier();
  b.for(chunk.start.plus(item.cast(k.indexType)), chunk.end, GROUP_SIZE * steps, (first) => {
    const positions = range(steps).map((step) => first.plus(step * GROUP_SIZE));
    const digits = positions.map((position) => digitOf(chunk.element(position.min(chunk.end.minus(1)))));
    for (const [step, digit] of digits.entries())
      b.if(positions[step].lt(chunk.end), () => b.atomic("add", counts, digit, 1));
  });
  b.barrier();
  chunk.storeCount(item, b.load(counts, item));
}

export function gpuRadix(plan: RoutinePlan, origin: ScalarType | undefined): RadixSchedule {
  const { traits } = plan;
  const [{ shape, dtype }] = plan.inputs;
  const [rows, length] = shape;
  const types: ScalarType[] = [...Array(partCount(dtype)).fill(partOf(dtype)), ...(origin ? [origin] : [])];
  const fitting = Math.floor(roomForTile(traits) / GROUP_SIZE / types.reduce((sum, type) => sum + bytesOf(type), 0));
  const steps = Math.min(
    MAX_STEPS[hasWarps(traits) ? "warps" : "portable"],
    fitting,
    powerOfTwoAbove(length / GROUP_SIZE),
  );
  const tile = GROUP_SIZE * steps;
  const chunk = roundUp(Math.min(length, (rows * length) / ENOUGH_GROUPS), tile);
  const alone = length <= tile;
  return {
    chunk,
    count: alone ? undefined : (pass) => plan.kernel("sort_count", GROUP_SIZE, (k) => count(k, pass, steps, chunk)),
    scatter: (pass) =>
      plan.kernel("sort_scatter", GROUP_SIZE, (k) => scatter(k, traits, pass, types, steps, chunk, alone)),
  };
}
