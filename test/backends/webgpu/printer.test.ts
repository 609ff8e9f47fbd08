// The passes of ir/legalise/ and the WGSL printer, together.
// @module-tag exhaustive
import { describe, expect, test } from "vitest";
import { range } from "../../../src/core/shape.js";
import { Builder } from "../../../src/ir/builder.js";
import { seeded } from "../../support/common.js";
import { runKernel } from "../../support/embedded.js";
import { testPrimitives } from "../../support/primitives.js";
import { openWebGpu } from "../../support/webgpu.js";

const backend = openWebGpu();

describe.runIf(backend)("WGSL", () => {
  if (backend) testPrimitives(backend, { widths: [4], tiny: 1e-15 });

  test("float32 quotients and roots round as IEEE 754 says, and no sum is rearranged", () => {
    const [count, random] = [2 ** 18, seeded(1)];
    const normal = () => ((random(2) << 31) | ((1 + random(254)) << 23) | (random(2 ** 23) & (-1 << random(24)))) >>> 0;
    const [x, y] = [0, 1].map(() => new Float32Array(Uint32Array.from({ length: count }, normal).buffer));
    const b = new Builder("rounding", [64, 1, 1]);
    const [p, q] = [0, 1].map(() => b.load(b.buffer("float32", "read"), b.globalId()));
    for (const result of [p.div(q), p.sqrt(), p.add(1e8).sub(1e8)])
      b.store(b.buffer("float32", "write"), b.globalId(), result);
    const results = range(3).map(() => new Float32Array(count));
    runKernel(b.finish(), [count / 64], [x, y, ...results], backend);
    const flushed = (value) => (Math.abs(value) < 2 ** -126 ? 0 * value : value);
    const wanted = [x.map((p, k) => flushed(p / y[k])), x.map(Math.sqrt), x.map((p) => Math.fround(p + 1e8) - 1e8)];
    expect(results.map((got, which) => got.findIndex((value, k) => !Object.is(value, wanted[which][k])))).toEqual([
      -1, -1, -1,
    ]);
  });

  test.each(["uint8", "int16"])("vectors of %s are stored at any place, and spare their neighbours", (type) => {
    for (const lanes of [1, 2, 4, 16]) {
      const b = new Builder("shifted", [8, 1, 1]);
      const [from, to, at] = [b.buffer(type, "read"), b.buffer(type, "write"), b.globalId().times(lanes + 1)];
      b.store(to, at, b.load(from, at.plus(1), { lanes }));
      const Host = type === "uint8" ? Uint8Array : Int16Array;
      const data = Host.from({ length: 16 * (lanes + 1) }, (_, k) => -257 * k);
      const result = data.map(() => 99);
      runKernel(b.finish(), [2], [data, result], backend);
      expect(result).toEqual(data.map((_, k) => (k % (lanes + 1) === lanes ? 99 : data[k + 1])));
    }
  });

  test("barriers may stand behind tests of loaded values, and jumps from inner loops", () => {
    const b = new Builder("turns", [32, 1, 1]);
    const [turns, out] = [b.buffer("int32", "read"), b.buffer("int32", "write")];
    const [shared, item] = [b.scratch("local", "int32", 32), b.localId()];
    const own = b.variable(item);
    b.for(0, 100, 1, (turn, all) => {
      // The items leave together, each from another step.
      b.for(0, item.plus(1), 1, (step) => b.breakIf(step.eq(item).and(turn.eq(b.load(turns, b.groupId()))), all));
      b.if(b.load(turns, 0).gt(0), () => {
        b.store(shared, item, b.get(own));
        b.barrier();
        b.set(own, b.load(shared, item.plus(1).and(31)));
        b.barrier();
      });
    });
    b.block((end) => {
      b.barrier();
      b.breakIf(item.ge(30), end);
      b.store(out, b.globalId(), b.get(own));
    });
    const [counts, result] = [Int32Array.of(3, 0, 40), new Int32Array(96).fill(-1)];
    runKernel(b.finish(), [3], [counts, result], backend);
    expect([...result]).toEqual(range(96).map((k) => (k % 32 >= 30 ? -1 : (k + counts[k >> 5]) % 32)));
  });
});
