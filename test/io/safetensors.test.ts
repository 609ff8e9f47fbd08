// .safetensors files, `load` from bytes, `encode`, and half precision in files.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ALL_DTYPES } from "../../src/core/dtype.js";
import * as cl from "../../src/index.js";
import { embedded, onDevices } from "../support/devices.js";
import { temporaryFolder } from "../support/files.js";

const file = temporaryFolder();

/** A file that is written apart from `save`. Its header is padded to `length`. */
function safetensors(header, data = [], length = 0) {
  const text = Buffer.from((typeof header === "string" ? header : JSON.stringify(header)).padEnd(length));
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(text.length)).buffer), text, Buffer.from(data)]);
}

const entry = (dtype, shape, ...offsets) => ({ dtype, shape, data_offsets: offsets });
const headerOf = (bytes) => JSON.parse(bytes.toString("utf8", 8, 8 + Number(bytes.readBigUInt64LE())));

onDevices([embedded], () => {
  test("every dtype that the format has comes back, aligned, and save writes what encode gives", async () => {
    const dtypes = ALL_DTYPES.filter((dtype) => dtype !== "complex128");
    const tree = Object.fromEntries(dtypes.map((dtype) => [dtype, cl.array([[0, 1, 1]], { dtype })]));
    await cl.save(file("all.safetensors"), tree);
    const [bytes, back] = [readFileSync(file("all.safetensors")), await cl.load(file("all.safetensors"))];
    expect(Object.entries(await cl.gather(back))).toEqual(Object.entries(await cl.gather(tree)));
    expect(bytes.equals(await cl.encode(tree, "safetensors"))).toBe(true);
    expect(bytes.readUInt32LE() % 8).toBe(0);
    for (const {
      data_offsets: [start, end],
    } of Object.values(headerOf(bytes)))
      expect(start % ((end - start) / 3)).toBe(0);
  });

  test("a tree keeps its structure, under names with dots", async () => {
    const x = cl.array(1);
    const tree = { layers: [{ w: x, none: [] }, { w: cl.zeros([0, 2]) }], "a.b": x, 0: { größe: x }, ["__proto__"]: x };
    for (const each of [tree, [x, x], {}])
      expect(await cl.gather(await cl.load(await cl.encode(each, "safetensors")))).toEqual(await cl.gather(each));
    const bytes = await cl.encode(tree, "safetensors");
    expect(Object.keys(await cl.load(bytes, { nested: false, names: ["layers"] }))).toEqual([
      "layers.0.w",
      "layers.1.w",
    ]);
    expect(Object.values(headerOf(bytes).__metadata__).every((text) => typeof text === "string")).toBe(true);
  });

  // A header of 0x4b50 bytes makes the file start as a ZIP archive does.
  test.each([0, 301, 0x4b50])("another program's file is read, with a header padded to %i", async (length) => {
    const header = {
      "h.1.w": entry("F32", [], 5, 9),
      __metadata__: { format: "pt", "clarray.tree": `"${"{".repeat(20)}` },
      "h.0.w": entry("BF16", [1, 1], 3, 5),
      mask: entry("BOOL", [1], 0, 1),
      none: entry("I64", [0], 1, 1),
      scale: entry("F16", [1], 1, 3),
    };
    const bytes = safetensors(header, [7, 0, 0x3e, 0x20, 0xc0, 0, 0, 0x80, 0x3f], length);
    const { h, mask, scale } = await cl.load(bytes, { nested: true });
    const found = [h[0].w, h[1].w, mask.view("uint8"), scale].map((a) => [a.dtype, a.toArray()]);
    expect(found).toEqual([
      ["bfloat16", [[-2.5]]],
      ["float32", 1],
      ["uint8", [1]],
      ["float16", [1.5]],
    ]);
    expect(Object.keys(await cl.load(bytes))).toEqual(["h.1.w", "h.0.w", "mask", "none", "scale"]);
  });

  test("an array of an unknown dtype is refused only if it is asked for", async () => {
    const bytes = safetensors({ a: entry("U8", [1], 0, 1), b: entry("F8_E4M3", [1], 1, 2) }, [5, 6]);
    await expect(cl.load(bytes)).rejects.toThrow('"b" has the dtype F8_E4M3. Use names');
    expect((await cl.load(bytes, { names: ["a"] })).a.toArray()).toEqual([5]);
  });

  const one = entry("U8", [2], 0, 2);
  test.each([
    ["claims a header of 18446744073709551615 bytes", Buffer.from(`${"\xff".repeat(8)}{}`, "latin1")],
    ["is cut short", safetensors({ a: one }, [1])],
    ["is cut short", safetensors({ a: one }).subarray(0, 20)],
    ["is cut short", safetensors({ a: entry("U8", [2 ** 40], 0, 2 ** 40) })],
    ["is cut short", Buffer.alloc(0)],
    ["is not in the safetensors format", Buffer.from("version https://git-lfs.github.com/spec/v1")],
    ["it is not JSON", safetensors('{"a":')],
    ["it nests more than 16 levels deep", safetensors(`{"a":${"[ ".repeat(1e6)}`)],
    ["needs a dtype, a shape", safetensors({ a: null })],
    ["needs a dtype, a shape", safetensors({ a: entry("U8", [-2], 0, 2) }, [1, 2])],
    ["needs a dtype, a shape", safetensors({ a: entry("U8", [2], 2, 0) }, [1, 2])],
    ["more elements than the limit", safetensors({ a: entry("U8", [2 ** 40, 2 ** 40], 0, 2) }, [1, 2])],
    ["which are not [2] of F32", safetensors({ a: entry("F32", [2], 0, 2) }, [1, 2])],
    ["overlaps another array", safetensors({ a: one, b: one }, [1, 2])],
    ["follows a gap", safetensors({ a: entry("U8", [1], 1, 2) }, [1, 2])],
    ["the file has 3 for them", safetensors({ a: one }, [1, 2, 3])],
  ])("a damaged file is refused: %s", async (message, bytes) => {
    const loading = cl.load(file("damaged.safetensors", bytes));
    await expect(loading).rejects.toThrow(cl.FormatError);
    await expect(loading).rejects.toThrow(message);
  });

  test("what a format can't hold is refused", async () => {
    const [x, brain] = [cl.array([1]), cl.ones([1], { dtype: "bfloat16" })];
    await expect(cl.encode(x, "safetensors")).rejects.toThrow("a record such as { x, y }");
    await expect(cl.encode({ x }, "safetensors", { compress: true })).rejects.toThrow("uncompressed");
    await expect(cl.encode({ __metadata__: x }, "safetensors")).rejects.toThrow("Rename that key");
    await expect(cl.encode({ "a.b": x, a: { b: x } }, "safetensors")).rejects.toThrow('would be named "a.b"');
    await expect(cl.encode({ z: cl.complex(x, x) }, "safetensors")).rejects.toThrow("has no complex128");
    await expect(cl.encode({ brain }, "npz")).rejects.toThrow("NumPy has no bfloat16");
    await expect(cl.save(file("brain.npy"), brain)).rejects.toThrow("Use .safetensors");
    await expect(cl.encode(x, "csv")).rejects.toThrow("format must be one of npy, npz, safetensors");
    await expect(cl.save(file("x.CSV"), x)).rejects.toThrow("End the name in .npy, .npz or .safetensors");
  });

  test("load takes bytes of any kind, at any offset", async () => {
    const x = cl.array([1.5, 2]);
    const bytes = await cl.encode(x, "npy");
    const shifted = new Uint8Array(new SharedArrayBuffer(bytes.length + 3));
    shifted.set(bytes, 3);
    for (const given of [bytes, bytes.buffer, shifted.subarray(3), new DataView(shifted.buffer, 3)])
      expect((await cl.load(given)).toArray()).toEqual([1.5, 2]);
    expect((await cl.load(await cl.encode({ x }, "npz", { compress: true }))).x.toArray()).toEqual([1.5, 2]);
    await expect(cl.load(bytes.subarray(0, -1))).rejects.toThrow("load: the data is cut short");
    await expect(cl.load([1])).rejects.toThrow("a path, a file URL, bytes or a Blob");
  });

  test("NumPy's float16 is float32 unless asked for, and a tree's dtype is for arrays of its kind", async () => {
    const tree = { w: cl.array([0.1], { dtype: "float16" }), v: cl.array([0.1]), steps: cl.array([4097n]) };
    const dtypesOf = async (...args) => cl.tree.leaves(await cl.load(...args)).map(({ dtype }) => dtype);
    const [npy, npz] = [await cl.encode(tree.w, "npy"), await cl.encode(tree, "npz")];
    expect(npy.toString("latin1")).toContain("'<f2'");
    expect((await cl.load(npy)).toArray()).toEqual(tree.w.toArray());
    expect(await dtypesOf(npy)).toEqual(["float32"]);
    expect(await dtypesOf(npy, { dtype: "float16" })).toEqual(["float16"]);
    expect(await dtypesOf(npy, { dtype: "int8" })).toEqual(["int8"]);
    expect(await dtypesOf(npz, { dtype: "bfloat16" })).toEqual(["bfloat16", "bfloat16", "int64"]);
    expect(await dtypesOf(npz, { dtype: "uint16" })).toEqual(["float32", "float64", "uint16"]);
    await expect(cl.load(npy, { dtype: "half" })).rejects.toThrow("half is not a dtype");
  });
});
