// The device's heap and its in-order queue. Dispatches gather in a batch, which is submitted when it is full, when something
// waits for it, or when the program yields.
import { DeviceError, OutOfMemoryError } from "../../core/errors.js";
import { whenJobEnds } from "../../core/job.js";
import { roundUp, showMiB } from "../../core/shape.js";
import type { Fence } from "../../device/backend.js";
import { type Block, Gaps } from "../../device/gaps.js";
import { Call, type Connection } from "./connection.js";
import type { Batch } from "./driver.js";
import { ALIGNMENT, ARGUMENT_BYTES, BATCH_BYTES, MAX_BINDINGS } from "./layout.js";

/** The heap starts with a count of batches, and then a range for each binding of an empty array. */
export const RESERVED_BYTES = (1 + MAX_BINDINGS) * ALIGNMENT;
const HEAP_STEP_BYTES = 2 ** 24;
/** A larger read gets a batch of its own, since it would distort the times of the launches. */
const JOINED_READ_BYTES = 2 ** 16;

const now = (): number => performance.timeOrigin + performance.now();

export interface HeapBuffer extends Block {
  /** The last batch that uses it. */
  lastUse: number;
}

/** A batch, from the time at which it is begun. */
class BatchFence implements Fence {
  readonly serial: number;
  submission: Call<"submit"> | undefined;
  submittedMs = 0;
  /** For a wait that can't see the reply. */
  #seenEndMs: number | undefined;
  readonly #queue: Queue;

  constructor(queue: Queue, serial: number) {
    this.#queue = queue;
    this.serial = serial;
  }

  get #submitted(): Call<"submit"> {
    if (!this.submission) this.#queue.submit();
    return this.submission as Call<"submit">;
  }

  get done(): boolean {
    return this.#seenEndMs !== undefined || this.#submitted.poll() !== undefined;
  }

  get startMs(): number {
    return this.submission?.value?.startMs ?? this.submittedMs;
  }

  get endMs(): number {
    return this.#seenEndMs ?? this.submission?.value?.endMs ?? this.submittedMs;
  }

  async wait(): Promise<void> {
    await this.#submitted.replied;
    this.#queue.throwFailure();
  }

  waitSync(): void {
    if (!this.#submitted.block() && this.#seenEndMs === undefined) {
      this.#queue.readSync(0, new Uint8Array());
      this.#seenEndMs = now();
    }
    this.#queue.throwFailure();
  }
}

export class Queue {
  readonly connection: Connection;
  heapBytes = 0;
  /** Queues a kernel that adds 1 to the heap's first word. */
  countBatch: (() => void) | undefined;
  readonly #name: string;
  readonly #limit: number;
  readonly #gaps: Gaps;
  readonly #args = new Uint32Array(BATCH_BYTES / 4);
  #used = 0;
  #dispatches: number[][] = [];
  #batch = new BatchFence(this, 1);
  #previous: BatchFence | undefined;
  /** The last batch that uses memory which has been freed. */
  #freedUse = 0;
  #discarded: number[] = [];
  #failure: string | undefined;
  readonly #flushLater = (): void => this.flush();

  constructor(connection: Connection, name: string, memoryBytes: number) {
    this.connection = connection;
    this.#name = name;
    this.#limit = RESERVED_BYTES + memoryBytes;
    this.#gaps = new Gaps({ address: RESERVED_BYTES, bytes: memoryBytes });
    this.#reach(RESERVED_BYTES);
  }

  readonly fail = (reason: string): void => {
    this.#failure ??= reason;
  };

  throwFailure(): void {
    const reason = this.connection.loss ?? this.#failure;
    if (reason === undefined) return;
    throw new DeviceError(
      `${this.#name} failed (${reason.split("\n")[0]}), and its arrays are lost. Call reset() on it to use it again.`,
    );
  }

  allocate(wanted: number): HeapBuffer {
    this.throwFailure();
    const block = this.#gaps.take(roundUp(wanted, ALIGNMENT));
    if (!block) throw this.#noRoom(wanted);
    try {
      this.#reach(block.address + block.bytes);
    } catch (error) {
      this.#gaps.giveBack(block);
      throw error;
    }
    return { ...block, lastUse: this.#freedUse };
  }

  free(buffer: HeapBuffer): void {
    this.#freedUse = Math.max(this.#freedUse, buffer.lastUse);
    this.#gaps.giveBack(buffer);
  }

  /** A write goes ahead of the batch that is still open. */
  write({ address, lastUse }: HeapBuffer, byteOffset: number, data: Uint8Array): void {
    if (lastUse === this.#batch.serial) this.flush();
    const padded = new Uint8Array(roundUp(data.length, 4));
    padded.set(data);
    this.connection.call("write", [address + byteOffset, padded]);
  }

  async read(address: number, bytes: number): Promise<Uint8Array> {
    const calls = this.#startRead(address, bytes);
    await Promise.all(calls.map((call) => call?.replied));
    return this.#bytesRead(calls[0], address, bytes);
  }

  readSync(address: number, into: Uint8Array): void {
    const { canvas } = this.connection;
    if (!canvas) {
      const calls = this.#startRead(address, into.length);
      for (const call of calls) call?.block();
      into.set(this.#bytesRead(calls[0], address, into.length));
      return;
    }
    this.flush();
    this.throwFailure();
    for (let done = 0; done === 0 || done < into.length; done += canvas.maxBytes) {
      const data = canvas.readNow(address + done, Math.min(canvas.maxBytes, into.length - done));
      // The news that a batch was refused could only arrive later.
      const count = new DataView(data.buffer).getUint32(0, true);
      if (count !== (this.#batch.serial - 1) >>> 0) this.fail("it refused a launch");
      this.throwFailure();
      into.set(data.subarray(4), done);
    }
  }

  /** `dispatch` has all that `Batch` lists after the place of the arguments. */
  add(pipeline: number, args: Uint32Array, dispatch: readonly number[], buffers: readonly HeapBuffer[]): void {
    this.#args.set(args, this.#used);
    this.#dispatches.push([pipeline, 4 * this.#used, ...dispatch]);
    this.#used += roundUp(args.length, ALIGNMENT / 4);
    for (const buffer of buffers) buffer.lastUse = this.#batch.serial;
    whenJobEnds(this.#flushLater);
  }

  /** Comes before `add`. It leaves room for the count of batches too. */
  makeRoom(): void {
    if (4 * this.#used + ARGUMENT_BYTES + ALIGNMENT > BATCH_BYTES) this.flush();
  }

  discard(pipeline: number): void {
    if (this.#dispatches.length > 0) this.#discarded.push(pipeline);
    else this.connection.call("discard", [pipeline]);
  }

  fence(): BatchFence {
    return this.#dispatches.length > 0 ? this.#batch : (this.#previous ?? this.#batch);
  }

  flush(): void {
    if (this.#dispatches.length > 0) this.submit();
  }

  /** Ends the open batch, even if it is empty. */
  submit(read?: Batch["read"]): Call<"submit"> {
    this.countBatch?.();
    const batch = { args: this.#args.slice(0, this.#used), dispatches: this.#dispatches, read };
    this.#previous = this.#batch;
    this.#previous.submittedMs = now();
    const submission = new Call(this.connection, "submit", [batch], this.fail);
    this.#previous.submission = submission;
    this.#batch = new BatchFence(this, this.#previous.serial + 1);
    this.#dispatches = [];
    this.#used = 0;
    for (const pipeline of this.#discarded.splice(0)) this.discard(pipeline);
    return submission;
  }

  close(): void {
    this.flush();
    this.countBatch = undefined;
    this.connection.call("clear", []);
  }

  #noRoom(bytes: number): OutOfMemoryError {
    return new OutOfMemoryError(
      `${this.#name} has no room for ${showMiB(bytes)}. Work in parts, or let go of some arrays.`,
    );
  }

  #reach(end: number): void {
    if (end <= this.heapBytes) return;
    for (const wanted of [Math.max(end, 2 * this.heapBytes), end]) {
      const bytes = Math.min(roundUp(wanted, HEAP_STEP_BYTES), this.#limit);
      const growth = new Call(this.connection, "grow", [bytes], this.connection.canvas && this.fail);
      if (growth.block()?.error !== undefined) continue;
      this.heapBytes = bytes;
      return;
    }
    throw this.#noRoom(end - this.heapBytes);
  }

  /** Gives the batch that reads, and the one before it, whose news of a failure might come later. */
  #startRead(address: number, bytes: number): [Call<"submit">, Call<"submit"> | undefined] {
    if (bytes > JOINED_READ_BYTES) this.flush();
    const earlier = this.#previous?.submission;
    // Copies start and end at whole words.
    const ahead = address % 4;
    return [this.submit([address - ahead, roundUp(ahead + bytes, 4)]), earlier];
  }

  #bytesRead({ value }: Call<"submit">, address: number, bytes: number): Uint8Array {
    this.throwFailure();
    const { data = new ArrayBuffer(0) } = value;
    // The batch's fence may live on.
    value.data = undefined;
    return new Uint8Array(data, address % 4, bytes);
  }
}
