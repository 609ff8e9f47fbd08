// When a thread ends, V8 unmaps its WebAssembly memory. A driver that is still working there would crash the process.
import { isMainThread, MessageChannel } from "node:worker_threads";

/** An unread message holds shared memory, and two ports that wait in each other's messages are never closed. */
function keepForever(memory: ArrayBufferLike): void {
  const [a, b] = [new MessageChannel(), new MessageChannel()];
  a.port1.postMessage([memory, b.port2], [b.port2]);
  b.port1.postMessage(a.port2, [a.port2]);
}

/** Keeps shared memory mapped after this thread has ended. The main thread can call that off with the result. */
export function outliveThread(memory: ArrayBufferLike): () => void {
  const keep = (): void => keepForever(memory);
  // A worker is not told when it is terminated.
  if (isMainThread) process.once("exit", keep);
  else keep();
  return () => process.off("exit", keep);
}
