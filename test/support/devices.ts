// The devices that tests run on.
import { afterAll, beforeAll, describe } from "vitest";
import * as cl from "../../src/index.js";
import { available, EXHAUSTIVE, withGpuSchedule } from "./common.js";

export const embedded = cl.devices().find(({ kind }) => kind === "embedded");
export const opencl = cl.devices().find(({ id }) => id.startsWith("opencl"));

/** The real devices, and an OpenCL CPU once more with the GPU schedule. */
export const realDevices = available("opencl", opencl) ? [embedded, opencl] : [embedded];
export const allDevices = opencl?.kind === "cpu" ? [...realDevices, withGpuSchedule(opencl)] : realDevices;

function describeOn(device, options, body) {
  describe(`on ${device.name}`, options, () => {
    beforeAll(() => cl.setDefaultDevice(device));
    afterAll(() => cl.setDefaultDevice(undefined));
    body(device);
  });
}

/**
 * Declares the tests of `body` for each device, as the default one. An OpenCL driver is slow to compile, so there they
 * are left to `npm run test:all`.
 */
export function onDevices(devices, body) {
  for (const device of devices) describeOn(device, device.traits.openclC ? EXHAUSTIVE : {}, body);
}

/** The same, for the small sample of tests that `npm test` runs on OpenCL too. */
export function onDevicesQuickly(devices, body) {
  for (const device of devices) describeOn(device, {}, body);
}

/** One device for each schedule. */
export const bothSchedules = [...new Set([embedded, allDevices.at(-1)])];
