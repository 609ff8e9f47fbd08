// A plain training loop needs no `submit`, `scope` or `dispose`, however long it runs.
// @module-tag exhaustive
import { expect, test } from "vitest";
import { runScript } from "../support/common.js";

/** Trains a network of this width in a process of its own, and gives the last loss and `cl.stats()` at five times. */
function train(width, steps) {
  const { stdout, stderr } = runScript(
    `const random = cl.random.generator(1);
     const draw = (...shape) => random.normal(shape, { dtype: "float32" }).div(Math.sqrt(shape[0]));
     const loss = ({ first, bias, second }, x) => {
       const labels = x.get(":", 0).gt(0).astype("int32");
       return cl.nn.crossEntropy(cl.nn.relu(x.matmul(first).add(bias)).matmul(second), labels);
     };
     const optimizer = cl.optim.adam();
     let params = { first: draw(${width}, ${width}), bias: draw(${width}), second: draw(${width}, 2) };
     let state = optimizer.init(params);
     const marks = [];
     let value, grad;
     for (let step = 1; step <= ${steps}; step++) {
       ({ value, grad } = cl.valueAndGrad(loss)(params, draw(32, ${width})));
       ({ params, state } = optimizer.update(params, grad, state));
       if (step % ${steps / 5} === 0) marks.push(cl.stats());
     }
     console.log(JSON.stringify({ marks, loss: value.item() }));`,
    { CLARRAY_DEVICE: "embedded" },
  );
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

test("ten thousand steps keep memory flat, and compile nothing once they are hot", () => {
  const { marks, loss } = train(48, 10_000);
  expect(loss).toBeLessThan(0.2);
  expect(marks[4].compiles).toBe(marks[0].compiles);
  // It rises and falls with the collections, up to some 50 MiB. Each step's parameters and moments alone would add up to 280.
  expect(marks[4].peakBytes).toBeLessThan(2 ** 27);
});

test("a large network is hot at once, and the unread checks of its labels hold no earlier step's parameters", () => {
  const { marks } = train(1024, 150);
  expect(marks[4].compiles).toBe(marks[0].compiles);
  expect(marks[4].peakBytes).toBeLessThan(2 ** 29);
});
