// Small inputs on which libraries of this kind have gone wrong.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { allDevices, onDevices } from "../support/devices.js";

const of = (dtype, data) => cl.array(data, { dtype });
const read = (...arrays) => {
  cl.submit(arrays);
  return arrays.map((a) => a.toArray());
};

onDevices(allDevices, () => {
  test("signed and unsigned integers compare exactly", () => {
    const [signed, unsigned] = [of("int64", [2n ** 63n - 1n, -1n]), of("uint64", [2n ** 63n, 0n])];
    expect(read(signed.lt(unsigned), unsigned.le(signed), signed.eq(unsigned))).toEqual([
      [true, true],
      [false, false],
      [false, false],
    ]);
  });

  test("integers compare exactly with any number", () => {
    const a = of("uint8", [0, 1, 255]);
    expect(read(a.gt(0.5), a.le(300), a.eq(0.5), a.ne(NaN), a.gt(NaN), a.lt(-1), cl.lt(254.5, a))).toEqual([
      [false, true, true],
      [true, true, true],
      [false, false, false],
      [true, true, true],
      [false, false, false],
      [false, false, false],
      [false, false, true],
    ]);
  });

  test("a number never changes the dtype", () => {
    expect(
      of("uint64", [2n ** 53n])
        .add(1)
        .toArray({ bigint: true }),
    ).toEqual([9007199254740993n]);
    expect(cl.gatherSync(of("uint8", [250]).add(10)).data).toEqual(Uint8Array.of(4));
    expect(cl.gatherSync(of("uint8", [250]).add(of("int8", [10]))).data).toEqual(Int16Array.of(260));
  });

  test("integer division survives zero and overflow", () => {
    const [a, b] = [of("int32", [-(2 ** 31), 7, -7]), of("int32", [-1, 0, 2])];
    expect(read(a.floorDiv(b), a.mod(b))).toEqual([
      [-(2 ** 31), 0, -4],
      [0, 0, 1],
    ]);
  });

  test("shift counts don't wrap", () => {
    const a = of("int32", [5, -5]);
    expect(read(a.shl(32), a.shr(33))).toEqual([
      [0, 0],
      [0, -1],
    ]);
  });

  test("extremes keep NaN", () => {
    const [a, lowest] = [cl.array([4, NaN, 9, NaN]), cl.array([-Infinity, -Infinity])];
    expect(read(a.max(), a.min(), a.argmax(), a.argmin(), lowest.max(), lowest.argmax())).toEqual([
      NaN,
      NaN,
      1,
      1,
      -Infinity,
      0,
    ]);
    expect(cl.maximum(cl.array([1, NaN]), cl.array([NaN, 1])).toArray()).toEqual([NaN, NaN]);
  });

  test("the first of equal extremes wins, in every part of a long array", () => {
    const a = cl.arange(300_000, { dtype: "int32" }).mod(70_001);
    expect(read(a.argmax(), a.neg().argmin(), cl.where(a.eq(5), NaN, a.astype("float32")).argmin())).toEqual([
      70_000, 70_000, 5,
    ]);
  });

  test("float arithmetic is not folded", () => {
    const x = cl.array([Infinity, NaN, -3]);
    expect(read(x.mul(0), x.sub(x))).toEqual([
      [NaN, NaN, -0],
      [NaN, NaN, 0],
    ]);
  });

  test("an infinity survives a long sum", () => {
    const x = cl.ones([5000], { dtype: "float32" });
    x.set([77], Infinity);
    expect(x.sum().item()).toBe(Infinity);
  });

  test("only the empty axis of a reduction matters", () => {
    const z = cl.zeros([0, 3]);
    expect(z.max({ axis: 1 }).shape).toEqual([0]);
    expect(() => z.max({ axis: 0 })).toThrow(cl.ShapeError);
    expect(read(z.sum({ axis: 0 }), z.mean())).toEqual([[0, 0, 0], NaN]);
  });

  test("operands meet by position, not in memory order", () => {
    const m = cl.array([
      [1, 2],
      [3, 4],
    ]);
    expect(read(m.add(m.transpose()), cl.concat([m, m]))).toEqual([
      [
        [2, 5],
        [5, 8],
      ],
      [
        [1, 2],
        [3, 4],
        [1, 2],
        [3, 4],
      ],
    ]);
  });

  test.each([5, 40])("overlapping slices of %i elements don't smear", (n) => {
    const counting = Array.from({ length: n }, (_, i) => i);
    const [a, b, c] = [0, 1, 2].map(() => cl.array(counting));
    a.set(["1:"], a.get(":-1"));
    b.set([":"], b.get("::-1"));
    c.set(["1:4"], c.get(":3"));
    expect(read(a, b, c)).toEqual([
      [0, ...counting.slice(0, -1)],
      counting.toReversed(),
      counting.toSpliced(1, 3, 0, 1, 2),
    ]);
  });

  test("a lazy expression doesn't see a later write", () => {
    const data = Float64Array.of(3, 4, 5, 6);
    const x = cl.array(data);
    const y = x.mul(2);
    x.set([0], 50);
    data[1] = 60;
    expect(read(y, x)).toEqual([
      [6, 8, 10, 12],
      [50, 4, 5, 6],
    ]);
  });

  test("shapes that can't be are refused", () => {
    expect(() => cl.zeros([2 ** 32, 2 ** 32], { dtype: "uint8" })).toThrow(cl.ShapeError);
    expect(() => cl.zeros([-2, -2])).toThrow(cl.ShapeError);
  });

  test("a float32 sum on an outer axis doesn't stick at 2^24", () => {
    const a = cl.ones([2 ** 25, 2], { dtype: "float32" });
    expect(read(a.sum({ axis: 0 }), a.mean({ axis: 0 }))).toEqual([
      [2 ** 25, 2 ** 25],
      [1, 1],
    ]);
  });

  test.each([[[4_000_000, 1]], [[100_000, 40]]])("sums down %j are as accurate as pairwise ones", (shape) => {
    const a = cl.full(shape, 0.1, { dtype: "float32" });
    cl.submit(a);
    const sum = a.sum({ axis: 0 }).get(0).item();
    expect(Math.abs(sum / (shape[0] * Math.fround(0.1)) - 1)).toBeLessThan(6 * 2 ** -23);
  });

  test("columns of a narrow table count every row, the last ones too", () => {
    const rows = 400_003;
    const a = cl.arange(3 * rows, { dtype: "int32" }).reshape([rows, 3]);
    cl.submit(a);
    expect(read(a.sum({ axis: 0 }), a.argmax({ axis: 0 }))).toEqual([
      [0, 1, 2].map((column) => (3 * rows * (rows - 1)) / 2 + column * rows),
      Array(3).fill(rows - 1),
    ]);
  });

  test("mirrors work on short sides", () => {
    expect(
      cl
        .array([[5]])
        .pad(2, { mode: "reflect" })
        .toArray(),
    ).toEqual(Array(5).fill(Array(5).fill(5)));
    expect(cl.array([1, 2, 3]).pad(4, { mode: "reflect" }).toArray()).toEqual([1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3]);
  });

  test("floats saturate on the way to integers", () => {
    const x = of("float32", [NaN, 3e10, -3e10, -1.9, 2 ** 63]);
    expect(read(x.astype("int32"), x.astype("uint8"))).toEqual([
      [0, 2 ** 31 - 1, -(2 ** 31), -1, 2 ** 31 - 1],
      [0, 255, 0, 0, 255],
    ]);
    expect(x.astype("int64").toArray({ bigint: true }).at(-1)).toBe(2n ** 63n - 1n);
  });
});
