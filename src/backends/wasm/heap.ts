// The device's one shared memory, which grows as blocks of it are handed out.

import { preferHugePages } from "#host/pages";
import { OutOfMemoryError } from "../../core/errors.js";
import { showMiB } from "../../core/shape.js";
import { type Block, Gaps } from "../../device/gaps.js";
import { alignUp, HEAP_START, MAX_PAGES, PAGE_BYTES } from "./layout.js";

/** The last page stays out of reach, so that the end of any block is a 32-bit address. */
export const HEAP_BYTES = (MAX_PAGES - 1) * PAGE_BYTES - HEAP_START;
/** Growing interrupts every thread, and pages cost nothing until they are touched. */
const GROWTH_PAGES = 512;
/** Asking for huge pages loads an addon, which takes as long as the page faults of this much memory. */
const HUGE_PAGES_FROM = HEAP_START + 16 * 2 ** 20;

function withSystemMemory<T>(bytes: number, obtain: () => T): T {
  try {
    return obtain();
  } catch (cause) {
    const advice = "Let go of some arrays, or raise the process's memory limit.";
    throw new OutOfMemoryError(`The system refused the embedded device ${showMiB(bytes)}. ${advice}`, { cause });
  }
}

export class Heap {
  readonly memory: WebAssembly.Memory;
  /** All of the memory. Older views stay valid when it grows. */
  bytes: Uint8Array;
  readonly #gaps = new Gaps({ address: HEAP_START, bytes: HEAP_BYTES });
  /** Memory past this has not been offered huge pages. */
  #advised = HUGE_PAGES_FROM;

  constructor() {
    const limits = { initial: Math.ceil(HEAP_START / PAGE_BYTES), maximum: MAX_PAGES, shared: true };
    this.memory = withSystemMemory(HEAP_BYTES, () => new WebAssembly.Memory(limits));
    this.bytes = new Uint8Array(this.memory.buffer);
  }

  allocate(wanted: number): Block {
    const bytes = alignUp(wanted);
    const block = this.#gaps.take(bytes);
    if (!block) {
      throw new OutOfMemoryError(
        `The embedded device has no room for ${showMiB(bytes)}: the largest free part of its ${showMiB(HEAP_BYTES)} is ` +
          `${this.#gaps.largest} bytes. Work in parts, or let go of some arrays.`,
      );
    }
    try {
      this.#reach(block.address + bytes);
    } catch (error) {
      this.free(block);
      throw error;
    }
    this.#advise(block.address + bytes);
    return block;
  }

  free(block: Block): void {
    this.#gaps.giveBack(block);
  }

  #reach(end: number): void {
    if (end <= this.bytes.length) return;
    const pages = Math.min(Math.ceil(end / PAGE_BYTES) + GROWTH_PAGES, MAX_PAGES - 1);
    withSystemMemory(end, () => this.memory.grow(pages - this.bytes.length / PAGE_BYTES));
    this.bytes = new Uint8Array(this.memory.buffer);
  }

  #advise(end: number): void {
    if (end <= this.#advised) return;
    preferHugePages(this.bytes.subarray(HEAP_START));
    this.#advised = this.bytes.length;
  }
}
