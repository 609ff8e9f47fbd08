// Two things that OpenCL needs from Linux's C library. Elsewhere they do nothing.
import type Koffi from "koffi";

const SIGSEGV = 11;
const MADV_HUGEPAGE = 14;
const HUGE_PAGE_BYTES = 2n << 20n;

export interface Libc {
  /** PoCL and others take over SIGSEGV, which V8 needs for WebAssembly. This gives it back. */
  restoreSignals(): void;
  /** Halves the time of the first write to a large new array, most of which is page faults. */
  preferHugePages(memory: Uint8Array): void;
}

/** To be called before the first OpenCL function. */
export function loadLibc(koffi: typeof Koffi): Libc {
  if (process.platform !== "linux") return { restoreSignals() {}, preferHugePages() {} };
  const libc = koffi.load(null);
  const sigaction = libc.func("int sigaction(int, void *, void *)");
  const madvise = libc.func("int madvise(uintptr_t, size_t, int)");
  const saved = new Uint8Array(256);
  sigaction(SIGSEGV, null, saved);
  return {
    restoreSignals: () => sigaction(SIGSEGV, saved, null),
    preferHugePages(memory: Uint8Array): void {
      if (memory.length < 2n * HUGE_PAGE_BYTES) return;
      const start = koffi.address(memory);
      const first = (start + HUGE_PAGE_BYTES - 1n) & -HUGE_PAGE_BYTES;
      madvise(first, (start + BigInt(memory.length) - first) & -HUGE_PAGE_BYTES, MADV_HUGEPAGE);
    },
  };
}
