// What the schedules of the radix sort share: one stable pass, which orders each row by one byte of its keys.
import { partOf } from "../../core/dtype.js";
import { sizeOf } from "../../core/shape.js";
import type { Launcher, RoutineKernel, Slot } from "../../graph/routine.js";
import { type Coords, unflatten } from "../../graph/symbolic.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";

export const DIGIT_BITS = 8;
export const DIGITS = 2 ** DIGIT_BITS;

/** Rows of elements, as `[rows, length]`, and for an argsort the positions that they came from. */
export interface Records {
  readonly elements: Slot;
  readonly origins: Slot | undefined;
}

export interface RadixPass {
  /** Without origins where `to` has them, each element's origin is its position. */
  readonly from: Records;
  readonly to: Records;
  /** `[rows, DIGITS * chunks]`: how often each digit is in each chunk of a row, and where in the row those go. */
  readonly counts: Slot;
  readonly offsets: Slot;
  /** Call it once in a kernel, for the function from an element to its digit, an int32. */
  digits(k: RoutineKernel): (element: Element) => Value;
}

/** Both kernels have one group for each chunk of each row. */
export interface RadixSchedule {
  readonly chunk: number;
  /** Absent if `scatter` needs no offsets. */
  count?(pass: RadixPass): Launcher;
  scatter(pass: RadixPass): Launcher;
}

/** The chunk of one group. Positions are within its row. */
export class Chunk {
  readonly start: Value;
  readonly end: Value;
  readonly #k: RoutineKernel;
  readonly #pass: RadixPass;
  readonly #rowStart: Value;
  readonly #firstCount: Value;
  readonly #chunks: Value;

  constructor(k: RoutineKernel, pass: RadixPass, size: number) {
    const [, length] = pass.from.elements.shape;
    const [perRow, perChunk, chunks] = k.sizes(length, size, Math.ceil(length / size));
    const group = k.b.groupId().cast(k.indexType);
    const [row, chunk] = [group.div(chunks), group.rem(chunks)];
    this.start = chunk.times(perChunk);
    this.end = this.start.plus(perChunk).min(perRow);
    this.#k = k;
    this.#pass = pass;
    this.#rowStart = row.times(perRow);
    this.#firstCount = row.times(chunks).times(DIGITS).plus(chunk);
    this.#chunks = chunks;
  }

  element(position: Value, lanes = 1): Element {
    const { elements } = this.#pass.from;
    return this.#k.load(elements, this.#at(elements, position, lanes));
  }

  /** The origin of the element at `position`, or nothing if the sort keeps none. */
  origin(position: Value, lanes = 1): Element {
    const { from, to } = this.#pass;
    if (from.origins) return this.#k.load(from.origins, this.#at(from.origins, position, lanes));
    return to.origins ? [position.plus(this.#k.b.ramp(position.type, lanes)).cast(partOf(to.origins.dtype))] : [];
  }

  store(position: Value, element: Element, origin: Element): void {
    const { elements, origins } = this.#pass.to;
    this.#k.store(elements, this.#at(elements, position), element);
    if (origins) this.#k.store(origins, this.#at(origins, position), origin);
  }

  storeCount(digit: Value, count: Value): void {
    const memory = this.#k.memory(this.#pass.counts, "write");
    this.#k.b.store(memory, this.#countAt(digit), count.cast(memory.type));
  }

  /** Where the chunk's first element with this digit goes. */
  offset(digit: Value): Value {
    const k = this.#k;
    return k.b.load(k.memory(this.#pass.offsets, "read"), this.#countAt(digit)).cast(k.indexType);
  }

  #countAt(digit: Value): Value {
    return this.#firstCount.plus(digit.cast(this.#k.indexType).times(this.#chunks));
  }

  #at({ shape }: Slot, position: Value, count = 1): Coords {
    return unflatten(this.#k.index(this.#rowStart.plus(position), sizeOf(shape), { count, multipleOf: 1 }), shape);
  }
}
