// `load` and `save`.
import { chmodSync, lstatSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { writeAtomically } from "../../src/io/atomic.js";
import { runScript } from "../support/common.js";
import { embedded, onDevices, onDevicesQuickly, realDevices } from "../support/devices.js";
import { fixture, fixtureBytes, npy, temporaryFolder } from "../support/files.js";

const file = temporaryFolder();
const loadBytes = (bytes) => cl.load(file("given.npy", bytes));

onDevicesQuickly(realDevices, () => {
  test("Fortran order and big-endian data are put right", async () => {
    const fortran = await loadBytes(npy("'|u1'", "(2, 3)", [1, 2, 3, 4, 5, 6], "True"));
    expect(fortran.flatten().toArray()).toEqual([1, 3, 5, 2, 4, 6]);
    expect((await loadBytes(npy("'>i2'", "(2,)", [1, 2, 255, 254]))).toArray()).toEqual([258, -2]);
  });

  test.each([false, true])("arrays of several chunks come back whole, with compress %s", async (compress) => {
    const data = Int32Array.from({ length: 2_500_001 }, (_, k) => k % 1000);
    await cl.save(file("long.npz"), { a: cl.array(data), b: cl.array([1n]) }, { compress });
    const { a, b } = await cl.gather(await cl.load(file("long.npz")));
    expect(Buffer.from(a.data.buffer).equals(Buffer.from(data.buffer))).toBe(true);
    expect([...b.data]).toEqual([1n]);
    expect(statSync(file("long.npz")).size < data.length).toBe(compress);
  });

  test("the file has the value at the call, whatever happens to the array meanwhile", async () => {
    const a = cl.array([1, 2, 3]);
    const saving = cl.save(file("then.npy"), a);
    a.set([0], 9);
    await cl.submit(a);
    a.dispose();
    await saving;
    expect((await cl.load(pathToFileURL(file("then.npy")))).toArray()).toEqual([1, 2, 3]);
  });
});

onDevices([embedded], () => {
  test("every dtype reads as NumPy wrote it, in either byte order and layout", async () => {
    const arrays = Object.entries(await cl.load(fixture("dtypes.npz")));
    expect(arrays).toHaveLength(28);
    for (const [name, a] of arrays) {
      const dtype = name.split(" ")[0].replace("float16", "float32");
      const expected = [0, 1, 2, 3, 4, 5].map((k) =>
        dtype === "bool" ? k > 0 : dtype.startsWith("complex") ? { re: k, im: 0 - 2 * k } : k,
      );
      expect([a.dtype, a.shape, a.toArray().flat()], name).toEqual([dtype, [2, 3], expected]);
    }
  });

  test.each([1, 2, 3])("version %i reads, and saves as the bytes that NumPy writes", async (version) => {
    await cl.save(file("again.npy"), await cl.load(fixture(`version${version}.npy`)));
    expect(readFileSync(file("again.npy"))).toEqual(fixtureBytes("version1.npy"));
  });

  test("float16's special values, Python 2's shapes and odd booleans", async () => {
    const halves = Uint16Array.of(0x8000, 0x0001, 0x03ff, 0x0400, 0xbc00, 0x7bff, 0xfc00, 0x7e00);
    const widened = await loadBytes(npy("'<f2'", "(8L,)", halves.buffer));
    expect(widened.toArray()).toEqual([-0, 2 ** -24, 1023 * 2 ** -24, 2 ** -14, -1, 65504, -Infinity, NaN]);
    expect((await loadBytes(npy("'|b1'", "(3,)", [0, 1, 7]))).sum().item()).toBe(2);
  });

  test("names picks arrays, so that a member of another kind does no harm", async () => {
    await expect(cl.load(fixture("mixed.npz"))).rejects.toThrow(
      /mixed.npz, member "label.npy", holds elements of dtype <U4/,
    );
    const { größe, empty } = await cl.load(fixture("mixed.npz"), { names: ["größe", "empty"] });
    expect([größe.shape, größe.item(), empty.shape]).toEqual([[], 2.5, [0, 3]]);
    await expect(cl.load(fixture("mixed.npz"), { names: ["x"] })).rejects.toThrow(/no array "x", only größe, empty/);
  });

  test.each([
    [{}, []],
    [
      [cl.ones([1]), cl.ones([1])],
      ["arr_0", "arr_1"],
    ],
    [{ ["__proto__"]: cl.ones([1]), "a/é.npy": cl.ones([0]) }, ["__proto__", "a/é.npy"]],
  ])("any name survives (%#)", async (arrays, names) => {
    await cl.save(file("names.npz"), arrays);
    expect(Object.keys(await cl.load(file("names.npz")))).toEqual(names);
  });

  test.each([
    ["objects", fixtureBytes("objects.npy"), /Python objects/],
    ["records", npy("[('x', '<f4')]", "(1,)", [0, 0, 0, 0]), /records/],
    ["nothing", "", /cut short/],
    ["text", "1,2,3\n4,5,6\n", /not in NumPy's format/],
    ["cut data", fixtureBytes("version1.npy").subarray(0, -1), /needs 24 bytes, and there are 23/],
    ["a cut archive", fixtureBytes("dtypes.npz").subarray(0, -30), /cut or damaged archive/],
    ["a terabyte", npy("'<f8'", "(1000000, 1000000)", []), /cut short/],
    ["a shape whose product wraps", npy("'|u1'", "(4294967296, 4294967296)", []), /limit/],
    ["a negative length", npy("'|u1'", "(-2, -2)", [1, 2, 3, 4]), /no valid shape/],
    ["a huge header", Buffer.from("\x93NUMPY\x02\0\xff\xff\xff\xff", "latin1"), /claims a header/],
  ])("a file of %s is a FormatError that names it, and nothing is uploaded", async (_, bytes, reason) => {
    const { bytesUploaded } = cl.stats();
    const error = await loadBytes(bytes).catch((error) => error);
    expect(error).toBeInstanceOf(cl.FormatError);
    expect(error.message).toMatch(reason);
    expect(error.message).toContain(file("given.npy"));
    expect(cl.stats().bytesUploaded).toBe(bytesUploaded);
  });

  test("an archive that lies about a size or has a changed byte is refused", async () => {
    await cl.save(file("sound.npz"), { a: cl.ones([100]) });
    const [liar, changed] = [readFileSync(file("sound.npz")), readFileSync(file("sound.npz"))];
    liar.writeBigUInt64LE(2n ** 40n, liar.lastIndexOf("a.npy") + 9);
    changed[400] ^= 1;
    await expect(loadBytes(liar)).rejects.toThrow(/claims 1099511627776 bytes/);
    await expect(loadBytes(changed)).rejects.toThrow(/checksum/);
  });

  test("a failed write leaves the old file, and nothing else", async () => {
    mkdirSync(file("safe"));
    const path = file("safe/a.npy", "old");
    function* failing() {
      yield Buffer.from("new");
      throw new Error("the device failed");
    }
    await expect(writeAtomically(path, failing())).rejects.toThrow("the device failed");
    await expect(cl.save(path, cl.ones([2]).get(cl.array([5n])))).rejects.toThrow(cl.IndexError);
    await expect(cl.save(path, { a: cl.ones([2]) })).rejects.toThrow(/A .npy holds one array/);
    await expect(cl.save(file("safe/no/a.npy"), cl.ones([2]))).rejects.toThrow(file("safe/no/a.npy"));
    expect([readdirSync(file("safe")), readFileSync(path, "utf8")]).toEqual([["a.npy"], "old"]);
  });

  test.skipIf(process.platform === "win32")("saving keeps a file's permissions and a link to it", async () => {
    chmodSync(file("private.npy", ""), 0o600);
    symlinkSync(file("private.npy"), file("link.npy"));
    await cl.save(file("link.npy"), cl.array([7]));
    expect(lstatSync(file("link.npy")).isSymbolicLink()).toBe(true);
    expect(statSync(file("private.npy")).mode & 0o777).toBe(0o600);
    expect((await cl.load(file("private.npy"))).item()).toBe(7);
  });

  test.skipIf(process.platform === "win32")("saving through dangling links makes their target", async () => {
    mkdirSync(file("runs/one"), { recursive: true });
    symlinkSync("runs/one", file("current"));
    symlinkSync("../next.npy", file("runs/one/latest.npy"));
    symlinkSync("../current/../target.npy", file("runs/next.npy"));
    await cl.save(file("current/latest.npy"), cl.array([7]));
    expect((await cl.load(file("runs/target.npy"))).item()).toBe(7);
    expect(lstatSync(file("runs/next.npy")).isSymbolicLink()).toBe(true);
    symlinkSync("circle.npy", file("circle.npy"));
    await expect(cl.save(file("circle.npy"), cl.array([7]))).rejects.toThrow(/ELOOP/);
  });
});

test("importing loads no codec", () => {
  const loaded =
    "console.log(process.moduleLoadList.filter((name) => /zlib/.test(name)), process.report.getReport().sharedObjects.filter((name) => /vips/.test(name)))";
  expect(runScript(loaded).stdout).toBe("[] []\n");
});
