// A mask as one bit for each pixel. Each row ends in at least one clear bit, so all rows can be taken as one string, in
// which no run of set bits passes from a row to the next.

import { forEachUnit } from "../../codegen/launch.js";
import { foldOver } from "../../codegen/variables.js";
import { range } from "../../core/shape.js";
import { type ArrayType, primitive } from "../../graph/primitive.js";
import type { RoutineKernel, RoutinePlan, Slot } from "../../graph/routine.js";
import type { Builder } from "../../ir/builder.js";
import { MAX_LANES } from "../../ir/kernel.js";
import type { Value } from "../../ir/value.js";
import { inRow, LIGHT_PRODUCERS } from "./pieces.js";

export const WORD_BITS = 32;

export const wordsPerRow = (width: number): number => Math.floor(width / WORD_BITS) + 1;

/** A string of bits with, for each word, how many marked bits there are up to its end. */
export interface Counted {
  readonly words: Slot;
  readonly totals: Slot;
}

/** One word of such a string. */
export interface Word {
  readonly bits: Value;
  readonly marks: Value;
  readonly total: Value;
}

/** How many marks there are from the start of the string up to a bit of this word, and including it. */
export const rankIn = ({ marks, total }: Word, bit: Value): Value =>
  total.minus(
    marks
      .and(marks.like(0xfffffffe).shl(bit.cast("uint32")))
      .popcount()
      .cast("int32"),
  );

/** A word, with the first bit of each run marked. `before` has for each bit the one to its left. */
export function runsAt(k: RoutineKernel, { words, totals }: Counted, index: Value): Word & { before: Value } {
  const load = (slot: Slot, at: Value): Value => k.b.load(k.memory(slot, "read"), at);
  const bits = load(words, index);
  const carry = index.eq(0).select(0, load(words, index.minus(1).max(0)).shr(WORD_BITS - 1));
  const before = bits.shl(1).or(carry);
  return { bits, before, marks: bits.and(before.not()), total: load(totals, index) };
}

/** From the lowest up. */
export function forEachBit(b: Builder, bits: Value, body: (bit: Value) => void): void {
  const left = b.variable(bits);
  b.loop((label) => {
    const now = b.get(left);
    b.breakIf(now.eq(0), label);
    body(now.sub(1).and(now.not()).popcount());
    b.set(left, now.and(now.sub(1)));
  });
}

/** Each lane becomes its bit of a byte, and a product sums four bytes at its top. */
function bitsOf(b: Builder, flags: Value): Value {
  const weights = b.pack(range(flags.lanes).map((lane) => b.constant("uint8", 2 ** (lane % 8))));
  const nibbles = flags.select(weights, 0).bitcast("uint32").mul(0x01010101).shr(24);
  return range(nibbles.lanes)
    .map((lane) => nibbles.lane(lane).shl(8 * (lane >> 1)))
    .reduce((all, nibble) => all.or(nibble));
}

function planPacking(plan: RoutinePlan): void {
  const [{ shape }] = plan.inputs;
  const [words, counts] = [plan.result(0), plan.result(1)];
  const [count] = words.shape;
  forEachUnit(plan, { name: "pack_bits", count, work: WORD_BITS * count }, (k, word) => {
    const { b } = k;
    const [perRow, width] = k.sizes(wordsPerRow(shape[1]), shape[1]);
    const [row, start] = [word.div(perRow), word.rem(perRow).times(WORD_BITS)];
    const read = (first: Value, count = 1): Value =>
      k.read(0, inRow(k, shape, row, { first, lanes: { count, multipleOf: 1 } }))[0].splat(count);
    const whole = (): Value =>
      range(WORD_BITS / MAX_LANES)
        .map((part) => bitsOf(b, read(start.plus(part * MAX_LANES), MAX_LANES)).shl(part * MAX_LANES))
        .reduce((all, part) => all.or(part));
    const last = (): Value =>
      foldOver(b, start, width, [b.constant("uint32", 0)], (x, [bits]) => [
        bits.or(read(x).cast("uint32").shl(x.minus(start).cast("uint32"))),
      ])[0];
    const bits = b.choose(start.plus(WORD_BITS).le(width), { type: "uint32", lanes: 1 }, whole, last);
    const carry = read(start.minus(1).max(0)).and(start.gt(0)).cast("uint32");
    b.store(k.memory(words, "write"), word, bits);
    b.store(k.memory(counts, "write"), word, bits.and(bits.shl(1).or(carry).not()).popcount().cast("int32"));
  });
}

const wordsOf = ({ shape: [height, width] }: ArrayType): number[] => [height * wordsPerRow(width)];

/** Gives the words of a bool matrix, and how many runs start in each. */
export const packBits = primitive<undefined>({
  name: "packBits",
  kind: "routine",
  type: ([mask]) => ({ shape: wordsOf(mask), dtype: "uint32" }),
  moreTypes: ([mask]) => [{ shape: wordsOf(mask), dtype: "int32" }],
  lower: () => ({ kind: "routine", name: "pack_bits", readCounts: [LIGHT_PRODUCERS], plan: planPacking }),
});
