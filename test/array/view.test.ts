// `view`: the same bytes as another dtype.
import { expect, test } from "vitest";
import { ALL_DTYPES, asBytes, bytesOf } from "../../src/core/dtype.js";
import * as cl from "../../src/index.js";
import { counted, launched, seeded, stored } from "../support/common.js";
import { allDevices, embedded, fusedEmbedded, onDevices } from "../support/devices.js";

const next = seeded(1);
/** No exponent has all its bits set, so there is no NaN, whose bits a device may change. */
const BYTES = Uint8Array.from({ length: 3 * 80 }, () => next(256) & 0xbf);
const NUMBERS = ALL_DTYPES.filter((dtype) => dtype !== "bool");
const of = (dtype, bytes = BYTES) => cl.array(bytes.buffer, { dtype, shape: [3, -1] });

onDevices(allDevices, (device) => {
  const sources = device === embedded ? NUMBERS : ["float16", "complex64"];
  test.each(sources)("%s is seen as every dtype, also between other work", (from) => {
    const flipped = Uint8Array.from([2, 1, 0].flatMap((row) => [...BYTES.subarray(80 * row, 80 * row + 80)]));
    const targets = device === embedded ? NUMBERS : ["int8", "bfloat16", "float32", "int64", "complex128"];
    const got = targets.map((to) => of(from).flip({ axis: 0 }).view(to).get(":", "1:"));
    const want = targets.map((to) => of(to, flipped).get(":", "1:"));
    expect(cl.gatherSync(got)).toEqual(cl.gatherSync(want));
    expect(got.map(({ shape }) => shape)).toEqual(targets.map((to) => [3, 80 / bytesOf(to) - 1]));
  });
});

onDevices([embedded], () => {
  test.each([
    ["narrower", (c) => c.view("uint8").add(1).flip().view("int32").add(3)],
    ["as the carry", (c) => c.astype("uint8").repeat(4).add(7).view("int32")],
  ])("a view in a traced loop: %s", (_, step) => {
    const start = cl.arange(50, { dtype: "int32" }).mul(7919);
    const want = Array.from({ length: 300 }).reduce((c) => step(c), start);
    const { carry: got } = cl.scan((c) => [step(c), c.get(0)], start, undefined, { length: 300 });
    expect(got.toArray()).toEqual(want.toArray());
  });

  test("the low byte comes first", () => {
    expect(cl.array([1], { dtype: "float32" }).view("uint8").toArray()).toEqual([0, 0, 0x80, 0x3f]);
    expect(cl.array(1, { dtype: "float32" }).view("uint32").item()).toBe(0x3f800000);
    expect(
      cl
        .array([{ re: 1, im: 2 }])
        .view("float64")
        .toArray(),
    ).toEqual([1, 2]);
  });

  test("a transposed array is seen in its own row-major order", () => {
    const a = cl.arange(4, { dtype: "uint8" }).reshape([2, 2]).T;
    expect(a.view("uint16").toArray()).toEqual([[0x0200], [0x0301]]);
  });

  test("a bool is a byte, and any byte but 0 is true", () => {
    expect(cl.array([true, false, true, true]).view("uint16").toArray()).toEqual([1, 257]);
    const flags = cl.array([0x0500], { dtype: "uint16" }).view("bool");
    expect([...asBytes(cl.gatherSync(flags).data)]).toEqual([0, 1]);
  });

  test("writing to one leaves the other as it was", () => {
    const a = stored(cl.array(new Uint32Array(4096)));
    const bytes = stored(a.view("uint8"));
    bytes.set([0], 7);
    a.set([1], 9);
    expect([a.get(":2").toArray(), bytes.get(":5").toArray()]).toEqual([
      [0, 9],
      [7, 0, 0, 0, 0],
    ]);
  });

  test("sizes that don't fit are refused, and an empty array has a shape", () => {
    expect(() => cl.zeros([2, 3], { dtype: "uint8" }).view("uint16")).toThrow("the last axis has 3 bytes");
    expect(() => cl.array(1).view("float32")).toThrow("a 0-d array needs an axis");
    expect(() => cl.array(1).view("float")).toThrow(cl.DTypeError);
    expect(cl.zeros([0, 3]).view("int16").shape).toEqual([0, 12]);
  });

  test("only the parts of complex numbers have a derivative", () => {
    const x = cl.array([3, 4]);
    expect(
      cl
        .grad((a) => a.view("complex128").abs().sum())(x)
        .toArray(),
    ).toEqual([0.6, 0.8]);
    expect(() => cl.grad((a) => a.view("float32").sum())(x)).toThrow("has no derivative");
  });
});

onDevices([fusedEmbedded], () => {
  test("it fuses, and by itself it copies nothing", async () => {
    const x = stored(cl.linspace(1, 2, 1000, { dtype: "float32" }));
    const { names } = await launched(() => cl.submit(x.mul(2).view("uint8").shr(1).view("int16").add(1)));
    expect(names).toHaveLength(1);
    expect(counted(() => cl.submit(x.view("uint16"))).launches).toBe(0);
  });
});
