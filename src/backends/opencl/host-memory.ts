// A CPU's driver works on the host's own memory. So its buffers are cut from a WebAssembly heap, where the calling thread
// can run small work itself: the driver would take a second to build each kernel, and longer to launch it than to run it.
import { discardPages } from "#host/pages";
import { OutOfMemoryError } from "../../core/errors.js";
import type { Fence } from "../../device/backend.js";
import type { Triple } from "../../ir/kernel.js";
import { EmbeddedBackend, type EmbeddedBuffer } from "../wasm/backend.js";
import type { Executable } from "../wasm/program.js";
import type { Connection, DeviceBuffer } from "./connection.js";
import { CL } from "./constants.js";
import { create, type Handle } from "./driver.js";
import { outliveThread } from "./outlive-thread.js";

/** The heap never shrinks, so larger arrays are left to the driver. */
const MAX_BYTES = { buffer: 2 ** 28, all: 2 ** 30 };

export class HostBuffer implements DeviceBuffer {
  readonly block: EmbeddedBuffer;
  /** Whether the driver's queue may still use it. */
  isBusy = false;
  created: Handle | undefined;
  readonly #memory: HostMemory;

  constructor(memory: HostMemory, block: EmbeddedBuffer) {
    this.#memory = memory;
    this.block = block;
  }

  /** Whoever asks is about to queue work on it. */
  get handle(): Handle {
    return this.#memory.lend(this);
  }
}

export class HostMemory {
  readonly embedded: EmbeddedBackend;
  readonly #connection: Connection;
  #letGo: (() => void) | undefined;
  #bytes = 0;
  #busy: HostBuffer[] = [];
  /** Freed while they were busy. */
  #leaving: HostBuffer[] = [];

  private constructor(connection: Connection) {
    this.#connection = connection;
    this.embedded = new EmbeddedBackend({ ...connection.hardware.facts, kind: "sequential" });
  }

  /** Undefined if the driver keeps a copy of its own, as OpenCL allows. */
  static open(connection: Connection): HostMemory | undefined {
    const memory = new HostMemory(connection);
    const probe = memory.allocate(1);
    if (!probe) return undefined;
    try {
      return memory.#driverSeesWrites(probe) ? memory : undefined;
    } finally {
      memory.free(probe);
    }
  }

  #driverSeesWrites(buffer: HostBuffer): boolean {
    const { driver, queue } = this.#connection;
    const [handle, seen] = [this.#handleOf(buffer), new Uint8Array(1)];
    const read = (): void =>
      queue.drained(
        "clEnqueueReadBuffer",
        driver.clEnqueueReadBuffer(queue.handle, handle, 1, 0, 1, seen, 0, null, null),
      );
    read();
    this.embedded.write(buffer.block, 0, Uint8Array.of(1));
    read();
    return seen[0] === 1;
  }

  /** Undefined if there is no room. */
  allocate(bytes: number): HostBuffer | undefined {
    this.#look();
    if (bytes > MAX_BYTES.buffer || this.#bytes + bytes > MAX_BYTES.all) return undefined;
    try {
      const buffer = new HostBuffer(this, this.embedded.allocate(bytes));
      this.#bytes += buffer.block.bytes;
      return buffer;
    } catch (error) {
      if (error instanceof OutOfMemoryError) return undefined;
      throw error;
    }
  }

  free(buffer: HostBuffer): void {
    if (!this.isIdle(buffer)) {
      this.#leaving.push(buffer);
      return;
    }
    if (buffer.created) this.#connection.driver.clReleaseMemObject(buffer.created);
    this.#bytes -= buffer.block.bytes;
    this.embedded.free(buffer.block);
  }

  /** From the first loan on, the driver may be at work here when the thread ends. */
  lend(buffer: HostBuffer): Handle {
    const handle = this.#handleOf(buffer);
    this.#letGo ??= outliveThread(this.embedded.bytesOf(buffer.block).buffer);
    if (!buffer.isBusy) this.#busy.push(buffer);
    buffer.isBusy = true;
    return handle;
  }

  #handleOf(buffer: HostBuffer): Handle {
    const { driver, context } = this.#connection;
    const flags = CL.CL_MEM_READ_WRITE | CL.CL_MEM_USE_HOST_PTR;
    buffer.created ??= create(
      driver,
      "clCreateBuffer",
      context,
      flags,
      buffer.block.bytes,
      this.embedded.bytesOf(buffer.block),
    );
    return buffer.created;
  }

  /** Whether the host may use the buffer now. */
  isIdle(buffer: DeviceBuffer): buffer is HostBuffer {
    if (!(buffer instanceof HostBuffer)) return false;
    if (buffer.isBusy) this.#look();
    return !buffer.isBusy;
  }

  /** Runs a kernel here and now, once the driver is done with its buffers, all of which must be in this memory. */
  run(executable: Executable, groups: Triple, args: readonly unknown[], timed: boolean): Fence | undefined {
    const { queue } = this.#connection;
    if (args.some((arg) => arg instanceof HostBuffer && !this.isIdle(arg))) {
      queue.fence().waitSync();
      this.#look();
    }
    const own = this.embedded.launch(
      executable,
      groups,
      args.map((arg) => (arg instanceof HostBuffer ? arg.block : arg)),
      timed,
    );
    if (!own || queue.idle) return own;
    // A fence also stands for all earlier work.
    const earlier = queue.fence();
    return {
      startMs: own.startMs,
      endMs: own.endMs,
      get done() {
        return earlier.done;
      },
      wait: () => earlier.wait(),
      waitSync: () => earlier.waitSync(),
    };
  }

  /** Comes after the queue has ended. */
  close(): void {
    this.#release();
    this.#letGo?.();
    const { everything } = this.embedded;
    this.embedded.reset();
    // A worker can't call off `outliveThread`.
    discardPages(everything);
  }

  #look(): void {
    if (this.#busy.length > 0 && this.#connection.queue.idle) this.#release();
  }

  #release(): void {
    for (const buffer of this.#busy) buffer.isBusy = false;
    const leaving = this.#leaving;
    [this.#busy, this.#leaving] = [[], []];
    for (const buffer of leaving) this.free(buffer);
  }
}
