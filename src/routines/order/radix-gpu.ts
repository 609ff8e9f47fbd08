// A radix pass on a GPU. Each group sorts its chunk in local memory, and then stores it in runs.

import { Scratch } from "../../codegen/variables.js";
import { bytesOf, partTypesOf } from "../../core/dtype.js";
import { powerOfTwoAbove, range } from "../../core/shape.js";
import { localBudget, type Traits } from "../../device/backend.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import type { Builder } from "../../ir/builder.js";
import type { Memory, ScalarType } from "../../ir/kernel.js";
import { arithmetic } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { runningStates } from "../scan/job.js";
import { scanTeam } from "../scan/team-scan.js";
import { Chunk, DIGIT_BITS, DIGITS, type RadixPass, type RadixSchedule } from "./radix-pass.js";

/** A mask of members fills one word. */
const TEAM_SIZE = 32;

const teamIsSubgroup = (traits: Traits): boolean => traits.subgroupSize === TEAM_SIZE;

/** This item's bit in a mask of its team's members. */
function ownBit(b: Builder): Value {
  const member = b.localId().and(TEAM_SIZE - 1);
  return b.constant("uint32", 1).shl(member.cast("uint32"));
}

/** How the items of a team find those among them that hold the same digit. */
interface Peers {
  /** A bit for each member with the same digit. It comes after all that the team has stored in local memory. */
  find(digit: Value): Value;
  /** Orders the team's loads from local memory ahead of its stores. Call it once after each `find`. */
  wait(digit: Value): void;
}

function subgroupPeers(b: Builder): Peers {
  const wait = (): unknown => b.intrinsic("subgroupBarrier", "int32", []);
  return {
    wait,
    find(digit): Value {
      wait();
      return range(DIGIT_BITS)
        .map((bit) => b.intrinsic("subgroupMatch", "uint32", [digit.and(1 << bit)]))
        .reduce((all, votes) => all.and(votes));
    },
  };
}

/** Each member sets its bit in its digit's entry, and later clears it, so the table is zeroed only once. */
function tablePeers(b: Builder): Peers {
  const [groupSize] = b.groupSize;
  const table = b.scratch("local", "uint32", (groupSize / TEAM_SIZE) * DIGITS);
  const item = b.localId();
  const mark = ownBit(b);
  const entry = (digit: Value): Value => item.shr(Math.log2(TEAM_SIZE)).times(DIGITS).plus(digit);
  for (const step of range(table.length / groupSize)) b.store(table, item.plus(step * groupSize), 0);
  return {
    find(digit): Value {
      b.atomic("xor", table, entry(digit), mark);
      b.barrier();
      return b.load(table, entry(digit));
    },
    wait(digit): void {
      b.barrier();
      b.atomic("xor", table, entry(digit), mark);
    },
  };
}

const peerBytes = (traits: Traits, groupSize: number): number =>
  teamIsSubgroup(traits) ? 0 : 4 * (groupSize / TEAM_SIZE) * DIGITS;

/** The group must pass a barrier before the first `find`. */
const peersIn = (b: Builder, traits: Traits): Peers => (teamIsSubgroup(traits) ? subgroupPeers(b) : tablePeers(b));

/** Each item looks after one digit. */
const GROUP_SIZE = DIGITS;
const TEAMS = GROUP_SIZE / TEAM_SIZE;
/** The most elements that an item holds. Without subgroups, each costs two barriers. */
const MAX_STEPS = { subgroups: 24, portable: 8 };
/** Local memory besides the tile: the teams' counters, each digit's shift, and what a scan needs. */
const FIXED_BYTES = (4 * TEAMS + 8 + 5) * DIGITS;

const COUNTING = arithmetic("sum", "int32");

const roomForTile = (traits: Traits): number =>
  localBudget(traits.localMemoryBytes) - FIXED_BYTES - peerBytes(traits, GROUP_SIZE);

/** Whether the device has room for a tile of the widest records: complex128 with an int64 origin. */
export const suitsGpuRadix = (traits: Traits): boolean =>
  traits.maxGroupSize >= GROUP_SIZE && roomForTile(traits) >= 24 * GROUP_SIZE;

/**
 * For each of an item's digits, how many equal ones lie ahead of it in its team, in one word with the digit itself to
 * save a register. It leaves the totals in `counters`.
 */
function rankInTeam(
  b: Builder,
  peers: Peers,
  counters: Memory,
  counterOf: (digit: Value) => Value,
  digits: readonly Value[],
): Value[] {
  const lower = ownBit(b).sub(1);
  return digits.map((digit) => {
    const equal = peers.find(digit);
    const earlier = b.load(counters, counterOf(digit));
    const ahead = equal.and(lower).popcount().cast("int32");
    peers.wait(digit);
    const rank = earlier.plus(ahead);
    // The last of the peers knows the new total.
    b.if(equal.le(lower.shl(1).or(1)), () => b.store(counters, counterOf(digit), rank.plus(1)));
    return rank.times(DIGITS).plus(digit);
  });
}

/** Each item of a group takes `steps` records, which are made of `types`. */
interface Tile {
  readonly types: readonly ScalarType[];
  readonly steps: number;
  /** Whether it holds a whole row. */
  readonly alone: boolean;
}

function scatter(k: RoutineKernel, traits: Traits, pass: RadixPass, { types, steps, alone }: Tile): void {
  const { b, indexType } = k;
  const [chunk, digitOf] = [new Chunk(k, pass, GROUP_SIZE * steps), pass.digits(k)];
  const item = b.localId();
  const team = item.shr(Math.log2(TEAM_SIZE));
  const counters = b.scratch("local", "int32", TEAMS * DIGITS);
  const counterOf = (digit: Value): Value => team.times(DIGITS).plus(digit);
  const ownCounters = range(TEAMS).map((other) => item.plus(other * DIGITS));
  const count = chunk.end.minus(chunk.start).cast("int32");

  // Places are counted from an item's first, so that it needn't keep each in a register. Those past the end repeat the
  // last element, and sort behind it.
  const firstPlace = team.times(TEAM_SIZE * steps).plus(item.and(TEAM_SIZE - 1));
  const toLast = count.minus(1).minus(firstPlace);
  const positionOf = (step: number): Value =>
    chunk.start.plus(firstPlace.plus(toLast.min(step * TEAM_SIZE)).cast(indexType));
  const elements = range(steps).map((step) => chunk.element(positionOf(step)));
  const offset = alone ? undefined : chunk.offset(item);
  const digits = elements.map((element, step) => toLast.ge(step * TEAM_SIZE).select(digitOf(element), DIGITS - 1));
  const peers = peersIn(b, traits);
  for (const counter of ownCounters) b.store(counters, counter, 0);
  b.barrier();
  const ranks = rankInTeam(b, peers, counters, counterOf, digits);
  b.barrier();

  // Each counter becomes the place in the sorted tile where its team's elements with its digit start.
  const counts = ownCounters.map((counter) => [b.load(counters, counter)]);
  const running = runningStates(COUNTING, counts).flat();
  const [start] = scanTeam(k, traits, COUNTING, [running[TEAMS - 1]], GROUP_SIZE).before;
  for (const [other, counter] of ownCounters.entries()) b.store(counters, counter, start.plus(running[other - 1] ?? 0));
  /** For each digit, from a place in the sorted tile to the place in the row. */
  const shifts = b.scratch("local", indexType, DIGITS);
  b.store(shifts, item, offset?.minus(start.cast(indexType)) ?? 0);
  b.barrier();

  const tile = new Scratch(b, "local", types, GROUP_SIZE * steps);
  const origins = range(steps).map((step) => chunk.origin(positionOf(step)));
  for (const [step, ranked] of ranks.entries()) {
    const place = b.load(counters, counterOf(ranked.and(DIGITS - 1))).plus(ranked.shr(DIGIT_BITS));
    tile.store(place, [...elements[step], ...origins[step]]);
  }
  b.barrier();
  for (const ahead of range(steps).map((step) => step * GROUP_SIZE)) {
    const origin = [...tile.load(item.plus(ahead))];
    const element = origin.splice(0, elements[0].length);
    const position = b.load(shifts, digitOf(element)).plus(item.cast(indexType)).plus(ahead);
    b.if(count.minus(item).gt(ahead), () => chunk.store(position, element, origin));
  }
}

function count(k: RoutineKernel, pass: RadixPass, { steps }: Tile): void {
  const { b } = k;
  const [chunk, digitOf] = [new Chunk(k, pass, GROUP_SIZE * steps), pass.digits(k)];
  const item = b.localId();
  const first = chunk.start.plus(item.cast(k.indexType));
  const toLast = chunk.end.minus(1).minus(first);
  const digits = range(steps).map((step) => digitOf(chunk.element(first.plus(toLast.min(step * GROUP_SIZE)))));
  const counts = b.scratch("local", "int32", DIGITS);
  b.store(counts, item, 0);
  b.barrier();
  for (const [step, digit] of digits.entries())
    b.if(toLast.ge(step * GROUP_SIZE), () => b.atomic("add", counts, digit, 1));
  b.barrier();
  chunk.storeCount(item, b.load(counts, item));
}

export function gpuRadix(plan: RoutinePlan, origin: ScalarType | undefined): RadixSchedule {
  const { traits } = plan;
  const [{ shape, dtype }] = plan.inputs;
  const [, length] = shape;
  const types: ScalarType[] = [...partTypesOf(dtype), ...(origin ? [origin] : [])];
  const fitting = Math.floor(roomForTile(traits) / GROUP_SIZE / types.reduce((sum, type) => sum + bytesOf(type), 0));
  const steps = Math.min(
    MAX_STEPS[teamIsSubgroup(traits) ? "subgroups" : "portable"],
    fitting,
    powerOfTwoAbove(length / GROUP_SIZE),
  );
  const tile = { types, steps, alone: length <= GROUP_SIZE * steps };
  return {
    chunk: GROUP_SIZE * steps,
    count: tile.alone ? undefined : (pass) => plan.kernel("sort_count", GROUP_SIZE, (k) => count(k, pass, tile)),
    scatter: (pass) => plan.kernel("sort_scatter", GROUP_SIZE, (k) => scatter(k, traits, pass, tile)),
  };
}
