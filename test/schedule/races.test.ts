// The GPU schedule under Oclgrind, which sees races and stray accesses that happen to do no harm.
import { expect, test } from "vitest";
import { workloads } from "../../bench/workloads.js";
import { Storage } from "../../src/device/storage.js";
import * as cl from "../../src/index.js";
import { Builder } from "../../src/ir/builder.js";
import { newReports, underOclgrind } from "../support/oclgrind.js";
import { checkRandomProgram } from "../support/random-programs.js";

const counting = (shape) =>
  cl.array(
    Float32Array.from({ length: shape[0] * shape[1] }, (_, i) => i % 7),
    { shape },
  );

underOclgrind(() => {
  test("a race is seen", () => {
    const device = cl.defaultDevice();
    const b = new Builder("racy", [4, 1, 1]);
    b.store(b.buffer("int32", "write"), 0, b.localId());
    device.launch(device.programs.intern(b.finish()), [1, 1, 1], [new Storage(device, 4).buffer]);
    device.backend.fence().waitSync();
    expect(newReports()).toMatch(/race/);
  });

  test("random programs", () => {
    for (let seed = 100; seed < 112; seed++) checkRandomProgram(seed);
  });

  test.each([[[9, 4096]], [[35, 1001]], [[330, 100]]])("rows of %j in registers", (shape) => {
    expect(workloads.softmax.run(counting(shape)).sum().item()).toBeCloseTo(shape[0], 3);
  });

  test("reductions in two stages", () => {
    const a = counting([2, 70_001]);
    expect([a.sum().item(), a.findLast({ axis: 1 }).toArray()]).toEqual([420_001, [69_999, 70_000]]);
  });

  test("vectors at odd offsets, and in tiles", () => {
    const a = counting([363, 363]);
    expect(cl.gatherSync(a.flatten().get("1:").neg()).data.at(-1)).toBe(-((363 * 363 - 1) % 7));
    const bytes = cl.array(new Uint8Array(2 ** 17 + 256).fill(3));
    expect(cl.gatherSync(bytes.get("239:").add(1)).data.at(-1)).toBe(4);
    expect(cl.gatherSync(a.transpose()).data[362]).toBe((363 * 362) % 7);
  });

  test("division and square roots round as IEEE 754 says, though this driver's own don't promise it", () => {
    const data = Float32Array.from({ length: 200 }, (_, i) => (i + 1) / 3);
    expect(cl.gatherSync(cl.array(data).sqrt().div(7)).data).toEqual(data.map((x) => Math.fround(Math.sqrt(x)) / 7));
  });
});
