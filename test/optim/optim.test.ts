// `cl.optim`
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { counted } from "../support/common.js";
import { expectClose } from "../support/derivatives.js";
import { embedded, onDevices } from "../support/devices.js";

const { sgd, adam, adamw, minimize } = cl.optim;

/** Two steps from 1, with the gradient 2. */
function twoSteps(optimizer) {
  const params = { w: cl.array(1) };
  const step = ({ params, state }) => optimizer.update(params, { w: cl.array(2) }, state);
  return step(step({ params, state: optimizer.init(params) })).params.w;
}

onDevices([embedded], () => {
  test("the steps are those of the formulas", () => {
    const optimizers = [
      sgd({ learningRate: 0.1 }),
      sgd({ learningRate: 0.1, momentum: 0.5 }),
      sgd({ learningRate: (step) => step.add(1) }),
      adam({ learningRate: 0.1, eps: 0 }),
      adamw({ learningRate: 0.1, eps: 0, weightDecay: 1 }),
    ];
    expectClose(optimizers.map(twoSteps), cl.array([0.6, 0.5, -5, 0.8, 0.62]), 1e-14);
  });

  test("a network learns, and then compiles nothing", () => {
    const random = cl.random.generator(1);
    const draw = (...shape) => random.normal(shape, { dtype: "float32" });
    const x = draw(64, 2);
    const labels = x.prod({ axis: 1 }).gt(0).astype("int32");
    const loss = ({ first, bias, second }) =>
      cl.nn.crossEntropy(x.matmul(first).add(bias).tanh().matmul(second), labels);
    const optimizer = adam({ learningRate: 0.05 });
    let params = { first: draw(2, 16), bias: draw(16), second: draw(16, 2) };
    let state = optimizer.init(params);
    const train = () => {
      for (let step = 0; step < 100; step++)
        ({ params, state } = optimizer.update(params, cl.grad(loss)(params), state));
      cl.submit(params, state);
    };
    train();
    train();
    expect(counted(train).compiles).toBe(0);
    expect([loss(params).item() < 0.05, params.first.dtype]).toEqual([true, "float32"]);
  });

  test.for(["float64", "float32"])("minimize finds the end of Rosenbrock's valley in %s", (dtype) => {
    const valley = ({ a, b }) => b.sub(a.square()).square().mul(100).add(a.sub(1).square());
    const start = { a: cl.array(-1.2, { dtype }), b: cl.array(1, { dtype }) };
    const { x, converged } = minimize(valley, start);
    expect([converged, x.a.dtype]).toEqual([true, dtype]);
    expectClose(x, cl.ones([2]), dtype === "float32" ? 1e-2 : 1e-5);
    expect(minimize(valley, start, { maxIterations: 3 }).converged).toBe(false);
  });

  test("minimize steps back from where the function is not defined, and gives up on a slope with no end", () => {
    expectClose(minimize((x) => x.mul(10).sub(x.log()), cl.array(0.5)).x, cl.array(0.1), 1e-6);
    expect(minimize((x) => x.sum(), cl.ones([2])).converged).toBe(false);
  });
});
