// The values of `cl.nn` and `cl.special`. Their derivatives are checked with the rules of the transforms.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { expectClose } from "../support/derivatives.js";
import { bothTiers, onDevices } from "../support/devices.js";

const { nn, special } = cl;
const near = (got, want) => expectClose(got, cl.array(want), 1e-13);
const ints = (values) => cl.array(values, { dtype: "int32" });

onDevices(bothTiers, () => {
  test("activations, and their slopes far out", () => {
    const x = cl.array([-1000, 0, 1000]);
    const slopes = (fn) => cl.grad((a) => fn(a).sum())(x);
    near([nn.sigmoid(x), slopes(nn.sigmoid)], [0, 0.5, 1, 0, 0.25, 0]);
    near([nn.softplus(x), slopes(nn.softplus)], [0, Math.LN2, 1000, 0, 0.5, 1]);
    for (const fn of [nn.gelu, nn.silu]) near([fn(x), slopes(fn)], [0, 0, 1000, 0, 0.5, 1]);
    near([nn.softmax(x), nn.logSoftmax(x)], [0, 0, 1, -2000, -1000, 0]);
  });

  test("a layer's gradient stores what relu gives, and not what it takes", () => {
    const [x, w] = [cl.ones([64, 64]), cl.ones([64, 64])];
    const layer = (a, own) => nn.relu(a.matmul(own).add(1));
    const plan = cl.explain(cl.grad((own) => layer(layer(x, own), own).sum())(w));
    // Two products forwards, and three backwards.
    expect(plan.match(/^Launch/gm).length).toBe(5);
  });

  test("labels", () => {
    expect(nn.oneHot(ints([1, 5]), 2).toArray()).toEqual([
      [0, 1],
      [0, 0],
    ]);
    near(nn.crossEntropy(cl.zeros([2, 4]), ints([0, 3])), Math.log(4));
    for (const label of [-1, 4])
      expect(() => nn.crossEntropy(cl.zeros([1, 4]), ints([label])).item()).toThrow(cl.IndexError);
  });

  test("norms", () => {
    near(nn.layerNorm(cl.array([1, 5]), { eps: 0, weight: cl.array([2, 3]), bias: cl.array(1) }), [-1, 4]);
    near(nn.rmsNorm(cl.array([1, 7]), { eps: 0 }), [0.2, 1.4]);
  });

  test("pools", () => {
    const x = cl.array([-1, -5, -2, -4, -3]).reshape([1, 5, 1]);
    near(nn.maxPool(x, 2), [-1, -2]);
    near(nn.maxPool(x, 2, { padding: "same" }), [-1, -2, -3]);
    near(nn.avgPool(x, 2, { stride: 3, padding: 1 }), [-0.5, -3]);
  });

  test("dropout keeps the mean", () => {
    const dropped = nn.dropout(cl.ones([10000]), 0.75, cl.random.generator(1));
    expect(dropped.unique().toArray()).toEqual([0, 4]);
    expect(dropped.mean().item()).toBeCloseTo(1, 1);
  });

  test("digamma and polygamma", () => {
    const [euler, { PI, LN2 }] = [0.5772156649015329, Math];
    near(special.digamma(cl.array([1, 0.5, -0.5])), [-euler, -euler - 2 * LN2, 2 - euler - 2 * LN2]);
    near(special.polygamma(1, cl.array([1, 0.5, -0.5])), [PI ** 2 / 6, PI ** 2 / 2, PI ** 2 / 2 + 4]);
    near(special.polygamma(3, cl.array([1, -0.5])), [PI ** 4 / 15, PI ** 4 + 96]);
    expect(special.digamma(cl.array([0, -1, Infinity])).toArray()).toEqual([-Infinity, NaN, Infinity]);
  });
});
