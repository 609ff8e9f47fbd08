// Advice to Linux about the pages of large memory. Elsewhere it does nothing.
import { loadKoffi } from "./koffi.js";

const [MADV_DONTNEED, MADV_HUGEPAGE] = [4, 14];
const HUGE_PAGE_BYTES = 2n << 20n;
/** A multiple of every size of ordinary page. */
const PAGE_BYTES = 1n << 16n;

/** It is for the whole `unit`s that lie within the memory. */
type Adviser = (memory: Uint8Array, unit: bigint, advice: number) => void;

let advise: Adviser | undefined;

function loadAdviser(): Adviser {
  try {
    const koffi = loadKoffi();
    const madvise = koffi.load(null).func("int madvise(uintptr_t, size_t, int)");
    return (memory, unit, advice) => {
      const start = koffi.address(memory);
      const first = (start + unit - 1n) & -unit;
      madvise(first, (start + BigInt(memory.length) - first) & -unit, advice);
    };
  } catch {
    // A bundle may have no koffi beside it, and a sandbox may forbid addons.
    return () => {};
  }
}

function giveAdvice(memory: Uint8Array, unit: bigint, advice: number): void {
  if (process.platform !== "linux" || memory.length < 2n * unit) return;
  advise ??= loadAdviser();
  advise(memory, unit, advice);
}

/** Huge pages spare most page faults and most misses of the TLB. It counts for pages that have not been touched yet. */
export const preferHugePages = (memory: Uint8Array): void => giveAdvice(memory, HUGE_PAGE_BYTES, MADV_HUGEPAGE);

/** Gives the pages back to the system. The memory stays mapped, and loses its contents. */
export const discardPages = (memory: Uint8Array): void => giveAdvice(memory, PAGE_BYTES, MADV_DONTNEED);
