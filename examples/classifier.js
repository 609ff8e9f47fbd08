// Trains a convolutional network on Fashion-MNIST, whose IDX files are in Debian's package dataset-fashion-mnist.
// Usage: node examples/classifier.js /usr/share/datasets/fashion-mnist [epochs]
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import * as cl from "clarray";

const { conv, crossEntropy, maxPool, relu } = cl.nn;
const [folder, epochs = 3] = process.argv.slice(2);
if (!folder) throw new Error("Give the folder that has train-images-idx3-ubyte.gz and the three files beside it.");

/** An IDX file has its number of axes in byte 3, then their lengths, and then the elements. */
function readIdx(name) {
  const bytes = gunzipSync(readFileSync(join(folder, `${name}-ubyte.gz`)));
  const shape = Array.from({ length: bytes[3] }, (_, axis) => bytes.readUInt32BE(4 + 4 * axis));
  return cl.array(bytes.subarray(4 + 4 * shape.length)).reshape(shape);
}
const [train, test] = ["train", "t10k"].map((set) => ({
  images: readIdx(`${set}-images-idx3`),
  labels: readIdx(`${set}-labels-idx1`),
}));

const random = cl.random.generator(1);
function layer(...shape) {
  const w = random.normal(shape, { dtype: "float32" });
  return { w: w.mul(Math.sqrt(shape.at(-1) / w.size)), b: cl.zeros(shape.slice(-1), { dtype: "float32" }) };
}
let params = [layer(3, 3, 1, 32), layer(3, 3, 32, 64), layer(7 * 7 * 64, 128), layer(128, 10)];

function logits([first, second, hidden, last], images) {
  let x = images.astype("float32").sub(73).div(90).expandDims(-1);
  for (const { w, b } of [first, second]) x = relu(maxPool(conv(x, w, { padding: "same" }), 2).add(b));
  x = relu(
    x
      .reshape([-1, 7 * 7 * 64])
      .matmul(hidden.w)
      .add(hidden.b),
  );
  return x.matmul(last.w).add(last.b);
}

const batch = 100;
const batchesOf = (a) => a.reshape([-1, batch, ...a.shape.slice(1)]);
const steps = (epochs * train.labels.size) / batch;
const optimizer = cl.optim.adam({ learningRate: (step) => step.div(-steps).add(1).mul(0.003) });
const lossAndGrad = cl.valueAndGrad((own, images, labels) => crossEntropy(logits(own, images), labels));
let state = optimizer.init(params);

const start = performance.now();
for (let epoch = 1; epoch <= epochs; epoch++) {
  for (const [step, picks] of [...batchesOf(random.permutation(train.labels.size))].entries()) {
    const { value, grad } = lossAndGrad(params, train.images.get(picks), train.labels.get(picks));
    ({ params, state } = optimizer.update(params, grad, state));
    if (step % 100 === 0) console.log(`epoch ${epoch}, step ${step}: loss ${value.item().toFixed(3)}`);
  }
  const guesses = cl.concat([...batchesOf(test.images)].map((images) => logits(params, images).argmax({ axis: 1 })));
  const percent = 100 * guesses.eq(test.labels).mean().item();
  console.log(
    `${percent.toFixed(2)}% of the test set is right, after ${((performance.now() - start) / 1000).toFixed(1)} s`,
  );
}
