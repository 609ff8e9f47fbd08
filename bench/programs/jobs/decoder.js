// A transformer that writes a token at a time, greedily, while its cache of keys and values grows.
import * as cl from "clarray";
import { ints, weights } from "../inputs.js";
import { slice, times } from "../shorthand.js";

const PROMPT = 8;
const LAST = { axis: -1, keepDims: true };

const normalise = (x) => x.sub(x.mean(LAST)).div(x.var(LAST).add(1e-5).sqrt());
const gelu = (x) => x.mul(0.5).mul(x.add(x.mul(x).mul(x).mul(0.044715)).mul(0.7978846).tanh().add(1));

function softmax(x) {
  const e = x.sub(x.max(LAST)).exp();
  return e.div(e.sum(LAST));
}

/** Attends from the new rows `x` to themselves and to all before them, and adds them to the cache. */
function attend(x, projection, heads, cache) {
  const [rows, width] = x.shape;
  const all = x.matmul(projection).reshape([rows, 3, heads, -1]).transpose([1, 2, 0, 3]);
  cache.keys = cache.keys ? cl.concat([cache.keys, all.get(1)], { axis: 1 }) : all.get(1);
  cache.values = cache.values ? cl.concat([cache.values, all.get(2)], { axis: 1 }) : all.get(2);
  let scores = all
    .get(0)
    .matmul(cache.keys.transpose([0, 2, 1]))
    .div(Math.sqrt(width / heads));
  // Only the prompt has rows that must not see later ones.
  if (rows > 1) scores = scores.add(cl.full([rows, rows], -1e9, { dtype: "float32" }).triu({ k: 1 }));
  return softmax(scores).matmul(cache.values).transpose([1, 0, 2]).reshape([rows, width]);
}

export const decoder = {
  inputs: (layers, width, heads, words, count) => [
    ints(words, PROMPT),
    count,
    heads,
    weights(words, width).mul(Math.sqrt(words)),
    weights(PROMPT + count, width).mul(Math.sqrt(PROMPT + count)),
    weights(width, words),
    ...times(layers, () => [
      weights(width, 3 * width),
      weights(width, width),
      weights(width, 4 * width),
      weights(4 * width, width),
    ]).flat(),
  ],
  run(prompt, count, heads, embedding, positions, output, ...matrices) {
    const caches = times(matrices.length / 4, () => ({}));
    const text = prompt.toArray();
    let [seen, logits] = [0, undefined];
    for (let t = 0; t < count; t++) {
      const tokens = cl.array(text.slice(seen), { dtype: "int64" });
      let x = embedding.get(tokens).add(positions.get(slice(seen, text.length)));
      seen = text.length;
      for (const [layer, cache] of caches.entries()) {
        const [projection, merge, up, down] = matrices.slice(4 * layer, 4 * layer + 4);
        x = x.add(attend(normalise(x), projection, heads, cache).matmul(merge));
        x = x.add(gelu(normalise(x).matmul(up)).matmul(down));
      }
      logits = normalise(x.get(-1)).matmul(output);
      text.push(logits.argmax().item());
    }
    return [logits, cl.array(text)];
  },
};
