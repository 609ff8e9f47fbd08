// What OpenCL needs from Linux's C library. Elsewhere it does nothing.

import { closeSync, openSync } from "node:fs";
import type Koffi from "koffi";
import { waitUntil } from "./wait-until.js";

const SIGSEGV = 11;

/** Khronos's loader cuts these at their first colon as it reads them, so a child process would find only the first driver. */
const LOADER_LISTS = ["OCL_ICD_FILENAMES", "OPENCL_LAYERS"];

const EXCLUSIVE_AT_ONCE = 2 | 4;
const EWOULDBLOCK = 11;
/** A worker can be told not to close its files, so no one waits longer than a driver could take to start. */
const LONGEST_WAIT_MS = 30_000;

/**
 * A lock that all the threads of a process share. Workers have no JavaScript state in common, so it is Linux's lock on
 * a file of the process's own. Node closes a worker's files when it ends, which frees a lock that it held. `flock`
 * gives 0, or the number of its error.
 */
function withProcessLock<T>(flock: (file: number, operation: number) => number, work: () => T): T {
  let file: number;
  try {
    file = openSync("/proc/self/stat", "r");
  } catch {
    // A sandbox may have no /proc.
    return work();
  }
  try {
    waitUntil(() => flock(file, EXCLUSIVE_AT_ONCE) !== EWOULDBLOCK, LONGEST_WAIT_MS);
    return work();
  } finally {
    closeSync(file);
  }
}

export interface Libc {
  /** PoCL and others take over SIGSEGV, which V8 needs for WebAssembly. This gives it back. */
  restoreSignals(): void;
  /** Runs calls that may start a driver. One thread does so at a time, since PoCL crashes if two start it together. */
  starting<T>(calls: () => T): T;
}

/** To be called before the first OpenCL function. */
export function loadLibc(koffi: typeof Koffi): Libc {
  if (process.platform !== "linux") return { restoreSignals() {}, starting: (calls) => calls() };
  const libc = koffi.load(null);
  const [flock, sigaction] = [libc.func("int flock(int, int)"), libc.func("int sigaction(int, void *, void *)")];
  const locked = <T>(work: () => T): T => withProcessLock((...args) => flock(...args) && koffi.errno(), work);
  // In a worker, `process.env` is only a copy.
  const getenv = libc.func("const char *getenv(const char *)");
  const setenv = libc.func("int setenv(const char *, const char *, int)");
  const saved = new Uint8Array(256);
  // Under the lock, the handler is not one that a driver has just put in for another thread.
  locked(() => {
    // PoCL 7.1 would load a value again after a barrier, when it may have changed.
    setenv("POCL_PREGION_VALUE_REMAT", "0", 0);
    sigaction(SIGSEGV, null, saved);
  });
  const restoreSignals = (): void => sigaction(SIGSEGV, saved, null);
  const starting = <T>(calls: () => T): T =>
    locked(() => {
      const lists = LOADER_LISTS.map((name) => [name, getenv(name)]);
      try {
        return calls();
      } finally {
        restoreSignals();
        for (const [name, list] of lists) if (getenv(name) !== list) setenv(name, list, 1);
      }
    });
  return { restoreSignals, starting };
}
