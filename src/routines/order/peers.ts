// How the 32 items of a GPU team find those among them that hold the same digit.
import { range } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { Builder } from "../../ir/builder.js";
import type { Value } from "../../ir/value.js";
import { DIGIT_BITS, DIGITS } from "./radix-pass.js";

/** A mask of members fills one word. */
export const TEAM_SIZE = 32;

export const teamIsSubgroup = (traits: Traits): boolean => traits.subgroupSize === TEAM_SIZE;

/** This item's bit in a mask of its team's members. */
export function ownBit(b: Builder): Value {
  const member = b.localId().and(TEAM_SIZE - 1);
  return b.constant("uint32", 1).shl(member.cast("uint32"));
}

export interface Peers {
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

export const peerBytes = (traits: Traits, groupSize: number): number =>
  teamIsSubgroup(traits) ? 0 : 4 * (groupSize / TEAM_SIZE) * DIGITS;

/** The group must pass a barrier before the first `find`. */
export const peersIn = (b: Builder, traits: Traits): Peers =>
  teamIsSubgroup(traits) ? subgroupPeers(b) : tablePeers(b);
