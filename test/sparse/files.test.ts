// The files of SciPy's `save_npz`. `fixtures/sparse/make.py` wrote those that are read here.
// @module-tag exhaustive
import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import * as cl from "../../src/index.js";
import { embedded, onDevices } from "../support/devices.js";
import { fixture, fixtureBytes, temporaryFolder } from "../support/files.js";

const { loadNpz, saveNpz } = cl.sparse;
const file = temporaryFolder();
const DENSE = [
  [1, 0, 0, 2, 0, 0],
  [0, 3, 0, 0, 0, 0],
  [0, 0, 0, 0, 0, 0],
  [4, 0, 5, 0, 0, 0],
];

onDevices([embedded], () => {
  it.for(["csr", "csc", "coo", "dia", "bsr"])("reads %s", async (format) => {
    const a = await loadNpz(fixture(`sparse/${format}.npz`));
    expect([a.dtype, a.toDense().toArray()]).toEqual(["float32", DENSE]);
  });

  it("writes what SciPy does", async () => {
    const theirs = fixtureBytes("sparse/csr.npz");
    const path = file("written.npz");
    await saveNpz(path, await loadNpz(theirs), { compress: false });
    const [got, want] = await Promise.all([path, theirs].map((from) => cl.load(from).then(cl.gather)));
    expect(got).toEqual(want);
    expect(readFileSync(path, "latin1")).toContain("{'descr': '|S3', 'fortran_order': False, 'shape': (), }");
  });

  it("refuses a file whose arrays make no matrix", async () => {
    const changed = async (format, change) =>
      loadNpz(await cl.encode({ ...(await cl.load(fixture(`sparse/${format}.npz`))), ...change }, "npz"));
    const ints = (values) => cl.array(values, { dtype: "int32" });
    await expect(changed("csr", { shape: ints([4, 3]) })).rejects.toThrow(
      "loadNpz: the data holds no sparse matrix: indices[1] is 3, which is out of range for 3 columns.",
    );
    await expect(changed("dia", { offsets: ints([0]) })).rejects.toThrow(cl.FormatError);
    await expect(changed("bsr", { shape: ints([5, 6]) })).rejects.toThrow("don't fill");
    await expect(changed("coo", { format: ints([108, 105, 108]) })).rejects.toThrow('its format is "lil"');
    await expect(loadNpz(fixture("version1.npy"))).rejects.toThrow("cl.load reads dense arrays");
  });
});
