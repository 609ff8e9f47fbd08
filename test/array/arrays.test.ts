// What the array functions mean, and how they refuse bad input.
import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { bothTiers, onDevices } from "../support/devices.js";

const counting = (...shape) =>
  cl
    .arange(
      shape.reduce((x, y) => x * y),
      { dtype: "int32" },
    )
    .reshape(shape);

onDevices(bothTiers, () => {
  describe("in and out", () => {
    test.each([
      [[1, 2], "float64"],
      [[1n, 2n], "int64"],
      [[true, false], "bool"],
      [[true, 2n, 0.5], "float64"],
      [[{ re: 1, im: 2 }], "complex128"],
      [[], "float64"],
      [Buffer.from([1]), "uint8"],
      [Uint8ClampedArray.of(1), "uint8"],
      [[Int16Array.of(1), Int16Array.of(2)], "int16"],
    ])("%o makes %s", (data, dtype) => expect(cl.array(data).dtype).toBe(dtype));

    test("what gather gives goes back in", async () => {
      const z = cl.complex(cl.array(Float32Array.of(1, 2)), -3);
      const host = await cl.gather(z);
      expect(host).toEqual({ data: Float32Array.of(1, -3, 2, -3), shape: [2], dtype: "complex64" });
      expect(cl.array(host).get(1).item()).toEqual({ re: 2, im: -3 });
    });

    test("a part of a typed array, in a shape, as another dtype", () => {
      const a = cl.array(Float32Array.of(9, 1.5, 2, 3, 4).subarray(1), { shape: [2, -1], dtype: "int8" });
      expect(a.toArray()).toEqual([
        [1, 2],
        [3, 4],
      ]);
      expect(cl.array(Uint8Array.of(0, 7), { dtype: "bool" }).gatherSync().data).toEqual(Uint8Array.of(0, 1));
    });

    test("tuples, records and into", async () => {
      const [a, into] = [counting(2), cl.pinned("int32", 2)];
      const { low, high } = await cl.gather({ low: a.sub(1), high: a.add(1) });
      expect([...low.data, ...high.data]).toEqual([-1, 0, 1, 2]);
      expect(cl.gatherSync(a, { into }).data).toBe(into);
      expect([...into]).toEqual([0, 1]);
    });

    test("64-bit integers are numbers while that is exact", () => {
      const a = cl.array([2n ** 53n + 1n]);
      expect(() => a.item()).toThrow(/bigint: true/);
      expect([a.item({ bigint: true }), a.sub(2).item()]).toEqual([2n ** 53n + 1n, 2 ** 53 - 1]);
    });

    test("gather takes the value that the array has when it is called", async () => {
      const a = counting(8).mul(3);
      const gathering = cl.gather(a);
      a.set([0], 9);
      a.dispose();
      expect((await gathering).data[0]).toBe(0);
    });
  });

  test.each([
    [() => cl.arange(3), [0, 1, 2]],
    [() => cl.arange(5, 0, -2, { dtype: "uint8" }), [5, 3, 1]],
    [() => cl.arange(3, 1), []],
    [() => cl.linspace(0, 1, 4, { endpoint: false }), [0, 0.25, 0.5, 0.75]],
    [() => cl.linspace(0.1, 0.7, 7).get(-1), 0.7],
    [() => cl.logspace(0, 2, 3).round(), [1, 10, 100]],
    [
      () => cl.eye([2, 3], { k: 1, dtype: "bool" }),
      [
        [false, true, false],
        [false, false, true],
      ],
    ],
    [() => cl.full([1], 2n ** 40n), [2 ** 40]],
    [
      () => counting(2).diag({ k: -1 }).add(1),
      [
        [1, 1, 1],
        [1, 1, 1],
        [1, 2, 1],
      ],
    ],
    [
      () => counting(2).add(1).diag({ k: 1 }),
      [
        [0, 1, 0],
        [0, 0, 2],
        [0, 0, 0],
      ],
    ],
    [() => counting(3, 4).diag({ k: 2 }), [2, 7]],
    [
      () => counting(2, 2).add(1).triu({ k: 1 }),
      [
        [0, 2],
        [0, 0],
      ],
    ],
    [() => counting(3).repeat([2, 0, 1]), [0, 0, 2]],
    [
      () => counting(2, 3).roll([1, -1], { axis: [0, 1] }),
      [
        [4, 5, 3],
        [1, 2, 0],
      ],
    ],
    [
      () => counting(2, 3).roll(1),
      [
        [5, 0, 1],
        [2, 3, 4],
      ],
    ],
    [
      () => counting(2).tile([2, 1]),
      [
        [0, 1],
        [0, 1],
      ],
    ],
    [() => cl.zeros([0]).pad([1, 0], { value: 4 }), [4]],
    [
      () => cl.stack([counting(2), cl.array([0.5, 1])], { axis: 1 }),
      [
        [0, 0.5],
        [1, 1],
      ],
    ],
    [() => counting(2, 3).takeAlongAxis(cl.array([[2], [0]], { dtype: "uint8" })), [[2], [3]]],
    [() => counting(2, 3).take([-1, 0]), [5, 0]],
    [() => counting(5).get(cl.slice(null, -9, -2)), [4, 2, 0]],
    [() => counting(5).get(" 1 : 99 "), [1, 2, 3, 4]],
    [
      () => counting(2, 2, 2).get([0, 1], ":", [1, 0]),
      [
        [1, 3],
        [4, 6],
      ],
    ],
    [() => cl.array([180, 90, -270]).sind(), [0, 1, 1]],
    [() => cl.array([2, -2]).pow(-2), [0.25, 0.25]],
    [() => cl.array([1, 2, 3]).clip(null, 2), [1, 2, 2]],
    [() => cl.array(Uint8Array.of(0, 255)).clip(-5n, 300n), [0, 255]],
    [() => cl.concat([cl.array([new Int8Array(0)]).flatten(), cl.array(Int8Array.of(127))]).add(1), [-128]],
    [() => cl.sub(1, counting(2)), [1, 0]],
    [() => cl.array([1e9, 1e9 + 1, 1e9 + 2]).std({ ddof: 1 }), 1],
    [() => cl.array([0, 0]).findFirst(), -1],
  ])("%s", (make, wanted) => expect(make().toArray()).toEqual(wanted));

  test.each([
    [
      [1, ":", [0, 2]],
      [2, 3],
    ],
    [
      [":", 1, [0, 2]],
      [2, 2],
    ],
    [
      [":", [[0], [1]], [0, 1, 2]],
      [2, 2, 3],
    ],
    [
      [[0], null, [1]],
      [1, 1, 4],
    ],
    [
      ["...", null, 0],
      [2, 3, 1],
    ],
    [[[]], [0, 3, 4]],
  ])("the index %j gives the shape %j", (items, shape) => expect(counting(2, 3, 4).get(...items).shape).toEqual(shape));

  test("set broadcasts and converts its value, and the last of a repeated position wins", () => {
    const a = counting(3, 2);
    a.set([[0, 2, 0]], cl.array([[7.9], [8], [9]]));
    a.set([1], [4, 5]);
    a.set([a.eq(8)], -1);
    expect(a.toArray()).toEqual([
      [9, 9],
      [4, 5],
      [-1, -1],
    ]);
  });

  test.each([
    [() => counting(2, 3).add(counting(2)), cl.ShapeError, /add: shapes \[2, 3\] and \[2\]/],
    [() => counting(6).reshape([4, -1]), cl.ShapeError, /6 elements/],
    [() => counting(6).reshape(2, 3), TypeError, /reshape\(\[2, 3\]\)/],
    [() => counting(6).sum(0), TypeError, /\{ axis/],
    [() => counting(6).sum({ keepdims: true }), TypeError, /keepDims/],
    [() => counting(6).sum({ axis: 1 }), cl.ShapeError, /axis 1/],
    [() => counting(6).mul(1.5), cl.DTypeError, /astype/],
    [() => counting(6).astype("uint8").add(300), cl.DTypeError, /300 doesn't fit uint8/],
    [() => counting(6).set([0], 0.5), cl.DTypeError, /0.5/],
    [() => counting(6).pow(-1), cl.DTypeError, /-1/],
    [() => counting(6).pow(counting(6).sub(2)).toArray(), cl.DTypeError, /power -/],
    [() => cl.array([true]).neg(), cl.DTypeError, /not defined for bool/],
    [() => counting(6).get(6), cl.IndexError, /Index 6 .* length 6/],
    [() => counting(6).get([1, -7]), cl.IndexError, /Index -7/],
    [() => counting(6).get(0.5), cl.IndexError, /whole number/],
    [() => counting(6).get("1,2"), cl.IndexError, /not a slice/],
    [() => counting(6).get(cl.array([1])), cl.DTypeError, /astype/],
    [() => counting(6).add([1, 2]), TypeError, /cl\.array/],
    [() => counting(6).add(undefined), TypeError, /undefined/],
    [() => cl.sum(Promise.resolve(counting(6))), TypeError, /Await it/],
    [() => cl.array([counting(6), counting(6)]), TypeError, /cl\.stack/],
    [() => cl.max(counting(6), counting(6)), TypeError, /got an array/],
    [() => counting(6) * 2, TypeError, /mul.*map/],
    [() => cl.array([[1, 2], [3]]), cl.ShapeError, /data\[1\] has 1 elements/],
    [() => cl.array([1, "2"]), TypeError, /"2"/],
    [() => cl.array([256], { dtype: "uint8" }), cl.DTypeError, /256/],
    [() => cl.zeros(Array(33).fill(1)), cl.ShapeError, /limit of 32/],
    [() => cl.gatherSync(counting(2), { into: new Float32Array(2) }), cl.DTypeError, /Int32Array/],
    [() => cl.zeros(1, { device: "abacus" }), cl.DeviceError, /abacus.*embedded/],
  ])("%s is refused", (attempt, kind, message) => {
    expect(attempt).toThrow(kind);
    expect(attempt).toThrow(message);
  });

  test.each([
    [
      () =>
        cl.array([
          [1.5, -2],
          [30, NaN],
        ]),
      "array([[ 1.5, -2. ],\n       [30. ,  nan]])",
    ],
    [() => cl.array([0.1, 1e-5], { dtype: "float32" }), "array([1.e-01, 1.e-05], dtype=float32)"],
    [() => cl.complex(cl.array([1, 2.5]), -1), "array([1. -1.j, 2.5-1.j])"],
    [() => cl.array(true), "array(true)"],
    [() => cl.zeros([0, 2]), "array([], shape=(0, 2), dtype=float64)"],
    [() => counting(2000), "array([   0,    1,    2, ..., 1997, 1998, 1999], shape=(2000,), dtype=int32)"],
    [() => counting(2, 1, 1), "array([[[0]],\n\n       [[1]]], dtype=int32)"],
  ])("%s prints as in NumPy", (make, text) => expect(inspect(make())).toBe(text));

  test("a template gives the bare numbers, in lines of at most 75 characters", () => {
    expect(`${counting(2, 2)}`).toBe("[[0 1]\n [2 3]]");
    expect(`${counting(30)}`.split("\n").map(({ length }) => length)).toEqual([72, 19]);
  });
});
