// Products and factorisations with the GPU schedule under Oclgrind, which sees races and stray accesses.
import { expect, test } from "vitest";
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

  test.each(["solve", "cholesky", "qr"])("%s of two blocks", (name) => {
    expect(errorOf[name](definite([37, 37], "float64"))).toBeLessThan(40);
  });

  test.each(["eigh", "svd"])("%s", (name) => {
    expect(errorOf[name](definite([11, 11], "float64"))).toBeLessThan(40);
  });
});
