// Loads, stores and atomic updates of any type, in memory that has only 32-bit words.
import { bytesOf, isSigned } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import type { Builder } from "../builder.js";
import type { AtomicUpdate, Memory, ScalarType } from "../kernel.js";
import type { Operand, Value } from "../value.js";
import { carried } from "./pairs.js";

const WORD_BITS = 32;

/** An element's place in memory of words. */
export class Place {
  readonly #b: Builder;
  readonly #memory: Memory;
  readonly #type: ScalarType;
  readonly #word: Value;
  /** How many bits into that word the element starts. */
  readonly #shift: Value;

  /** `index` is a uint32 that counts elements of `type`, or in memory that `isAnywhere`, bytes. */
  constructor(b: Builder, memory: Memory, type: ScalarType, index: Value) {
    const step = memory.isAnywhere ? 1 : bytesOf(type);
    this.#b = b;
    this.#memory = memory;
    this.#type = type;
    this.#word = (step >= 4 ? index.mul(step / 4) : index.shr(step === 1 ? 2 : 1)).cast("int32");
    this.#shift = bytesOf(type) >= 4 ? index.like(0) : index.mul(8 * step).and(WORD_BITS - 1);
  }

  #at(word: number): Value {
    return this.#word.add(word).mul(this.#memory.isAnywhere ? 4 : 1);
  }

  /** How many words one access can move, as far as alignment is known. 0 if it may start inside a word. */
  #width(lanes: number, aligned: boolean): number {
    return Math.min(4, Math.floor((bytesOf(this.#type) * (aligned ? lanes : 1)) / 4));
  }

  #loadWords(count: number, width: number): Value[] {
    return range(count / width).flatMap((k) => {
      const vector = this.#b.load(this.#memory, this.#at(k * width), { lanes: width, aligned: width > 1 });
      return range(width).map((lane) => vector.lane(lane));
    });
  }

  /** The bytes of `lanes` elements, from the start of the first word. What follows them in the last is undefined. */
  load(lanes: number, aligned: boolean): Value[] {
    const [count, width] = [Math.ceil((lanes * bytesOf(this.#type)) / 4), this.#width(lanes, aligned)];
    if (width > 0) return this.#loadWords(count, width);
    const words = this.#loadWords(lanes === 1 || aligned ? 1 : count + 1, 1);
    return range(count).map((k) => {
      const own = words[k].shr(this.#shift);
      return words[k + 1] ? own.or(carried(words[k + 1], "shl", this.#shift)) : own;
    });
  }

  /** `words` has the bytes of `lanes` elements, and zeros after them. */
  store(words: readonly Value[], lanes: number, aligned: boolean): void {
    const [b, shift] = [this.#b, this.#shift];
    const bits = 8 * lanes * bytesOf(this.#type);
    const storeWhole = (width: number): void => {
      for (let k = 0; k < words.length; k += width)
        b.store(this.#memory, this.#at(k), b.pack(words.slice(k, k + width)), width > 1);
    };
    const storeShifted = (): void => {
      const [mask, last] = [shift.like(2 ** Math.min(bits, WORD_BITS) - 1), words.length - 1];
      this.#merge(0, words[0].shl(shift), mask.shl(shift));
      for (let k = 1; k <= last; k++)
        b.store(this.#memory, this.#at(k), words[k].shl(shift).or(carried(words[k - 1], "shr", shift)));
      if (lanes === 1 || aligned) return;
      const spilt = carried(mask, "shr", shift);
      b.if(spilt.ne(0), () => this.#merge(last + 1, carried(words[last], "shr", shift), spilt));
    };
    const width = this.#width(lanes, aligned);
    if (width > 0) storeWhole(width);
    else if (bits < WORD_BITS) storeShifted();
    else b.if(shift.eq(0), () => storeWhole(1), storeShifted);
  }

  /** Other items may be writing the rest of the word. Bits that stay as they are never change, even for a moment. */
  #merge(word: number, bits: Value, mask: Value): void {
    const [b, memory, at] = [this.#b, this.#memory, this.#at(word)];
    if (memory.space === "private") b.store(memory, at, b.load(memory, at).and(mask.not()).or(bits));
    else {
      b.atomic("and", memory, at, bits.or(mask.not()));
      b.atomic("or", memory, at, bits);
    }
  }

  /** For an element of 32 bits. Gives its old ones. */
  update(update: AtomicUpdate, value: Value, expected?: Operand): Value {
    const [b, memory, at] = [this.#b, this.#memory, this.#at(0)];
    if (!isSigned(this.#type) || (update !== "min" && update !== "max"))
      return b.atomic(update, memory, at, value, expected);
    const seen = b.variable(b.atomic("or", memory, at, 0));
    b.loop((retry) => {
      const before = b.get(seen);
      const after = before.cast("int32")[update](value.cast("int32")).cast("uint32");
      b.breakIf(after.eq(before), retry);
      b.set(seen, b.atomic("compareExchange", memory, at, after, before));
      b.breakIf(b.get(seen).eq(before), retry);
    });
    return b.get(seen);
  }

  /** Whoever makes the low half wrap carries the one, so the total is right once all have added. */
  addInHalves([low, high]: readonly Value[]): void {
    const [b, memory] = [this.#b, this.#memory];
    const rest = high.add(b.atomic("add", memory, this.#at(0), low).add(low).lt(low).cast("uint32"));
    b.if(rest.ne(0), () => b.atomic("add", memory, this.#at(1), rest));
  }
}
