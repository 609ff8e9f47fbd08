/** Running totals over all devices, and the memory that arrays hold. */
export interface Stats {
  launches: number;
  /** Kernels that were not in this process's cache, whether they came from source or from the disk cache. */
  compiles: number;
  bytesUploaded: number;
  bytesDownloaded: number;
  bytesInUse: number;
  peakBytes: number;
}

export const counters: Stats = {
  launches: 0,
  compiles: 0,
  bytesUploaded: 0,
  bytesDownloaded: 0,
  bytesInUse: 0,
  peakBytes: 0,
};
