// The workloads in other JavaScript libraries, on the CPU. Usage: node bench/js-peers.js [name ...].
// It prints as peers.py does.
import { random } from "./data.js";
import { loadPeers } from "./peer.js";
import { timed } from "./timing.js";

const vectors = (count, n) => Array.from({ length: count }, () => random([n]));

// Each is written once, against the few functions that `libraries` supplies. `use` marks all but the last use of an array.
const workloads = {
  triad: [() => vectors(2, 2 ** 24), (f, x, y) => f.add(f.mul(x, 2.5), y)],
  blackscholes: [
    () => vectors(3, 2 ** 24),
    ({ add, sub, mul, div, use, ...f }, s, x, t) => {
      const cnd = (d) => mul(add(f.erf(mul(d, Math.SQRT1_2)), 1), 0.5);
      const q = mul(f.sqrt(use(t)), 0.3);
      const d1 = div(add(f.log(div(use(s), use(x))), mul(use(t), 0.065)), use(q));
      const e = mul(x, f.exp(mul(t, -0.02)));
      const call = sub(mul(use(s), cnd(use(d1))), mul(use(e), cnd(sub(d1, q))));
      return [use(call), add(sub(call, s), e)];
    },
  ],
  sum: [() => vectors(1, 2 ** 24), (f, x) => f.sum(x)],
  softmax: [
    () => [random([4096, 4096])],
    (f, x) => {
      const e = f.exp(f.sub(f.use(x), f.expandDims(f.max(x, 1), 1)));
      return f.div(f.use(e), f.expandDims(f.sum(e, 1), 1));
    },
  ],
  nearest: [
    () => [random([2 ** 16, 16]), random([64, 16])],
    (f, p, c) => f.argmin(f.sum(f.square(f.sub(f.expandDims(p, 1), f.expandDims(c, 0))), 2), 1),
  ],
  small: [() => vectors(2, 1000), (f, x, y) => f.sub(f.tanh(f.add(f.mul(f.use(x), 0.5), y)), f.mul(x, 0.1)), 1000],
  sgemm: [() => [random([1024, 1024]), random([1024, 1024])], (f, a, b) => f.matmul(a, b)],
};

const same = (x) => x;
const longNames = (np) => ({ ...np, sub: np.subtract, mul: np.multiply, div: np.divide });

/** Each gives `put(host)`, `step(formula)`, and `finish(run)`, which waits for what `run` makes and frees it. */
const libraries = {
  async "TensorFlow.js"() {
    const [tf] = await Promise.all([import("@tensorflow/tfjs"), import("@tensorflow/tfjs-backend-wasm")]);
    await tf.setBackend("wasm");
    const f = { ...tf.default, use: same, argmin: tf.argMin, matmul: tf.matMul };
    return {
      put: ({ data, shape }) => tf.tensor(data, shape),
      step:
        (formula) =>
        (...inputs) =>
          formula(f, ...inputs),
      finish: (run) => tf.tidy(() => void run()),
    };
  },
  async "jax-js"() {
    const jax = await import("@jax-js/jax");
    await jax.init("wasm");
    jax.defaultDevice("wasm");
    const f = { ...longNames(jax.numpy), erf: jax.lax.erf, use: (x) => x.ref };
    return {
      put: ({ data, shape }) => jax.numpy.array(data, { shape }),
      step(formula) {
        const compiled = jax.jit((...inputs) => formula(f, ...inputs));
        return (...inputs) => compiled(...inputs.map(f.use));
      },
      finish(run) {
        for (const result of [run()].flat()) result.slice(...result.shape.map(() => 0)).dataSync();
      },
    };
  },
  async "numpy-ts"() {
    const np = await import("numpy-ts");
    np.configureWasm({ maxMemory: 2000 * 2 ** 20 });
    // Its arrays have to be freed by hand in a loop that never yields.
    const made = [];
    const noting =
      (fn) =>
      (...args) =>
        made[made.push(fn(...args)) - 1];
    const functions = Object.entries({ ...longNames(np), expandDims: np.expand_dims });
    const f = { ...Object.fromEntries(functions.map(([name, fn]) => [name, noting(fn)])), use: same };
    return {
      put: ({ data, shape }) => np.array(Array.from(data), "float32").reshape(...shape),
      step:
        (formula) =>
        (...inputs) =>
          formula(f, ...inputs),
      finish(run) {
        run();
        for (const array of made.splice(0)) array.dispose?.();
      },
    };
  },
};

const loaded = await loadPeers(libraries);

for (const [name, [make, formula, steps = 1]] of Object.entries(workloads)) {
  if (process.argv.length > 2 && !process.argv.includes(name)) continue;
  const [host, row] = [make(), { name }];
  for (const [label, { put, step, finish }] of Object.entries(loaded)) {
    try {
      const [[first, ...rest], once] = [host.map(put), step(formula)];
      row[label] = timed(() =>
        finish(() => Array.from({ length: steps }).reduce((x) => once(x, ...rest), first)),
      ).median;
    } catch (error) {
      console.error(name, label, "failed:", error.message);
    }
  }
  console.log(JSON.stringify(row));
}
