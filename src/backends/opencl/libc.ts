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
  const libc = koffi.load(null);
  // PoCL 7.1 would load a value again after a barrier, when it may have changed. `process.env` is a copy in a worker.
  libc.func("int setenv(const char *, const char *, int)")("POCL_PREGION_VALUE_REMAT", "0", 0);
  const sigaction = libc.func("int sigaction(int, void *, void *)");
  const saved = new Uint8Array(256);
  sigaction(SIGSEGV, null, saved);
  return { restoreSignals: () => sigaction(SIGSEGV, saved, null) };
}
