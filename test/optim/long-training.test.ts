// A plain training loop needs no `submit`, `scope` or `dispose`, however long it runs.
// @module-tag exhaustive
import { expect, test } from "vitest";
import { runScript } from "../support/common.js";

const SOURCE = `
  const random = cl.random.generator(1);
  const draw = (...shape) => random.normal(shape, { dtype: "float32" }).mul(0.3);
  const loss = ({ first, bias, second }, x) => {
    const labels = x.get(":", 0).gt(0).astype("int32");
    return cl.nn.crossEntropy(cl.nn.relu(x.matmul(first).add(bias)).matmul(second), labels);
  };
  const optimizer = cl.optim.adam();
  let params = { first: draw(128, 160), bias: draw(160), second: draw(160, 2) };
  let state = optimizer.init(params);
  const marks = [];
  let value;
  for (let step = 1; step <= 10_000; step++) {
    const result = cl.valueAndGrad(loss)(params, draw(16, 128));
    ({ params, state } = optimizer.update(params, result.grad, state));
    ({ value } = result);
    if (step === 100 || step % 2000 === 0) marks.push({ ...cl.stats(), rss: process.memoryUsage.rss() });
  }
  console.log(JSON.stringify({ marks, loss: value.item() }));`;

test("ten thousand steps keep memory flat, and compile nothing after the first few", () => {
  const { stdout, stderr } = runScript(SOURCE, { CLARRAY_DEVICE: "embedded" });
  expect(stderr).toBe("");
  const { marks, loss } = JSON.parse(stdout);
  console.log(marks.map((m) => [m.compiles, m.launches, m.peakBytes >> 20, m.rss >> 20]).join(" | "));
  const [early, middle, last] = [marks[0], marks[2], marks.at(-1)];
  expect(loss).toBeLessThan(0.2);
  expect(last.compiles).toBe(early.compiles);
  expect(last.peakBytes).toBeLessThan(1.25 * middle.peakBytes);
  expect(last.rss).toBeLessThan(1.25 * middle.rss);
});
