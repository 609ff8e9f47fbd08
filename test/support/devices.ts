// The devices that tests run on.
import { afterAll, beforeAll, describe } from "vitest";
import * as cl from "../../src/index.js";
import { available, EXHAUSTIVE, withGpuSchedule } from "./common.js";

export const embedded = cl.devices().find(({ kind }) => kind === "embedded");
export const opencl = cl.devices().find(({ id }) => id.startsWith("opencl"));

/** The real devices, and an OpenCL CPU once more with the GPU schedule. */
export const realDevices = available("opencl", opencl) ? [embedded, opencl] : [embedded];
export const allDevices = opencl?.kind === "cpu" ? [...realDevices, withGpuSchedule(opencl)] : realDevices;

/**
 * Declares the tests of `body` for each device, as the default one. An OpenCL driver is slow to compile, so there they
 * are left to `npm run test:all`, unless they are `quick`.
 */
export function onDevices(devices, body, { quick = false } = {}) {
  for (const device of devices) {
    describe(`on ${device.name}`, device.traits.openclC && !quick ? EXHAUSTIVE : {}, () => {
      beforeAll(() => cl.setDefaultDevice(device));
      afterAll(() => cl.setDefaultDevice(undefined));
      body(device);
    });
  }
}

/** One device for each schedule. */
export const bothSchedules = [...new Set([embedded, allDevices.at(-1)])];
