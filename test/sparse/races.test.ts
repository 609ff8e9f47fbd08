// A GPU's groups scan their tiles in local memory, so Oclgrind checks the product for races and stray accesses.
// @module-tag exhaustive
import { expect, it } from "vitest";
import * as cl from "../../src/index.js";
import { underOclgrind } from "../support/oclgrind.js";
import { checkProduct, unevenRows, withRows } from "../support/sparse.js";

underOclgrind(() => {
  it("scans tiles", () => checkProduct(unevenRows(1792), [], "float32"));
  it("walks columns", () => checkProduct(unevenRows(128), [9]));
  it("sorts short rows", () => {
    const [a, b] = [
      [3, 0, 7, 1],
      [5, 2, 0, 4],
    ].map((lengths) => withRows(lengths, 6, "float32").matrix);
    expect(a.add(b).toDense().toArray()).toEqual(a.toDense().add(b.toDense()).toArray());
  });
  it("merges sorted rows", () => {
    const [x, y] = [2, 3].map((step) => cl.arange(30, { dtype: "float32" }).reshape([5, 6]).mod(step).tril({ k: -1 }));
    const [a, b] = [x, y].map((each) => cl.sparse.fromDense(each));
    expect([a.add(b), a.mul(b)].map((each) => each.toDense().toArray())).toEqual([
      x.add(y).toArray(),
      x.mul(y).toArray(),
    ]);
  });
});
