// Three networks, each written once against the few functions `f` that a library supplies. `use` marks all but the last
// use of an array. peers.py has the same ones in Python.
import { uniform } from "../data.js";

const dense = (name, ins, outs) => ({ [name]: [ins, outs], [`${name}Bias`]: [outs] });
const filters = (name, ins, outs) => ({ [name]: [3, 3, ins, outs], [`${name}Bias`]: [outs] });
const norm = (name) => ({ [name]: [WIDTH], [`${name}Bias`]: [WIDTH] });

const [WIDTH, HEADS, LAYERS, LENGTH] = [384, 6, 6, 256];
const layers = Array.from({ length: LAYERS }, (_, layer) => layer);

const linear = (f, p, name, x) => f.add(f.matmul(x, p[name]), p[`${name}Bias`]);

function block(f, p, layer, x) {
  const normed = (name, a) => f.layerNorm(a, p[`${name}${layer}`], p[`${name}${layer}Bias`]);
  const joined = linear(f, p, `project${layer}`, normed("first", f.use(x)));
  const [q, k, v] = f.split(f.reshape(joined, [-1, LENGTH, 3 * HEADS, WIDTH / HEADS]), 3, 2);
  const mixed = f.add(x, linear(f, p, `mix${layer}`, f.reshape(f.attention(q, k, v), [-1, WIDTH])));
  const hidden = f.gelu(linear(f, p, `up${layer}`, normed("second", f.use(mixed))));
  return f.add(mixed, linear(f, p, `down${layer}`, hidden));
}

/** `steps` are timed together. Inputs and labels have the batch in front. */
export const networks = (onGpu) => ({
  perceptron: {
    steps: onGpu ? 200 : 10,
    input: [256, 784],
    labels: 256,
    classes: 10,
    weights: { ...dense("a", 784, 512), ...dense("b", 512, 512), ...dense("c", 512, 10) },
    logits: (f, p, x) => linear(f, p, "c", f.relu(linear(f, p, "b", f.relu(linear(f, p, "a", x))))),
  },
  convolutional: {
    steps: onGpu ? 100 : 2,
    input: [256, 28, 28, 1],
    labels: 256,
    classes: 10,
    weights: { ...filters("a", 1, 32), ...filters("b", 32, 64), ...dense("c", 3136, 10) },
    logits(f, p, x) {
      const layer = (name, a) => f.maxPool(f.relu(f.add(f.conv(a, p[name]), p[`${name}Bias`])));
      return linear(f, p, "c", f.reshape(layer("b", layer("a", x)), [-1, 3136]));
    },
  },
  transformer: {
    steps: onGpu ? 10 : 1,
    tokens: true,
    input: [(onGpu ? 32 : 2) * LENGTH],
    labels: (onGpu ? 32 : 2) * LENGTH,
    classes: 256,
    weights: Object.assign(
      { embedding: [256, WIDTH], ...dense("out", WIDTH, 256) },
      ...layers.flatMap((layer) => [
        norm(`first${layer}`),
        dense(`project${layer}`, WIDTH, 3 * WIDTH),
        dense(`mix${layer}`, WIDTH, WIDTH),
        norm(`second${layer}`),
        dense(`up${layer}`, WIDTH, 4 * WIDTH),
        dense(`down${layer}`, 4 * WIDTH, WIDTH),
      ]),
    ),
    logits: (f, p, x) =>
      linear(
        f,
        p,
        "out",
        layers.reduce((a, layer) => block(f, p, layer, a), f.embed(p.embedding, x)),
      ),
  },
});

const drawn = (Type, shape, draw) => ({ data: Type.from({ length: shape.reduce((a, b) => a * b) }, draw), shape });

/** The first weights and one batch, as the arrays that `put` makes of host arrays. */
export function startOf({ weights, input, labels, classes, tokens }, put) {
  const label = () => Math.floor(classes * uniform());
  const weight = (shape) => put(drawn(Float32Array, shape, () => 0.1 * (uniform() - 0.5)));
  return {
    params: Object.fromEntries(Object.entries(weights).map(([name, shape]) => [name, weight(shape)])),
    x: put(tokens ? drawn(Int32Array, input, label) : drawn(Float32Array, input, uniform)),
    y: put(drawn(Int32Array, [labels], label)),
  };
}
