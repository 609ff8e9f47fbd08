// The iterative solvers and `eigsh`, against dense linear algebra.
import { expect, it } from "vitest";
import * as cl from "../../src/index.js";
import { counted, EXHAUSTIVE } from "../support/common.js";
import { embedded, onDevices } from "../support/devices.js";
import { randomArray } from "../support/matrices.js";
import { poisson } from "../support/sparse.js";

const { sparse, linalg } = cl;
const { assertClose } = cl.testing;
const SOLVERS = ["cg", "bicgstab", "gmres"];
const SIDE = 8;
const N = SIDE * SIDE;

/** Symmetric only for `cg`, and Hermitian if it is complex. */
function systemFor(name, dtype = "float64") {
  const drift = sparse.eye(N, { k: 1, dtype }).mul(dtype.startsWith("complex") ? { re: 0.1, im: 0.1 } : 0.1);
  const a = poisson(SIDE, dtype).add(drift);
  return { a: name === "cg" ? a.add(drift.withData(drift.data.conj()).T) : a, b: randomArray([N], dtype) };
}

const relativeResidual = (a, x, b) =>
  linalg
    .norm(b.sub(a.matmul(x)))
    .div(linalg.norm(b))
    .item();

onDevices([embedded], () => {
  for (const name of SOLVERS) {
    const solve = sparse[name];

    it(`${name} solves, from any start, with a function and a preconditioner`, () => {
      const { a, b } = systemFor(name);
      const { x, iterations } = solve(a, b, { rtol: 1e-10 });
      expect(relativeResidual(a, x, b)).toBeLessThan(1e-10);
      expect(solve(a, b, { x0: x }).iterations).toBe(0);
      expect(() => solve(a, b, { rtol: 1e-10, maxIterations: iterations - 1 })).toThrow(
        /did not converge: after \d+ it/,
      );
      const onGrid = (u) => a.matmul(u.flatten()).reshape([SIDE, SIDE]);
      assertClose(solve(onGrid, b.reshape([SIDE, SIDE]), { rtol: 1e-10 }).x, x.reshape([SIDE, SIDE]));
      expect(solve(a, b, { preconditioner: linalg.inv(a.toDense()) }).iterations).toBe(1);
    });

    it(`${name} takes a zero or empty right side, and refuses what has no solution`, () => {
      const { a, b } = systemFor(name);
      const { x, iterations } = solve(a, cl.zeros([N]), { x0: b });
      expect([x.abs().max().item(), iterations]).toEqual([0, 0]);
      expect(solve(sparse.eye(0), cl.zeros([0])).x.shape).toEqual([0]);
      expect(() => solve(a, b.div(0))).toThrow(cl.LinAlgError);
      expect(() => solve(a.mul(0), b)).toThrow(/did not converge/);
    });

    it(`${name} takes other dtypes, scales and singular matrices`, EXHAUSTIVE, () => {
      for (const [dtype, ofA, ofB] of [
        ["float32", 1, 1],
        ["float32", 1e25, 1e30],
        ["float32", 1e-25, 1e-30],
        ["complex128", 1, 1],
      ]) {
        const { a, b } = systemFor(name, dtype);
        const { x } = solve(a.mul(ofA), b.mul(ofB));
        expect(x.dtype).toBe(dtype);
        expect(relativeResidual(a, x.mul(ofA / ofB), b)).toBeLessThan(2e-5);
      }
      const { a, b } = systemFor(name, "float32");
      expect(relativeResidual(a, solve(a, b, { rtol: 0 }).x, b)).toBeLessThan(2e-5);
      assertClose(solve(sparse.eye(3, { dtype: "int32" }), cl.arange(3, { dtype: "int32" })).x, [0, 1, 2]);
      assertClose(solve(sparse.eye(4), cl.full([4], 1.5e308)).x, 1.5e308);
      expect(() => solve(sparse.diags([1, 2, 0]), cl.ones([3]))).toThrow(cl.LinAlgError);
    });

    it(`${name} has the derivatives of the exact solution`, EXHAUSTIVE, () => {
      const { a, b } = systemFor(name);
      const options = { rtol: 1e-12 };
      const lossBy = (solving) => (p) =>
        solving(a.add(sparse.eye(N).mul(p.shift)), p.b)
          .sin()
          .sum();
      const exact = lossBy((m, side) => linalg.solve(m.toDense(), side));
      const byMatrix = lossBy((m, side) => solve(m, side, options).x);
      const byFunction = lossBy((m, side) => solve((v) => m.matmul(v), side, options).x);
      const shift = cl.array(0.3);
      for (const loss of [byMatrix, byFunction])
        for (const side of [b, cl.zeros([N])])
          cl.tree.map(
            (got, want) => assertClose(got, want, { atol: 1e-9 }),
            ...[loss, exact].map((fn) => cl.grad(fn)({ shift, b: side })),
          );
      const [got, want] = [byMatrix, exact].map((loss) => cl.hessian((s) => loss({ shift: s, b }))(shift));
      assertClose(got, want, { rtol: 1e-8 });
    });
  }

  it("maps over right sides, and refuses to run in a traced loop", EXHAUSTIVE, () => {
    const [{ a }, sides] = [systemFor("cg"), randomArray([2, N])];
    const [got, want] = [(m, b) => sparse.cg(m, b, { rtol: 1e-12 }).x, (m, b) => linalg.solve(m.toDense(), b)].map(
      (solve) =>
        cl.valueAndGrad((shift) =>
          cl
            .vmap((b) => solve(a.mul(shift), b))(sides)
            .sin()
            .sum(),
        )(cl.array(2)),
    );
    for (const name of ["value", "grad"]) assertClose(got[name], want[name], { rtol: 1e-8 });
    expect(() => cl.scan((x) => [sparse.cg(a, x).x], sides.get(0), null, { length: 2 })).toThrow(cl.ClarrayError);
  });

  it("reads seldom, and holds a few vectors", () => {
    const [a, b] = [poisson(40), cl.ones([1600])];
    const solve = () => sparse.cg(a, b, { rtol: 1e-12 });
    const { iterations } = solve();
    const { bytesDownloaded, bytesInUse } = counted(solve);
    expect(bytesDownloaded / 8).toBeLessThan(iterations / 3);
    expect(bytesInUse).toBeLessThan(4 * 8 * b.size);
  });

  it("names a wrong argument", () => {
    const [a, b] = [sparse.eye(2), cl.ones([2])];
    expect(() => sparse.cg(sparse.eye([2, 3]), b)).toThrow("cg: a must be square");
    expect(() => sparse.cg(a, cl.ones([3]))).toThrow("needs a vector of 2, not [3]");
    expect(() => sparse.cg((x) => x.sum(), b)).toThrow("a must keep the shape [2]");
    expect(() => sparse.gmres(a, b, { preconditioner: 2 })).toThrow(
      "the preconditioner must be a matrix or a function",
    );
    expect(() => sparse.bicgstab(a, b, { rtol: NaN })).toThrow(RangeError);
    expect(() => sparse.eigsh((x) => x, 1)).toThrow("{ size }");
    expect(() => sparse.eigsh(a, 3)).toThrow("only 2 eigenvalues");
  });

  function checkEigsh(a, k, options, pick, operator = a) {
    const { values, vectors } = sparse.eigsh(operator, k, options);
    const atol = 1000 * cl.finfo(a.dtype).eps;
    assertClose(values, pick(linalg.eigvalsh(a.toDense())), { atol, rtol: 0 });
    assertClose(a.matmul(vectors), vectors.mul(values), { atol, rtol: 0 });
    assertClose(vectors.T.conj().matmul(vectors), cl.eye(k), { atol, rtol: 0 });
  }

  it("eigsh finds those of largest magnitude", EXHAUSTIVE, () => {
    const a = systemFor("cg").a.sub(sparse.eye(N).mul(4.1));
    checkEigsh(a, 4, {}, (all) => all.take(all.abs().argsort().get("-4:").sort()));
  });

  it("eigsh takes repeated values, functions and other dtypes", EXHAUSTIVE, () => {
    checkEigsh(sparse.eye(N), 3, {}, (all) => all.get(":3"));
    checkEigsh(sparse.eye(N).mul(0), 3, {}, (all) => all.get(":3"));
    checkEigsh(poisson(2), 4, {}, (all) => all);
    const a = poisson(SIDE);
    checkEigsh(
      a,
      3,
      { which: "SA", size: N },
      (all) => all.get(":3"),
      (x) => a.matmul(x),
    );
    for (const dtype of ["float32", "complex128"])
      checkEigsh(systemFor("cg", dtype).a, 2, { which: "LA" }, (all) => all.get("-2:"));
    expect(() => sparse.eigsh(a, 2, { ncv: 8, maxIterations: 1 })).toThrow("did not converge");
    expect(() => sparse.eigsh(systemFor("gmres").a, 2)).toThrow("not symmetric");
    expect(() => cl.grad((s) => sparse.eigsh(a.mul(s), 1).values.sum())(cl.array(1))).toThrow("stopGradient");
  });
});
