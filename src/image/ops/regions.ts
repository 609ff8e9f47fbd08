// Finds the connected regions of a mask, by union-find over its runs of true pixels, which are numbered from 1 in
// row-major order. A root is always hung under a lower one, so a region's root is its first run, however threads interleave.

import { forEachUnit } from "../../codegen/launch.js";
import { foldOver } from "../../codegen/variables.js";
import { inRuns } from "../../codegen/vector-loops.js";
import { range, type Shape } from "../../core/shape.js";
import { primitive } from "../../graph/primitive.js";
import type { RoutineKernel, RoutinePlan, Slot } from "../../graph/routine.js";
import type { Builder } from "../../ir/builder.js";
import type { Memory } from "../../ir/kernel.js";
import type { Value } from "../../ir/value.js";
import { type Counted, forEachBit, rankIn, runsAt, WORD_BITS, wordsPerRow } from "./bits.js";
import { forEachPiece, inRow } from "./pieces.js";

/** No run has this number. It becomes the root of all regions that hold a seed. */
const SEEDED = 0;

/** Runs are taken in blocks of a word's bits. These are enough for a mask in which every other pixel is true. */
export const blocksFor = ([height, width]: Shape): number =>
  Math.floor((height * Math.ceil(width / 2)) / WORD_BITS) + 1;

/** Halves the path on its way. A parent that is out of date is still an ancestor. */
function findRoot(b: Builder, parents: Memory, run: Value): Value {
  const node = b.variable(run);
  b.loop((label) => {
    const own = b.get(node);
    const parent = b.poll(parents, own);
    const grandparent = b.poll(parents, parent);
    b.set(node, grandparent);
    b.breakIf(grandparent.eq(parent), label);
    b.atomic("exchange", parents, own, grandparent);
  });
  return b.get(node);
}

function unite(b: Builder, parents: Memory, first: Value, second: Value): void {
  const pair = [first, second].map((run) => b.variable(run));
  b.loop((label) => {
    const [x, y] = pair.map((run) => findRoot(b, parents, b.get(run)));
    b.breakIf(x.eq(y), label);
    const [low, high] = [x.min(y), x.max(y)];
    const found = b.atomic("compareExchange", parents, high, low, high);
    b.breakIf(found.eq(high), label);
    b.set(pair[0], low);
    b.set(pair[1], found);
  });
}

/** Gives each block with the span of its runs, which is empty past the mask's last one. */
function forEachBlock(
  plan: RoutinePlan,
  name: string,
  { totals }: Counted,
  blocks: number,
  body: (k: RoutineKernel, block: Value, start: Value, end: Value) => void,
): void {
  forEachUnit(plan, { name, count: blocks, work: 4 * WORD_BITS * blocks }, (k, block) => {
    const lastRun = k.b.load(k.memory(totals, "read"), k.sizes(totals.shape[0] - 1)[0], { early: true });
    const start = block.cast("int32").times(WORD_BITS);
    body(k, block, start, start.plus(WORD_BITS).min(lastRun.plus(1)));
  });
}

const countedAt = (plan: RoutinePlan, input: number): Counted => ({
  words: plan.input(input),
  totals: plan.input(input + 1),
});

interface JoinParams {
  /** The mask's. */
  readonly shape: Shape;
  readonly joinsDiagonals: boolean;
}

function planJoining(plan: RoutinePlan, { shape, joinsDiagonals }: JoinParams): void {
  const [mask, blocks] = [countedAt(plan, 0), blocksFor(shape)];
  const [roots, rootBits, rootCounts] = range(3).map((position) => plan.result(position));
  const forest = plan.temporary(roots);
  forEachBlock(plan, "plant_runs", mask, blocks, (k, _, start, end) =>
    k.b.for(start, end, 1, (run) => k.b.store(k.memory(forest, "write"), run, run)),
  );

  const [count] = mask.words.shape;
  forEachUnit(plan, { name: "join_runs", count, work: 4 * WORD_BITS * count }, (k, word) => {
    const { b } = k;
    const [parents, own, [perRow]] = [k.memory(forest, "write"), runsAt(k, mask, word), k.sizes(wordsPerRow(shape[1]))];
    b.if(word.ge(perRow), () => {
      const above = runsAt(k, mask, word.minus(perRow));
      // Two runs touch just when one of them starts beside the other.
      const [ownReach, aboveReach] = [own, above].map(({ bits, before }) => (joinsDiagonals ? bits.or(before) : bits));
      const contacts = own.marks.and(aboveReach).or(above.marks.and(ownReach));
      forEachBit(b, contacts, (bit) => unite(b, parents, rankIn(own, bit), rankIn(above, bit)));
    });
    if (plan.inputs.length < 3) return;
    const seeds = b.load(k.memory(plan.input(2), "read"), word);
    forEachBit(b, seeds.and(seeds.shl(1).not()), (bit) => unite(b, parents, rankIn(own, bit), b.int(SEEDED)));
  });

  forEachBlock(plan, "find_roots", mask, blocks, (k, block, start, end) => {
    const { b } = k;
    const [bits] = foldOver(b, start, end, [b.constant("uint32", 0)], (run, [found]) => {
      const root = findRoot(b, k.memory(forest, "write"), run);
      b.store(k.memory(roots, "write"), run, root);
      return [found.or(root.eq(run).and(run.ne(SEEDED)).cast("uint32").shl(run.minus(start).cast("uint32")))];
    });
    b.store(k.memory(rootBits, "write"), block, bits);
    b.store(k.memory(rootCounts, "write"), block, bits.popcount().cast("int32"));
  });
}

/**
 * Takes a mask's words and the running count of its runs, and perhaps the words of seeds, which lie within the mask. Gives
 * the root of each run, and for each block a word that marks the roots, and their count.
 */
export const joinRuns = primitive<JoinParams>({
  name: "joinRuns",
  kind: "routine",
  type: (_, { shape }) => ({ shape: [blocksFor(shape) * WORD_BITS], dtype: "int32" }),
  moreTypes: (_, { shape }) => (["uint32", "int32"] as const).map((dtype) => ({ shape: [blocksFor(shape)], dtype })),
  lower: (_, params) => ({ kind: "routine", name: "join_runs", plan: (plan) => planJoining(plan, params) }),
});

/** For each run, the place of its root among the roots. */
function numberRegions(plan: RoutinePlan, mask: Counted, roots: Slot, { words, totals }: Counted): Slot {
  const numbers = plan.temporary(roots);
  forEachBlock(plan, "number_regions", mask, words.shape[0], (k, _, start, end) =>
    k.b.for(start, end, 1, (run) => {
      const root = k.b.load(k.memory(roots, "read"), run);
      const [marks, total] = [words, totals].map((slot) => k.b.load(k.memory(slot, "read"), root.div(WORD_BITS)));
      k.b.store(k.memory(numbers, "write"), run, rankIn({ bits: marks, marks, total }, root.and(WORD_BITS - 1)));
    }),
  );
  return numbers;
}

function planPainting(plan: RoutinePlan, shape: Shape): void {
  const [mask, roots, numbers] = [countedAt(plan, 0), plan.input(2), plan.inputs.length > 3];
  const table = numbers ? numberRegions(plan, mask, roots, countedAt(plan, 3)) : roots;
  forEachPiece(plan, { name: "paint_regions", shape, cost: 2, perItem: 1 }, (k, { row, start, end, lanes }) => {
    const { b } = k;
    const firstWord = row.times(k.sizes(wordsPerRow(shape[1]))[0]);
    inRuns(b, start, end, lanes, (pixels) => {
      const count = pixels.lanes?.count ?? 1;
      const word = runsAt(k, mask, firstWord.plus(pixels.first.shr(Math.log2(WORD_BITS))));
      const bit = pixels.first.and(WORD_BITS - 1).cast("uint32");
      const [first, later] = [rankIn(word, bit), word.marks.shr(bit).and(2 ** count - 2)];
      const picked = (bits: Value, pick: (lane: number) => number): Value =>
        bits.cast("uint16").and(b.pack(range(count).map((lane) => b.constant("uint16", pick(lane)))));
      const lookUp = (runs: Value): Value => b.load(k.memory(table, "read"), runs);
      const eachItsOwn = (): Value =>
        lookUp(
          picked(later, (lane) => 2 ** (lane + 1) - 1)
            .popcount()
            .cast("int32")
            .plus(first),
        );
      const values = b.choose(later.eq(0), { type: "int32", lanes: count }, () => lookUp(first), eachItsOwn);
      const isSet = picked(word.bits.shr(bit), (lane) => 2 ** lane).ne(0);
      k.write(inRow(k, shape, row, pixels), [numbers ? isSet.select(values, 0) : isSet.and(values.eq(SEEDED))]);
    });
  });
}

/**
 * Takes a mask's words, the running count of its runs, and their roots. With the words that mark the roots and their
 * running count, it gives each pixel its region's number; without them, whether that region holds a seed. The params are
 * the mask's shape.
 */
export const paintRegions = primitive<Shape>({
  name: "paintRegions",
  kind: "routine",
  type: (inputs, shape) => ({ shape, dtype: inputs.length > 3 ? "int32" : "bool" }),
  lower: (_, shape) => ({
    kind: "routine",
    name: "paint_regions",
    streams: true,
    plan: (plan) => planPainting(plan, shape),
  }),
});
