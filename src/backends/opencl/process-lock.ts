// A lock that all the threads of a process share. Workers have no JavaScript state in common, so it is Linux's lock on
// a file of the process's own. Node closes a worker's files when it ends, which frees a lock that it held.
import { closeSync, openSync } from "node:fs";
import { waitUntil } from "./wait-until.js";

const EXCLUSIVE_AT_ONCE = 2 | 4;
const EWOULDBLOCK = 11;
/** A worker can be told not to close its files, so no one waits longer than a driver could take to start. */
const LONGEST_WAIT_MS = 30_000;

/** `flock` gives 0, or the number of its error. */
export function withProcessLock<T>(flock: (file: number, operation: number) => number, work: () => T): T {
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
