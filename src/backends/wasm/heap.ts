// The device's one shared memory, and a best-fit allocator for it.
import { OutOfMemoryError } from "../../core/errors.js";
import { preferHugePages } from "../../core/huge-pages.js";
import { showMiB } from "../../core/rounding.js";
import { alignUp, HEAP_START, MAX_PAGES, PAGE_BYTES } from "./layout.js";

/** The last page stays out of reach, so that the end of any block is a 32-bit address. */
export const HEAP_BYTES = (MAX_PAGES - 1) * PAGE_BYTES - HEAP_START;
/** Growing interrupts every thread, and pages cost nothing until they are touched. */
const GROWTH_PAGES = 512;
/** Asking for huge pages loads an addon, which takes as long as the page faults of this much memory. */
const HUGE_PAGES_FROM = HEAP_START + 16 * 2 ** 20;

export interface Block {
  readonly address: number;
  readonly bytes: number;
}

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
  /** By address. No two touch. */
  readonly #gaps = [{ address: HEAP_START, bytes: HEAP_BYTES }];
  /** Memory past this has not been offered huge pages. */
  #advised = HUGE_PAGES_FROM;

  constructor() {
    const limits = { initial: Math.ceil(HEAP_START / PAGE_BYTES), maximum: MAX_PAGES, shared: true };
    this.memory = withSystemMemory(HEAP_BYTES, () => new WebAssembly.Memory(limits));
    this.bytes = new Uint8Array(this.memory.buffer);
  }

  allocate(wanted: number): Block {
    const bytes = alignUp(wanted);
    let best: { address: number; bytes: number } | undefined;
    for (const gap of this.#gaps) if (gap.bytes >= bytes && gap.bytes < (best?.bytes ?? Infinity)) best = gap;
    if (best === undefined) {
      const largest = this.#gaps.reduce((most, gap) => Math.max(most, gap.bytes), 0);
      throw new OutOfMemoryError(
        `The embedded device has no room for ${showMiB(bytes)}: the largest free part of its ${showMiB(HEAP_BYTES)} is ` +
          `${showMiB(largest)}. Work in parts, or let go of some arrays.`,
      );
    }
    const block = { address: best.address, bytes };
    this.#reach(block.address + bytes);
    this.#advise(block.address + bytes);
    best.address += bytes;
    best.bytes -= bytes;
    if (best.bytes === 0) this.#gaps.splice(this.#gaps.indexOf(best), 1);
    return block;
  }

  free({ address, bytes }: Block): void {
    const gaps = this.#gaps;
    const position = gaps.findLastIndex((gap) => gap.address < address) + 1;
    const [before, after] = [gaps[position - 1], gaps[position]];
    if (after?.address === address + bytes) bytes += gaps.splice(position, 1)[0].bytes;
    if (before && before.address + before.bytes === address) before.bytes += bytes;
    else gaps.splice(position, 0, { address, bytes });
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
