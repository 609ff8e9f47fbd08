// Schedules follow a GPU's compute units, and never a CPU's threads.
import { expect, test } from "vitest";
import { CL } from "../../src/backends/opencl/constants.js";
import { Device } from "../../src/device/device.js";
import * as cl from "../../src/index.js";
import { backendLike } from "../support/common.js";
import { opencl } from "../support/devices.js";
import { standIn } from "../support/stand-ins.js";

/** The launches and kernels for a sum that is too long for one group or task. */
function longSum(units, type = CL.CL_DEVICE_TYPE_GPU) {
  const { device } = standIn({ CL_DEVICE_MAX_COMPUTE_UNITS: units, CL_DEVICE_TYPE: type });
  return cl.explain(cl.arange(2 ** 26, { dtype: "float32", device }).sum());
}

test("a larger GPU splits a long sum between more groups", () => {
  const groups = (units) => Number(longSum(units).match(/Groups: (\d+)/)[1]);
  expect([8, 32, 108, 132].map(groups)).toEqual([256, 1024, 4096, 4096]);
});

test("a CPU gets the same kernels with any number of threads", () => {
  expect(longSum(2, CL.CL_DEVICE_TYPE_CPU)).toBe(longSum(96, CL.CL_DEVICE_TYPE_CPU));
});

test.skipIf(!opencl)("a small GPU's sums are right along both axes", () => {
  const traits = { schedule: "gpu", vectorBytes: 16, gpuUnits: 2 };
  const device = new Device(backendLike(opencl.backend, { traits }));
  for (const shape of [
    [3, 1_000_003],
    [2001, 1100],
  ]) {
    const data = Int32Array.from({ length: shape[0] * shape[1] }, (_, i) => i % 97);
    const [onGpu, onCpu] = [device, "embedded"].map((each) => cl.array(data, { shape, device: each }));
    for (const axis of [0, 1]) {
      const [got, wanted] = [onGpu, onCpu].map((a) => cl.gatherSync(a.sum({ axis }).astype("int32")).data);
      expect(got.findIndex((sum, i) => sum !== wanted[i])).toBe(-1);
    }
  }
});
