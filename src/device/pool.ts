// A device's buffers. Freed ones are kept for reuse, and those of dropped arrays are taken back as new ones are needed.
import { collectsOnDemand } from "#host/collector";
import { ClarrayError, OutOfMemoryError } from "../core/errors.js";
import { showMiB } from "../core/shape.js";
import { type Backend, isGpuLike } from "./backend.js";
import { counters } from "./counters.js";
import { DroppedBuffers } from "./dropped.js";
import { binOf, IdleBuffers } from "./idle-buffers.js";

const MIB = 2 ** 20;
/**
 * How much may be handed out between two collections. A GPU can finish a kernel in less time than one takes, so it waits
 * for a share of its memory.
 */
const SLACK = {
  young: { hostBytes: 8 * MIB, gpuShare: 1 / 32, leases: 1024 },
  all: { hostBytes: 192 * MIB, gpuShare: 1 / 12, leases: 4096 },
};
/** That is a quarter of its memory. */
const GPU_SLACK_WHILE_MARKING = 8;
/** A kernel with a result this large is worth a collection when it is new. */
const LARGE_BYTES = 256 * 1024;
/** A GPU gets buffers ready for this many results of a submission. */
const MAX_RESTOCKED = 8;
/** Smaller buffers are too many to give back and ask for again. */
const RECUT_BYTES = 64 * 1024;
/** The most that routines' tables may take between calls, in bytes and as a share of the device's memory. */
const TABLES = { bytes: 64 * MIB, share: 1 / 32, count: 256 };

export interface Lease {
  /** Undefined once the lease has ended. */
  buffer: unknown;
  readonly bytes: number;
  readonly bin: number;
  /** Its place in the pool's list. */
  position: number;
}

export class Pool {
  readonly #backend: Backend;
  readonly #onGpu: boolean;
  readonly #leases: Lease[] = [];
  readonly #idle: IdleBuffers;
  readonly #dropped = new DroppedBuffers<Lease>((lease) => this.release(lease));
  /** Tables that no plan is using, the least recently used first. */
  readonly #tables = new Map<string, Pick<Lease, "buffer" | "bytes" | "bin">>();
  #tableBytes = 0;
  #leasedBytes = 0;
  /** The bins of what has been claimed in this submission, and in the one before. */
  #claimed: number[] = [];
  #claimedBefore: number[] = [];
  /** The count of compiles when the young generation was last emptied. */
  #compiles = 0;

  constructor(backend: Backend) {
    this.#backend = backend;
    this.#idle = new IdleBuffers(backend);
    this.#onGpu = isGpuLike(backend.facts.kind);
  }

  get inUse(): boolean {
    return this.#leases.length > 0;
  }

  get pause(): Promise<void> | undefined {
    return this.#dropped.pause;
  }

  /** Refuses what could not fit even if the device were empty. */
  checkFits(bytes: number): void {
    const { memoryBytes, name } = this.#backend.facts;
    if (bytes > memoryBytes)
      throw new OutOfMemoryError(
        `${name} has no room for ${showMiB(bytes)}: it has ${showMiB(memoryBytes)} in all. Work in parts.`,
      );
  }

  acquire(bytes: number): Lease {
    const bin = binOf(bytes, this.#backend.facts.maxBufferBytes);
    // A page's collection ends later. If it began only once no buffer was idle, each round would add to them.
    if (!collectsOnDemand) this.#collectYoungIfDue();
    return this.#lease(this.#idle.take(bin) ?? this.#obtain(bin), bytes, bin);
  }

  /** The table that was kept under `key`, if it is still there. */
  takeTable(key: string): Lease | undefined {
    const table = this.#tables.get(key);
    if (!table) return undefined;
    this.#tables.delete(key);
    this.#tableBytes -= table.bin;
    return this.#lease(table.buffer, table.bytes, table.bin);
  }

  /** Takes over a lease, unless it is too large, and keeps its contents for as long as there is room. */
  keepTable(key: string, lease: Lease): void {
    const room = Math.min(TABLES.bytes, TABLES.share * this.#backend.facts.memoryBytes);
    if (lease.bin > room) return;
    this.#tables.set(key, { ...lease });
    this.#tableBytes += lease.bin;
    this.#end(lease);
    this.#trimTables(room);
  }

  #trimTables(room: number): void {
    for (const key of this.#tables.keys()) {
      if (this.#tableBytes <= room && this.#tables.size <= TABLES.count) return;
      this.release(this.takeTable(key) as Lease);
    }
  }

  #lease(buffer: unknown, bytes: number, bin: number): Lease {
    const lease: Lease = { buffer, bytes, bin, position: 0 };
    lease.position = this.#leases.push(lease) - 1;
    this.#account(bytes, 1);
    counters.peakBytes = Math.max(counters.peakBytes, counters.bytesInUse);
    return lease;
  }

  /** From now on the lease also ends when nothing refers to the returned object any more. */
  claim(lease: Lease): object {
    if (this.#claimed.length < MAX_RESTOCKED) this.#claimed.push(lease.bin);
    return this.#dropped.claim(lease);
  }

  release(lease: Lease): void {
    if (lease.buffer === undefined) return;
    this.#idle.put(lease.bin, lease.buffer);
    this.#end(lease);
  }

  #end(lease: Lease): void {
    const last = this.#leases.pop() as Lease;
    if (last !== lease) {
      this.#leases[lease.position] = last;
      last.position = lease.position;
    }
    lease.buffer = undefined;
    this.#account(-lease.bytes, -1);
  }

  /**
   * Ends a submission. There is at most one young collection for each, since a result that lives through two is no longer
   * young. A GPU's is here, while the device is busy; a CPU's is when the next submission first lacks a buffer.
   */
  submitted(): void {
    if (this.#onGpu) this.#restock();
    this.#claimedBefore = this.#claimed;
    this.#claimed = [];
  }

  /** Ends the leases whose claims have been collected by now. */
  sweep(): void {
    this.#dropped.sweep();
  }

  /** Runs `work`, and if memory runs out, runs it once more after giving back all that can be spared. */
  retrying<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof OutOfMemoryError)) throw error;
      this.#dropped.collectAll();
      this.#trimTables(0);
      this.#idle.trim(0, 0);
      return work();
    }
  }

  clear(): void {
    this.#trimTables(0);
    for (const lease of [...this.#leases]) this.release(lease);
    this.#idle.trim(0, 0);
  }

  #account(bytes: number, leases: number): void {
    this.#leasedBytes += bytes;
    counters.bytesInUse += bytes;
    this.#dropped.young.add(bytes, leases);
    this.#dropped.all.add(bytes, leases);
  }

  #slackBytes({ hostBytes, gpuShare }: typeof SLACK.all): number {
    return this.#onGpu ? gpuShare * this.#backend.facts.memoryBytes : hostBytes;
  }

  /** Gets ready for a submission like this one. */
  #restock(): void {
    const claimed = this.#claimed;
    for (let k = 0; k < claimed.length; k++) {
      const bin = claimed[k];
      if (bin >= LARGE_BYTES && this.#compiles < counters.compiles && !this.#dropped.isMarking) this.#emptyYoung();
      const needed = claimed.filter((each) => each === bin).length;
      const lacks = (): boolean => this.#idle.countOf(bin) < needed;
      if (lacks()) this.#collectYoungIfDue();
      if (bin === this.#claimedBefore[k] && lacks()) this.#allocateAhead(bin);
    }
  }

  #allocateAhead(bin: number): void {
    if (this.#leasedBytes + this.#idle.bytes + bin > this.#backend.facts.memoryBytes / 2) return;
    try {
      this.#idle.put(bin, this.#backend.allocate(bin));
    } catch (error) {
      // If the buffer is needed after all, that allocation reports the failure.
      if (!(error instanceof ClarrayError)) throw error;
    }
  }

  #collectYoungIfDue(): void {
    const { bytes, buffers, backoff } = this.#dropped.young;
    if (buffers >= SLACK.young.leases * backoff || bytes >= this.#youngSlackBytes) this.#dropped.collectYoung();
  }

  get #youngSlackBytes(): number {
    const { young, nursery, isMarking } = this.#dropped;
    if (!collectsOnDemand) return this.#slackBytes(SLACK.all) / 2;
    if (!this.#onGpu) return this.#slackBytes(SLACK.young) * Math.max(young.backoff, nursery);
    // However slow, a young collection must be due before a full one is.
    return this.#slackBytes(SLACK.young) * (isMarking ? GPU_SLACK_WHILE_MARKING : Math.min(young.backoff, 2));
  }

  /** A new kernel's IR takes two collections, of a millisecond each, to move. They belong with its build, not in a loop. */
  #emptyYoung(): void {
    this.#compiles = counters.compiles;
    this.#dropped.collectYoung();
    this.#dropped.collectYoung();
  }

  #obtain(bin: number): unknown {
    const { memoryBytes, name } = this.#backend.facts;
    const { all, young } = this.#dropped;
    const slackBytes = Math.min(this.#slackBytes(SLACK.all) * Math.min(all.backoff, 2), memoryBytes / 4);
    const slackLeases = SLACK.all.leases * all.backoff;
    // A plan that may fail claims its fault records ahead of its results. They have the smallest bin.
    if (!this.#onGpu && this.#claimed.every((own) => own === binOf(1))) this.#collectYoungIfDue();
    // What the next young collection will look at is no reason for a full one.
    const oldBytes = all.bytes - (this.#onGpu ? 0 : Math.min(young.bytes, this.#youngSlackBytes));
    if (this.#idle.countOf(bin) === 0 && (oldBytes >= slackBytes || all.buffers >= slackLeases))
      this.#dropped.collectSoon(all.buffers >= slackLeases ? Infinity : oldBytes);
    const reused = this.#idle.take(bin);
    if (reused !== undefined) return reused;
    // Memory that has been used before costs far less than the first touch of new pages.
    const recuts = bin >= RECUT_BYTES && this.#backend.canRecut?.();
    this.#idle.trim(Math.min(slackBytes, recuts ? this.#idle.bytes - bin : Infinity), slackLeases);
    return this.retrying(() => {
      // Some drivers allocate lazily and fail only later, so the bytes are counted here.
      if (this.#leasedBytes + this.#tableBytes + this.#idle.bytes + bin <= memoryBytes)
        return this.#backend.allocate(bin);
      throw new OutOfMemoryError(
        `${name} has no room for ${showMiB(bin)}: arrays hold ${showMiB(this.#leasedBytes)} of its ${showMiB(memoryBytes)}. ` +
          "Work in parts, or let go of some arrays.",
      );
    });
  }
}
