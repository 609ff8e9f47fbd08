// Vector loads and stores, in the fastest form for how their lanes lie: contiguous, reversed, strided or scattered.

import { bytesOf, unsignedOfBytes } from "../core/dtype.js";
import { gcd, modulo, range } from "../core/shape.js";
import type { Traits } from "../device/backend.js";
import type { Builder } from "../ir/builder.js";
import { MAX_LANES, type Memory } from "../ir/kernel.js";
import type { Element } from "../ir/ops/complex.js";
import type { Value } from "../ir/value.js";
import type { IndexLowering, Ramp } from "./lower-index.js";

const WORD_BYTES = 4;
/** Up to this stride, loading everything and shuffling beats loading lane by lane. */
const DENSE_STRIDE = 4;

/** The even lanes of one vector and then the odd ones of another. For narrow lanes, narrowing beats a shuffle. */
function everyOther(first: Value, second: Value): Value {
  const width = bytesOf(first.type);
  const [evens, odds] = [first, second].map((vector) => vector.bitcast(unsignedOfBytes(2 * width)));
  return evens.shuffle(range(first.lanes), odds.shr(8 * width)).cast(first.type);
}

export class MemoryAccess {
  readonly #b: Builder;
  readonly #traits: Traits;
  readonly #lowering: IndexLowering;
  /** Whether the kernel is large enough to be worth a variant for its strides and alignments. */
  readonly #specialised: boolean;

  constructor(b: Builder, traits: Traits, lowering: IndexLowering, specialised: boolean) {
    this.#b = b;
    this.#traits = traits;
    this.#lowering = lowering;
    this.#specialised = specialised;
  }

  /** `ramp` counts scalars. An element is `parts` of them in a row. */
  load(memory: Memory, ramp: Ramp, parts: number): Element {
    const { lanes, stride } = ramp;
    const early = !memory.writable;
    if (parts > 1 && stride === parts && lanes * parts <= MAX_LANES) {
      const [all] = this.load(memory, { ...ramp, stride: 1, lanes: lanes * parts }, 1);
      return range(parts).map((part) => all.shuffle(range(lanes).map((lane) => lane * parts + part)));
    }
    return range(parts).map((part) => {
      const own = { ...ramp, constant: ramp.constant + part };
      const fromBlocks = this.#loadFromBlocks(memory, own);
      if (fromBlocks) return fromBlocks;
      const at = (lane: number): Value => this.#lowering.laneOf(own, lane);
      if (stride === 0 || stride === 1)
        return this.#b.load(memory, at(0), { lanes, early, aligned: lanes > 1 && this.#isAligned(memory, own, lanes) });
      if (stride === -1 || (this.#specialised && Math.abs(stride) <= DENSE_STRIDE)) return this.#loadDense(memory, own);
      return this.#b.pack(range(lanes).map((lane) => this.#b.load(memory, at(lane), { early })));
    });
  }

  store(memory: Memory, ramp: Ramp, element: Element): void {
    const { lanes, stride } = ramp;
    const parts = element.length;
    const spread = element.map((part) => (part.type === "bool" ? part.cast("uint8") : part).splat(lanes));
    // A GPU stores both parts of one complex number at once only if they are a vector.
    const isOnePair = lanes === 1 && parts > 1 && ramp.base.lanes === 1 && this.#traits.schedule === "gpu";
    if (isOnePair || (Math.abs(stride) === parts && lanes * parts <= MAX_LANES)) {
      const laneAt = (position: number): number => (stride > 0 ? position : lanes - 1 - position);
      const picks = range(lanes * parts).map((k) => (k % parts) * lanes + laneAt(Math.floor(k / parts)));
      const first = { ...ramp, constant: ramp.constant + stride * laneAt(0) };
      const aligned = this.#isAligned(memory, first, picks.length);
      this.#b.store(memory, this.#lowering.laneOf(first), spread[0].shuffle(picks, ...spread.slice(1)), aligned);
      return;
    }
    for (const lane of range(stride === 0 ? 1 : lanes)) {
      const at = this.#lowering.laneOf(ramp, lane);
      for (const [part, value] of spread.entries())
        this.#b.store(memory, at.plus(part), stride === 0 ? value : value.lane(lane));
    }
  }

  #isAligned(memory: Memory, { multipleOf, constant }: Ramp, lanes: number): boolean {
    return this.#specialised && memory.space !== "private" && gcd(multipleOf, constant) % lanes === 0;
  }

  /**
   * A GPU loads a vector in one instruction only if it is aligned. So the lanes are picked from the aligned blocks that
   * hold them, which neighbouring reads share. Buffers are padded to whole blocks.
   */
  #loadFromBlocks(memory: Memory, ramp: Ramp): Value | undefined {
    const isOutput = memory.writable && memory.space !== "local";
    if (!this.#specialised || this.#traits.schedule !== "gpu" || isOutput || ramp.base.lanes > 1) return undefined;
    const bytes = bytesOf(memory.type);
    const width = gcd(ramp.multipleOf, this.#traits.vectorBytes / bytes);
    if (width * bytes < WORD_BYTES && ramp.stride === 1 && ramp.lanes * bytes > WORD_BYTES && memory.space === "global")
      return this.#loadFromWords(memory, ramp);
    const dense = Math.abs(ramp.stride) <= MAX_LANES;
    if (width === 1 || !dense) return undefined;
    const skew = modulo(ramp.constant, width);
    const start = this.#lowering.laneOf({ ...ramp, constant: ramp.constant - skew });
    const offsets = range(ramp.lanes).map((lane) => skew + lane * ramp.stride);
    const block = (offset: number): Value =>
      this.#b.load(memory, start.plus(Math.floor(offset / width) * width), {
        lanes: width,
        aligned: true,
        early: true,
      });
    if (skew === 0 && ramp.stride === 1 && ramp.lanes === width) return block(0);
    return this.#b.pack(offsets.map((offset) => block(offset).lane(modulo(offset, width))));
  }

  /** For narrow elements whose alignment shows only at run time: the words that hold them, shifted into place. */
  #loadFromWords(memory: Memory, ramp: Ramp): Value {
    const b = this.#b;
    const lanes = WORD_BYTES / bytesOf(memory.type);
    const first = this.#lowering.laneOf(ramp);
    const starts = range(ramp.lanes / lanes).map((word) => first.and(-lanes).plus(word * lanes));
    const blocks = [...starts, first.plus(ramp.lanes - 1).and(-lanes)].map((start) =>
      b.load(memory, start, { lanes, aligned: true, early: true }),
    );
    const shift = first
      .and(lanes - 1)
      .cast("uint64")
      .mul(32 / lanes);
    const words = blocks.map((block) => block.bitcast("uint32"));
    const shifted = starts.map((_, k) =>
      b
        .pack(words.slice(k, k + 2))
        .bitcast("uint64")
        .shr(shift)
        .cast("uint32"),
    );
    return b.pack(shifted).bitcast(blocks[0].type);
  }

  /** Covers the lanes with whole vectors, the last of which ends on the last lane so that nothing beyond is touched. */
  #loadDense(memory: Memory, ramp: Ramp): Value {
    const { lanes, stride } = ramp;
    const span = Math.abs(stride) * (lanes - 1) + 1;
    const lowest = this.#lowering.laneOf(ramp, stride > 0 ? 0 : lanes - 1);
    const starts = range(Math.ceil(span / lanes)).map((k) => Math.min(k * lanes, span - lanes));
    const [first, ...rest] = starts.map((start) =>
      this.#b.load(memory, lowest.plus(start), { lanes, early: !memory.writable }),
    );
    if (stride === 2 && lanes >= 4 && bytesOf(memory.type) <= 2) return everyOther(first, rest[0]);
    const picks = range(lanes).map((lane) => {
      const offset = Math.abs(stride) * (stride > 0 ? lane : lanes - 1 - lane);
      const vector = Math.floor(offset / lanes);
      return vector * lanes + offset - starts[vector];
    });
    return first.shuffle(picks, ...rest);
  }
}
