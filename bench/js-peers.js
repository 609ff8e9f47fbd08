// The workloads in other JavaScript libraries, on the CPU. Usage: node bench/js-peers.js [name ...].
// It prints as peers.py does.
import { formulas, jaxFunctions, longNames, same, tensorFlowFunctions } from "./js-formulas.js";
import { loadPeers } from "./peer.js";
import { timed } from "./timing.js";
import { workloads } from "./workloads.js";

const NAMES = ["triad", "blackscholes", "sum", "softmax", "nearest", "small", "sgemm"];

/** Each gives `put(host)`, `step(formula)`, and `finish(run)`, which waits for what `run` makes and frees it. */
const libraries = {
  async "TensorFlow.js"() {
    const [tf] = await Promise.all([import("@tensorflow/tfjs"), import("@tensorflow/tfjs-backend-wasm")]);
    await tf.setBackend("wasm");
    const f = tensorFlowFunctions(tf.default);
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
    const f = jaxFunctions(jax);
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

for (const name of NAMES) {
  if (process.argv.length > 2 && !process.argv.includes(name)) continue;
  const [{ inputs, steps = 1 }, formula] = [workloads[name], formulas[name]];
  const [host, row] = [inputs((_, onCpu) => onCpu), { name }];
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
