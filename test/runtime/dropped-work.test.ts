// Work that nobody asks for, and work that is too large: neither may cost other work its memory or its result.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { counted, EXHAUSTIVE, runScript } from "../support/common.js";
import { onDevices, realDevices, slackOf } from "../support/devices.js";

onDevices(realDevices, (device) => {
  const printed = (source) => {
    const { stdout, stderr } = runScript(source, { CLARRAY_DEVICE: device.id });
    expect(stderr).toBe("");
    return JSON.parse(stdout);
  };

  test("one failure spoils no other job", () => {
    const table = cl.array(new Float32Array(2 ** 25)).reshape([-1, 1]);
    const row = table
      .mul(cl.ones([100_000]))
      .sort({ axis: 0 })
      .get(0);
    expect(() => row.toArray()).toThrow(cl.OutOfMemoryError);
    for (let job = 0; job < 300; job++) {
      const sums = Array.from({ length: 10 }, (_, k) => cl.array(new Float32Array(8192).fill(job + k)).sum());
      expect(cl.gatherSync(sums).map(({ data }) => data[0])).toEqual(sums.map((_, k) => 8192 * (job + k)));
    }
  });

  test("a dropped mean doesn't hold an array that was disposed", EXHAUSTIVE, () => {
    const peakBytes = printed(`
      for (let step = 0; step < 9; step++) {
        const x = cl.ones([600 * 2 ** 18], { dtype: "float32" });
        cl.submit(x).waitSync();
        x.mean();
        x.dispose();
        await new Promise((done) => setTimeout(done, 20));
      }
      console.log(cl.stats().peakBytes);`);
    expect(peakBytes).toBeLessThanOrEqual(4 * 600 * 2 ** 20 + slackOf(device));
  });

  test("a log of sums doesn't hold its 6 GiB of sources", EXHAUSTIVE, () => {
    const [sums, peakBytes] = printed(`
      const frame = new Float32Array(2 ** 24);
      const log = Array.from({ length: 100 }, (_, k) => cl.array(frame.fill(k, 0, 2)).sum());
      console.log(JSON.stringify([cl.stack(log).toArray(), cl.stats().peakBytes]));`);
    expect(sums).toEqual(sums.map((_, k) => 2 * k));
    expect(peakBytes).toBeLessThan(1.5 * 2 ** 30 + slackOf(device));
  });

  test("too large a job is refused before any of it runs", () => {
    const x = cl.ones([1e6, 3]);
    const read = () => cl.linalg.eigh(x.matmul(x.T)).values.toArray();
    expect(counted(() => expect(read).toThrow(cl.OutOfMemoryError)).launches).toBe(0);
  });

  test("the host's memory doesn't grow with a result", () => {
    const repeated = () => cl.array(Uint8Array.of(1, 2)).repeat([2 ** 30, 2 ** 30]);
    const { bytesUploaded } = counted(() =>
      expect([0, 2 ** 30 - 1, 2 ** 30, -1].map((at) => repeated().get(at).item())).toEqual([1, 1, 2, 2]),
    );
    expect(bytesUploaded).toBeLessThan(2 ** 16);
  });
});
