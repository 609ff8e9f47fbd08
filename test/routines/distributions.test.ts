// The generators' distributions, by their moments and by SciPy's values of their distribution functions.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { embedded, onDevices } from "../support/devices.js";

const N = 20000;

/** Within five standard errors. */
const expectNear = (got, wanted, variance) =>
  expect(Math.abs(got - wanted)).toBeLessThanOrEqual(5 * Math.sqrt(variance / N));
const expectShare = (mask, share) => expectNear(mask.mean().item(), share, share * (1 - share));

// biome-ignore format: a row for each: the draw, its mean and variance, and [value, the share up to it]
const DISTRIBUTIONS = [
  ["exponential", (r) => r.exponential(N, { scale: 2, dtype: "float32" }), 2, 4, [0.103, 0.0502], [1.39, 0.5009], [5.99, 0.95]],
  ["gamma", (r) => r.gamma(2.5, N, { scale: 3 }), 7.5, 22.5, [1.72, 0.05011], [6.53, 0.5003], [16.6, 0.9499]],
  ["gamma below 1", (r) => r.gamma(0.2, N, { dtype: "float32" }), 0.2, 0.2, [2.04e-07, 0.05], [0.0207, 0.4998], [1.03, 0.95]],
  ["beta", (r) => r.beta(2, 5, N), 0.2857142857, 0.0255102, [0.0628, 0.04993], [0.264, 0.499], [0.582, 0.9501]],
  ["beta near 0", (r) => r.beta(0.01, 0.02, N, { dtype: "float32" }), 0.3333333333, 0.21575, [1e-20, 0.4208], [0.5, 0.6667]],
  ["poisson, small", (r) => r.poisson(3.5, N), 3.5, 3.5, [1, 0.1359], [3, 0.5366], [7, 0.9733]],
  ["poisson, from an array", (r) => r.poisson(cl.full(N, 10)), 10, 10, [5, 0.06709], [10, 0.583], [15, 0.9513]],
  ["poisson, large", (r) => r.poisson(1e9, N), 1000000000, 1e+09, [999947985, 0.05], [1000000000, 0.5], [1000052015, 0.95]],
  ["binomial, small", (r) => r.binomial(12, 0.8, N), 9.6, 1.92, [7, 0.07256], [10, 0.7251], [12, 1]],
  ["binomial, from an array", (r) => r.binomial(cl.full(N, 25), 0.4), 10, 6, [6, 0.07357], [10, 0.5858], [14, 0.9656]],
  ["binomial, large", (r) => r.binomial(1e6, 0.7, N), 700000, 210000, [699246, 0.05009], [700000, 0.5004], [700754, 0.9502]],
  ["choice", (r) => r.choice(10, N), 4.5, 8.25, [0, 0.1], [4, 0.5], [9, 1]],
  ["choice with p", (r) => r.choice(4, N, { p: [0.2, 0, 0.5, 0.3] }), 1.9, 1.09, [0, 0.2], [2, 0.7], [3, 1]],
  ["categorical", (r) => r.categorical(cl.array([2, 0, 5, 3]).log(), { shape: N }), 1.9, 1.09, [0, 0.2], [2, 0.7], [3, 1]],
];

onDevices([embedded], () => {
  for (const [name, draw, mean, variance, ...shares] of DISTRIBUTIONS) {
    test(name, () => {
      const x = cl.array(cl.gatherSync(draw(cl.random.generator(1))));
      expect(x.shape).toEqual([N]);
      expectNear(x.mean().item(), mean, variance);
      const squares = x.astype("float64").sub(mean).square();
      expectNear(squares.mean().item(), variance, squares.var().item());
      for (const [value, share] of shares) expectShare(x.le(value), share);
    });
  }

  test("parameters broadcast, and one that is out of range gives NaN or -1", () => {
    const random = cl.random.generator(2);
    expect(random.gamma(cl.array([0, -1, NaN])).toArray()).toEqual([0, NaN, NaN]);
    expect(random.poisson(cl.array([0, -1, NaN]), [1, 3]).toArray()).toEqual([[0, -1, -1]]);
    expect(random.binomial(cl.array([0, 70, 70, 1.5, 3]), cl.array([0.5, 0, 1, 1, 2])).toArray()).toEqual([
      0, 0, 70, -1, -1,
    ]);
    expect(random.beta(1, 2, [0], { dtype: "float32" })).toMatchObject({ shape: [0], dtype: "float32" });
    expect(() => random.binomial(3, 1.5)).toThrow("p must be a finite number from 0 to 1");
    expect(() => random.gamma(cl.ones(3), [2])).toThrow(cl.ShapeError);
  });

  test("shuffle and choice without replacement take each slice once", () => {
    const random = cl.random.generator(3);
    const a = cl.arange(40).reshape([2, 20]);
    const p = cl.arange(20).add(1);
    for (const picked of [
      random.shuffle(a, { axis: 1 }),
      ...[undefined, p].map((p) => random.choice(a, 20, { axis: 1, replace: false, p })),
    ]) {
      expect(picked.arrayEqual(a)).toBe(false);
      expect(picked.sort().arrayEqual(a)).toBe(true);
      expect(picked.diff({ axis: 0 }).allclose(20)).toBe(true);
    }
  });

  test("choice refuses what can't be drawn", () => {
    const random = cl.random.generator(4);
    expect(() => random.choice(2, 3, { replace: false })).toThrow(cl.ShapeError);
    expect(() => random.choice(2, 3, { p: [1, -1] })).toThrow(RangeError);
    for (const p of [
      [1, -1],
      [0, 0],
      [1, NaN],
    ])
      for (const replace of [true, false])
        expect(() => random.choice(2, 1, { p: cl.array(p), replace }).item()).toThrow(cl.IndexError);
  });

  test("multivariateNormal has its mean and covariance, even a singular one", () => {
    const cov = cl.array([4, 2, 0, 2, 1, 0, 0, 0, 9], { shape: [3, 3] });
    const x = cl.random.generator(5).multivariateNormal(cl.array([1, 2, 3]), cov, [N]);
    cl.testing.assertClose(x.mean({ axis: 0 }), [1, 2, 3], { atol: 0.1 });
    cl.testing.assertClose(x.cov({ rowvar: false }), cov, { atol: 0.2, rtol: 0.03 });
    expectShare(x.get(":", 2).le(6), 0.841345);
    expect(cl.random.generator(5).multivariateNormal(cl.zeros(3), cov.neg()).isNaN().all().item()).toBe(true);
  });
});
