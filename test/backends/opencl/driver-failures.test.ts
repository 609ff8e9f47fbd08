// Every call to the driver fails in turn. The outcome must be the right value or a clear error, and nothing leaks.
// @module-tag exhaustive
import { describe, expect, test, vi } from "vitest";
import * as cl from "../../../src/index.js";
import { opencl } from "../../support/devices.js";
import { watchDriver } from "../../support/watched-driver.js";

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
  ["out of resources", { status: -5, fusesAll: true }, 100],
  ["another error", { status: -59, fusesAll: true }, 100],
  ["small work, which the host runs", { status: -5 }, 100],
  ["staged transfers", { status: -59, asGpu: true }, 300_000],
])("%s", (_, options, length) => {
  test("at each call", async () => {
    const failed = new Set();
    const run = async (failing, failAt) => {
      const watch = watchDriver({ ...options, failing, failAt });
      expect(await scenario(length), `${failing}, call ${failAt}`).toBeLessThanOrEqual(watch.failed ? 1 : 0);
      for (const device of cl.devices()) if (device.traits.openclC) device.reset();
      expect(watch.objects, `${failing}, call ${failAt}`).toBe(0);
      if (watch.failed) failed.add(watch.failed);
      return watch;
    };
    // Calls are counted for each function, since the number of polls between them varies. The first run fills the cache.
    await run();
    for (const [name, count] of (await run()).calls)
      for (let failAt = 0; failAt < count; failAt++) await run(name, failAt);
    expect(failed).toContain("clCreateBuffer");
    if (!options.fusesAll && !options.asGpu) return;
    expect([...failed]).toEqual(
      expect.arrayContaining([
        "clBuildProgram",
        "clEnqueueNDRangeKernel",
        "clEnqueueReadBuffer",
        "clFlush",
        ...(options.asGpu ? ["clCreateSubBuffer"] : []),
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

test.runIf(opencl?.kind === "cpu")(
  "a card's slabs serve many sizes, keep them apart, and go with their last part",
  () => {
    const watch = watchDriver({ asGpu: true });
    const make = (value) => cl.array(new Int32Array(2 ** 18 + 20_000 * (value % 5)).fill(value));
    const arrays = Array.from({ length: 50 }, (_, value) => make(value));
    for (let value = 0; value < 50; value += 3) arrays[value].dispose();
    for (let value = 0; value < 50; value += 3) arrays[value] = make(value + 101);
    const extremes = arrays.map((a) => [a.min().item(), a.max().item()]);
    expect(extremes).toEqual(arrays.map((_, value) => Array(2).fill(value % 3 ? value : value + 101)));
    cl.defaultDevice().reset();
    expect(watch.objects).toBe(0);
  },
);
