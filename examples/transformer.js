// Trains a small transformer to predict the next byte of a text, and lets it write. By default the text is this file.
// Usage: node examples/transformer.js [steps] [text file]
import { readFileSync } from "node:fs";
import * as cl from "clarray";

const { attention, crossEntropy, gelu, rmsNorm } = cl.nn;
const [steps = 400, path = new URL(import.meta.url)] = process.argv.slice(2);
const [width, heads, layers, length, batch] = [64, 4, 2, 48, 16];
const bytes = readFileSync(path);
const text = cl.array(bytes);

const random = cl.random.generator(1);
const matrix = (rows, columns) => random.normal([rows, columns], { dtype: "float32" }).mul(0.5 / Math.sqrt(rows));
const block = () => ({
  project: matrix(width, 3 * width),
  mix: matrix(width, width),
  up: matrix(width, 4 * width),
  down: matrix(4 * width, width),
});
let params = {
  tokens: matrix(256, width),
  places: matrix(length, width),
  blocks: Array.from({ length: layers }, block),
  out: matrix(width, 256),
};

function logits({ tokens, places, blocks, out }, context) {
  let x = tokens.get(context).add(places);
  for (const { project, mix, up, down } of blocks) {
    const [q, k, v] = rmsNorm(x)
      .matmul(project)
      .reshape([-1, length, 3, heads, width / heads])
      .transpose([2, 0, 3, 1, 4]);
    x = x.add(attention(q, k, v, { causal: true }).swapaxes(1, 2).reshape(x.shape).matmul(mix));
    x = x.add(gelu(rmsNorm(x).matmul(up)).matmul(down));
  }
  return rmsNorm(x).matmul(out);
}

const lossAndGrad = cl.valueAndGrad((own, lines) =>
  crossEntropy(logits(own, lines.get(":", ":-1")), lines.get(":", "1:")),
);
const optimizer = cl.optim.adamw({ learningRate: 0.005 });
let state = optimizer.init(params);
for (let step = 1; step <= steps; step++) {
  const starts = random.integers(0, text.size - length, [batch, 1]);
  const { value, grad } = lossAndGrad(params, text.get(starts.add(cl.arange(length + 1, { dtype: "int32" }))));
  ({ params, state } = optimizer.update(params, grad, state));
  if (step % 20 === 0) console.log(`step ${step}: ${(value.item() / Math.LN2).toFixed(2)} bits for each byte`);
}

// The highest logit, after Gumbel noise is added, is a draw from their softmax. Doubling them makes it less bold.
const written = [...bytes.subarray(0, length)];
while (written.length < 4 * length) {
  const last = logits(params, cl.array([written.slice(-length)], { dtype: "uint8" })).get(0, -1);
  written.push(
    last
      .mul(2)
      .sub(random.uniform([256]).log().neg().log())
      .argmax()
      .item(),
  );
}
console.log(Buffer.from(written).toString());
