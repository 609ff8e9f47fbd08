// Moves bytes between the host and a device. Large transfers over a bus go through pinned chunks, so that copying one
// chunk overlaps with sending the next.

import { setImmediate } from "node:timers/promises";
import { preferHugePages } from "#host/pages";
import { DeviceError } from "../../core/errors.js";
import type { Fence } from "../../device/backend.js";
import type { Connection, DeviceBuffer } from "./connection.js";
import { allocatePinned, isPinned } from "./pinned.js";
import { Queue } from "./queue.js";

const CHUNK_BYTES = 4 << 20;
/** Below this, the driver's own staging is as fast. */
const STAGED_BYTES = 1 << 20;
/** How far uploads may run ahead of a busy device before they wait. */
const UPLOAD_CHUNKS = 16;
/** An awaited download gives the event loop a turn after each slice. */
const SLICE_BYTES = 32 << 20;

type Transfer = "clEnqueueReadBuffer" | "clEnqueueWriteBuffer";

interface Chunk {
  readonly memory: Uint8Array;
  free(): void;
  fence?: Fence;
}

export class Transfers {
  readonly #connection: Connection;
  /** The least recently used first. */
  readonly #uploadChunks: Chunk[] = [];
  readonly #downloadChunks: Chunk[] = [];
  /** Lets an awaited download overlap with kernels that were queued after it. */
  #sideQueue: Queue | undefined;
  /** Private copies of data that the device has yet to read, oldest first. */
  readonly #copies: { fence: Fence; bytes: number }[] = [];
  #copiedBytes = 0;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  write(buffer: DeviceBuffer, offset: number, data: Uint8Array): void {
    const { queue, hardware } = this.#connection;
    const staged = hardware.discrete && data.length >= STAGED_BYTES;
    if (queue.idle && (!staged || isPinned(data))) {
      this.#finish("clEnqueueWriteBuffer", queue, buffer, offset, data);
    } else if (staged) {
      for (let start = 0; start < data.length; start += CHUNK_BYTES) {
        const part = data.subarray(start, start + CHUNK_BYTES);
        const chunk = this.#nextUploadChunk();
        const staging = chunk.memory.subarray(0, part.length);
        staging.set(part);
        chunk.fence = this.#start("clEnqueueWriteBuffer", queue, buffer, offset + start, staging);
      }
    } else this.#writeCopy(buffer, offset, data);
  }

  readSync(buffer: DeviceBuffer, offset: number, into: Uint8Array): void {
    preferHugePages(into);
    this.#readOn(this.#connection.queue, buffer, offset, into);
  }

  async read(buffer: DeviceBuffer, offset: number, into: Uint8Array): Promise<void> {
    const { driver, context, queue, hardware } = this.#connection;
    preferHugePages(into);
    if (!hardware.discrete) return this.#start("clEnqueueReadBuffer", queue, buffer, offset, into).wait();
    // Over a bus, a read into ordinary memory may block although it was asked not to.
    await queue.fence().wait();
    for (let start = 0; start < into.length; start += SLICE_BYTES) {
      if (start > 0) await setImmediate();
      if (this.#connection.closed)
        throw new DeviceError(`${hardware.facts.name} was reset while an array was being read.`);
      this.#sideQueue ??= new Queue(driver, context, hardware.handle);
      this.#readOn(this.#sideQueue, buffer, offset + start, into.subarray(start, start + SLICE_BYTES));
    }
  }

  close(): void {
    this.#sideQueue?.close();
    this.#connection.queue.finish();
    for (const chunk of [...this.#uploadChunks, ...this.#downloadChunks]) chunk.free();
  }

  /** Blocks until the transfer, and all before it in the queue, has ended. */
  #finish(call: Transfer, queue: Queue, buffer: DeviceBuffer, offset: number, host: Uint8Array): void {
    const transfer = this.#connection.driver[call];
    queue.drained(call, transfer(queue.handle, buffer.handle, 1, offset, host.length, host, 0, null, null));
  }

  #start(call: Transfer, queue: Queue, buffer: DeviceBuffer, offset: number, host: Uint8Array): Fence {
    const transfer = this.#connection.driver[call];
    // A tiny typed array lives on V8's heap, where it may move, until its buffer is asked for.
    const held = host.buffer;
    return queue.fenced(
      call,
      (event) => transfer(queue.handle, buffer.handle, 0, offset, host.length, host, 0, null, event),
      { held },
    );
  }

  #writeCopy(buffer: DeviceBuffer, offset: number, data: Uint8Array): void {
    const copies = this.#copies;
    while (copies.length > 0 && (copies[0].fence.done || this.#copiedBytes > UPLOAD_CHUNKS * CHUNK_BYTES)) {
      const [{ fence, bytes }] = copies.splice(0, 1);
      this.#copiedBytes -= bytes;
      fence.waitSync();
    }
    const fence = this.#start("clEnqueueWriteBuffer", this.#connection.queue, buffer, offset, new Uint8Array(data));
    copies.push({ fence, bytes: data.length });
    this.#copiedBytes += data.length;
  }

  #newChunk(): Chunk {
    const { view, free } = allocatePinned(this.#connection, CHUNK_BYTES);
    return { memory: new Uint8Array(view), free };
  }

  #nextUploadChunk(): Chunk {
    const chunks = this.#uploadChunks;
    const reusable = chunks.length >= UPLOAD_CHUNKS || (chunks.length > 0 && chunks[0].fence?.done !== false);
    const chunk = reusable ? (chunks.shift() as Chunk) : this.#newChunk();
    chunks.push(chunk);
    chunk.fence?.waitSync();
    return chunk;
  }

  #readOn(queue: Queue, buffer: DeviceBuffer, offset: number, into: Uint8Array): void {
    const { hardware } = this.#connection;
    if (!hardware.discrete || into.length < STAGED_BYTES || isPinned(into)) {
      this.#finish("clEnqueueReadBuffer", queue, buffer, offset, into);
      return;
    }
    const chunks = this.#downloadChunks;
    while (chunks.length < 2) chunks.push(this.#newChunk());
    const fetch = (start: number): { part: Uint8Array; fence: Fence } => {
      const part = chunks[(start / CHUNK_BYTES) % 2].memory.subarray(0, Math.min(CHUNK_BYTES, into.length - start));
      return { part, fence: this.#start("clEnqueueReadBuffer", queue, buffer, offset + start, part) };
    };
    let next = fetch(0);
    for (let start = 0; start < into.length; start += CHUNK_BYTES) {
      const { part, fence } = next;
      if (start + CHUNK_BYTES < into.length) next = fetch(start + CHUNK_BYTES);
      fence.waitSync();
      into.set(part, start);
    }
  }
}
