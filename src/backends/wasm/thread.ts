// What every thread runs. Workers get these functions as source text, which survives bundling, so they may use
// nothing from outside but globals, and may not name an inner function, which some bundlers wrap in a helper.
import type { Words } from "./layout.js";

/** A kernel's entry: runs the groups from `x` up to `endX` of one row. */
export type Run = (job: number, scratch: number, y: number, z: number, x: number, endX: number) => void;

/** A program's number, with its module if it is new and without if it has been discarded. */
export type ProgramNews = readonly [program: number, module?: WebAssembly.Module];

export interface WorkerData {
  readonly memory: WebAssembly.Memory;
  readonly W: Words;
  readonly thread: number;
}

/**
 * Runs chunks of jobs until `until` jobs are done, or for good if that is undefined. Ends if the device fails, or if a
 * program has yet to reach this thread.
 */
export function work(
  words: Int32Array,
  W: Words,
  thread: number,
  until: number | undefined,
  runOf: (program: number) => Run | undefined,
  canSleep = true,
): void {
  // About 100 µs, which bridges the gap between dependent launches; waking a thread takes a good part of that.
  const SPINS = 20_000;
  const times = new Float64Array(words.buffer, 0, words.length / 2);
  for (;;) {
    const signal = Atomics.load(words, W.signal);
    const completed = Atomics.load(words, W.completed);
    const isIdle = completed === Atomics.load(words, W.submitted);
    if (until !== undefined && ((completed - until) | 0) >= 0) return;
    // Read after `submitted`, so that a stopped thread never takes a later job.
    if (Atomics.load(words, W.failed) || Atomics.load(words, W.stopped + thread)) return;

    const job = W.ring + (completed & (W.ringJobs - 1)) * W.jobWords;
    const lastChunk = Atomics.load(words, job + W.lastChunk);
    const ticket = Atomics.load(words, W.claimed);
    const program = Atomics.load(words, job + W.program);
    // If the job has ended since, its place in the ring may already hold another.
    if (completed !== Atomics.load(words, W.completed)) continue;
    const mayWork = thread <= Atomics.load(words, W.lastThread);
    if (isIdle || !mayWork || ((lastChunk - ticket) | 0) <= 0) {
      for (let spin = mayWork ? SPINS : 0; spin > 0 && Atomics.load(words, W.signal) === signal; spin--);
      if (!mayWork) Atomics.wait(words, W.lastThread, thread - 1);
      else if (canSleep && Atomics.load(words, W.signal) === signal) Atomics.wait(words, W.signal, signal);
      continue;
    }
    const run = runOf(program);
    if (!run) return;
    if (Atomics.compareExchange(words, W.claimed, ticket, ticket + 1) !== ticket) continue;

    const chunks = words[job + W.chunks];
    const chunk = chunks - ((lastChunk - ticket) | 0);
    if (chunk === 0 && words[job + W.timed]) times[(job + W.times) / 2] = performance.timeOrigin + performance.now();
    const scratch = words[job + W.scratch] + thread * words[job + W.scratchStride];
    const width = words[job + W.groups];
    const height = words[job + W.groups + 1];
    const groups = width * height * words[job + W.groups + 2];
    const end = Math.floor((groups * (chunk + 1)) / chunks);
    for (let group = Math.floor((groups * chunk) / chunks); group < end; ) {
      const row = Math.floor(group / width);
      const x = group - row * width;
      const count = Math.min(width - x, end - group);
      run(4 * job, scratch, row % height, Math.floor(row / height), x, x + count);
      group += count;
    }

    if (((Atomics.add(words, W.finished, 1) + 1) | 0) !== lastChunk) continue;
    if (words[job + W.timed]) times[(job + W.times) / 2 + 1] = performance.timeOrigin + performance.now();
    Atomics.store(words, W.completed, completed + 1);
    Atomics.add(words, W.signal, 1);
    Atomics.notify(words, W.signal);
    Atomics.add(words, job + W.ended, 1);
    Atomics.notify(words, job + W.ended);
  }
}

/** Marks the device as failed, and wakes everyone who waits for it. The first reason given is kept. */
export function fail(words: Int32Array, W: Words, reason: string): void {
  if (Atomics.exchange(words, W.blamed, 1)) return;
  new Uint8Array(words.buffer, 4 * W.message).set(new TextEncoder().encode(reason).subarray(0, W.messageBytes));
  Atomics.store(words, W.failed, 1);
  for (const word of [
    W.signal,
    ...Array.from({ length: W.ringJobs }, (_, job) => W.ring + job * W.jobWords + W.ended),
  ]) {
    Atomics.add(words, word, 1);
    Atomics.notify(words, word);
  }
}

/**
 * Gives a worker's whole life. That doesn't return to its event loop, so it asks for its messages. It
 * gives true if it broke off for a program that has yet to arrive, and is then to be called again.
 */
export function serve(
  { memory, W, thread }: WorkerData,
  receive: () => ProgramNews | undefined,
  doWork: typeof work,
  doFail: typeof fail,
): () => boolean {
  const words = new Int32Array(memory.buffer, 0, W.ring + W.ringJobs * W.jobWords);
  const runs = new Map<number, Run>();
  const modules = new Map<number, WebAssembly.Module>();
  return () => {
    let lacksProgram = false;
    try {
      doWork(words, W, thread, undefined, (program) => {
        if (runs.has(program)) return runs.get(program);
        while (!modules.has(program)) {
          const news = receive();
          lacksProgram = !news;
          if (!news) return undefined;
          const [id, module] = news;
          if (module) modules.set(id, module);
          else for (const cache of [modules, runs]) cache.delete(id);
        }
        const instance = new WebAssembly.Instance(modules.get(program) as WebAssembly.Module, { device: { memory } });
        runs.set(program, instance.exports.run as Run);
        return instance.exports.run as Run;
      });
    } catch (error) {
      doFail(words, W, String(error));
    }
    return lacksProgram;
  };
}
