// What all kernels have in common: a range, arguments, and the choice of a device, with the next one in reserve.

import { NDArray } from "../array/ndarray.js";
import { type CallSite, callSite, naming } from "../core/call.js";
import { checkFunctions } from "../core/check.js";
import { DeviceError } from "../core/errors.js";
import { sizeOf } from "../core/shape.js";
import type { Device } from "../device/device.js";
import { DeviceEvent } from "../device/event.js";
import { isDeviceFailure, warnOfFallback } from "../device/fallback.js";
import { type DeviceSelector, type Placement, place, placementOf, selectDevice } from "../device/registry.js";
import { NO_FAULTS } from "../device/storage.js";
import { settledFault } from "./array-uses.js";
import { runOnHost } from "./host.js";
import { Job, type PreparedLaunch } from "./job.js";
import { type Route, routeFrom, routeOf } from "./manager.js";
import { type CheckedRange, checkRange } from "./range.js";
import type { KernelRange } from "./types.js";

/** Where a kernel may run. `Host` is its arguments with typed arrays in place of `NDArray`s. */
export interface DeviceOptions<Host extends readonly unknown[]> {
  /** Runs the kernel here and nowhere else. */
  readonly device?: DeviceSelector;
  /** A veto: the kernel never runs on a device for which this gives false. */
  readonly allowDevice?: (device: Device) => boolean;
  /** Your own algorithm for the host, tried before the embedded device. It gets the range as `run` did. */
  readonly fallback?: (range: KernelRange, ...args: Host) => void;
}

export const DEVICE_OPTIONS = ["device", "allowDevice", "fallback"];

/** A kernel with any arguments. */
export type AnyKernel = Kernel<never>;

/** Stands for the user's `fallback` function among the devices to try. */
const HOST = "fallback";
type Candidate = Device | typeof HOST;

/** What a run has to do: launches on a device, or a function that does it all on the host. */
export type Work = readonly PreparedLaunch[] | (() => DeviceEvent);

/** The line that called `run`. It is captured when it is first asked for, since that takes longer than a small launch. */
function siteOfRun(): () => CallSite {
  let site: CallSite | undefined;
  return () => (site ??= callSite({ name: "run", entry: Kernel.prototype.run }, 1));
}

const nameOf = (candidate: Candidate): string => (candidate === HOST ? "its fallback function" : candidate.name);

/** A function that runs once for each item of a range, on a device. `cl.kernel` and `Program.kernel` make them. */
export abstract class Kernel<Args extends readonly unknown[] = unknown[]> {
  /** Shown in errors and profiles. */
  readonly name: string;
  /** @internal Starts its messages. */
  protected readonly subject: string;
  readonly #options: DeviceOptions<never>;
  #last:
    | { readonly home: Placement | undefined; readonly candidates: readonly Candidate[]; readonly candidate: Candidate }
    | undefined;

  /** @internal */
  constructor(name: string, options: DeviceOptions<never>) {
    this.name = name;
    this.subject = `kernel ${JSON.stringify(name)}`;
    naming(this.subject, () => checkFunctions(options, ["allowDevice", "fallback"]));
    this.#options = { ...options };
  }

  /** Where the kernel will run or, once it has, where it ran. Its `fallback` function counts as `sequential`. */
  get targetDevice(): Device {
    const last = this.#last;
    const candidates = this.#candidatesOn(this.#routeFor(last?.home));
    const unchanged =
      candidates.length === last?.candidates.length &&
      candidates.every((candidate, at) => candidate === last.candidates[at]);
    const candidate = unchanged ? last.candidate : candidates[0];
    return candidate === HOST ? selectDevice("sequential") : candidate;
  }

  /**
   * Starts the kernel on every item of the range. If it writes a typed array, it has finished when this returns, and a
   * `KernelError` is thrown from here. Otherwise the event throws it.
   */
  run(range: KernelRange, ...args: Args): DeviceEvent {
    const checked = naming(this.subject, () => checkRange(range));
    const home = this.#check(args);
    const { signal } = checked;
    if (signal?.aborted) return new DeviceEvent([], [settledFault(signal.reason)]);
    if (sizeOf(checked.global) === 0 || checked.passes === 0) return new DeviceEvent([], NO_FAULTS);
    const route = this.#routeFor(home);
    const candidates = this.#candidatesOn(route);
    const failures: Error[] = [];
    for (const candidate of candidates) {
      try {
        const placement = candidate === HOST ? undefined : placementOf(candidate, route.chosen);
        const work = placement ? this.prepare(checked, args, placement) : this.#fallbackOn(range, args);
        let event: DeviceEvent;
        if (typeof work === "function") event = work();
        else {
          const site = siteOfRun();
          const job = new Job(this.subject, placement as Placement, site);
          event = job.run(work, checked);
          // Capturing pays for each frame that it passes, so it happens here and not in the job.
          if (job.mayFailLater) site();
        }
        for (const [at, failure] of failures.entries())
          warnOfFallback(candidates[at] as Device, nameOf(candidate), failure, this.subject);
        this.#last = { home, candidates, candidate };
        return event;
      } catch (error) {
        if (candidate === HOST || !isDeviceFailure(error)) throw error;
        failures.push(error);
      }
    }
    throw failures[0];
  }

  /** Builds the kernel for arguments like these, so that the first run need not. It never falls back. */
  compile(...args: Args): this {
    const [first] = this.#candidatesOn(this.#routeFor(this.#check(args)));
    if (first !== HOST) this.build(args, first);
    return this;
  }

  /** @internal */
  protected abstract checkArguments(args: readonly unknown[]): void;
  /** @internal Builds what a run needs, and changes no array. */
  protected abstract prepare(range: CheckedRange, args: readonly unknown[], placement: Placement): Work;
  /** @internal */
  protected abstract build(args: readonly unknown[], device: Device): void;

  #fallbackOn(range: KernelRange, args: readonly unknown[]): Work {
    return () => runOnHost(args, (host) => this.#options.fallback?.(range, ...(host as never)));
  }

  /** Gives the first array's placement. */
  #check(args: readonly unknown[]): Placement | undefined {
    this.checkArguments(args);
    return args.find((arg) => arg instanceof NDArray)?.node.placement;
  }

  #routeFor(home: Placement | undefined): Route {
    const { device } = this.#options;
    return device === undefined ? routeOf(this as unknown as AnyKernel, home) : routeFrom(place(device));
  }

  #candidatesOn({ devices, chosen, managed }: Route): readonly Candidate[] {
    const { allowDevice, fallback } = this.#options;
    const triesHost = (device: Device, at: number): boolean =>
      device.kind === "embedded" && !chosen && !(managed && at === 0);
    if (!allowDevice && !fallback) return devices;
    const candidates = devices.flatMap((device, at): Candidate[] => [
      ...(fallback && triesHost(device, at) ? [HOST as Candidate] : []),
      ...(!allowDevice || allowDevice(device) ? [device] : []),
    ]);
    if (candidates.length > 0) return candidates;
    const advice = chosen ? "which you chose. Choose another" : "so there is nowhere to run it. Allow one";
    throw new DeviceError(`${this.subject}: allowDevice refuses ${devices.join(" and ")}, ${advice}.`);
  }
}
