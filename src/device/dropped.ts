// Finds the buffers of arrays that the program has dropped, without stopping it for long.

import { Claim, collectGarbage, collectIncrementally, collectsOnDemand, heapBytes, LiveSet } from "#host/collector";
import { nextTurn } from "#host/timers";
import { whenJobEnds } from "../core/job.js";

/** A full collection of a heap up to this size takes some 20 ms at most. */
const SMALL_HEAP_BYTES = 24 * 2 ** 20;
/** A program that never yields has stopped its own event loop. It gets a full collection once that costs less than the memory that it has taken since. */
const WORTH_A_STOP = { bytesPerHeapByte: 3, heapBytesPerBuffer: 2 ** 12 };
/** Looking through this many claims takes about a millisecond. */
const PAGE_CLAIMS = 1024;

/** However large the heap, no more than this waits for a full collection. */
const MAX_WAITING_BYTES = 2 ** 30;

const MAX_NURSERY = 32;

export interface Claimable {
  /** Undefined once it has been released. */
  readonly buffer: unknown;
}

interface Page<T> {
  readonly live: LiveSet<T>;
  subjects: T[];
}

const newPage = <T>(): Page<T> => ({ live: new LiveSet(), subjects: [] });

/** What has been allocated since one kind of collection last ran, and so may be garbage. */
export class AllocatedSinceGc {
  bytes = 0;
  buffers = 0;
  /** A collection that took longer than usual, as on a large heap, runs that much less often. */
  backoff = 1;
  readonly #usualMs: number;
  #recentMs = [0, 0, 0];

  constructor(usualMs: number) {
    this.#usualMs = usualMs;
  }

  add(bytes: number, buffers: number): void {
    this.bytes = Math.max(0, this.bytes + bytes);
    this.buffers = Math.max(0, this.buffers + buffers);
  }

  /** Runs the collection, and counts afresh. */
  resetBy(collect: () => void): void {
    const start = performance.now();
    collect();
    // The first few are slow, as they move all that start-up made, and say little about the next.
    this.#recentMs = [...this.#recentMs.slice(1), performance.now() - start];
    this.backoff = Math.max(1, Math.min(...this.#recentMs) / this.#usualMs);
    this.bytes = this.buffers = 0;
  }
}

/** Called before a full collection, to let go of whatever is held only in case it is still wanted. */
export const beforeFullCollection = new Set<() => void>();

export class DroppedBuffers<T extends Claimable> {
  readonly young = new AllocatedSinceGc(1);
  readonly all = new AllocatedSinceGc(8);
  /** How many times the usual amount may be allocated between young collections. */
  nursery = 1;
  #hasYielded = false;
  readonly #noteYield = (): void => {
    this.#hasYielded = true;
  };
  readonly #release: (subject: T) => void;
  /** The claims since the last young collection, and those that have lived through one. After two, V8 counts them as old. */
  #recent: Page<T>[] = [newPage(), newPage()];
  #old: Page<T>[] = [];
  #incremental: "idle" | "asked" | "running" = "idle";
  #steps: Promise<void> | undefined;
  /** What had piled up when a collection in steps was asked for. */
  #asked = { bytes: 0, buffers: 0 };

  constructor(release: (subject: T) => void) {
    this.#release = release;
  }

  /** Meanwhile a young collection takes some twenty times as long. */
  get isMarking(): boolean {
    return this.#incremental === "running";
  }

  /** What an await must wait for too, where nothing is collected while a program awaits only what is ready. */
  get pause(): Promise<void> | undefined {
    return collectsOnDemand || this.#incremental === "idle" ? undefined : this.#steps;
  }

  /** `subject` is released some time after nothing refers to the returned object any more. */
  claim(subject: T): object {
    const claim = new Claim(subject);
    this.#file(claim, this.#recent[0]);
    return claim;
  }

  /** A page has no such thing, and asks for a collection in steps instead. */
  collectYoung(): void {
    if (!collectsOnDemand) {
      this.young.resetBy(() => this.collectSoon(Infinity));
      return;
    }
    this.young.resetBy(() => {
      collectGarbage("young");
      const [newer, older] = this.#recent;
      this.#recent = [newPage(), newer];
      this.#sweep(newer);
      // The arrays of concurrent requests live through each other's collections, and are then lost to young ones.
      const isCrowded = this.#promote(older) > 0 && this.#hasYielded;
      this.nursery = isCrowded ? Math.min(2 * this.nursery, MAX_NURSERY) : Math.max(1, 0.95 * this.nursery);
      this.#hasYielded = false;
      whenJobEnds(this.#noteYield);
    });
  }

  /** Stops the thread, however large the heap. */
  collectAll(): void {
    this.all.resetBy(() => {
      for (const loosen of beforeFullCollection) loosen();
      collectGarbage("all");
      this.sweep();
    });
    this.#asked = { bytes: 0, buffers: 0 };
  }

  /** Collects everything now if that is quick, and else in steps, once the `bytes` that it may find are worth the heap's marking. */
  collectSoon(bytes: number): void {
    const heap = heapBytes();
    if (bytes < Math.min(heap / 2, MAX_WAITING_BYTES)) return;
    const isWorthAStop =
      this.all.bytes >= WORTH_A_STOP.bytesPerHeapByte * heap ||
      this.all.buffers * WORTH_A_STOP.heapBytesPerBuffer >= heap;
    if (collectsOnDemand && (heap <= SMALL_HEAP_BYTES || (this.#neverYields && isWorthAStop))) this.collectAll();
    else if (this.#incremental === "idle") this.#steps = this.#collectInSteps();
  }

  /** Releases what has been collected by now. */
  sweep(): void {
    for (const page of this.#recent) this.#sweep(page);
    for (const page of this.#old.splice(0)) this.#promote(page);
  }

  /** Many requests may run in one turn, so only a turn that takes as much again as had piled up counts as endless. */
  get #neverYields(): boolean {
    const { bytes, buffers } = this.#asked;
    return this.#incremental === "asked" && (this.all.bytes >= 2 * bytes || this.all.buffers >= 2 * buffers);
  }

  async #collectInSteps(): Promise<void> {
    this.#incremental = "asked";
    this.#asked = { bytes: this.all.bytes, buffers: this.all.buffers };
    await nextTurn();
    this.#incremental = "running";
    this.nursery = MAX_NURSERY;
    // A loop that has only now yielded may have had its full collection already.
    if (this.all.buffers > 0) {
      this.all.bytes = this.all.buffers = 0;
      for (const loosen of beforeFullCollection) loosen();
      await collectIncrementally().catch(() => {});
      for (const page of [...this.#recent, ...this.#old]) {
        this.#sweep(page);
        await nextTurn();
      }
      this.#old = this.#old.filter(({ subjects }) => subjects.length > 0);
    }
    this.#incremental = "idle";
  }

  #file(claim: Claim<T>, page: Page<T>): void {
    page.live.add(claim);
    // A loop that frees its own arrays sets off no collection, and must not grow the list.
    if (page.subjects.push(claim.subject) % (4 * PAGE_CLAIMS) === 0)
      page.subjects = page.subjects.filter(({ buffer }) => buffer !== undefined);
  }

  /** Releases the page's subjects whose claims are gone, and gives the other claims. */
  #sweep(page: Page<T>): Claim<T>[] {
    const held = page.subjects.filter(({ buffer }) => buffer !== undefined);
    const claims = held.length > 0 ? page.live.members() : [];
    const claimed = new Set(claims?.map(({ subject }) => subject) ?? held);
    for (const subject of held) if (!claimed.has(subject)) this.#release(subject);
    page.subjects = held.filter((subject) => claimed.has(subject));
    return claims?.filter(({ subject }) => subject.buffer !== undefined) ?? [];
  }

  /** Gives the number of claims that were left. */
  #promote(page: Page<T>): number {
    const claims = this.#sweep(page);
    for (const claim of claims) {
      if ((this.#old.at(-1)?.subjects.length ?? PAGE_CLAIMS) >= PAGE_CLAIMS) this.#old.push(newPage());
      this.#file(claim, this.#old[this.#old.length - 1]);
    }
    page.subjects = [];
    return claims.length;
  }
}
