// A device's context and main queue, from first use until `reset`.
import { CL } from "./constants.js";
import { create, type Driver, type Handle, words } from "./driver.js";
import type { Hardware } from "./inspect.js";
import { Queue } from "./queue.js";

/** A `cl_mem`. It is an object so that a new buffer at an old address is not taken for the old one. */
export interface DeviceBuffer {
  readonly handle: Handle;
}

/** How long `halt` lets work finish, and then how long it waits after raising the stop flag. */
const GRACE_MS = 250;
const STOPPING_MS = 2000;
const ABANDONED_POLL_MS = 500;
/** A CPU's driver works on host memory in place if that starts a page. */
const PAGE_BYTES = 4096;

export class Connection {
  readonly hardware: Hardware;
  readonly driver: Driver;
  readonly context: Handle;
  readonly queue: Queue;
  closed = false;
  #stopFlag: (DeviceBuffer & { readonly memory: Uint8Array }) | undefined;
  /** While abandoned work runs, what is to be released after it. A driver may block in a release until then. */
  #postponed: (() => void)[] | undefined;

  constructor(hardware: Hardware) {
    const { driver, libc, handle } = hardware;
    this.hardware = hardware;
    this.driver = driver;
    this.context = libc.starting(() => create(driver, "clCreateContext", null, 1, words(handle), null, null));
    try {
      this.queue = libc.starting(() => new Queue(driver, this.context, handle, !hardware.discrete));
    } catch (error) {
      driver.clReleaseContext(this.context);
      throw error;
    }
  }

  /** What `stopRequested` reads. */
  get stopFlag(): DeviceBuffer {
    if (!this.#stopFlag) {
      const pages = new ArrayBuffer(2 * PAGE_BYTES);
      const memory = new Uint8Array(pages, Number(-this.driver.koffi.address(pages) & BigInt(PAGE_BYTES - 1)));
      const flags = CL.CL_MEM_READ_WRITE | CL.CL_MEM_USE_HOST_PTR;
      const handle = create(this.driver, "clCreateBuffer", this.context, flags, PAGE_BYTES, memory);
      this.#stopFlag = { handle, memory };
    }
    return this.#stopFlag;
  }

  get hasAbandonedWork(): boolean {
    return this.#postponed !== undefined;
  }

  /** Ends the queued work or, since OpenCL can't cancel any, leaves it to run with no one waiting. */
  halt(): void {
    if (this.queue.endsWithin(GRACE_MS)) return;
    this.queue.abandoned = true;
    this.#stopFlag?.memory.fill(1);
    if (this.queue.endsWithin(STOPPING_MS)) return;
    const postponed: (() => void)[] = [];
    this.#postponed = postponed;
    // The timer also keeps alive the host memory that the work may yet touch.
    const timer = setInterval(() => {
      if (!this.queue.endsWithin(0)) return;
      clearInterval(timer);
      this.#postponed = undefined;
      for (const release of postponed) release();
    }, ABANDONED_POLL_MS).unref();
  }

  /** Runs `release` now, or once abandoned work has ended. */
  release(release: () => void): void {
    if (this.#postponed) this.#postponed.push(release);
    else release();
  }

  close(): void {
    this.closed = true;
    this.release(() => {
      this.queue.close();
      if (this.#stopFlag) this.driver.clReleaseMemObject(this.#stopFlag.handle);
      this.driver.clReleaseContext(this.context);
    });
  }
}
