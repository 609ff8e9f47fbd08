import { describe, expect, it } from "vitest";
import * as cl from "../../src/index.js";
import { counted, EXHAUSTIVE } from "../support/common.js";
import { embedded, onDevices, realDevices } from "../support/devices.js";
import { adjoint, definite, errorOf, hermitian, productError, randomArray } from "../support/matrices.js";
import { withEmulatedSubgroups } from "../support/subgroups.js";

const { linalg } = cl;
const INEXACT = ["float32", "float64", "complex64", "complex128"];
/** In epsilons. LAPACK's own tests allow 30 times the side. */
const TOLERANCE = 40;

const expectClose = (a, wanted, digits = 12) => {
  expect(a.shape).toEqual(cl.array(wanted).shape);
  for (const [i, value] of [a.toArray()].flat(3).entries()) expect(value).toBeCloseTo([wanted].flat(3)[i], digits);
};

function expectSquareFactors(shape, dtype) {
  const a = randomArray(shape, dtype);
  const inputs = { solve: a, lu: a, qr: a, svd: a, cholesky: definite(shape, dtype), eigh: hermitian(shape, dtype) };
  for (const [name, input] of Object.entries(inputs)) {
    expect(errorOf[name](input), `${name} of ${dtype}[${shape}]`).toBeLessThan(TOLERANCE);
  }
}

onDevices(realDevices.slice(1), () => {
  it("solves a stack of matrices of several blocks", () => {
    expect(errorOf.solve(randomArray([2, 130, 130]))).toBeLessThan(TOLERANCE);
  });
});

onDevices([withEmulatedSubgroups(embedded)], () => {
  it.each([
    [[70, 3, 3], "float32"],
    [[2, 37, 37], "complex64"],
    [[2, 65, 65], "complex64"],
    [[66, 66], "float64"],
  ])("factors %j of %s", expectSquareFactors);

  it("factors columns that take its largest teams", () => {
    const a = randomArray([1100, 5]);
    expect(errorOf.qr(a)).toBeLessThan(TOLERANCE);
  });
});

onDevices([embedded], () => {
  describe("factorisations", EXHAUSTIVE, () => {
    it.each([1, 2, 3, 4, 5, 31, 32, 33, 63, 64, 65, 97, 128, 256, 290])("hold for the side %i", (side) => {
      expectSquareFactors([side, side], "float64");
    });

    it.each(INEXACT)("hold for stacks of %s", (dtype) => {
      for (const side of [3, 37, 70, 130]) expectSquareFactors([2, 1, side, side], dtype);
    });

    it.each([
      [1, 5],
      [5, 1],
      [3, 70],
      [70, 3],
      [33, 66],
      [66, 33],
      [34, 35],
      [300, 45],
    ])("hold for %i by %i", (rows, columns) => {
      for (const dtype of ["float64", "complex64"]) {
        const a = randomArray([rows, columns], dtype);
        const errors = [errorOf.lu(a), errorOf.qr(a), errorOf.qr(a, { mode: "complete" }), errorOf.svd(a)];
        expect(Math.max(...errors, errorOf.svd(a, { fullMatrices: false }))).toBeLessThan(TOLERANCE);
      }
    });

    const side = 75;
    const ramp = () => cl.arange(side);
    const banded = (diagonal, beside) =>
      cl
        .diag(diagonal)
        .add(cl.diag(beside, { k: 1 }))
        .add(cl.diag(beside, { k: -1 }));
    const withSpectrum = (values) => {
      const { q } = linalg.qr(randomArray([side, side]));
      const a = q.mul(values).matmul(q.transpose());
      return a.add(a.transpose());
    };
    const hard = {
      zeros: () => cl.zeros([side, side]),
      identity: () => cl.eye(side),
      ones: () => cl.ones([side, side]),
      hilbert: () => cl.div(1, ramp().expandDims(1).add(ramp()).add(1)),
      laplacian: () => banded(cl.full(side, 2), cl.full(side - 1, -1)),
      wilkinson: () => banded(ramp().sub(37).abs(), cl.ones(side - 1)),
      glued: () =>
        banded(
          ramp().mod(15).sub(7).abs(),
          cl.where(
            cl
              .arange(side - 1)
              .mod(15)
              .eq(14),
            1e-9,
            1,
          ),
        ),
      clustered: () => withSpectrum(ramp().mod(3).add(ramp().mul(1e-15))),
      graded: () => withSpectrum(cl.logspace(0, -20, side)),
      "low rank": () => withSpectrum(ramp().lt(4)),
      huge: () => withSpectrum(ramp()).mul(1e33),
      tiny: () => withSpectrum(ramp()).mul(1e-33),
    };
    it.each(Object.keys(hard))("hold for the %s matrix", (name) => {
      // Where all elements are equal, so are the rounding errors, which then add up with the side.
      const tolerance = name === "ones" ? 3 * side : TOLERANCE;
      for (const dtype of ["float32", "float64"]) {
        const a = hard[name]().astype(dtype);
        for (const check of ["lu", "qr", "eigh", "svd"])
          expect(errorOf[check](a), `${check} ${dtype}`).toBeLessThan(tolerance);
      }
    });

    it("have NumPy's signs, shapes and dtypes", () => {
      const { q, r } = linalg.qr(
        cl.array(
          [
            [3, 1],
            [4, 2],
          ],
          { dtype: "int8" },
        ),
      );
      expectClose(q, [
        [-0.6, -0.8],
        [-0.8, 0.6],
      ]);
      expectClose(r, [
        [-5, -2.2],
        [0, 0.4],
      ]);
      const shapes = (results) => Object.values(results).map(({ dtype, shape }) => `${dtype}[${shape}]`);
      const a = randomArray([2, 5, 3], "complex64");
      expect(shapes(linalg.svd(a))).toEqual(["complex64[2,5,5]", "float32[2,3]", "complex64[2,3,3]"]);
      expect(shapes(linalg.lu(a))).toEqual(["float32[2,5,5]", "complex64[2,5,3]", "complex64[2,3,3]"]);
      expect(shapes(linalg.qr(a))).toEqual(["complex64[2,5,3]", "complex64[2,3,3]"]);
      expect(linalg.solve(cl.eye(2, { dtype: "float32" }), cl.ones(2, { dtype: "int8" })).dtype).toBe("float64");
    });

    it("read only the lower triangle where they should", () => {
      const a = cl.array([
        [4, NaN],
        [2, 5],
      ]);
      expectClose(linalg.cholesky(a), [
        [2, 0],
        [1, 2],
      ]);
      expectClose(linalg.eigh(a).values, [(9 - Math.sqrt(17)) / 2, (9 + Math.sqrt(17)) / 2]);
    });

    it("give an empty stack a result that can be disposed of by itself", () => {
      const stack = cl.zeros([0, 2, 2]);
      for (const result of [linalg.inv(stack), linalg.cholesky(stack), linalg.eigh(stack).vectors]) result.dispose();
      expect(stack.toArray()).toEqual([]);
    });

    it("take empty matrices and empty stacks", () => {
      const shapes = (results) => Object.values(cl.gatherSync(results)).map(({ shape }) => shape.join());
      const [none, tall, unstacked] = [
        [0, 0],
        [3, 0],
        [0, 2, 2],
      ].map((shape) => cl.zeros(shape));
      expect(linalg.det(none).item()).toBe(1);
      expect(shapes([linalg.inv(none), linalg.cholesky(unstacked), linalg.det(unstacked)])).toEqual([
        "0,0",
        "0,2,2",
        "0",
      ]);
      expect(shapes(linalg.eigh(unstacked))).toEqual(["0,2", "0,2,2"]);
      expect(shapes(linalg.svd(tall))).toEqual(["3,3", "0", "0,0"]);
      expect(shapes(linalg.qr(tall, { mode: "complete" }))).toEqual(["3,3", "3,0"]);
      expect(shapes(linalg.lu(tall))).toEqual(["3,3", "3,0", "0,0"]);
      expect(shapes([linalg.solve(cl.eye(3), tall), linalg.lstsq(tall, cl.ones(3))])).toEqual(["3,0", "0"]);
      expect(linalg.lstsq(tall.transpose(), cl.zeros(0)).toArray()).toEqual([0, 0, 0]);
    });

    it("stay on the device, and compile nothing for a similar size", () => {
      const solveFor = (n) => {
        const [a, b] = [randomArray([n, n]), randomArray([n])];
        return counted(() => cl.submit(linalg.solve(a, b)).waitSync());
      };
      solveFor(201);
      const { compiles, bytesDownloaded } = solveFor(213);
      expect(compiles).toBe(0);
      expect(bytesDownloaded).toBeLessThan(100);
    });
  });

  describe("solve, inv and det", () => {
    it("pivot, and broadcast their stacks", () => {
      const swap = cl.array([
        [0, 2],
        [4, 0],
      ]);
      expect(linalg.solve(swap, cl.array([2, 8])).toArray()).toEqual([2, 1]);
      expect(linalg.solve(cl.stack([swap, swap.mul(2)]), cl.array([2, 8])).toArray()).toEqual([
        [2, 1],
        [1, 0.5],
      ]);
      expect(
        linalg
          .solve(
            swap,
            cl.array([
              [[2], [8]],
              [[4], [4]],
            ]),
          )
          .toArray(),
      ).toEqual([
        [[2], [1]],
        [[1], [2]],
      ]);
      expect(linalg.inv(swap).toArray()).toEqual([
        [0, 0.25],
        [0.5, 0],
      ]);
      expect(linalg.det(cl.stack([swap, cl.eye(2), cl.ones([2, 2])])).toArray()).toEqual([-8, 1, 0]);
      expect(linalg.det(cl.complex(0, swap)).item()).toEqual({ re: 8, im: 0 });
    });

    it("solve a system that is tall enough for narrow panels", () => {
      // The elements of U grow with the side, and the residual with them.
      expect(errorOf.solve(randomArray([1100, 1100], "float32"))).toBeLessThan(2 * TOLERANCE);
    });

    it("solve for many columns", () => {
      expect(errorOf.solve(randomArray([100, 100]), randomArray([100, 131]))).toBeLessThan(TOLERANCE);
    });

    it("give a determinant whose partial products are out of range", () => {
      const diagonal = cl.concat([cl.full(40, 2 ** 100), cl.full(40, 2 ** -100), cl.array([3])]).astype("float32");
      expect(linalg.det(cl.diag(diagonal)).item()).toBe(3);
      expect([2 ** 100, 2 ** -100].map((x) => linalg.det(cl.eye(20).mul(x)).item())).toEqual([Infinity, 0]);
    });
  });

  describe("lstsq", () => {
    it.each([
      [40, 7],
      [5000, 6],
      [9, 9],
    ])("leaves a residual orthogonal to %i by %i columns", (rows, columns) => {
      const [a, b] = [randomArray([rows, columns], "complex128"), randomArray([rows, 2], "complex128")];
      const x = linalg.lstsq(a, b);
      expect(productError(adjoint(a).matmul(b), adjoint(a).matmul(a), x)).toBeLessThan(10 * TOLERANCE);
    });

    it("gives the shortest of many solutions", () => {
      expectClose(linalg.lstsq(cl.ones([3, 2]), cl.array([1, 2, 3])), [1, 1]);
      expectClose(linalg.lstsq(cl.array([[1, 2, 2]]), cl.array([9])), [1, 2, 2]);
      expectClose(linalg.lstsq(cl.zeros([3, 2]), cl.ones(3)), [0, 0]);
      expectClose(linalg.lstsq(cl.diag(cl.array([1, 1e-3])), cl.ones(2), { rcond: 0.01 }), [1, 0]);
    });
  });

  describe("norm", () => {
    it.each([
      [undefined, 13],
      [1, 19],
      [0, 3],
      [Infinity, 12],
      [-Infinity, 0],
      [3, Math.cbrt(1819)],
      [-1, 0],
    ])("of a vector, with ord %s", (ord, wanted) =>
      expectClose(linalg.norm(cl.array([3, -4, 0, 12], { dtype: "int8" }), { ord }), wanted),
    );

    it.each([
      ["fro", Math.sqrt(50)],
      ["nuc", Math.sqrt(80)],
      [2, Math.sqrt(45)],
      [-2, Math.sqrt(5)],
      [1, 7],
      [-1, 5],
      [Infinity, 9],
      [-Infinity, 3],
    ])("of a matrix, with ord %s", (ord, wanted) =>
      expectClose(
        linalg.norm(
          cl.array([
            [3, 0],
            [4, 5],
          ]),
          { ord },
        ),
        wanted,
      ),
    );

    it("goes along axes", () => {
      const a = cl.arange(8).reshape([2, 2, 2]);
      expect(linalg.norm(a, { ord: 1, axis: [2, 0], keepDims: true }).toArray()).toEqual([[[9], [13]]]);
      expect(linalg.norm(cl.complex(a.mul(3), a.mul(4)), { ord: 1, axis: -1 }).toArray()).toEqual([
        [5, 25],
        [45, 65],
      ]);
    });
  });

  describe("errors", () => {
    it("name a singular or indefinite matrix, and spoil nothing else", async () => {
      const singular = cl.array([
        [1, 2],
        [2, 4],
      ]);
      const [bad, good] = [linalg.solve(singular, cl.ones(2)), linalg.inv(cl.eye(2))];
      await expect(cl.gather(bad)).rejects.toThrow(/solve: the matrix is singular.*lstsq/);
      expect(good.toArray()).toEqual([
        [1, 0],
        [0, 1],
      ]);
      expect(() => linalg.inv(cl.stack([cl.eye(2), singular])).toArray()).toThrow(
        /inv: matrix 1 of the stack is singular/,
      );
      expect(() => linalg.cholesky(cl.eye(40).sub(0.03)).toArray()).toThrow(/cholesky: .* not positive definite/);
      for (const value of [NaN, Infinity]) {
        const spoilt = cl.array([
          [1, 0],
          [value, 1],
        ]);
        expect(() => linalg.eigh(spoilt).vectors.toArray()).toThrow(cl.LinAlgError);
        expect(() => linalg.svd(spoilt).s.toArray()).toThrow(/svd: .* NaN or infinite/);
      }
    });

    it("refuse bad arguments at the call", () => {
      expect(() => linalg.inv(cl.ones([2, 3]))).toThrow(/inv: expected square matrices, got the shape \[2, 3\]/);
      expect(() => linalg.qr(cl.ones(3))).toThrow(cl.ShapeError);
      expect(() => linalg.solve(cl.eye(3), cl.ones(2))).toThrow(/solve: .* a vector of 3 elements/);
      expect(() => linalg.det([[1]])).toThrow(/det: expected an NDArray/);
      expect(() => linalg.svd(cl.eye(2), { full: false })).toThrow(/fullMatrices/);
      expect(() => linalg.norm(cl.eye(2), { ord: 3 })).toThrow(RangeError);
      expect(() => linalg.norm(cl.ones([2, 2, 2]), { ord: 1 })).toThrow(cl.ShapeError);
      expect(() => linalg.lstsq(cl.eye(2), cl.ones(2), { rcond: -1 })).toThrow(RangeError);
    });
  });
});
