// A device's context and main queue, from first use until `reset`.
import { create, type Driver, type Handle, words } from "./driver.js";
import type { Hardware } from "./inspect.js";
import { Queue } from "./queue.js";

/** A `cl_mem`. It is an object so that a new buffer at an old address is not taken for the old one. */
export interface DeviceBuffer {
  readonly handle: Handle;
}

export class Connection {
  readonly hardware: Hardware;
  readonly driver: Driver;
  readonly context: Handle;
  readonly queue: Queue;
  closed = false;

  constructor(hardware: Hardware) {
    this.hardware = hardware;
    this.driver = hardware.driver;
    this.context = create(this.driver, "clCreateContext", null, 1, words(hardware.handle), null, null);
    try {
      this.queue = new Queue(this.driver, this.context, hardware.handle, !hardware.discrete);
    } catch (error) {
      this.driver.clReleaseContext(this.context);
      throw error;
    } finally {
      hardware.libc.restoreSignals();
    }
  }

  close(): void {
    this.closed = true;
    this.queue.close();
    this.driver.clReleaseContext(this.context);
  }
}
