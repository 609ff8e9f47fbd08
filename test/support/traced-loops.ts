// Loop bodies of many kinds, and the plain loop that `scan` must agree with.
import { expect } from "vitest";
import * as cl from "../../src/index.js";

const random = () => cl.random.generator(3);

export function plainScan(body, init, xs, { length = cl.tree.leaves(xs)[0].shape[0] } = {}) {
  let carry = init && cl.tree.map((a) => a.copy(), init);
  const rows = [];
  for (let step = 0; step < length; step++) {
    const [next, y] = body(carry, xs ? cl.tree.map((x) => x.get(step), xs) : null);
    // One plan for all steps is much quicker to build than those of several steps each.
    cl.submit([next, y].filter(Boolean));
    carry = next;
    rows.push(y);
  }
  return { carry, ys: rows[0] ? cl.tree.map((...all) => cl.stack(all), ...rows) : null };
}

export const valuesOf = (tree) => tree && cl.tree.map((a) => [a.dtype, a.shape, [...cl.gatherSync(a).data]], tree);

/** Each gives the arguments of `scan` for a number of steps, and draws from a generator of its own. */
export const LOOPS = {
  "a running total": (n) => [(sum, x) => [sum.add(x), sum], cl.zeros([]), cl.arange(n)],
  "element-wise steps": (n, y = random().normal([1000], { dtype: "float32" })) => [
    (x) => [x.mul(0.5).add(y).tanh().sub(x.mul(0.1))],
    y,
    null,
    { length: n },
  ],
  "carries that change places": (n) => [
    ([a, b, c], x) => [[b, a, c.add(x).reshape([3, 2]).T], { a, x }],
    [cl.arange(5), cl.arange(5).neg(), cl.ones([2, 3])],
    cl.arange(n),
  ],
  "a recurrent network": (n, r = random(), w = r.normal([24, 24]).mul(0.2)) => [
    (h, { x, keep }) => {
      const next = cl.where(keep, w.T.matmul(h).add(x).tanh(), h);
      return [next, [next.square().sum(), next.argmax()]];
    },
    cl.zeros([24]),
    { x: r.normal([n, 24]), keep: r.uniform([n]).lt(0.8) },
  ],
  "a stencil with borders": (n) => [
    (u) => {
      u.set(["1:-1", "1:-1"], u.get(":-2", "1:-1").add(u.get("1:-1", "2:")).mul(0.5));
      u.set([0], u.get(1));
      return [u, u.max()];
    },
    random().uniform([20, 37]),
    null,
    { length: n },
  ],
  "no carry": (n) => [(_, x) => [null, x.cumsum().sort().get("::2")], null, random().integers(-9, 9, [n, 7])],
  "complex numbers and bools": (n) => [
    ({ z, escaped }) => [{ z: cl.where(escaped, z, z.mul(z).add({ re: -0.4, im: 0.3 })), escaped: z.abs().gt(2) }, z],
    { z: cl.complex(cl.linspace(-2, 2, 9), 0.1), escaped: cl.zeros([9], { dtype: "bool" }) },
    null,
    { length: n },
  ],
  "a walk with draws": (n, r = random()) => [
    (x) => [x.add(r.normal([6])).add(r.integers(0, 3, [6]).astype("float64")), r.uniform()],
    r.normal([6]),
    null,
    { length: n },
  ],
  "indices from the carry": (n, next = random().permutation(50)) => [
    (at) => [next.take(at), next.get(at.get(0))],
    cl.array([0, 7], { dtype: "int64" }),
    null,
    { length: n },
  ],
  "a write at an index from xs": (n) => [
    (counts, at) => {
      counts.set([at], counts.get(at).add(1));
      return [counts];
    },
    cl.zeros([10]),
    random().integers(0, 10, [n, 2]),
  ],
  "factorisations of several results": (n) => [
    (p, x) => {
      const { q, r } = cl.linalg.qr(p.add(x));
      return [cl.linalg.solve(cl.eye(3).mul(9).add(q), r), r.get(0, 0)];
    },
    cl.eye(3),
    random().normal([n, 3, 3]),
  ],
};

export function expectAsPlainLoop(make, steps) {
  const [traced, plain] = [cl.scan, plainScan].map((scan) => scan(...make(steps)));
  expect(valuesOf(traced.carry)).toEqual(valuesOf(plain.carry));
  expect(valuesOf(traced.ys)).toEqual(valuesOf(plain.ys));
}
