// The in-order queue of jobs in shared memory, and the decision of which threads run them.
import { canSleep } from "#host/threads";
import { DeviceError } from "../../core/errors.js";
import type { Fence } from "../../device/backend.js";
import type { Block } from "../../device/gaps.js";
import type { Triple } from "../../ir/kernel.js";
import { Heap } from "./heap.js";
import { DIRECT_JOB, HEAP_START, RING_JOBS, WORDS as W } from "./layout.js";
import { type Executable, instantiate, writeArguments } from "./program.js";
import { fail, type Run, work } from "./thread.js";
import { Workers } from "./workers.js";

// Costs are in instructions, of which a core runs several thousand in a microsecond.
/** Less than this is done before another thread could join in. */
const SHARING_COST = 100_000;
/** What may run on the calling thread with no wait asked for, if it can't be shared anyway. */
const BLOCKING_COST = 2_000_000;
/** A worker takes milliseconds to start, so each must be earned by this much queued work. */
const WORKER_COST = 10_000_000;
const CHUNK_COST = 20_000;
const MAX_CHUNKS_PER_THREAD = 32;
/** How often an await looks whether there is still a worker to wait for. Its timer also keeps the process alive. */
const WATCH_MS = 50;

const now = (): number => performance.timeOrigin + performance.now();

class JobFence implements Fence {
  startMs = 0;
  endMs = 0;
  readonly #queue: Queue;
  readonly #jobs: number;

  constructor(queue: Queue, jobs: number) {
    this.#queue = queue;
    this.#jobs = jobs;
  }

  get done(): boolean {
    return this.#queue.poll(this.#jobs);
  }

  get succeeded(): boolean {
    return this.#queue.hasSucceeded(this.#jobs);
  }

  wait(): Promise<void> {
    return this.#queue.wait(this.#jobs);
  }

  waitSync(): void {
    this.#queue.waitSync(this.#jobs);
  }
}

export class Queue {
  readonly heap = new Heap();
  /** How many jobs have been queued. A point in the queue is such a count. */
  submitted = 0;
  readonly #threads: number;
  readonly #words = new Int32Array(this.heap.memory.buffer, 0, HEAP_START / 4);
  readonly #view = new DataView(this.heap.memory.buffer);
  readonly #runs = new Map<number, Run>();
  readonly #workers = new Workers(this.heap.memory, this.#words, (reason) => this.#abandon(reason));
  /** In order of their points. */
  readonly #deferred: { jobs: number; action: () => void }[] = [];
  #chunks = 0;
  #scratch: Block | undefined;
  #scratchStride = 0;
  /** The cost of the jobs queued since the queue was last found empty, and of all jobs that threads could share. */
  #backlog = 0;
  #sharedCost = 0;
  /** How many workers could be kept busy beside the calling thread. */
  #helpers = 0;
  #isLeaving = false;

  /** With no threads, every launch runs at once on the calling one. */
  constructor(threads: number) {
    this.#threads = threads;
    this.#allow(threads - 1);
  }

  get #completed(): number {
    return this.submitted - ((this.submitted - Atomics.load(this.#words, W.completed)) | 0);
  }

  get #failed(): boolean {
    return this.#words[W.failed] !== 0;
  }

  hasReached(jobs: number): boolean {
    return jobs === 0 || this.#completed >= jobs;
  }

  hasSucceeded(jobs: number): boolean {
    return this.hasReached(jobs) && !this.#failed;
  }

  /** Runs `action` once the work queued so far is done. */
  afterwards(action: () => void): void {
    if (this.#deferred.length === 0 && this.hasReached(this.submitted)) action();
    else this.#deferred.push({ jobs: this.submitted, action });
  }

  retire(): void {
    while (this.#deferred.length > 0 && this.hasReached(this.#deferred[0].jobs)) this.#deferred.shift()?.action();
  }

  /** Waits for queued work if that is the only way to make room. */
  allocate(bytes: number): Block {
    this.retire();
    try {
      return this.heap.allocate(bytes);
    } catch (error) {
      if (this.#deferred.length === 0) throw error;
      this.waitSync(this.submitted);
      return this.heap.allocate(bytes);
    }
  }

  discard({ id }: Executable): void {
    this.afterwards(() => {
      this.#runs.delete(id);
      this.#workers.forget(id);
    });
  }

  launch(executable: Executable, groups: Triple, args: readonly unknown[], timed: boolean): Fence | undefined {
    if (this.#failed) return timed ? this.fence() : undefined;
    if (executable.scratchBytes > this.#scratchStride) this.#growScratch(executable.scratchBytes);
    let run = this.#runs.get(executable.id);
    if (run === undefined) {
      run = instantiate(executable, this.heap.memory);
      this.#runs.set(executable.id, run);
    }
    const count = groups[0] * groups[1] * groups[2];
    const cost = this.#threads === 0 ? 0 : count * executable.cost(args, groups);
    const isShort = cost <= (count === 1 || this.#threads === 1 ? BLOCKING_COST : SHARING_COST);
    if (!isShort || !this.hasReached(this.submitted)) return this.#enqueue(executable, groups, args, timed, cost);

    this.#describe(DIRECT_JOB, executable, groups, args);
    const fence = timed ? this.fence() : undefined;
    if (fence) fence.startMs = now();
    try {
      const scratch = this.#scratch?.address ?? 0;
      for (let z = 0; z < groups[2]; z++)
        for (let y = 0; y < groups[1]; y++) run(DIRECT_JOB, scratch, y, z, 0, groups[0]);
    } catch (error) {
      fail(this.#words, W, String(error));
    }
    if (fence) fence.endMs = now();
    return fence;
  }

  fence(): JobFence {
    return new JobFence(this, this.submitted);
  }

  /** Whether the queue has reached a point or failed. Someone who polls is not going to do the work. */
  poll(jobs: number): boolean {
    if (!this.#isOver(jobs)) this.#leave();
    const isOver = this.#isOver(jobs);
    if (isOver) this.retire();
    return isOver;
  }

  async wait(jobs: number): Promise<void> {
    const ended = this.#jobAt(jobs - 1) + W.ended;
    for (let seen = Atomics.load(this.#words, ended); !this.poll(jobs); seen = Atomics.load(this.#words, ended)) {
      let timer: ReturnType<typeof setTimeout> | undefined;
      await new Promise((resolve) => {
        timer = setTimeout(resolve, WATCH_MS);
        Promise.resolve(Atomics.waitAsync(this.#words, ended, seen, WATCH_MS).value).then(resolve);
      });
      clearTimeout(timer);
    }
    this.#throwFailure();
  }

  waitSync(jobs: number): void {
    if (!this.hasReached(jobs)) this.#drain(jobs);
    this.retire();
    this.#throwFailure();
  }

  close(): void {
    this.#abandon("it was reset");
    this.#workers.stop();
  }

  #isOver(jobs: number): boolean {
    return this.#failed || this.hasReached(jobs);
  }

  #jobAt(position: number): number {
    return W.ring + (position & (RING_JOBS - 1)) * W.jobWords;
  }

  #describe(address: number, executable: Executable, groups: Triple, args: readonly unknown[]): void {
    writeArguments(this.#view, address, executable, args);
    for (let dimension = 0; dimension < 3; dimension++)
      this.#words[address / 4 + W.groups + dimension] = groups[dimension];
  }

  #enqueue(
    executable: Executable,
    groups: Triple,
    args: readonly unknown[],
    timed: boolean,
    estimate: number,
  ): Fence | undefined {
    if (!this.hasReached(this.submitted + 1 - RING_JOBS)) this.waitSync(this.submitted - RING_JOBS / 2);
    this.retire();
    const count = groups[0] * groups[1] * groups[2];
    const cost = Number.isNaN(estimate) ? WORKER_COST : estimate;
    const chunks = Math.max(1, Math.min(count, Math.ceil(cost / CHUNK_COST), MAX_CHUNKS_PER_THREAD * this.#threads));
    this.#backlog = cost + (this.hasReached(this.submitted) ? 0 : this.#backlog);
    const [words, job] = [this.#words, this.#jobAt(this.submitted)];
    this.#describe(4 * job, executable, groups, args);
    this.#workers.share(executable.id, executable.module);
    this.#chunks = (this.#chunks + chunks) | 0;
    words[job + W.program] = executable.id;
    words[job + W.chunks] = chunks;
    words[job + W.lastChunk] = this.#chunks;
    words[job + W.scratch] = this.#scratch?.address ?? 0;
    words[job + W.scratchStride] = this.#scratchStride;
    words[job + W.timed] = Number(timed);
    this.#allow(this.#threads - 1);
    Atomics.store(words, W.submitted, ++this.submitted);
    Atomics.add(words, W.signal, 1);
    Atomics.notify(words, W.signal);

    if (chunks > 1) {
      this.#sharedCost += Number.isNaN(estimate) ? WORKER_COST * chunks : cost;
      const earned = Math.min(Math.floor(this.#sharedCost / WORKER_COST), chunks - 1, this.#threads - 1);
      this.#helpers = Math.max(this.#helpers, earned);
      this.#workers.start(this.#helpers);
    }
    this.#leaveSoon();
    if (!timed) return undefined;
    const fence = this.fence();
    this.afterwards(() => {
      fence.startMs = this.#view.getFloat64(4 * (job + W.times), true);
      fence.endMs = this.#view.getFloat64(4 * (job + W.times) + 8, true);
    });
    return fence;
  }

  #growScratch(stride: number): void {
    const [old, grown] = [this.#scratch, this.allocate(stride * (this.#threads + 1))];
    this.#scratch = grown;
    this.#scratchStride = stride;
    if (old) this.afterwards(() => this.heap.free(old));
  }

  /** The last worker stands in for the calling thread, and works only while that is away, so no core has two. */
  #allow(lastThread: number): void {
    if (Atomics.exchange(this.#words, W.lastThread, lastThread) < lastThread) Atomics.notify(this.#words, W.lastThread);
  }

  /** Leaves the work to the workers, unless waking one would take about as long, or the system allows none. */
  #leave(): void {
    if (this.#backlog > BLOCKING_COST) {
      this.#allow(this.#threads);
      this.#workers.start(this.#helpers + 1);
      if (this.#workers.count > 0) return;
    }
    this.#drain(this.submitted);
  }

  #leaveSoon(): void {
    if (this.#isLeaving) return;
    this.#isLeaving = true;
    queueMicrotask(() => {
      this.#isLeaving = false;
      if (!this.#isOver(this.submitted)) this.#leave();
    });
  }

  #drain(jobs: number): void {
    this.#allow(this.#threads - 1);
    try {
      work(this.#words, W, 0, jobs | 0, (program) => this.#runs.get(program), canSleep);
    } catch (error) {
      fail(this.#words, W, String(error));
    }
    if (!this.hasReached(this.submitted)) this.#leaveSoon();
  }

  /** Fails the device if work is under way, since some of it may now never be done. */
  #abandon(reason: string): void {
    if (!this.hasReached(this.submitted)) fail(this.#words, W, reason);
  }

  #throwFailure(): void {
    if (!this.#failed) return;
    // A copy, since browsers decode no shared memory.
    const message = new Uint8Array(this.#words.buffer, 4 * W.message, W.messageBytes).slice();
    const [reason] = new TextDecoder().decode(message).split("\0", 1);
    throw new DeviceError(
      `The embedded device failed while it ran (${reason}), and its arrays are lost. Call reset() on it to use it again.`,
    );
  }
}
