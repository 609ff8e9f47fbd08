// The passes of a run that can be aborted. Each is queued when the one before has ended, with the event loop free in
// between. If anything needs the arrays sooner, all the rest are queued at once, so later work still comes after them.
import { nextTurn } from "#host/timers";
import type { Fence } from "../device/backend.js";
import type { Storage } from "../device/storage.js";

export interface Passes {
  /** The first pass, which is queued already. */
  readonly after: Fence;
  readonly passes: number;
  readonly signal: AbortSignal;
  readonly outputs: readonly Storage[];
  queuePass(pass: number, timed: boolean): Fence | undefined;
  /** Called when no more will be queued. */
  release(): void;
}

export class PacedPasses implements Fence {
  readonly #run: Passes;
  readonly #pacing: Promise<void>;
  #last: Fence;
  #next = 1;
  #open = true;
  #failure: { readonly error: unknown } | undefined;

  constructor(run: Passes) {
    this.#run = run;
    this.#last = run.after;
    for (const storage of run.outputs) storage.catchUp = (): void => this.#queueUpTo(run.passes);
    this.#pacing = this.#pace();
  }

  get done(): boolean {
    return !this.#open && this.#last.done;
  }

  get startMs(): number {
    return this.#run.after.startMs;
  }

  get endMs(): number {
    return this.#last.endMs;
  }

  async wait(): Promise<void> {
    await this.#pacing;
    await this.#last.wait();
    if (this.#failure) throw this.#failure.error;
  }

  waitSync(): void {
    this.#queueUpTo(this.#run.passes);
    this.#last.waitSync();
    if (this.#failure) throw this.#failure.error;
  }

  async #pace(): Promise<void> {
    while (this.#open) {
      await this.#last.wait().catch((error) => this.#close({ error }));
      await nextTurn();
      this.#queueUpTo(this.#next + 1);
    }
  }

  #queueUpTo(end: number): void {
    const { passes, signal, queuePass } = this.#run;
    if (!this.#open) return;
    try {
      signal.throwIfAborted();
      for (; this.#next < end; this.#next++) this.#last = queuePass(this.#next, this.#next === end - 1) ?? this.#last;
      if (this.#next === passes) this.#close();
    } catch (error) {
      this.#close({ error });
    }
  }

  #close(failure?: { readonly error: unknown }): void {
    if (!this.#open) return;
    this.#open = false;
    this.#failure = failure;
    for (const storage of this.#run.outputs) storage.catchUp = undefined;
    this.#run.release();
  }
}
