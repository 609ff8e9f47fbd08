// Emulated float64 against the hardware's, on an OpenCL device.
// @module-tag exhaustive
import { describe, expect, test } from "vitest";
import { Builder } from "../../../src/ir/builder.js";
import { emulateFloat64 } from "../../../src/ir/legalise/float64.js";
import { seeded } from "../../support/common.js";
import { opencl } from "../../support/devices.js";
import { runKernel } from "../../support/embedded.js";

const [COUNT, GROUP] = [10_000_000, 64];

/** Fractions and exponents that lie at the edges, pairs that nearly cancel, and pairs whose product or quotient nearly fits. */
function operands() {
  const random = seeded(1);
  const [x, y] = [0, 1].map(() => new Uint32Array(2 * COUNT));
  const bits = (count) =>
    [random(2 ** 32), 0, -1, 1 << random(32), -1 << random(32), random(2 ** 32)][random(6)] >>> (32 - count);
  const edges = [0, 1, 2, 1022, 1023, 1024, 1074, 1075, 1086, 1087, 2045, 2046, 2047, 873, 874, 896, 897, 1150, 1151];
  const put = (words, k, field) => {
    words[2 * k] = bits(32);
    words[2 * k + 1] = (random(2) << 31) | (Math.max(0, Math.min(2047, field)) << 20) | bits(20);
  };
  for (let k = 0; k < COUNT; k++) {
    const field = [random(2048), edges[random(edges.length)], 1000 + random(100)][random(3)];
    const near = [field, 1023 - field, 3069 - field, field + 1023, field - 1023, random(2048)][random(6)];
    put(x, k, field);
    put(y, k, near + (random(2) ? random(3) - 1 : random(121) - 60));
  }
  return [x, y].map(({ buffer }) => new Float64Array(buffer));
}

const FORMULAS = {
  ...Object.fromEntries(["add", "sub", "mul", "div", "min", "max"].map((op) => [op, (x, y) => x[op](y)])),
  ...Object.fromEntries(["sqrt", "floor", "ceil", "trunc", "rint"].map((op) => [op, (x) => x[op]()])),
  ...Object.fromEntries(["eq", "ne", "lt", "le"].map((op) => [op, (x, y) => x[op](y).select(x.like(1), 0)])),
  ...Object.fromEntries(
    ["float32", "int32", "uint32", "int64", "uint64"].map((type) => [
      `to ${type}`,
      (x) => x.cast(type).cast("float64"),
    ]),
  ),
  ...Object.fromEntries(["int64", "uint64"].map((type) => [`from ${type}`, (x) => x.bitcast(type).cast("float64")])),
};

describe.runIf(opencl?.traits.float64)("on ten million pairs", () => {
  let pairs = null;

  test.each(Object.entries(FORMULAS))("%s gives the hardware's bits", (_, formula) => {
    pairs ??= operands();
    const b = new Builder("formula", [GROUP, 1, 1]);
    const [x, y] = [0, 1].map(() => b.load(b.buffer("float64", "read"), b.globalId()));
    b.store(b.buffer("float64", "write"), b.globalId(), formula(x, y));
    const [wanted, got] = [b.finish(), emulateFloat64(b.finish())].map((kernel) => {
      const result = new Float64Array(COUNT);
      runKernel(kernel, [COUNT / GROUP], [...pairs, result], opencl.backend);
      return result;
    });
    let k = 0;
    while (k < COUNT && Object.is(got[k], wanted[k])) k++;
    expect(got[k], `of ${pairs.map((each) => each[k])}`).toBe(wanted[k]);
  });
});
