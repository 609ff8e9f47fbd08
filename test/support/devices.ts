// The devices that tests run on.
import { afterAll, beforeAll, describe } from "vitest";
import * as cl from "../../src/index.js";
import { available, withGpuSchedule } from "./common.js";

export const embedded = cl.devices().find(({ kind }) => kind === "embedded");
export const opencl = cl.devices().find(({ id }) => id.startsWith("opencl"));

/** The real devices, and an OpenCL CPU once more with the GPU schedule. */
export const realDevices = available("opencl", opencl) ? [embedded, opencl] : [embedded];
export const allDevices = opencl?.kind === "cpu" ? [...realDevices, withGpuSchedule(opencl)] : realDevices;

/** Declares the tests of `body` for each device, as the default one. */
export function onDevices(devices, body) {
  for (const device of devices) {
    describe(`on ${device.name}`, () => {
      beforeAll(() => cl.setDefaultDevice(device));
      afterAll(() => cl.setDefaultDevice(undefined));
      body(device);
    });
  }
}

/** One device for each schedule. */
export const bothSchedules = [...new Set([embedded, allDevices.at(-1)])];
