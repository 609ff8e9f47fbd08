// Buffers that no array holds, kept by their size class for the next one.
import { powerOfTwoBelow, roundUp } from "../core/shape.js";
import type { Backend } from "./backend.js";

/** Rounds up to one of 16 sizes for each power of two, which wastes 6% at most. */
export function binOf(bytes: number, maxBufferBytes = Infinity): number {
  const step = bytes <= 4096 ? 256 : powerOfTwoBelow(bytes) / 16;
  const bin = roundUp(bytes, step);
  // Rounding must not take a buffer past the driver's limit. Kernels may read to the end of a vector, hence the margin.
  return bin > maxBufferBytes && bytes + 256 <= maxBufferBytes ? maxBufferBytes : bin;
}

export class IdleBuffers {
  bytes = 0;
  #count = 0;
  /** The oldest bin first. */
  readonly #byBin = new Map<number, unknown[]>();
  readonly #backend: Backend;

  constructor(backend: Backend) {
    this.#backend = backend;
  }

  countOf(bin: number): number {
    return this.#byBin.get(bin)?.length ?? 0;
  }

  put(bin: number, buffer: unknown): void {
    if (!this.#byBin.get(bin)?.push(buffer)) this.#byBin.set(bin, [buffer]);
    this.bytes += bin;
    this.#count++;
  }

  /** Undefined if there is none. */
  take(bin: number): unknown {
    const buffer = this.#byBin.get(bin)?.pop();
    if (buffer !== undefined) {
      this.bytes -= bin;
      this.#count--;
    }
    return buffer;
  }

  /** Frees whole bins until no more than this is left. */
  trim(bytes: number, count: number): void {
    for (const [bin, buffers] of this.#byBin) {
      if (this.bytes <= bytes && this.#count <= count) return;
      this.#byBin.delete(bin);
      this.bytes -= bin * buffers.length;
      this.#count -= buffers.length;
      for (const buffer of buffers) this.#backend.free(buffer);
    }
  }
}
