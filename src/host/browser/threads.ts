// Web workers that share memory with this thread.
import type { Thread, ThreadEvents } from "../node/threads.js";

/** A page's own thread may not. */
export const canSleep: boolean = typeof document === "undefined";

/** A worker gets its messages only in its event loop. So `main`'s function returns when it needs one, and is called again. */
export function startThread(main: string, data: unknown, { onDeath, onExit }: ThreadEvents): Thread {
  if (!globalThis.crossOriginIsolated) throw new Error("This page can't share memory with a worker.");
  const source = `onmessage = ({ data }) => {
    const inbox = [];
    const run = (${main})(data, () => inbox.shift());
    onmessage = ({ data }) => (inbox.push(data), run());
    postMessage("started");
  };`;
  const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  const worker = new Worker(url);
  URL.revokeObjectURL(url);
  let hasStarted = false;
  worker.onmessage = () => {
    hasStarted = true;
  };
  // A page's content security policy may forbid the worker.
  worker.onerror = ({ message }) => {
    if (hasStarted) onDeath(message);
    onExit(hasStarted);
  };
  worker.postMessage(data);
  return { post: (message) => worker.postMessage(message), terminate: () => worker.terminate() };
}

/** The browser frees all that a worker held. */
export function whenWorkerEnds(_cleanUp: () => void): void {}
