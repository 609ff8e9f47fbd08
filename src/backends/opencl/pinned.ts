// Host memory that the driver has locked in place, so that the device reads and writes it at the speed of the bus.
import { CL } from "./constants.js";
import { create, type Handle } from "./driver.js";
import { Queue } from "./queue.js";
import type { Session } from "./session.js";

const pinnedBuffers = new WeakSet<ArrayBufferLike>();

const finalizers = new FinalizationRegistry<() => void>((unmap) => unmap());

export const isPinned = (data: Uint8Array): boolean => pinnedBuffers.has(data.buffer);

/** A queue of its own: mapping must not wait for kernels, and unmapping may come after the session has closed. */
function withQueue<T>({ driver, context, hardware }: Session, command: (queue: Handle) => T): T {
  const queue = new Queue(driver, context, hardware.handle);
  try {
    return command(queue.handle);
  } finally {
    queue.close();
  }
}

const unmapper = (session: Session, memory: Handle, pointer: Handle) => (): void => {
  try {
    withQueue(session, (queue) => session.driver.clEnqueueUnmapMemObject(queue, memory, pointer, 0, null, null));
  } catch {
    // The device has died, and there may be no caller to tell.
  }
  session.driver.clReleaseMemObject(memory);
};

/** `view` must not be touched after `free`. */
export function allocatePinned(session: Session, bytes: number): { view: ArrayBuffer; free(): void } {
  const { driver, context } = session;
  const memory = create(
    driver,
    "clCreateBuffer",
    context,
    CL.CL_MEM_READ_WRITE | CL.CL_MEM_ALLOC_HOST_PTR,
    bytes,
    null,
  );
  let pointer: Handle;
  try {
    const access = CL.CL_MAP_READ | CL.CL_MAP_WRITE;
    pointer = withQueue(session, (queue) =>
      create(driver, "clEnqueueMapBuffer", queue, memory, 1, access, 0, bytes, 0, null, null),
    );
  } catch (error) {
    driver.clReleaseMemObject(memory);
    throw error;
  }
  const view = driver.koffi.view(pointer, bytes);
  pinnedBuffers.add(view);
  return { view, free: unmapper(session, memory, pointer) };
}

/** Zeroed memory for a user. A view can't be detached, so it is freed only once nothing can reach it, even past a reset. */
export function lendPinned(session: Session, bytes: number): ArrayBuffer {
  const { view, free } = allocatePinned(session, bytes);
  finalizers.register(view, free);
  new Uint8Array(view).fill(0);
  return view;
}
