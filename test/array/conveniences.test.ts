// Getting data in, asking about dtypes, comparing arrays, and the advice that errors give.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { counted } from "../support/common.js";
import { embedded, onDevices } from "../support/devices.js";
import { temporaryFolder } from "../support/files.js";

const file = temporaryFolder();

onDevices([embedded], () => {
  test("an array iterates over its first axis", () => {
    const [first, second] = cl.arange(4).reshape([2, 2]);
    expect([first.toArray(), [...second].map((each) => each.item())]).toEqual([
      [0, 1],
      [2, 3],
    ]);
    expect(() => [...cl.array(1)]).toThrow(TypeError);
    for (const shape of [[2], [], [0]]) expect(cl.zeros(shape)).not.toEqual(cl.ones([...shape, 1]));
    expect(cl.zeros([2])).not.toEqual(cl.ones([2]));
    expect(cl.zeros([0, 2])).not.toEqual(cl.zeros([0, 3]));
  });

  test("array takes any iterable, and raw bytes with a dtype", () => {
    const column = {
      data: ["chunks"],
      *[Symbol.iterator]() {
        yield* [1n, 2n];
      },
    };
    expect(cl.array(column)).toMatchObject({ dtype: "int64", shape: [2] });
    expect(cl.array(new Map([[1, 2]])).toArray()).toEqual([[1, 2]]);
    const { buffer } = Float32Array.of(1, 2);
    expect(cl.array(buffer, { dtype: "complex64" }).toArray()).toEqual([{ re: 1, im: 2 }]);
    expect(() => cl.array(buffer)).toThrow('cl.array(buffer, { dtype: "float32" })');
    expect(() => cl.array(buffer, { dtype: "complex128" })).toThrow("8 bytes");
  });

  test("the error for a bad element gives its position", () => {
    expect(() =>
      cl.array([
        [1, 2],
        [3, null],
      ]),
    ).toThrow("got null at data[1][1]");
    expect(() => cl.array(new Set([1, 300]), { dtype: "uint8" })).toThrow("300 doesn't fit uint8, at data[1]");
  });

  test("only a 0-d array is read as a size", () => {
    expect(() => cl.zeros(cl.ones(2))).toThrow("read it with toArray()");
    expect(
      cl
        .ones([2, 2])
        .tril({ k: cl.array(-1) })
        .sum()
        .item(),
    ).toBe(1);
    expect(() => cl.eye(2).tril({ k: cl.array([1, 2]) })).toThrow("array");
    expect(() => cl.ones(2).repeat(cl.array([1n, -1n]))).toThrow(RangeError);
  });

  test("save refuses a name that promises another format", async () => {
    await expect(cl.save(file("x.csv"), cl.ones(2))).rejects.toThrow("End the name in .npy, .npz or .safetensors");
  });

  test("a kernel that is written for another library is told what to write", () => {
    const run = (fn) => () => cl.kernel(fn).run(1, cl.zeros(1));
    expect(
      run(function (_, out) {
        out[this.thread.x] = 1;
      }),
    ).toThrow("with t.x for this.thread.x");
  });

  test("positions out of range are errors", () => {
    for (const index of [-1, 6])
      expect(() => cl.unravelIndex(index, [2, 3])[0].item()).toThrow(`Index ${index} is out`);
    expect(() => cl.ravelMultiIndex([2, 0], [2, 3]).item()).toThrow(cl.IndexError);
    expect(() => cl.ones(2).insert([3], 0).toArray()).toThrow(cl.IndexError);
    expect(() => cl.ones(5).split(2)).toThrow("Use arraySplit");
  });

  test("dtypes can be asked about", () => {
    expect(cl.finfo("complex64")).toMatchObject({
      bits: 32,
      eps: 2 ** -23,
      max: 3.4028234663852886e38,
      dtype: "float32",
    });
    expect(cl.finfo(cl.ones(1))).toMatchObject({ max: Number.MAX_VALUE, smallestSubnormal: Number.MIN_VALUE });
    expect([cl.iinfo("int8").min, cl.iinfo("uint64").max]).toEqual([-128, 2n ** 64n - 1n]);
    expect([cl.resultType("int8", "uint8"), cl.resultType("float32", 1, { re: 0, im: 1 })]).toEqual([
      "int16",
      "complex64",
    ]);
    expect([cl.canCast("int64", "float64"), cl.canCast("int32", "float32")]).toEqual([true, false]);
    expect(["uint64", "float32"].map((from) => cl.canCast(from, "int8", { casting: "same_kind" }))).toEqual([
      true,
      false,
    ]);
    expect([cl.isdtype("bool", "numeric"), cl.isdtype("uint8", ["bool", "integral"])]).toEqual([false, true]);
    expect(cl.broadcastShapes([2, 1], 3, [])).toEqual([2, 3]);
  });

  test("assertClose names the first place that differs", () => {
    const a = cl.array([1, NaN, 3, 4], { shape: [2, 2], dtype: "float32" });
    cl.testing.assertClose(a, a.astype("float64").add(1e-6));
    expect(() => cl.testing.assertClose(a, a.add(2))).toThrow("at [0, 0], got 1 and wanted 3. 3 of 4");
    expect(() => cl.testing.assertClose(a, [1, 2])).toThrow("got the shape [2, 2], and wanted [2]");
    expect(() => cl.testing.assertClose(cl.array([2n ** 60n]), 2n ** 60n + 1n)).toThrow("at [0]");
  });

  test("compositions launch nothing until they are read", () => {
    const a = cl.eye(3).add(1);
    const { launches } = counted(() => {
      [a.nanmedian(), a.isin(a), a.interp([0, 1], [1, 2]), a.insert([0, 1], 2), a.delete("::2"), cl.linalg.expm(a)];
    });
    expect(launches).toBe(0);
  });

  test("a reduction over sliding windows stores no windows", () => {
    const means = cl
      .arange(2 ** 16)
      .slidingWindowView(64)
      .mean({ axis: -1 });
    expect(counted(() => cl.submit(means).waitSync()).launches).toBe(1);
    expect(means.get(5).item()).toBe(36.5);
  });
});
