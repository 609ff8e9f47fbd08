// The training steps in other JavaScript libraries, on the CPU. Usage: node bench/training/js-peers.js name ...
// Neither can differentiate a gather in WebAssembly, so tokens are embedded by a product.
// TensorFlow.js has no gradient of a filter there. jax-js takes a minute over the convolutions, and needs Node 22 for attention.
import { loadPeers } from "../peer.js";
import { timed } from "../timing.js";
import { networks, startOf } from "./networks.js";

/** Each gives a function from a network to one that takes a step, and waits for it. */
const libraries = {
  async "TensorFlow.js"() {
    const [{ default: tf }] = await Promise.all([import("@tensorflow/tfjs"), import("@tensorflow/tfjs-backend-wasm")]);
    await tf.setBackend("wasm");
    const headsFirst = (a) => tf.transpose(a, [0, 2, 1, 3]);
    const f = {
      ...tf,
      use: (a) => a,
      matmul: tf.matMul,
      conv: (x, w) => tf.conv2d(x, w, 1, "same"),
      maxPool: (x) => tf.maxPool(x, 2, 2, "valid"),
      gelu: (x) => x.mul(tf.erf(x.mul(Math.SQRT1_2)).add(1)).mul(0.5),
      embed: (table, tokens) => tf.oneHot(tokens, table.shape[0]).cast("float32").matMul(table),
      layerNorm(x, weight, bias) {
        const { mean, variance } = tf.moments(x, -1, true);
        return x.sub(mean).mul(variance.add(1e-5).rsqrt()).mul(weight).add(bias);
      },
      attention(...inputs) {
        const [q, k, v] = inputs.map(headsFirst);
        return headsFirst(tf.softmax(tf.matMul(q.mul(q.shape[3] ** -0.5), k, false, true)).matMul(v));
      },
    };
    return (network) => {
      const { params, x, y } = startOf(network, ({ data, shape }) => tf.tensor(data, shape));
      for (const name in params) params[name] = tf.variable(params[name]);
      const optimizer = tf.train.adam();
      const loss = () => tf.losses.softmaxCrossEntropy(tf.oneHot(y, network.classes), network.logits(f, params, x));
      return () => optimizer.minimize(loss, false, Object.values(params));
    };
  },
  async "jax-js"() {
    const jax = await import("@jax-js/jax");
    const { numpy: np, nn, lax, tree } = jax;
    await jax.init("wasm");
    jax.defaultDevice("wasm");
    const f = {
      ...np,
      use: (a) => a.ref,
      relu: nn.relu,
      conv: (x, w) =>
        lax.conv(x.transpose([0, 3, 1, 2]), w.transpose([3, 2, 0, 1]), [1, 1], "SAME").transpose([0, 2, 3, 1]),
      maxPool: (x) => x.reshape([x.shape[0], x.shape[1] / 2, 2, x.shape[2] / 2, 2, x.shape[3]]).max([2, 4]),
      gelu: (x) => nn.gelu(x, { approximate: false }),
      embed: (table, tokens) => np.matmul(nn.oneHot(tokens, table.shape[0]), table),
      layerNorm: (x, weight, bias) => nn.standardize(x, -1).mul(weight).add(bias),
      attention: nn.dotProductAttention,
    };
    return (network) => {
      const { params, x, y } = startOf(network, ({ data, shape }) => np.array(data, { shape }));
      const loss = (p, x, y) =>
        nn
          .logSoftmax(network.logits(f, p, x))
          .mul(nn.oneHot(y, network.classes))
          .sum(1)
          .mean()
          .neg();
      const step = jax.jit(([p, first, second], x, y) => {
        const grads = jax.grad(loss)(tree.ref(p), x, y);
        const m = tree.map((old, g) => old.mul(0.9).add(g.mul(0.1)), first, tree.ref(grads));
        const v = tree.map((old, g) => old.mul(0.999).add(np.square(g).mul(0.001)), second, grads);
        return [tree.map((w, m, v) => w.sub(m.ref.div(np.sqrt(v.ref).add(1e-8)).mul(0.001)), p, m, v), m, v];
      });
      const zeros = () => tree.map((w) => np.zeros(w.shape), params);
      let state = [params, zeros(), zeros()];
      return () => {
        state = step(state, x.ref, y.ref);
        for (const w of Object.values(state[0])) w.ref.slice(...w.shape.map(() => 0)).dataSync();
      };
    };
  },
};

for (const [peer, stepFor] of Object.entries(await loadPeers(libraries)))
  for (const name of process.argv.slice(2)) {
    try {
      console.log(JSON.stringify({ name, peer, ms: timed(stepFor(networks(false)[name])).median }));
    } catch (error) {
      console.error(name, peer, "failed:", error.message);
    }
  }
