// Memory, events, and errors that are found on the device.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { counted, EXHAUSTIVE, runScript } from "../support/common.js";
import { onDevices, realDevices, slackOf } from "../support/devices.js";

const MIB = 2 ** 20;
const megabyte = () => cl.array(new Uint8Array(MIB).fill(1));
const slow = (length = 4_000_000) => Array.from({ length: 20 }).reduce((x) => x.sin(), cl.arange(length));

onDevices(realDevices, (device) => {
  test("a loop that makes 30 GiB of results, and never awaits or frees, stays under 1 GiB", EXHAUSTIVE, () => {
    const { stdout, stderr } = runScript(
      `let x = cl.zeros([2 ** 23], { dtype: "float32" });
       for (let step = 0; step < 960; step++) cl.submit((x = x.add(1)));
       console.log(JSON.stringify([x.get(-1).item(), cl.stats().peakBytes, process.resourceUsage().maxRSS * 1024]));`,
      { CLARRAY_DEVICE: device.id },
    );
    expect(stderr).toBe("");
    const [value, peakBytes, residentBytes] = JSON.parse(stdout);
    expect(value).toBe(960);
    if (device.kind !== "gpu") expect(Math.max(peakBytes, residentBytes)).toBeLessThan(1024 * MIB);
  });

  test("dropped results of work that may fail are taken back as soon as any others", () => {
    const { stdout } = runScript(
      `const [a, rows] = [cl.ones([2 ** 14, 256], { dtype: "float32" }), cl.array(new Int32Array(2 ** 14))];
       cl.submit([a, rows]).waitSync();
       for (let step = 0; step < 12; step++) cl.submit(a.get(rows)).waitSync();
       console.log(cl.stats().peakBytes);`,
      { CLARRAY_DEVICE: device.id },
    );
    if (device.kind !== "gpu") expect(Number(stdout) / MIB).toSatisfy((peak) => peak > 32 && peak < 128);
  });

  test("a lazy chain doesn't keep all its inputs", () => {
    const { stdout } = runScript(
      `let total = cl.zeros([]);
       const chunk = new Float32Array(2 ** 22).fill(1);
       for (let step = 0; step < 150; step++) total = total.add(cl.array(chunk).sum());
       console.log(total.item(), cl.stats().peakBytes < ${2 ** 30 + slackOf(device)});`,
      { CLARRAY_DEVICE: device.id },
    );
    expect(stdout.trim()).toBe(`${150 * 2 ** 22} true`);
  });

  test("nor does a list of sums that are still to be computed", () => {
    const { stdout } = runScript(
      `const frame = new Float32Array(2 ** 22).fill(1);
       const means = Array.from({ length: 100 }, () => cl.array(frame).mean());
       console.log(cl.stats().peakBytes < ${2 ** 30 + slackOf(device)}, means.every((mean) => mean.item() === 1));`,
      { CLARRAY_DEVICE: device.id },
    );
    expect(stdout).toBe("true true\n");
  });

  test("a copy on another device is freed with its array, and outlives a reset of the first", async () => {
    const source = megabyte().take(cl.arange(MIB, { dtype: "int32" }));
    cl.submit(source);
    const [dropped, kept] = [source.to("sequential"), source.to("sequential")];
    await cl.gather(dropped);
    expect(counted(() => dropped.dispose()).bytesInUse).toBe(-MIB);
    cl.submit(kept);
    if (device.kind !== "embedded") device.reset();
    expect(kept.max().item()).toBe(1);
  });

  test("awaiting a move between devices leaves the event loop free", async () => {
    let turns = 0;
    const timer = setInterval(() => turns++, 1);
    await cl.gather(slow().get("::2").to("sequential"));
    clearInterval(timer);
    expect(turns).toBeGreaterThan(3);
  });

  test("the good part of a bad pick can be read again and again", () => {
    const picked = cl
      .arange(4)
      .take(cl.array(Int32Array.of(0, 1, 99)))
      .exp();
    expect([0, 0, 0].map((position) => picked.get(position).item())).toEqual([1, 1, 1]);
  });

  test("dispose frees at once, and harms no other array", () => {
    const a = megabyte();
    const [pending, alias] = [a.add(1), a.reshape([-1, 2])];
    cl.submit(alias);
    a.dispose();
    a.dispose();
    expect(() => a.sum()).toThrow(/disposed/);
    expect([pending.max().item(), alias.max().item()]).toEqual([2, 1]);
    const b = megabyte();
    expect(counted(() => b[Symbol.dispose]()).bytesInUse).toBe(-MIB);
  });

  test("a scope frees all but what it returns", () => {
    let inner: cl.NDArray;
    const result = cl.scope(() => {
      inner = megabyte();
      return { list: [cl.scope(() => inner.add(megabyte()))] };
    });
    expect(inner.disposed).toBe(true);
    expect(result.list[0].max().item()).toBe(2);
  });

  test("an async scope sees only its own arrays", async () => {
    let own: cl.NDArray;
    const running = cl.scope(async () => {
      await setImmediate();
      own = cl.ones([1]);
      throw new Error("on purpose");
    });
    const other = cl.ones([1]);
    await expect(running).rejects.toThrow("on purpose");
    expect([own.disposed, other.disposed]).toEqual([true, false]);
  });

  test("awaiting leaves the event loop free", async () => {
    const event = cl.submit(slow(device.kind === "gpu" ? 2 ** 29 : undefined));
    expect([event.done, event.elapsedMs]).toEqual([false, undefined]);
    let turns = 0;
    const timer = setInterval(() => turns++, 1);
    await event;
    clearInterval(timer);
    expect(turns).toBeGreaterThan(3);
    expect(event.done).toBe(true);
    expect(event.elapsedMs).toBeGreaterThan(0);
  });

  test("a bad index throws from all that depends on it, and from nothing else", async () => {
    const a = cl.arange(4);
    const [bad, good] = [a.get(cl.array([0n, 9n])), a.get(cl.array([0n, -1n]))];
    const event = cl.submit(bad, good);
    const later = bad.add(1).sum();
    expect(() => event.waitSync()).toThrow(/Index 9 is out of range for an axis of length 4/);
    await expect(event.wait()).rejects.toThrow(cl.IndexError);
    await expect(cl.gather(later)).rejects.toThrow(cl.IndexError);
    expect(() => `${bad}`).toThrow(cl.IndexError);
    expect(good.toArray()).toEqual([0, 3]);
    bad.set([":"], 1);
    expect(bad.toArray()).toEqual([1, 1]);
  });

  test("a bad index early in a long loop is not forgotten", () => {
    const table = cl.arange(4);
    let total = cl.zeros([1]);
    for (let step = 0; step < 400; step++) {
      total = total.add(table.get(cl.full([1], step === 3 ? 4 : 1, { dtype: "int32" })));
      cl.submit(total);
    }
    expect(() => total.item()).toThrow(/Index 4/);
  });

  test("a hundred concurrent callers get their own answers and errors", async () => {
    const table = cl.arange(50);
    const caller = (k) =>
      cl.scope(async () => {
        const picked = table.get(cl.array(Int32Array.of(k)));
        await setImmediate();
        return (await cl.gather(picked.mul(2))).data[0];
      });
    const outcomes = await Promise.allSettled(Array.from({ length: 100 }, (_, k) => caller(k)));
    for (const [k, { value, reason }] of outcomes.entries()) {
      if (k < 50) expect(value).toBe(2 * k);
      else expect(reason.message).toContain(`Index ${k} `);
    }
  });

  test("a profile has each kernel's calls, time and bandwidth, and a trace", async () => {
    const folder = mkdtempSync(join(tmpdir(), "clarray-"));
    const [a, trace] = [megabyte(), join(folder, "trace.json")];
    const { kernels, result } = await cl.profile(() => [1, 2].map((k) => cl.submit(a.mul(k))).length, { trace });
    expect(result).toBe(2);
    expect(kernels).toMatchObject([{ name: "mul", calls: 2, bytes: 4 * MIB, device: device.name }]);
    expect(kernels[0].gigabytesPerSecond).toBeGreaterThan(0);
    expect(JSON.parse(readFileSync(trace, "utf8")).traceEvents.filter(({ ph }) => ph === "X")).toHaveLength(2);
    rmSync(folder, { recursive: true });
  });

  test("after a reset, old arrays throw and new ones work", () => {
    const a = megabyte();
    const pending = a.add(1);
    device.reset();
    expect(() => a.toArray()).toThrow(cl.DeviceError);
    expect(() => pending.toArray()).toThrow(/reset/);
    expect(megabyte().add(1).max().item()).toBe(2);
  });
});
