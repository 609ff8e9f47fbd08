// A device's buffers. Freed ones are kept for reuse, and those of dropped arrays are taken back under pressure.
import { OutOfMemoryError } from "../core/errors.js";
import type { Backend } from "./backend.js";
import { collectGarbage, releaseWeakTargets } from "./collector.js";
import { counters } from "./counters.js";

const MIB = 2 ** 20;
/** How much may be handed out between two collections where device memory is the host's own. */
const HOST_SLACK_BYTES = 192 * MIB;
const SLACK_LEASES = 4096;
/** A collection that takes longer than this, as on a large heap, runs less often. */
const CHEAP_COLLECTION_MS = 8;
/** From this size a buffer is worth a finalizer, which frees it with no forced collection. */
const FINALIZED_BYTES = 64 * 1024;

export interface Lease {
  /** Undefined once the lease has ended. */
  buffer: unknown;
  readonly bytes: number;
  readonly owner: WeakRef<object> | undefined;
  /** Its place in the pool's list. */
  position: number;
}

/** Rounds up to one of 16 sizes for each power of two, which wastes 6% at most. */
function binOf(bytes: number): number {
  const step = bytes <= 4096 ? 256 : 2 ** (Math.floor(Math.log2(bytes)) - 4);
  return Math.ceil(bytes / step) * step;
}

export class Pool {
  readonly #backend: Backend;
  readonly #leases: Lease[] = [];
  /** By bin, the least recently filled first. */
  readonly #idle = new Map<number, unknown[]>();
  readonly #finalizers = new FinalizationRegistry<Lease>((lease) => this.release(lease));
  #leasedBytes = 0;
  #idleBytes = 0;
  #idleCount = 0;
  /** The least that was leased at any time since the last collection: what is above it may be garbage. */
  #floor = { bytes: 0, leases: 0 };
  #patience = 1;
  #weakReferences = 0;

  constructor(backend: Backend) {
    this.#backend = backend;
  }

  get inUse(): boolean {
    return this.#leases.length > 0;
  }

  /** With an `owner`, the lease also ends when that object is collected. */
  acquire(bytes: number, owner?: object): Lease {
    const bin = binOf(bytes);
    const buffer = this.#reuse(bin) ?? this.#obtain(bin);
    const lease: Lease = { buffer, bytes, owner: owner && new WeakRef(owner), position: this.#leases.length };
    this.#leases.push(lease);
    this.#leasedBytes += bytes;
    counters.bytesInUse += bytes;
    counters.peakBytes = Math.max(counters.peakBytes, counters.bytesInUse);
    if (owner) {
      if (bytes >= FINALIZED_BYTES) this.#finalizers.register(owner, lease);
      if (++this.#weakReferences % SLACK_LEASES === 0) releaseWeakTargets();
    }
    return lease;
  }

  release(lease: Lease): void {
    if (lease.buffer === undefined) return;
    const last = this.#leases.pop() as Lease;
    if (last !== lease) {
      this.#leases[lease.position] = last;
      last.position = lease.position;
    }
    const bin = binOf(lease.bytes);
    const idle = this.#idle.get(bin);
    if (idle) idle.push(lease.buffer);
    else this.#idle.set(bin, [lease.buffer]);
    lease.buffer = undefined;
    this.#idleBytes += bin;
    this.#idleCount++;
    this.#leasedBytes -= lease.bytes;
    counters.bytesInUse -= lease.bytes;
    this.#floor.bytes = Math.min(this.#floor.bytes, this.#leasedBytes);
    this.#floor.leases = Math.min(this.#floor.leases, this.#leases.length);
  }

  /** Ends the leases of owners that nothing refers to any more. */
  collect(): void {
    this.#patience = Math.max(1, collectGarbage() / CHEAP_COLLECTION_MS);
    for (const lease of this.#leases.filter(({ owner }) => owner && !owner.deref())) this.release(lease);
    this.#floor = { bytes: this.#leasedBytes, leases: this.#leases.length };
  }

  /** Runs `work`, and if memory runs out, runs it once more after giving back all that can be spared. */
  retrying<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof OutOfMemoryError)) throw error;
      this.collect();
      this.#trim(0, 0);
      return work();
    }
  }

  clear(): void {
    for (const lease of [...this.#leases]) this.release(lease);
    this.#trim(0, 0);
  }

  #reuse(bin: number): unknown {
    const buffer = this.#idle.get(bin)?.pop();
    if (buffer !== undefined) {
      this.#idleBytes -= bin;
      this.#idleCount--;
    }
    return buffer;
  }

  #obtain(bin: number): unknown {
    const { kind, memoryBytes, name } = this.#backend.facts;
    const usual = kind === "gpu" || kind === "accelerator" ? memoryBytes / 16 : HOST_SLACK_BYTES;
    const slackBytes = Math.min(usual * Math.min(this.#patience, 2), memoryBytes / 4);
    const slackLeases = SLACK_LEASES * this.#patience;
    const unprovenBytes = this.#leasedBytes - this.#floor.bytes;
    // A buffer of the right size may also be among older leases, but those are not worth a collection each time.
    if (unprovenBytes >= slackBytes || this.#leases.length - this.#floor.leases >= slackLeases) this.collect();
    const reused = this.#reuse(bin);
    if (reused !== undefined) return reused;
    this.#trim(slackBytes, slackLeases);
    return this.retrying(() => {
      // Some drivers allocate lazily and fail only later, so the bytes are counted here.
      if (this.#leasedBytes + this.#idleBytes + bin <= memoryBytes) return this.#backend.allocate(bin);
      const mib = (bytes: number): string => `${Math.ceil(bytes / MIB)} MiB`;
      throw new OutOfMemoryError(
        `${name} has no room for ${mib(bin)}: arrays hold ${mib(this.#leasedBytes)} of its ${mib(memoryBytes)}. ` +
          "Work in parts, or let go of some arrays.",
      );
    });
  }

  #trim(bytes: number, count: number): void {
    for (const [bin, buffers] of this.#idle) {
      if (this.#idleBytes <= bytes && this.#idleCount <= count) return;
      this.#idle.delete(bin);
      this.#idleBytes -= bin * buffers.length;
      this.#idleCount -= buffers.length;
      for (const buffer of buffers) this.#backend.free(buffer);
    }
  }
}
