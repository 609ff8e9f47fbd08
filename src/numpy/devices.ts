// Choosing devices, and measuring what runs on them. esbuild drops an unused definition only if its own call is marked pure.

import { search } from "#backends";
import { define } from "../array/define.js";
import { counters, type Stats } from "../device/counters.js";
import { type Profile, profile as profileOf } from "../device/profile.js";
import * as registry from "../device/registry.js";

/** Every device, best first: accelerators, GPUs (cards, integrated ones, then WebGPU), OpenCL CPUs, `embedded`, `sequential`. */
export const devices = define("devices", [], registry.devices);

/** Finds the devices that take waiting for: in a page, WebGPU. Node needs no such call, and there it does nothing. */
export const init = /* @__PURE__ */ define("init", [], async (): Promise<void> => registry.init(search));

/** Why OpenCL, one of its drivers or WebGPU was not usable, with the way to get one. Empty when all is well. */
export const deviceProblems = define("deviceProblems", [], registry.deviceProblems);

/** The device on which new arrays are made: the one set last, else `CLARRAY_DEVICE`'s, else the best. */
export const defaultDevice = define("defaultDevice", [], registry.defaultDevice);

/** Makes new arrays on this device from now on, with no fallback. `undefined` brings back the automatic choice. */
export const setDefaultDevice = define("setDefaultDevice", ["value"], registry.setDefaultDevice);

/** Cleared by the next full collection, after which memory that is no longer held is taken off the counters. */
let canary = new WeakRef({});

/** The totals of launches, compiles and transfers since the process began, and the device memory that arrays hold. */
export const stats = define("stats", [], (): Stats => {
  if (!canary.deref()) {
    for (const { pool } of registry.discoveredDevices()) if (pool.inUse) pool.sweep();
    canary = new WeakRef({});
  }
  return { ...counters };
});

/**
 * Runs `fn` and gives the calls, time and bandwidth of each kernel that it launched. Arrays are lazy, so `fn` has to
 * submit or read what it computes. `trace` is the path of a file to write for https://ui.perfetto.dev.
 */
export const profile = /* @__PURE__ */ define(
  "profile",
  ["callback", ["trace"]],
  async <T>(fn: () => T, options: { trace?: string } = {}): Promise<Profile<Awaited<T>>> =>
    profileOf(fn, options.trace),
);
