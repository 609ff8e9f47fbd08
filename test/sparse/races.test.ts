// A GPU's groups scan their tiles in local memory, so Oclgrind checks the product for races and stray accesses.
// @module-tag exhaustive
import { it } from "vitest";
import { underOclgrind } from "../support/oclgrind.js";
import { checkProduct, unevenRows } from "../support/sparse.js";

underOclgrind(() => {
  it("scans tiles", () => checkProduct(unevenRows(1792), [], "float32"));
  it("walks columns", () => checkProduct(unevenRows(128), [9]));
});
