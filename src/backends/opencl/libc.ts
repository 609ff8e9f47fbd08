// What OpenCL needs from Linux's C library. Elsewhere it does nothing.
import type Koffi from "koffi";

const SIGSEGV = 11;

export interface Libc {
  /** PoCL and others take over SIGSEGV, which V8 needs for WebAssembly. This gives it back. */
  restoreSignals(): void;
}

/** To be called before the first OpenCL function. */
export function loadLibc(koffi: typeof Koffi): Libc {
  if (process.platform !== "linux") return { restoreSignals() {} };
  const sigaction = koffi.load(null).func("int sigaction(int, void *, void *)");
  const saved = new Uint8Array(256);
  sigaction(SIGSEGV, null, saved);
  return { restoreSignals: () => sigaction(SIGSEGV, saved, null) };
}
