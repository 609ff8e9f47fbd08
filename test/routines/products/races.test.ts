// Products and factorisations with the GPU schedule under Oclgrind, which sees races and stray accesses.
import { expect, test } from "vitest";
import "../../support/small-tiles.js";
import { definite, errorOf, productError, randomArray } from "../../support/matrices.js";
import { underOclgrind } from "../../support/oclgrind.js";

underOclgrind(() => {
  test.each([
    [35, 37, 33],
    [36, 40, 28],
    [8, 700, 8],
  ])("matmul of %i × %i × %i", (rows, depth, columns) => {
    const [a, b] = [randomArray([rows, depth], "float32"), randomArray([depth, columns], "float32")];
    expect(productError(a.matmul(b), a, b)).toBeLessThan(12);
  });

  test.each([
    ["solve", 66],
    ["cholesky", 66],
    ["qr", 37],
  ])("%s of several blocks", (name, side) => {
    expect(errorOf[name](definite([side, side], "float64"))).toBeLessThan(40);
  });

  test.each(["eigh", "svd"])("%s", (name) => {
    expect(errorOf[name](definite([11, 11], "float64"))).toBeLessThan(40);
  });
});
