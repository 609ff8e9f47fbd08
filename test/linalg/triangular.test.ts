// Triangular and tridiagonal systems that are large enough to be cut up.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { embedded, onDevices } from "../support/devices.js";

onDevices([embedded], () => {
  test.each([true, false])("solveTriangular reads one triangle, with lower %s", (lower) => {
    const random = cl.random.generator(1);
    const a = random.normal([2, 150, 150]).add(cl.eye(150).mul(30));
    const [b, triangle] = [random.normal([150, 3]), lower ? a.tril() : a.triu()];
    const x = cl.linalg.solveTriangular(cl.where(triangle, a, NaN), b, { lower });
    cl.testing.assertClose(triangle.matmul(x), b.broadcastTo(x.shape), { atol: 1e-12 });
  });

  test("a zero on a triangle's diagonal is an error", () => {
    expect(() => cl.linalg.solveTriangular(cl.diag(cl.arange(3)), cl.ones(3)).toArray()).toThrow(cl.LinAlgError);
    expect(() => cl.linalg.solveTriangular(cl.diag(cl.arange(70)), cl.ones(70)).toArray()).toThrow(/is singular/);
  });

  test("solveTridiagonal solves Poisson's equation", () => {
    const [k, beside] = [cl.arange(1, 102), cl.full(100, -1)];
    const x = cl.linalg.solveTridiagonal(beside, cl.full(101, 2), beside, cl.full(101, 2));
    cl.testing.assertClose(x, k.mul(cl.sub(102, k)));
  });
});
