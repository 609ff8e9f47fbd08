// Threads that never return to their event loop, and never keep the process alive.
import type * as Threads from "node:worker_threads";
import { loadModule } from "./modules.js";

/** Whether this thread may call `Atomics.wait`. */
export const canSleep: boolean = true;

export interface Thread {
  post(message: unknown): void;
  terminate(): void;
}

export interface ThreadEvents {
  /** The thread stopped, perhaps in the middle of its work. It may be called more than once. */
  onDeath(reason: string): void;
  /** The thread is gone. If it never started, the system had no room for it. */
  onExit(hasStarted: boolean): void;
}

/**
 * `main` is the source of a function. It is given `data`, and a function that takes the next posted message without
 * waiting, or gives undefined. It gives the function to run, which gives true if it has to wait for a message.
 */
export function startThread(main: string, data: unknown, { onDeath, onExit }: ThreadEvents): Thread {
  const { MessageChannel, Worker } = loadModule<typeof Threads>("node:worker_threads");
  const { port1, port2: port } = new MessageChannel();
  const source = `const { workerData, receiveMessageOnPort } = require("node:worker_threads");
    const run = (${main})(workerData.data, () => receiveMessageOnPort(workerData.port)?.message);
    while (run());`;
  // The process's flags and environment could make the worker preload code, or read its source as a module.
  const isolated = { execArgv: [], env: {} };
  const worker = new Worker(source, { ...isolated, eval: true, workerData: { data, port }, transferList: [port] });
  worker.unref();

  // Anyone can terminate a worker. It then runs no more code, and a blocked caller gets no events, so report it here.
  const terminate = worker.terminate.bind(worker);
  worker.terminate = () => {
    onDeath("a worker thread was terminated");
    return terminate();
  };
  let hasStarted = false;
  worker.once("online", () => {
    hasStarted = true;
  });
  worker.once("error", (error) => hasStarted && onDeath(String(error)));
  worker.once("exit", (code) => {
    if (hasStarted) onDeath(`a worker thread exited with code ${code}`);
    onExit(hasStarted);
    port1.close();
  });
  return { post: (message) => port1.postMessage(message), terminate: () => worker.terminate() };
}

/** In a worker, runs `cleanUp` after the program's own `exit` listeners. One that is terminated runs no more code. */
export function whenWorkerEnds(cleanUp: () => void): void {
  if (loadModule<typeof Threads>("node:worker_threads").isMainThread) return;
  const listener = (): void => {
    if (process.listeners("exit").at(-1) === listener) cleanUp();
    else queueMicrotask(cleanUp);
  };
  process.on("exit", listener);
}
