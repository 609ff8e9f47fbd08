// How the 32 items of a GPU team find those among them that hold the same digit.
import { range } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { Builder } from "../../ir/builder.js";
import type { NativeFunction } from "../../ir/kernel.js";
import type { Value } from "../../ir/value.js";
import { hasWarps, WARP } from "../../schedule/loops/team.js";
import { DIGIT_BITS, DIGITS } from "./radix-pass.js";

export interface Peers {
  /** A bit for each member with the same digit. It comes after all that the team has stored in local memory. */
  find(digit: Value): Value;
  /** Orders the team's loads from local memory ahead of its stores. Call it once after each `find`. */
  wait(digit: Value): void;
}

const AGREEING: NativeFunction = {
  name: "agreeing_in_warp",
  pure: false,
  source: `uint agreeing_in_warp(int bit) {
  uint votes;
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; @!p not.b32 %0, %0; }"
    : "=r"(votes) : "r"(bit));
  return votes;
}`,
};

const WARP_BARRIER: NativeFunction = {
  name: "wait_for_warp",
  pure: false,
  source: `int wait_for_warp() {
  asm volatile("bar.warp.sync -1;" ::: "memory");
  return 0;
}`,
};

function warpPeers(b: Builder): Peers {
  const wait = (): unknown => b.native(WARP_BARRIER, "int32", 1, []);
  return {
    wait,
    find(digit): Value {
      wait();
      return range(DIGIT_BITS)
        .map((bit) => b.native(AGREEING, "uint32", 1, [digit.and(1 << bit)]))
        .reduce((all, votes) => all.and(votes));
    },
  };
}

/** Members sign in under their digit. Each takes its own mark away again, so the table is cleared only once. */
function tablePeers(b: Builder): Peers {
  const [groupSize] = b.groupSize;
  const table = b.scratch("local", "uint32", (groupSize / WARP) * DIGITS);
  const item = b.localId();
  const mark = b.constant("uint32", 1).shl(item.and(WARP - 1).cast("uint32"));
  const entry = (digit: Value): Value => item.shr(Math.log2(WARP)).times(DIGITS).plus(digit);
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
  hasWarps(traits) ? 0 : 4 * (groupSize / WARP) * DIGITS;

/** The group must pass a barrier before the first `find`. */
export const peersIn = (b: Builder, traits: Traits): Peers => (hasWarps(traits) ? warpPeers(b) : tablePeers(b));
