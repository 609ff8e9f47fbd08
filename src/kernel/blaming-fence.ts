// Code that checks no index can crash the device, which shows only when a wait fails. This leads from that error back
// to the line that launched the code.
import { blame, type CallSite } from "../core/call.js";
import { DeviceError } from "../core/errors.js";
import type { Fence } from "../device/backend.js";

export class BlamingFence implements Fence {
  readonly #fence: Fence;
  readonly #site: () => CallSite;

  constructor(fence: Fence, site: () => CallSite) {
    this.#fence = fence;
    this.#site = site;
  }

  get done(): boolean {
    return this.#fence.done;
  }

  get startMs(): number {
    return this.#fence.startMs;
  }

  get endMs(): number {
    return this.#fence.endMs;
  }

  wait(): Promise<void> {
    return this.#fence.wait().catch((error) => Promise.reject(this.#blamed(error)));
  }

  waitSync(): void {
    try {
      this.#fence.waitSync();
    } catch (error) {
      throw this.#blamed(error);
    }
  }

  /** The reason of an aborted signal is the user's own, and stays as it is. */
  #blamed(error: unknown): unknown {
    return error instanceof DeviceError ? blame(error, this.#site()) : error;
  }
}
