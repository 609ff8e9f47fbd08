// The product of a sparse matrix and a dense array, on every schedule.
import { expect, it } from "vitest";
import * as cl from "../../src/index.js";
import { counted, EXHAUSTIVE, launched, stored } from "../support/common.js";
import { embedded, fusedDevices, fusedEmbedded, onDevices } from "../support/devices.js";
import { checkProduct, unevenRows, withRows } from "../support/sparse.js";
import { withEmulatedSubgroups } from "../support/subgroups.js";

const tileOf = ({ traits }) => (traits.schedule === "cpu" ? 2 ** 14 : 1792);

// The emulated GPU has subgroups, and builds quickly.
const emulated = withEmulatedSubgroups(embedded);

onDevices(fusedDevices.slice(1), (device) =>
  it("takes rows of very unequal length", () => checkProduct(unevenRows(tileOf(device)))),
);

onDevices([embedded, emulated], (device) => {
  it("takes rows of very unequal length", () => {
    checkProduct(unevenRows(tileOf(device)));
    checkProduct([3, 0, 5]);
  });

  it("takes a matrix of any width", () => {
    for (const width of [3, 37]) checkProduct(unevenRows(tileOf(device)), [width], "float32");
  });

  it("takes other dtypes", EXHAUSTIVE, () => {
    for (const dtype of ["int8", "int64"]) checkProduct(unevenRows(tileOf(device)), [], dtype);
    const { matrix } = withRows([5000, 0, 3], 20);
    const x = cl.arange(20).sub(7);
    cl.testing.assertClose(matrix.mul({ re: 1, im: 2 }).matmul(x), matrix.matmul(x).mul({ re: 1, im: 2 }));
  });
});

onDevices([fusedEmbedded], () => {
  it("stores neither its terms nor its result ahead of what follows", async () => {
    const { matrix } = withRows(Array(3000).fill(20), 3000);
    const x = stored(cl.arange(3000));
    const { names } = await launched(() => cl.submit(matrix.matmul(x).mul(0.85).add(x)));
    expect(names).toEqual(["segments_add", "segments_add_join"]);
    expect(counted(() => cl.submit(matrix.matmul(x).mul(0.5).add(x))).compiles).toBe(0);
  });

  it("keeps a long float32 row accurate, and NaN in its own row", () => {
    const count = 2 ** 18;
    const data = cl.full([count + 1], 1 + 2 ** -9, { dtype: "float32" });
    data.set([count], NaN);
    const indices = cl.zeros([count + 1], { dtype: "int32" });
    const matrix = cl.sparse.csr({ data, indices, indptr: [0, count, count + 1, count + 1] });
    expect(matrix.matmul(cl.ones([1], { dtype: "float32" })).toArray()).toEqual([count + 2 ** 9, NaN, 0]);
  });
});
