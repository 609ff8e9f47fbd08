// Large factorisations, in each way that a team holds its columns and that panels share a matrix.
import { describe, expect, it } from "vitest";
import { bytesOf } from "../../src/core/dtype.js";
import { Device } from "../../src/device/device.js";
import * as cl from "../../src/index.js";
import { backendLike, counted, EXHAUSTIVE } from "../support/common.js";
import { embedded, fusedEmbedded, onDevices } from "../support/devices.js";
import { definite, errorOf, hermitian, productError, randomArray } from "../support/matrices.js";

const { linalg } = cl;
/** In epsilons. */
const TOLERANCE = 40;

/** The embedded device with a GPU's schedule and limits. */
function gpuWith(name, traits) {
  const compile = (kernel) => {
    const local = kernel.scratch.filter(({ space }) => space === "local");
    const bytes = local.reduce((sum, { length, type }) => sum + length * bytesOf(type), 0);
    expect(bytes, kernel.name).toBeLessThanOrEqual(traits.localMemoryBytes);
    return embedded.backend.compile(kernel);
  };
  const all = { schedule: "gpu", fusesAll: true, ...traits };
  return new Device(backendLike(embedded.backend, { name, traits: all, methods: { compile } }));
}
const largeGpu = gpuWith("a large GPU", { maxGroupSize: 1024, localMemoryBytes: 48 * 1024 });
const smallGpu = gpuWith("a small GPU", { maxGroupSize: 64, localMemoryBytes: 32 * 1024, float64: false });

/** `errorOf.lu` would take the cube of the rows to check the permutation. */
function errorOfLU(a) {
  const { p, l, u } = linalg.lu(a);
  expect(l.abs().max().item()).toBeLessThan(Math.SQRT2);
  return productError(a.take(p.argmax({ axis: 0 }), { axis: 0 }), l.tril(), u.triu()) / Math.sqrt(a.shape[1]);
}

function expectFactors(name, shape, dtype) {
  const make = { cholesky: definite, eigh: hermitian }[name] ?? randomArray;
  // The first row of a tall product of Q and R is the difference of terms as large as a column's length.
  const growth = name === "qr" ? Math.max(1, Math.sqrt(shape.at(-2)) / 8) : 1;
  expect((name === "lu" ? errorOfLU : errorOf[name])(make(shape, dtype))).toBeLessThan(TOLERANCE * growth);
}

const launchesOf = (factorise, a) => {
  cl.submit(a).waitSync();
  return counted(() => cl.submit(factorise(a)).waitSync()).launches;
};

onDevices([largeGpu, smallGpu], () => {
  it.each([
    ["qr", [1100, 133], "complex128"],
    ["qr", [2000, 20], "float64"],
    ["qr", [9000, 5], "float32"],
    ["qr", [130, 40, 15], "float32"],
    ["qr", [37, 75], "complex128"],
    ["lu", [9000, 5], "complex64"],
    ["lu", [4150, 140], "float64"],
    ["lu", [7, 20], "float64"],
    ["qr", [8, 600], "float32"],
    ["lu", [41, 150], "float32"],
    ["solve", [2, 270, 270], "float64"],
    ["cholesky", [2, 235, 235], "float64"],
    ["cholesky", [131, 131], "complex128"],
    ["eigh", [2, 141, 141], "float64"],
    ["eigh", [130, 35, 35], "float32"],
    ["svd", [75, 75], "complex64"],
  ])("%s holds for %j of %s", EXHAUSTIVE, expectFactors);

  it("names the matrix that is singular or indefinite", EXHAUSTIVE, () => {
    const a = definite([3, 70, 70], "float32");
    a.set([1, 66], 0);
    expect(() => linalg.cholesky(a).toArray()).toThrow(/1.*not positive definite/);
    expect(() => linalg.inv(a).toArray()).toThrow(/1.*singular/);
  });
});

onDevices([largeGpu], () => {
  describe("launches", () => {
    it("are one for several columns of a panel", () => {
      expect(launchesOf(linalg.qr, randomArray([96, 96], "float32"))).toBeLessThan(96 / 4);
      expect(launchesOf(linalg.inv, randomArray([96, 96], "float32"))).toBeLessThan(96 / 4);
    });

    it("are at most one for each reflector of a reduction", () => {
      expect(launchesOf(linalg.eigh, hermitian([96, 96], "float32"))).toBeLessThan(96);
    });
  });
});

onDevices([fusedEmbedded], () => {
  it.each([
    ["qr", [7600, 70], "float64"],
    ["lu", [1500, 180], "float64"],
    ["lu", [170, 200], "complex128"],
    ["solve", [330, 330], "float64"],
    ["cholesky", [201, 201], "float64"],
    ["cholesky", [170, 170], "complex128"],
    ["eigh", [171, 171], "complex64"],
  ])("%s holds for %j of %s", EXHAUSTIVE, expectFactors);

  it("takes no more launches for a stack of larger matrices", () => {
    const [few, more] = [140, 160].map((side) => launchesOf(linalg.qr, randomArray([16, side, side], "float32")));
    expect(more).toBe(few);
  });
});
