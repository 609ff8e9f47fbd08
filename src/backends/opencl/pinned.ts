// Host memory that the driver has locked in place, so that the device reads and writes it at the speed of the bus.

import type { Connection } from "./connection.js";
import { CL } from "./constants.js";
import { create, type Handle } from "./driver.js";
import { Queue } from "./queue.js";

const pinnedBuffers = new WeakSet<ArrayBufferLike>();

const finalizers = new FinalizationRegistry<() => void>((unmap) => unmap());

export const isPinned = (data: Uint8Array): boolean => pinnedBuffers.has(data.buffer);

/** A queue of its own: mapping must not wait for kernels, and unmapping may come after the connection has closed. */
function withQueue<T>({ driver, context, hardware }: Connection, command: (queue: Handle) => T): T {
  const queue = new Queue(driver, context, hardware.handle);
  try {
    return command(queue.handle);
  } finally {
    queue.close();
  }
}

const unmapper = (connection: Connection, memory: Handle, pointer: Handle) => (): void => {
  try {
    withQueue(connection, (queue) => connection.driver.clEnqueueUnmapMemObject(queue, memory, pointer, 0, null, null));
  } catch {
    // The device has died, and there may be no caller to tell.
  }
  connection.driver.clReleaseMemObject(memory);
};

/** `view` must not be touched after `free`. */
export function allocatePinned(connection: Connection, bytes: number): { view: ArrayBuffer; free(): void } {
  const { driver, context } = connection;
  const flags = CL.CL_MEM_READ_WRITE | CL.CL_MEM_ALLOC_HOST_PTR;
  const memory = create(driver, "clCreateBuffer", context, flags, bytes, null);
  let pointer: Handle;
  try {
    const access = CL.CL_MAP_READ | CL.CL_MAP_WRITE;
    pointer = withQueue(connection, (queue) =>
      create(driver, "clEnqueueMapBuffer", queue, memory, 1, access, 0, bytes, 0, null, null),
    );
  } catch (error) {
    driver.clReleaseMemObject(memory);
    throw error;
  }
  const view = driver.koffi.view(pointer, bytes);
  pinnedBuffers.add(view);
  return { view, free: unmapper(connection, memory, pointer) };
}

/** Zeroed memory for a user. A view can't be detached, so it is freed only once nothing can reach it, even past a reset. */
export function lendPinned(connection: Connection, bytes: number): ArrayBuffer {
  const { view, free } = allocatePinned(connection, bytes);
  finalizers.register(view, free);
  new Uint8Array(view).fill(0);
  return view;
}
