// The devices that tests run on.
import { afterAll, beforeAll, describe } from "vitest";
import * as cl from "../../src/index.js";
import { available, EXHAUSTIVE, fusingAll, withGpuSchedule } from "./common.js";

export const embedded = cl.devices().find(({ kind }) => kind === "embedded");
export const opencl = cl.devices().find(({ id }) => id.startsWith("opencl"));

/** The devices as users have them. Small arrays reach only their tapes. */
export const realDevices = available("opencl", opencl) ? [embedded, opencl] : [embedded];

/** The OpenCL device and, if that is a CPU, the same with the GPU schedule. */
export const openclDevices = opencl?.kind === "cpu" ? [opencl, withGpuSchedule(opencl)] : realDevices.slice(1);

/** PoCL can take 20 seconds over one of a GPU's interpreters, so it gets only a small sample of tapes. */
export const buildsTapesSlowly = ({ kind, traits }) => kind === "cpu" && traits.schedule === "gpu";

/** The dropped arrays that a GPU may leave unsought, as docs/arrays.md states. */
export const slackOf = ({ kind, memoryBytes }) => (kind === "gpu" ? memoryBytes / 12 : 0);

export const fusedEmbedded = fusingAll(embedded);
export const bothTiers = [embedded, fusedEmbedded];
/** Every schedule on every printer. */
export const fusedDevices = [fusedEmbedded, ...openclDevices.map(fusingAll)];
export const allDevices = [embedded, ...fusedDevices];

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

/** The tape, and one device for each schedule. */
export const bothSchedules = [...new Set([...bothTiers, allDevices.at(-1)])];
