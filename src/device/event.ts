// The handle by which users wait for work that has been started.
import type { Fence } from "./backend.js";
import type { Device } from "./device.js";
import { throwFaults, throwFaultsSync } from "./faults.js";
import type { Fault } from "./storage.js";

/** @internal A run of work on one device: its first timed launch, if it has any, and the fence behind it all. */
export interface QueuedWork {
  readonly device: Device;
  readonly first: Fence | undefined;
  readonly last: Fence;
}

/** Work that has been started. `await` it, or call `wait` or `waitSync`; they throw what the work found wrong. */
export class DeviceEvent implements PromiseLike<void> {
  readonly #spans: readonly QueuedWork[];
  readonly #faults: readonly Fault[];

  /** @internal */
  constructor(spans: readonly QueuedWork[], faults: readonly Fault[]) {
    this.#spans = spans;
    this.#faults = faults;
  }

  /** Whether the work has finished. It doesn't wait. */
  get done(): boolean {
    return this.#spans.every(({ last }) => last.done);
  }

  /**
   * The time from the start of the first kernel to the end of the last, or undefined while they still run. A GPU's own
   * timers slow every wait a little, so they start only when this is first read or `profile` is called. Work that was
   * submitted before then is timed by the host, from its submission until it was seen to be done.
   */
  get elapsedMs(): number | undefined {
    for (const { device } of this.#spans) device.backend.useDeviceClock?.();
    if (!this.done) return undefined;
    return this.#spans.reduce((total, { first, last }) => total + (first ? last.endMs - first.startMs : 0), 0);
  }

  /** Waits and leaves the event loop free. */
  async wait(): Promise<void> {
    for (const { device, last } of this.#spans) await Promise.all([last.wait(), device.pool.pause]);
    await throwFaults(this.#faults);
  }

  /** Blocks the thread until the work has finished. */
  waitSync(): void {
    for (const { last } of this.#spans) last.waitSync();
    throwFaultsSync(this.#faults);
  }

  /** Lets the event be awaited, which is the same as awaiting `wait()`. */
  // biome-ignore lint/suspicious/noThenProperty: `await event` is part of the API
  then<A = void, B = never>(
    onDone?: ((value: undefined) => A | PromiseLike<A>) | null,
    onError?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    return (this.wait() as Promise<undefined>).then(onDone, onError);
  }
}
