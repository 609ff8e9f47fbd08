// The worker threads of one queue: started on demand, told of programs, and watched for their death.
import type * as Threads from "node:worker_threads";
import { loadModule } from "../../core/load.js";
import { WORDS } from "./layout.js";
import { fail, type ProgramNews, serve, type WorkerData, work } from "./thread.js";

interface Member {
  readonly worker: Threads.Worker;
  readonly port: Threads.MessagePort;
}

const workerSource = (): string =>
  `const { workerData, receiveMessageOnPort } = require("node:worker_threads");
  (${serve})(workerData, receiveMessageOnPort, ${work}, ${fail});`;

export class Workers {
  readonly #memory: WebAssembly.Memory;
  readonly #words: Int32Array;
  readonly #onDeath: (reason: string) => void;
  /** By thread number. */
  readonly #members = new Map<number, Member>();
  readonly #modules = new Map<number, WebAssembly.Module>();
  /** Whether the system has refused a thread, as a sandbox or a limit on processes does. */
  #refused = false;

  /** `onDeath` is called when a worker ends that may have held a chunk. */
  constructor(memory: WebAssembly.Memory, words: Int32Array, onDeath: (reason: string) => void) {
    this.#memory = memory;
    this.#words = words;
    this.#onDeath = onDeath;
  }

  get count(): number {
    return this.#members.size;
  }

  /** Starts any of the first `count` that are missing. */
  start(count: number): void {
    for (let thread = 1; thread <= count && !this.#refused; thread++) {
      if (this.#members.has(thread)) continue;
      try {
        this.#members.set(thread, this.#spawn(thread));
      } catch {
        this.#refused = true;
      }
    }
  }

  share(program: number, module: WebAssembly.Module): void {
    if (this.#modules.has(program)) return;
    this.#modules.set(program, module);
    this.#tell([program, module]);
  }

  forget(program: number): void {
    if (this.#modules.delete(program)) this.#tell([program]);
  }

  stop(): void {
    for (const { worker } of this.#members.values()) worker.terminate();
  }

  #tell(news: ProgramNews): void {
    for (const { port } of this.#members.values()) port.postMessage(news);
  }

  #spawn(thread: number): Member {
    const { MessageChannel, Worker } = loadModule<typeof Threads>("node:worker_threads");
    const { port1: port, port2 } = new MessageChannel();
    const workerData: WorkerData = { memory: this.#memory, W: WORDS, thread, port: port2 };
    Atomics.store(this.#words, WORDS.stopped + thread, 0);
    // The host's flags and environment could make the worker preload code, or read its source as a module.
    const worker = new Worker(workerSource(), { eval: true, workerData, transferList: [port2], execArgv: [], env: {} });
    worker.unref();
    for (const news of this.#modules) port.postMessage(news);

    const die = (reason: string): void => {
      if (!Atomics.exchange(this.#words, WORDS.stopped + thread, 1)) this.#onDeath(reason);
    };
    // A thread that is terminated runs no more code, and a blocked caller gets no events, so this is the place to know.
    const terminate = worker.terminate.bind(worker);
    worker.terminate = () => {
      die("a worker thread was terminated");
      return terminate();
    };
    let started = false;
    worker.once("online", () => {
      started = true;
    });
    worker.once("error", (error) => started && die(String(error)));
    worker.once("exit", (code) => {
      if (started) die(`a worker thread exited with code ${code}`);
      else this.#refused ||= !Atomics.load(this.#words, WORDS.stopped + thread);
      this.#members.delete(thread);
      port.close();
    });
    return { worker, port };
  }
}
