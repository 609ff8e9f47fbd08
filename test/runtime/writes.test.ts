// Small writes are made in place, and old values stay as they were.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { counted, launched } from "../support/common.js";
import { onDevices, realDevices } from "../support/devices.js";

onDevices(realDevices, () => {
  test("a small set costs its region, whoever else holds the old value", async () => {
    const a = cl.zeros([1000, 1000]).add(1);
    cl.submit(a);
    const before = a.mul(2);
    const { bytes } = await launched(() => {
      for (let i = 0; i < 50; i++) {
        a.set([i, "5:9"], a.get(i + 1, "0:4").add(i));
        if (i % 10 === 9) cl.submit(a);
      }
    });
    expect(bytes).toBeGreaterThan(0);
    expect(bytes).toBeLessThan(50 * 1000);
    expect(a.sum().item()).toBe(1e6 + 2 * 49 * 50);
    expect(before.sum().item()).toBe(2e6);
  });

  test("so does a set by an array of positions", async () => {
    const a = cl.arange(1_000_000);
    cl.submit(a);
    const before = a.neg();
    const { bytesInUse } = cl.stats();
    const { bytes } = await launched(() => {
      for (let i = 0; i < 20; i++)
        a.set([cl.array(Int32Array.of(i, 7, i))], a.take(cl.array(Int32Array.of(100, 200, 300))));
      cl.submit(a);
    });
    expect(bytes).toBeLessThan(20 * 1000);
    expect(cl.stats().bytesInUse - bytesInUse).toBeLessThan(10_000);
    expect([a.get("6:9").toArray(), before.get("6:9").toArray()]).toEqual([
      [300, 200, 300],
      [-6, -7, -8],
    ]);
    a.set([cl.array(Int32Array.of(1_000_000))], 1);
    expect(() => a.toArray()).toThrow(cl.IndexError);
    expect(before.get(0).item()).toBe(-0);
  });

  test("rows taken between writes are read without going through the later writes", () => {
    const a = cl.zeros([200, 100]);
    cl.submit(a);
    const rows = [];
    const { compiles } = counted(() => {
      for (let i = 0; i < 200; i++) {
        a.set([i], i);
        rows.push(a.get(i));
      }
      expect(rows.map((row) => row.toArray()[99])).toEqual(rows.map((_, i) => i));
    });
    expect(compiles).toBeLessThanOrEqual(3);
  });

  test("an old value outlives thousands of writes in place", () => {
    const a = cl.arange(10_000);
    cl.submit(a);
    const old = a.get("...");
    for (let i = 0; i < 3000; i++) a.set([i], -1);
    expect([old.sum().item(), a.sum().item()]).toEqual([9999 * 5000, 9999 * 5000 - 2999 * 1500 - 3000]);
  });
});
