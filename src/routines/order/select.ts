// Finds the elements of given ranks in long rows without sorting them, a digit at a time from the most significant. A
// pass counts the next digit of the elements that share those found so far, and then picks the one that has each rank.
import { groupSizeFor, MAX_TASKS } from "../../codegen/launch.js";
import { foldOver } from "../../codegen/variables.js";
import { inRuns } from "../../codegen/vector-loops.js";
import { bytesOf, integerRange, isFloat, signedOfBytes, unsignedOfBytes } from "../../core/dtype.js";
import { range, roundUp } from "../../core/shape.js";
import { localBudget } from "../../device/backend.js";
import type { Lanes, RoutineKernel, RoutinePlan, Slot } from "../../graph/routine.js";
import type { Builder } from "../../ir/builder.js";
import { MAX_LANES, type Memory, type ScalarType } from "../../ir/kernel.js";
import { arithmetic } from "../../ir/ops/reducers.js";
import { lanesOf, type Value } from "../../ir/value.js";
import { scanTeam } from "../scan/team-scan.js";
import { fromKey, keyOf } from "./keys.js";

import { type Chunk, countOnGpu, LOADS_AT_ONCE } from "./select-gpu.js";

/** A GPU takes wider digits, and so fewer launches, where rows are long enough to repay their counters. */
const DIGIT_BITS = { usual: 8, wide: 11, wideFrom: 2 ** 17 };
/** A chunk clears and adds up all its counters, which a shorter one would not repay. */
const MIN_CHUNK = { cpu: 2 ** 16, gpu: 2 ** 13 };
const MAX_CHUNKS = { cpu: MAX_TASKS, gpu: 2048 };
/** A CPU's neighbouring elements go to different copies of the counters, so that equal digits don't wait for each other. */
const COPIES = 4;
/** After its counters, an entry has the number of elements below the digits so far, and those digits in two words. */
const STATE_WORDS = 4;

/** Unsigned, with -0 below 0 so that it leads back to either, and every NaN last. */
function unsignedKeyOf(x: Value): Value {
  const bytes = bytesOf(x.type);
  const [signed, unsigned] = [signedOfBytes(bytes), unsignedOfBytes(bytes)];
  if (!isFloat(x.type))
    return keyOf(x)
      .xor(integerRange(signed)[0])
      .cast(unsigned)
      .cast(bytes > 4 ? "uint64" : "uint32");
  const bits = x.bitcast(signed);
  const key = bits.xor(bits.lt(0).select(-1, bits.like(integerRange(signed)[0])));
  return x.isNaN().select(-1, key).bitcast(unsigned);
}

function fromUnsignedKey(bits: Value, type: ScalarType): Value {
  const signed = signedOfBytes(bytesOf(type));
  const [least, greatest] = integerRange(signed);
  const key = bits.cast(signed).xor(least);
  return isFloat(type) ? key.lt(0).select(key.xor(greatest), key).bitcast(type) : fromKey(key, type);
}

interface Selection {
  readonly rows: number;
  readonly length: number;
  readonly ranks: number;
  readonly bits: number;
  readonly keyType: ScalarType;
  /** An entry for each pass and one more, for each row and for each rank. It starts as zeros. */
  readonly entries: Slot;
}

/** The entries of one row in the running pass. */
class Entries {
  readonly #b: Builder;
  readonly #selection: Selection;
  readonly #first: Value;
  readonly #perPass: Value;
  readonly pass: Value;
  readonly memory: Memory;

  constructor(k: RoutineKernel, selection: Selection, row: Value) {
    const { rows, ranks, bits, entries } = selection;
    const perRow = ranks * (2 ** bits + STATE_WORDS);
    this.#b = k.b;
    this.#selection = selection;
    [this.#perPass] = k.sizes(rows * perRow);
    this.pass = k.varying();
    this.#first = this.pass.times(this.#perPass).plus(row.times(perRow));
    this.memory = k.memory(entries, "write");
  }

  counterOf(rank: Value, digit: Value): Value {
    return this.#first.plus(
      rank
        .times(2 ** this.#selection.bits + STATE_WORDS)
        .plus(digit)
        .cast(this.#first.type),
    );
  }

  stateOf(rank: Value): { below: Value; prefix: Value } {
    const [below, low, high] = range(3).map((word) => this.#b.load(this.memory, this.#stateAt(rank).plus(word)));
    const { keyType } = this.#selection;
    return { below, prefix: (keyType === "uint64" ? this.#b.pack([low, high]) : low).bitcast(keyType) };
  }

  passOn(rank: Value, below: Value, prefix: Value): void {
    const first = this.#stateAt(rank).plus(this.#perPass);
    for (const [word, value] of [below, ...lanesOf(prefix.bitcast("int32"))].entries())
      this.#b.store(this.memory, first.plus(word), value);
  }

  /** The digits so far of each rank. */
  prefixes(): Value[] {
    return range(this.#selection.ranks).map((rank) => this.stateOf(this.#b.int(rank)).prefix);
  }

  #stateAt(rank: Value): Value {
    return this.counterOf(rank, this.#b.int(2 ** this.#selection.bits));
  }
}

/**
 * Gives the function from some digits to the number of the first rank that has them, or to the count of ranks. Ranks
 * with the same digits so far share its counters.
 */
function ownersOf(b: Builder, prefixes: readonly Value[]): (prefix: Value) => Value {
  const { length } = prefixes;
  // Only one term is not 0, so they can be joined by the cheapest operation.
  const terms = prefixes.map((own, rank) =>
    prefixes.slice(0, rank).reduce((term, earlier) => earlier.eq(own).select(0, term), own.like(length - rank)),
  );
  return (prefix) => {
    const joined = prefixes.map((own, rank) => prefix.eq(own).select(terms[rank], 0)).reduce((x, y) => x.or(y));
    return b.int(length).minus(joined.cast("int32"));
  };
}

/** `live` notes which vectors still have a wanted element, so that later passes read little. */
function countOnCpu(k: RoutineKernel, chunk: Chunk, live: Slot, isFirst: Value): (bin: Value) => Value {
  const { b } = k;
  const counters = b.scratch("private", "int32", COPIES * (chunk.bins + 2 ** DIGIT_BITS.usual));
  b.for(0, counters.length, COPIES, (place) => b.store(counters, place, b.constant("int32", 0, COPIES)));
  const countAt = (first: Value, lanes?: Lanes): Value => {
    const bin = chunk.binAt(first, lanes);
    const isWanted = bin.lt(chunk.bins).anyLane();
    b.if(isWanted, () => {
      const places = bin.times(COPIES).plus(b.ramp("int32", bin.lanes).and(COPIES - 1));
      for (const place of lanesOf(places)) b.store(counters, place, b.load(counters, place).plus(1));
    });
    return isWanted;
  };
  k.memory(live, "write");
  inRuns(b, chunk.start, chunk.end, MAX_LANES, ({ first, lanes }) => {
    if (!lanes) return void countAt(first);
    const at = [chunk.row, k.index(first.shr(Math.log2(MAX_LANES)), live.shape[1])];
    b.if(isFirst.or(k.load(live, at)[0]), () => k.store(live, at, [countAt(first, lanes)]));
  });
  return (bin) => lanesOf(b.load(counters, bin.times(COPIES), { lanes: COPIES })).reduce((sum, part) => sum.plus(part));
}

function count(k: RoutineKernel, selection: Selection, size: number, live: Slot | undefined): void {
  const { b } = k;
  const { rows, length, ranks, bits, keyType } = selection;
  const [perRow, perChunk, chunks] = k.sizes(length, size, Math.ceil(length / size));
  const group = b.groupId().cast(k.indexType);
  const [number, start] = [group.div(chunks), group.rem(chunks).times(perChunk)];
  const entries = new Entries(k, selection, number);
  const [shift, ownerOf, row] = [k.varying().cast(keyType), ownersOf(b, entries.prefixes()), k.index(number, rows)];
  const digitIn = (value: Value): Value => value.cast("int32").and(2 ** bits - 1);
  const chunk: Chunk = {
    row,
    start,
    end: start.plus(perChunk).min(perRow),
    bins: ranks * 2 ** bits,
    binAt(position, lanes): Value {
      const upper = unsignedKeyOf(k.read(0, [row, k.index(position, length, lanes)])[0]).shr(shift);
      return ownerOf(upper.shr(bits)).shl(bits).or(digitIn(upper));
    },
  };
  const countOf = live ? countOnCpu(k, chunk, live, entries.pass.eq(0)) : countOnGpu(k, chunk);
  b.for(b.localId(), chunk.bins, b.groupSize[0], (bin) => {
    const total = countOf(bin);
    b.if(total.ne(0), () => b.atomic("add", entries.memory, entries.counterOf(bin.shr(bits), digitIn(bin)), total));
  });
}

/** A group takes one rank of one row. Each pass stores a result, and that of the last is right. */
function pick(k: RoutineKernel, plan: RoutinePlan, selection: Selection): void {
  const { b } = k;
  const { rows, ranks, bits, keyType } = selection;
  const [groupSize] = b.groupSize;
  const [row, rank] = [b.groupId().div(ranks).cast(k.indexType), b.groupId().rem(ranks)];
  const entries = new Entries(k, selection, row);
  const { below, prefix } = entries.stateOf(rank);
  const sought = k.scalars.reduce((chosen, own, number) => rank.eq(number).select(own, chosen));
  const owner = ownersOf(b, entries.prefixes())(prefix);
  const countOf = (digit: Value): Value => b.load(entries.memory, entries.counterOf(owner, digit));
  const share = 2 ** bits / groupSize;
  const first = b.localId().times(share);
  const own = foldOver(b, first, first.plus(share), [b.int(0)], (digit, [sum]) => [sum.plus(countOf(digit))]);
  const [before] =
    groupSize === 1 ? [b.int(0)] : scanTeam(k, plan.traits, arithmetic("sum", "int32"), own, groupSize).before;
  foldOver(b, first, first.plus(share), [below.plus(before)], (digit, [lower]) => {
    const upper = lower.plus(countOf(digit));
    b.if(lower.le(sought).and(sought.lt(upper)), () => {
      const longer = prefix.shl(bits).or(digit.cast(keyType));
      entries.passOn(rank, lower, longer);
      const result = plan.result();
      k.store(
        result,
        [k.index(row, rows), k.index(rank, ranks)],
        [fromUnsignedKey(longer, result.dtype as ScalarType)],
      );
    });
    return [upper];
  });
}

/** The node's numbers are the ranks. */
export function planSelection(plan: RoutinePlan, ranks: number): void {
  const { traits } = plan;
  const [{ shape, dtype }] = plan.inputs;
  const [rows, length] = shape;
  const fitsWide = 4 * ranks * 2 ** DIGIT_BITS.wide <= localBudget(traits.localMemoryBytes);
  const isWide = traits.schedule === "gpu" && length >= DIGIT_BITS.wideFrom && fitsWide;
  const bits = isWide ? DIGIT_BITS.wide : DIGIT_BITS.usual;
  const passes = Math.ceil((8 * bytesOf(dtype)) / bits);
  const entries = plan.temporary({ shape: [(passes + 1) * rows * ranks * (2 ** bits + STATE_WORDS)], dtype: "int32" });
  const selection: Selection = {
    rows,
    length,
    ranks,
    bits,
    keyType: bytesOf(dtype) > 4 ? "uint64" : "uint32",
    entries,
  };
  const groupSize = groupSizeFor(traits);
  const share = Math.max(MIN_CHUNK[traits.schedule], (rows * length) / MAX_CHUNKS[traits.schedule]);
  const chunk = roundUp(length / Math.ceil(length / share), Math.max(MAX_LANES, LOADS_AT_ONCE * groupSize));
  const live =
    traits.schedule === "cpu"
      ? plan.temporary({ shape: [rows, Math.ceil(length / MAX_LANES)], dtype: "bool" })
      : undefined;

  plan.forEach("clear", entries.shape, (k, at) => k.store(entries, at, [k.b.int(0)]));
  const counting = plan.kernel("select_count", groupSize, (k) => count(k, selection, chunk, live));
  const picking = plan.kernel("select_pick", groupSize, (k) => pick(k, plan, selection));
  for (const pass of range(passes)) {
    counting(rows * Math.ceil(length / chunk), [pass, bits * (passes - 1 - pass)]);
    picking(rows * ranks, [pass]);
  }
}
