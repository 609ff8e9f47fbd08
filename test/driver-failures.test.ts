// Every call to the driver fails in turn. The outcome must be the right value or a clear error, and nothing leaks.
import { describe, expect, test, vi } from "vitest";
import * as cl from "../src/index.js";
import { opencl } from "./support/devices.js";
import { watchDriver } from "./support/watched-driver.js";

vi.spyOn(process, "emitWarning").mockImplementation(() => {});

async function unlessRefused(step) {
  try {
    await step();
    return true;
  } catch (error) {
    if (error instanceof cl.ClarrayError) return false;
    throw error;
  }
}

/** Gives how many of its steps were refused. One failure can't refuse two. */
async function scenario(length) {
  const data = Int32Array.from({ length }, (_, i) => i % 100);
  const sum = data.reduce((x, y) => x + y);
  const a = cl.array(data);
  const doubled = a.mul(2);
  let first = 0;
  const steps = [
    () => cl.submit(a.get(cl.array(Int32Array.of(1, 2)))).waitSync(),
    () => {
      a.set([0], 7);
      first = 7;
    },
    async () => expect((await cl.gather(a.sum())).data[0]).toBe(BigInt(sum + first)),
    () => expect(doubled.sum().item()).toBe(2 * sum),
    async () => expect((await cl.gather(a)).data.every((x, i) => x === (i === 0 ? first : data[i]))).toBe(true),
    () => expect(cl.gatherSync(doubled).data.every((x, i) => x === 2 * data[i])).toBe(true),
  ];
  let refused = 0;
  for (const step of steps) if (!(await unlessRefused(step))) refused++;
  return refused;
}

describe.runIf(opencl?.kind === "cpu").each([
  ["out of resources", { status: -5 }, 100],
  ["another error", { status: -59 }, 100],
  ["staged transfers", { status: -59, asGpu: true }, 300_000],
])("%s", (_, options, length) => {
  test("at each call", async () => {
    const failed = new Set();
    for (let failAt = 0; ; failAt++) {
      const watch = watchDriver({ ...options, failAt });
      expect(await scenario(length), `${watch.failed}, call ${failAt}`).toBeLessThanOrEqual(watch.failed ? 1 : 0);
      for (const device of cl.devices()) if (device.traits.openclC) device.reset();
      expect(watch.objects, `${watch.failed}, call ${failAt}`).toBe(0);
      if (!watch.failed) break;
      failed.add(watch.failed);
    }
    expect([...failed]).toEqual(
      expect.arrayContaining([
        "clCreateBuffer",
        "clBuildProgram",
        "clEnqueueNDRangeKernel",
        "clEnqueueReadBuffer",
        "clFlush",
      ]),
    );
  });
});

test.runIf(opencl?.kind === "cpu")("starting a GPU's timers keeps queued work in order", async () => {
  watchDriver({ asGpu: true });
  const slow = Array.from({ length: 10 }).reduce((x) => x.add(1).sin().mul(0).add(x).add(1), cl.zeros([500_000]));
  const first = cl.submit(slow);
  const { result, totalMs } = await cl.profile(() => slow.min().item());
  expect(result).toBe(10);
  expect(Math.min(totalMs, first.elapsedMs)).toBeGreaterThan(0);
});
