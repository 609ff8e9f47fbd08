// What `cl.array` takes besides lists and typed arrays.
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { embedded, onDevices } from "../support/devices.js";

/** The members of an Arrow vector. A chunk's values may go on past its length. */
function arrow(typeId, ArrayType, chunks, more = {}) {
  const all = chunks.flat();
  const zero = ArrayType === BigInt64Array ? 0n : 0;
  const data = chunks.map((chunk) => ({
    length: chunk.length,
    values: ArrayType.from([...chunk, zero].map((value) => value ?? zero)),
    getValid: (k) => chunk[k] !== null,
  }));
  const nullCount = all.filter((value) => value === null).length;
  const type = { typeId, ArrayType, listSize: more.listSize };
  return {
    type,
    data,
    nullCount,
    length: all.length,
    getChildAt: () => more.child,
    [Symbol.iterator]: () => all.values(),
  };
}

const seen = (...args) => {
  const a = cl.array(...args);
  return [a.dtype, a.toArray()];
};

onDevices([embedded], () => {
  test("any iterable", () => {
    expect(seen(new Set([1, 2]))).toEqual(["float64", [1, 2]]);
    expect(seen(new Map([[1, 2n]]).values(), { dtype: "int8" })).toEqual(["int8", [2]]);
  });

  test("raw bytes, from any realm and at any offset", () => {
    const bytes = Buffer.from([9, 0, 0x3c, 0, 0xc0]);
    const view = new DataView(bytes.buffer, bytes.byteOffset + 1, 4);
    expect(seen(view, { dtype: "float16" })).toEqual(["float16", [1, -2]]);
    expect(seen({ data: view, dtype: "float32", shape: [] })).toEqual(["float32", view.getFloat32(0, true)]);
    expect(seen(runInNewContext("Int16Array.of(1, -2).buffer"), { dtype: "int16", shape: [-1, 1] })).toEqual([
      "int16",
      [[1], [-2]],
    ]);
    expect(seen(new SharedArrayBuffer(8), { dtype: "complex64" })).toEqual(["complex64", [{ re: 0, im: 0 }]]);
    expect(() => cl.array(view)).toThrow('raw bytes need a dtype, as in cl.array(buffer, { dtype: "float32" })');
    expect(() => cl.array(view, { dtype: "float64" })).toThrow("4 bytes are not a whole number of elements of float64");
  });

  test("a Buffer is raw bytes only if its shape says so", () => {
    const bytes = Buffer.from([9, 1, 0, 0, 1]).subarray(1);
    expect(seen(bytes, { dtype: "uint16", shape: [2] })).toEqual(["uint16", [1, 256]]);
    expect(seen(bytes, { dtype: "uint16", shape: [4] })).toEqual(["uint16", [1, 0, 0, 1]]);
    expect(seen(bytes, { dtype: "uint16" })).toEqual(["uint16", [1, 0, 0, 1]]);
  });

  test("an Arrow vector keeps its dtype over its chunks, and a null is NaN", () => {
    expect(seen(arrow(2, Int16Array, [[1, 2], [], [3]]))).toEqual(["int16", [1, 2, 3]]);
    expect(seen(arrow(3, Float32Array, [[1], [null, 3]]))).toEqual(["float32", [1, Number.NaN, 3]]);
    expect(seen(arrow(3, Uint16Array, [[0x3c00, null]]))).toEqual(["float16", [1, Number.NaN]]);
    expect(seen(arrow(6, Uint8Array, [[true], [false]]))).toEqual(["bool", [true, false]]);
    expect(seen(arrow(-1, Int32Array, [[0.5, null]]))).toEqual(["float64", [0.5, Number.NaN]]);
    const rows = arrow(16, Array, [[1, null]], { listSize: 2, child: arrow(3, Float32Array, [[1, 2, 0, 0]]) });
    expect(seen(rows)).toEqual([
      "float32",
      [
        [1, 2],
        [Number.NaN, Number.NaN],
      ],
    ]);
  });

  test("a null among Arrow's integers needs a float dtype", () => {
    const gaps = arrow(2, BigInt64Array, [[1n], [2n, null]]);
    expect(() => cl.array(gaps)).toThrow('data[2] is null, which int64 can\'t hold. With { dtype: "float64" }');
    expect(seen(gaps, { dtype: "float32" })).toEqual(["float32", [1, 2, Number.NaN]]);
    expect(() => cl.array(arrow(3, Float64Array, [[null]]), { dtype: "int32" })).toThrow("data[0] is null");
    expect(() => cl.array(arrow(7, Uint32Array, [[1]]))).toThrow("decimals");
  });

  test("a bad element's error gives its position", () => {
    expect(() =>
      cl.array([
        [1, 2],
        [3, "4"],
      ]),
    ).toThrow('got "4" at data[1][1]');
    expect(() => cl.array(new Set([1, null]))).toThrow("got null at data[1]");
    expect(() => cl.array([1, 300], { dtype: "uint8" })).toThrow("300 doesn't fit uint8, at data[1]");
    expect(() => cl.array([1, { re: 1, im: 1 }], { dtype: "float16" })).toThrow("doesn't fit float16, at data[1]");
  });
});
