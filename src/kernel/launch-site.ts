// A device finds an error long after `run` has returned, so a launch that can fail notes the stack that led to it.
import type { Fence } from "../device/backend.js";
import { Kernel } from "./kernel.js";

export interface LaunchSite {
  readonly stack?: string;
}

/** Each frame adds to the time of a launch. */
const FRAMES = 4;

/** The stack from the caller of `run` up. */
export function launchSite(): LaunchSite {
  const site = {};
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = FRAMES;
  Error.captureStackTrace?.(site, Kernel.prototype.run);
  Error.stackTraceLimit = stackTraceLimit;
  return site;
}

/** Gives an error the launch as its `cause`, unless it has one. */
export function blame<E>(error: E, { stack = "" }: LaunchSite): E {
  if (!(error instanceof Error) || "cause" in error) return error;
  const cause = new Error("The kernel was launched here.");
  cause.stack = stack.replace(/.*/, `${cause}`);
  return Object.defineProperty(error, "cause", { value: cause, writable: true, configurable: true });
}

/** For code that checks no index, and so may crash the device: that shows as a failed wait. */
export class BlamingFence implements Fence {
  readonly #fence: Fence;
  readonly #site: LaunchSite;

  constructor(fence: Fence, site: LaunchSite) {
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
    return this.#fence.wait().catch((error) => Promise.reject(blame(error, this.#site)));
  }

  waitSync(): void {
    try {
      this.#fence.waitSync();
    } catch (error) {
      throw blame(error, this.#site);
    }
  }
}
