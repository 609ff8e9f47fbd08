// The GPU kernels of scans, sorts, counts, small systems and transforms share memory, so Oclgrind checks them for races.
import { expect, it } from "vitest";
import { bind } from "../../src/array/bind.js";
import * as cl from "../../src/index.js";
import { select } from "../../src/ops/select.js";
import { definite, errorOf, hermitian, randomArray } from "../support/matrices.js";
import { underOclgrind } from "../support/oclgrind.js";
import {
  anyBits,
  checkTransform,
  expectElements,
  mapLines,
  running,
  stableOrder,
  wholeNumbers,
} from "../support/routines.js";

underOclgrind(() => {
  it("scans", () => {
    for (const shape of [
      [2, 2100],
      [28, 1201],
    ]) {
      const host = wholeNumbers(shape, "float32");
      expectElements(
        cl.array(host).cumsum({ axis: 1 }),
        mapLines(host, 1, (line) => running(line, (sum, x) => sum + x)),
      );
    }
  });

  it("sorts", () => {
    // By a network, by that and a merge, and by a radix pass.
    for (const host of [anyBits([2300], "int16"), anyBits([4500], "float64"), anyBits([150_000], "uint8")])
      expectElements(cl.array(host).argsort(), stableOrder([...host.data]));
  });

  it("selects", () => {
    const host = wholeNumbers([1, 9001], "int16", 5000);
    expectElements(
      bind(select, 2, [cl.array(host).node], [4500, 9000]),
      [4500, 9000].map((j) => host.data.toSorted()[j]),
    );
  });

  it("counts", () => {
    const bins = cl.arange(9000, { dtype: "int32" }).mod(3);
    expectElements(bins.bincount({ length: 3 }), [3000, 3000, 3000]);
  });

  it("solves small systems", () => {
    expect(errorOf.solve(randomArray([2, 11, 11]))).toBeLessThan(40);
    expect(errorOf.cholesky(definite([2, 11, 11], "float64"))).toBeLessThan(40);
  });

  it("factorises by teams that hold columns", () => {
    const [tall, square] = [randomArray([70, 19], "float32"), randomArray([66, 66], "float32")];
    expect(errorOf.qr(tall)).toBeLessThan(40);
    expect(errorOf.lu(tall)).toBeLessThan(40);
    expect(errorOf.solve(square)).toBeLessThan(40);
    expect(errorOf.cholesky(definite([140, 140], "float32"))).toBeLessThan(40);
  });

  it("factorises columns that are too long for registers", () => {
    const a = randomArray([4200, 2], "complex128");
    expect(errorOf.qr(a)).toBeLessThan(100);
  });

  it("reduces from both sides", () => {
    expect(errorOf.eigh(hermitian([35, 35], "float32"))).toBeLessThan(40);
    expect(errorOf.svd(randomArray([35, 35], "float32"))).toBeLessThan(40);
  });

  it("finds eigenvalues", () => {
    // The first row and the last column are isolated.
    const a = randomArray([11, 11]).mul(cl.logspace(0, 2, 11));
    a.set([0, "1:"], 0);
    a.set([":-1", -1], 0);
    expect(errorOf.eig(a)).toBeLessThan(100);
  });

  it("transforms", () => {
    checkTransform([33, 1000], 1, "complex64");
    checkTransform([5, 131], 1, "complex64");
    const x = randomArray([7, 120]);
    expect(cl.fft.irfft(cl.fft.rfft(x)).sub(x).abs().max().item()).toBeLessThan(1e-12);
  });
});
