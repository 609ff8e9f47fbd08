// The map of the device's memory: the queue's counters, its ring of jobs, and the heap.
import { roundUp } from "../../core/shape.js";

export const PAGE_BYTES = 65536;
export const MAX_PAGES = 65536;

/** Two cache lines, since processors fetch them in pairs: threads that write different blocks never contend. */
const ALIGNMENT = 128;
export const alignUp = (bytes: number): number => roundUp(bytes, ALIGNMENT);

/** A job starts with its arguments, and ends with the fields that `WORDS` names. */
const JOB_BYTES = 4096;
export const ARGUMENT_BYTES = 8;
const FIELDS = JOB_BYTES - ALIGNMENT;
export const MAX_ARGUMENTS = FIELDS / ARGUMENT_BYTES;
export const GROUP_COUNTS = FIELDS;

export const MAX_THREADS = 256;
export const RING_JOBS = 1024;
/** The job of a launch that runs at once, outside the queue. */
export const DIRECT_JOB = 2 * JOB_BYTES;
const RING_START = DIRECT_JOB + JOB_BYTES;
export const HEAP_START = RING_START + RING_JOBS * JOB_BYTES;

/** Indices of 32-bit words. Workers get this as data, since their code can import nothing. Counters wrap. */
export const WORDS = {
  /** How many jobs have been queued, and how many are done. */
  submitted: 0,
  completed: 1,
  /** Changes whenever there is news for a thread that waits. */
  signal: 2,
  /** Set once the device has failed, and before that by the thread that gets to say why. */
  failed: 3,
  blamed: 4,
  /** The highest thread that may take work. The calling thread is 0, and workers count from 1. */
  lastThread: 5,
  /** How many chunks have been handed out, and how many are done, over all jobs. */
  claimed: 32,
  finished: 33,
  /** For each thread, whether it has been told to stop. */
  stopped: 64,
  /** The text of a failure. */
  message: JOB_BYTES / 4,
  messageBytes: 1024,

  ring: RING_START / 4,
  ringJobs: RING_JOBS,
  jobWords: JOB_BYTES / 4,

  // Within a job.
  groups: FIELDS / 4,
  program: FIELDS / 4 + 3,
  chunks: FIELDS / 4 + 4,
  /** What `finished` will be when the job is done. */
  lastChunk: FIELDS / 4 + 5,
  scratch: FIELDS / 4 + 6,
  scratchStride: FIELDS / 4 + 7,
  /** Changes when the job is done. */
  ended: FIELDS / 4 + 8,
  timed: FIELDS / 4 + 9,
  /** Two float64: when it began and when it ended. */
  times: FIELDS / 4 + 10,
} as const;

export type Words = typeof WORDS;
