// Host memory that the driver has locked in place, so that the device reads and writes it at the speed of the bus.
import { CL } from "./constants.js";
import { create, type Handle } from "./driver.js";
import { Queue } from "./queue.js";
import type { Session } from "./session.js";

const pinnedBuffers = new WeakSet<ArrayBufferLike>();

// A view can't be detached, so its memory is unmapped only once nothing can reach it, even past a reset.
const finalizers = new FinalizationRegistry<() => void>((unmap) => unmap());

export const isPinned = (data: Uint8Array): boolean => pinnedBuffers.has(data.buffer);

export function allocatePinned({ driver, context, hardware }: Session, bytes: number): ArrayBuffer {
  const memory = create(
    driver,
    "clCreateBuffer",
    context,
    CL.CL_MEM_READ_WRITE | CL.CL_MEM_ALLOC_HOST_PTR,
    bytes,
    null,
  );
  // A queue of its own: mapping must not wait for kernels, and unmapping may come after the session has closed.
  const withQueue = <T>(command: (queue: Handle) => T): T => {
    const queue = new Queue(driver, context, hardware.handle);
    try {
      return command(queue.handle);
    } finally {
      queue.close();
    }
  };
  let pointer: Handle;
  try {
    const access = CL.CL_MAP_READ | CL.CL_MAP_WRITE;
    pointer = withQueue((queue) =>
      create(driver, "clEnqueueMapBuffer", queue, memory, 1, access, 0, bytes, 0, null, null),
    );
  } catch (error) {
    driver.clReleaseMemObject(memory);
    throw error;
  }
  const view = driver.koffi.view(pointer, bytes);
  pinnedBuffers.add(view);
  finalizers.register(view, () => {
    try {
      withQueue((queue) => driver.clEnqueueUnmapMemObject(queue, memory, pointer, 0, null, null));
    } catch {
      // The device has died, and there is no caller to tell.
    }
    driver.clReleaseMemObject(memory);
  });
  return view;
}
