// The embedded device: WebAssembly with 128-bit SIMD, on threads that share one memory.
import { nextTurn } from "#host/timers";
import type { Backend, DeviceFacts, Fence } from "../../device/backend.js";
import type { Block } from "../../device/gaps.js";
import { Builder } from "../../ir/builder.js";
import type { Kernel, Triple } from "../../ir/kernel.js";
import { toText } from "./assemble.js";
import { HEAP_START } from "./layout.js";
import { printKernel } from "./print.js";
import { compile, type Executable } from "./program.js";
import { Queue } from "./queue.js";

/** A buffer knows the points in the queue after which the host may read it and write it. */
export interface EmbeddedBuffer extends Block {
  lastWrite: number;
  lastUse: number;
}

const COPY_GROUP_BYTES = 64 * 1024;
/** An awaited read returns to the event loop after each slice, which takes a few milliseconds. */
const READ_SLICE_BYTES = 8 * 2 ** 20;

function copyKernel(): Kernel {
  const b = new Builder("copy");
  const [from, to, bytes] = [b.buffer("uint8", "read"), b.buffer("uint8", "write"), b.scalar("int64")];
  const start = b.groupId().cast("int64").times(COPY_GROUP_BYTES);
  const end = start.plus(COPY_GROUP_BYTES).min(bytes);
  const whole = end.and(-16);
  b.for(start, whole, 16, (i) => b.store(to, i, b.load(from, i, { lanes: 16 })));
  b.for(whole, end, 1, (i) => b.store(to, i, b.load(from, i)));
  return b.finish();
}

export class EmbeddedBackend implements Backend<EmbeddedBuffer, Executable> {
  readonly facts: DeviceFacts;
  #started: Queue | undefined;
  #copier: Executable | undefined;

  constructor(facts: DeviceFacts) {
    this.facts = facts;
  }

  get #queue(): Queue {
    this.#started ??= new Queue(this.facts.kind === "sequential" ? 0 : this.facts.computeUnits);
    return this.#started;
  }

  allocate(wanted: number): EmbeddedBuffer {
    const { address, bytes } = this.#queue.allocate(wanted);
    return { address, bytes, lastWrite: 0, lastUse: 0 };
  }

  free(buffer: EmbeddedBuffer): void {
    const queue = this.#queue;
    if (queue.hasReached(buffer.lastUse)) queue.heap.free(buffer);
    else queue.afterwards(() => queue.heap.free(buffer));
  }

  bytesOf({ address, bytes }: EmbeddedBuffer): Uint8Array {
    return this.#queue.heap.bytes.subarray(address, address + bytes);
  }

  /** The memory from which all buffers are cut. */
  get everything(): Uint8Array {
    return this.#queue.heap.bytes.subarray(HEAP_START);
  }

  canRecut(): boolean {
    return this.#queue.hasReached(this.#queue.submitted);
  }

  write(buffer: EmbeddedBuffer, byteOffset: number, data: Uint8Array): void {
    const queue = this.#queue;
    if (queue.hasReached(buffer.lastUse)) {
      queue.heap.bytes.set(data, buffer.address + byteOffset);
      return;
    }
    const staging = this.allocate(data.length);
    this.write(staging, 0, data);
    this.copy(staging, { ...buffer, address: buffer.address + byteOffset }, data.length);
    buffer.lastUse = buffer.lastWrite = queue.submitted;
    this.free(staging);
  }

  async read(buffer: EmbeddedBuffer, byteOffset: number, into: Uint8Array): Promise<void> {
    const queue = this.#queue;
    await queue.wait(buffer.lastWrite);
    for (let done = 0; done < into.length; done += READ_SLICE_BYTES) {
      if (done > 0) await nextTurn();
      const start = buffer.address + byteOffset + done;
      into.set(queue.heap.bytes.subarray(start, start + Math.min(READ_SLICE_BYTES, into.length - done)), done);
    }
  }

  readSync(buffer: EmbeddedBuffer, byteOffset: number, into: Uint8Array): void {
    const queue = this.#queue;
    queue.waitSync(buffer.lastWrite);
    const start = buffer.address + byteOffset;
    into.set(queue.heap.bytes.subarray(start, start + into.length));
  }

  copy(from: EmbeddedBuffer, to: EmbeddedBuffer, bytes: number): void {
    this.#copier ??= compile(copyKernel());
    this.launch(this.#copier, [Math.ceil(bytes / COPY_GROUP_BYTES), 1, 1], [from, to, bytes], false);
  }

  source(kernel: Kernel): string {
    return toText(printKernel(kernel).functions);
  }

  compile(kernel: Kernel): Executable {
    return compile(kernel);
  }

  discard(executable: Executable): void {
    this.#started?.discard(executable);
  }

  launch(executable: Executable, groups: Triple, args: readonly unknown[], timed: boolean): Fence | undefined {
    const queue = this.#queue;
    const before = queue.submitted;
    const fence = queue.launch(executable, groups, args, timed);
    if (queue.submitted === before) return fence;
    executable.parameters.forEach((parameter, position) => {
      const buffer = args[position] as EmbeddedBuffer | undefined;
      if (parameter.kind !== "memory" || !buffer) return;
      buffer.lastUse = queue.submitted;
      if (parameter.writable) buffer.lastWrite = queue.submitted;
    });
    return fence;
  }

  fence(): Fence {
    return this.#queue.fence();
  }

  reset(): void {
    this.#started?.close();
    this.#started = undefined;
  }
}
