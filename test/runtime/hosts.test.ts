// The library as a guest of a server: with a large heap, and with requests that share arrays.

import { setTimeout as sleep } from "node:timers/promises";
import { beforeEach, expect, test, vi } from "vitest";
import { DroppedBuffers } from "../../src/device/dropped.js";
import { collectGarbage, heapBytes } from "../../src/host/node/collector.js";
import * as cl from "../../src/index.js";
import { stored } from "../support/common.js";
import { onDevices, realDevices, slackOf } from "../support/devices.js";

vi.mock("../../src/host/node/collector.js", async (load) => {
  const real = await load<{ collectGarbage: typeof collectGarbage }>();
  return { ...real, collectGarbage: vi.fn(real.collectGarbage), heapBytes: vi.fn() };
});

const MIB = 2 ** 20;

test("requests that share a turn are not taken for a loop that never yields", () => {
  vi.mocked(heapBytes).mockReturnValue(1024 * MIB);
  const dropped = new DroppedBuffers(() => {});
  const stopsAfter = (bytes, buffers) => {
    vi.mocked(collectGarbage).mockClear();
    dropped.all.add(bytes, buffers);
    dropped.collectSoon(dropped.all.bytes);
    return vi.mocked(collectGarbage).mock.calls.length;
  };
  // A large card lets this much pile up.
  expect(stopsAfter(7000 * MIB, 1750)).toBe(0);
  for (let request = 0; request < 64; request++) expect(stopsAfter(8 * MIB, 2)).toBe(0);
  expect(stopsAfter(7000 * MIB, 1750)).toBe(1);
  expect(stopsAfter(4000 * MIB, 1000)).toBe(1);
});

onDevices(realDevices, (device) => {
  beforeEach(() => {
    vi.mocked(collectGarbage).mockClear();
    vi.mocked(heapBytes).mockReturnValue(1024 * MIB);
  });

  test("a large heap is never stopped for a full collection, and dropped arrays still come back", async () => {
    const data = new Float32Array(MIB);
    const before = cl.stats().bytesInUse;
    let [left, mostBytes] = [400, 0];
    const serve = async () => {
      while (left > 0) {
        const request = left--;
        const doubled = cl.array(data.fill(request, 7, 8)).mul(2);
        await cl.submit(doubled);
        await sleep(1);
        expect((await cl.gather(doubled.max())).data[0]).toBe(2 * request);
        mostBytes = Math.max(mostBytes, cl.stats().bytesInUse - before);
      }
    };
    await Promise.all(Array.from({ length: 8 }, serve));
    expect(collectGarbage).toHaveBeenCalledWith("young");
    expect(collectGarbage).not.toHaveBeenCalledWith("all");
    expect(mostBytes).toBeLessThan(1024 * MIB + slackOf(device));
  });

  test("stats and the end of a scope collect nothing", () => {
    const total = cl.scope(() => {
      const result = stored(cl.array([1, 2]).mul(2).sum());
      vi.mocked(collectGarbage).mockClear();
      return result;
    });
    cl.stats();
    expect(collectGarbage).not.toHaveBeenCalled();
    expect(total.item()).toBe(6);
  });

  test("an array that one request keeps outlives its scope", async () => {
    let loading: Promise<cl.NDArray>;
    const model = () => (loading ??= sleep(1).then(() => cl.keep(cl.array([5]))));
    const handle = (ms) =>
      cl.scope(async () => {
        const weights = await model();
        await sleep(ms);
        return weights.add(1).item();
      });
    expect(await Promise.all([handle(1), handle(50)])).toEqual([6, 6]);
  });
});
