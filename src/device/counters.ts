/** Running totals over all devices, and the memory that arrays hold. */
export interface Stats {
  launches: number;
  /** Kernels that were not in this process's cache, whether they came from source or from the disk cache. */
  compiles: number;
  /** The host's time in making plans and interpreters, and the time for which it has waited for builds. */
  planningMs: number;
  compilingMs: number;
  /** Operations that were computed again, since their result had not been stored. */
  recomputed: number;
  bytesUploaded: number;
  bytesDownloaded: number;
  bytesInUse: number;
  peakBytes: number;
}

export const counters: Stats = {
  launches: 0,
  compiles: 0,
  planningMs: 0,
  compilingMs: 0,
  recomputed: 0,
  bytesUploaded: 0,
  bytesDownloaded: 0,
  bytesInUse: 0,
  peakBytes: 0,
};

/** Adds the time that `work` takes to a counter. */
export function timing<T>(counter: "planningMs" | "compilingMs", work: () => T): T {
  const start = performance.now();
  try {
    return work();
  } finally {
    counters[counter] += performance.now() - start;
  }
}
