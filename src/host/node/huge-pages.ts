// Asks Linux to back large memory with huge pages, which spares most page faults and most misses of the TLB.
import { loadKoffi } from "./koffi.js";

const MADV_HUGEPAGE = 14;
const HUGE_PAGE_BYTES = 2n << 20n;

type Adviser = (memory: Uint8Array) => void;

let advise: Adviser | undefined;

function loadAdviser(): Adviser {
  try {
    const koffi = loadKoffi();
    const madvise = koffi.load(null).func("int madvise(uintptr_t, size_t, int)");
    return (memory) => {
      const start = koffi.address(memory);
      const first = (start + HUGE_PAGE_BYTES - 1n) & -HUGE_PAGE_BYTES;
      madvise(first, (start + BigInt(memory.length) - first) & -HUGE_PAGE_BYTES, MADV_HUGEPAGE);
    };
  } catch {
    // A bundle may have no koffi beside it, and a sandbox may forbid addons.
    return () => {};
  }
}

/** It counts for pages that have not been touched yet. Elsewhere than on Linux it does nothing. */
export function preferHugePages(memory: Uint8Array): void {
  if (process.platform !== "linux" || memory.length < 2n * HUGE_PAGE_BYTES) return;
  advise ??= loadAdviser();
  advise(memory);
}
