// Eigenvalues of general matrices, and factorisations that are not checked.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { testAnswers } from "../support/answers.js";
import { EXHAUSTIVE } from "../support/common.js";
import { bothTiers, embedded, onDevices } from "../support/devices.js";
import { definite, errorOf, randomArray } from "../support/matrices.js";

const { linalg } = cl;
const { assertClose } = cl.testing;
const shifted = (side, k) =>
  cl.eye(side + Math.abs(k)).get(k > 0 ? `${k}:` : `:${side}`, k > 0 ? `:${side}` : `${-k}:`);

function expectEigensystem(a) {
  expect(errorOf.eig(a)).toBeLessThan(100);
  const { values, vectors } = linalg.eig(a);
  assertClose(linalg.norm(vectors, { axis: -2 }), cl.ones(values.shape, { dtype: values.real().dtype }), {
    rtol: 1e-6,
  });
  // Each vector might be right, and the same value be found twice.
  const trace = linalg.trace(a.matmul(a)).astype(values.dtype);
  assertClose(values.square().sum({ axis: -1 }), trace, { rtol: 1e-4, atol: 1e-3 });
  expect(linalg.eigvals(a).toArray()).toEqual(values.toArray());
}

onDevices([embedded], () => {
  test("a stack of real matrices", () => expectEigensystem(randomArray([2, 5, 5])));

  test.each(["float32", "float64", "complex64", "complex128"])("%s, over several launches", EXHAUSTIVE, (dtype) =>
    expectEigensystem(randomArray([37, 37], dtype)),
  );

  test("many small integer matrices, some defective or singular", EXHAUSTIVE, () =>
    expectEigensystem(cl.random.generator(1).uniform([3000, 4, 4]).mul(3).floor().sub(1)),
  );

  test("a real matrix has real values and vectors, and exact pairs", () => {
    const { values, vectors } = linalg.eig(cl.eye(5).roll(1, { axis: 0 }).expandDims(0).tile([2, 1, 1]));
    const [w, v] = [values.get(0).toArray(), vectors.get(0).T];
    assertClose(values.pow(5), cl.ones([2, 5], { dtype: "complex128" }), { rtol: 1e-13 });
    expect(w.filter(({ im }) => im > 0)).toHaveLength(2);
    for (const [k, { re, im }] of w.entries()) {
      if (im > 0) expect(w[k + 1]).toEqual({ re, im: -im });
      if (im >= 0) expect(cl.arrayEqual(v.get(im > 0 ? k + 1 : k), v.get(k).conj())).toBe(true);
    }
  });

  test("triangles, Jordan blocks, graded and companion matrices", EXHAUSTIVE, () => {
    const jordan = cl.eye(9).mul(2).add(shifted(9, 1));
    for (const a of [jordan, jordan.T, shifted(9, -1), cl.zeros([9, 9]), cl.ones([9, 9])]) expectEigensystem(a);
    expect(linalg.eigvals(jordan).toArray()).toEqual(Array(9).fill({ re: 2, im: 0 }));
    const [a, sizes] = [randomArray([9, 9]), cl.pow(2, cl.arange(9).mul(100))];
    const sorted = (matrix) => linalg.eigvals(matrix).abs().sort();
    assertClose(sorted(a.mul(sizes).div(sizes.expandDims(1))), sorted(a), { rtol: 1e-12 });
    for (const size of [1e300, 1e-300]) assertClose(sorted(a.mul(size)).div(size), sorted(a), { rtol: 1e-12 });
    const companion = shifted(3, -1);
    companion.set([0], cl.array([1e8 + 1 + 1e-8, -(1e8 + 1 + 1e-8), 1]));
    assertClose(sorted(companion), cl.array([1e-8, 1, 1e8]), { rtol: 1e-10, atol: 0 });
  });

  test("a matrix that is not finite is an error, or unchecked, NaN", () => {
    const a = randomArray([2, 5, 5]).copy();
    a.set([1, 0, 3], Infinity);
    expect(() => linalg.eigvals(a).toArray()).toThrow(/eigvals: matrix 1 of the stack has an element that is NaN/);
    expect(linalg.eigvals(a, { check: false }).isNaN().sum({ axis: 1 }).toArray().map(Number)).toEqual([0, 5]);
    expect(() => linalg.eig(cl.zeros([2, 3]))).toThrow(/square/);
  });
});

testAnswers(
  [
    [
      () => [
        linalg.eig(cl.zeros([2, 0, 0], { dtype: "float32" })),
        linalg.eigvals(cl.zeros([0, 3, 3], { dtype: "int8" })),
      ],
      "complex64[2,0]",
      "complex64[2,0,0]",
      "complex128[0,3]",
    ],
  ],
  [embedded],
);

/** Each fails for a matrix of zeros, or else for one with NaN. */
const UNCHECKED = {
  solve: [0, (a, options) => linalg.solve(a, cl.zeros(a.shape.at(-1)), options)],
  solveTriangular: [0, (a, options) => linalg.solveTriangular(a, a.get("...", ":2").add(1), options)],
  inv: [0, linalg.inv],
  cholesky: [0, linalg.cholesky],
  "eigh with b": [0, (a, options) => linalg.eigh(cl.eye(a.shape.at(-1)), { ...options, b: a })],
  eigh: [NaN, linalg.eigh],
  svd: [NaN, linalg.svd],
  pinv: [NaN, linalg.pinv],
  lstsq: [NaN, (a, options) => linalg.lstsq(a, cl.ones(a.shape.at(-1)), options)],
};

function testUnchecked(side, names, options) {
  test.each(names)(`%s of side ${side} gives NaN for the failed matrix alone`, options, (name) => {
    const [bad, fn] = UNCHECKED[name];
    const good = definite([side, side], "float64");
    const [results, wanted] = [fn(cl.stack([cl.full([side, side], bad), good]), { check: false }), fn(good)].map(
      (tree) => cl.tree.leaves(tree),
    );
    for (const [k, result] of results.entries()) {
      expect(result.get(0).isNaN().all().item()).toBe(true);
      assertClose(result.get(1), wanted[k], { atol: 1e-10 });
    }
  });
}

onDevices([embedded], () => {
  testUnchecked(3, ["solve", "cholesky"], {});
  testUnchecked(130, ["solve", "solveTriangular", "inv", "cholesky"], EXHAUSTIVE);

  test("a failed matrix leaves the others their gradients", EXHAUSTIVE, () => {
    const a = cl.stack([cl.zeros([2, 2]), cl.eye(2).mul(4)]);
    const loss = (m) =>
      linalg
        .cholesky(m, { check: false })
        .add(linalg.solve(m, cl.eye(2), { check: false }))
        .get(1)
        .trace();
    assertClose(cl.grad(loss)(a).get(1), cl.eye(2).mul(1 / 4 - 1 / 16));
  });
});
onDevices(bothTiers, () => testUnchecked(4, Object.keys(UNCHECKED), EXHAUSTIVE));
