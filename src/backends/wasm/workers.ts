// The worker threads of one queue: started on demand, told of programs, and watched for their death.
import { startThread, type Thread } from "#host/threads";
import { WORDS } from "./layout.js";
import { fail, type ProgramNews, serve, type WorkerData, work } from "./thread.js";

const workerSource = (): string => `(data, receive) => (${serve})(data, receive, ${work}, ${fail})`;

export class Workers {
  readonly #memory: WebAssembly.Memory;
  readonly #words: Int32Array;
  readonly #onDeath: (reason: string) => void;
  /** By thread number. */
  readonly #members = new Map<number, Thread>();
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
    for (const member of this.#members.values()) member.terminate();
  }

  #tell(news: ProgramNews): void {
    for (const member of this.#members.values()) member.post(news);
  }

  #spawn(thread: number): Thread {
    const data: WorkerData = { memory: this.#memory, W: WORDS, thread };
    const stopped = WORDS.stopped + thread;
    Atomics.store(this.#words, stopped, 0);
    const member = startThread(workerSource(), data, {
      onDeath: (reason) => {
        if (!Atomics.exchange(this.#words, stopped, 1)) this.#onDeath(reason);
      },
      onExit: (hasStarted) => {
        if (!hasStarted) this.#refused ||= !Atomics.load(this.#words, stopped);
        this.#members.delete(thread);
      },
    });
    for (const news of this.#modules) member.post(news);
    return member;
  }
}
