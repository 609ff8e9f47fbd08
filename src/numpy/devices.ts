// Choosing devices, and measuring what runs on them.
import { define } from "../array/define.js";
import type { Stats } from "../device/counters.js";
import type { Device } from "../device/device.js";
import { type Profile, profile as profileOf } from "../device/profile.js";
import * as registry from "../device/registry.js";
import { stats as currentStats } from "../device/stats.js";

/** Every device, best first: accelerators, GPUs (cards ahead of integrated ones), OpenCL CPUs, `embedded`, `sequential`. */
export const devices = define("devices", [], (): Device[] => registry.devices());

/** Why OpenCL, or one of its drivers, was not usable, with the way to get one. Empty when all is well. */
export const deviceProblems = define("deviceProblems", [], (): string[] => registry.deviceProblems());

/** The device on which new arrays are made: the one set last, else `CLARRAY_DEVICE`'s, else the best. */
export const defaultDevice = define("defaultDevice", [], (): Device => registry.defaultDevice());

/** Makes new arrays on this device from now on, with no fallback. `undefined` brings back the automatic choice. */
export const setDefaultDevice = define(
  "setDefaultDevice",
  ["value"],
  (selector: registry.DeviceSelector | undefined): void => registry.setDefaultDevice(selector),
);

/** The totals of launches, compiles and transfers since the process began, and the device memory that arrays hold. */
export const stats = define("stats", [], (): Stats => currentStats());

/**
 * Runs `fn` and gives the calls, time and bandwidth of each kernel that it launched. Arrays are lazy, so `fn` has to
 * submit or read what it computes. `trace` is the path of a file to write for https://ui.perfetto.dev.
 */
export const profile = define(
  "profile",
  ["callback", ["trace"]],
  async <T>(fn: () => T, options: { trace?: string } = {}): Promise<Profile<Awaited<T>>> =>
    profileOf(fn, options.trace),
);
