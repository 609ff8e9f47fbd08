// clarray and its peers on WebGPU, through Dawn. The peers are required, so that NODE_PATH can lead to them.
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import * as cl from "clarray";
import { jaxFunctions, tensorFlowFunctions } from "../js-formulas.js";

const require = createRequire(import.meta.url);

async function installDawn() {
  const { create, globals } = await import(pathToFileURL(require.resolve("webgpu")));
  Object.assign(globalThis, globals);
  Object.defineProperty(globalThis, "navigator", { value: { gpu: create([]), userAgent: "Node" } });
}

/** The peers take a complex array as its two parts. */
const realParts = ({ data, shape, dtype }) =>
  dtype === "complex64"
    ? [0, 1].map((part) => ({ data: data.filter((_, k) => k % 2 === part), shape }))
    : [{ data, shape }];

/** Applies `step` to its own result. */
function repeated(step, count, [first, ...rest]) {
  let result = first;
  for (let k = 0; k < count; k++) result = step(result, ...rest);
  return result;
}

/** jax-js fuses only within a compiled function, so it also gets a loop's steps this many at a time. */
const UNROLLED = 10;

/**
 * Each gives `put(host)`, a list of arrays; `forms(workload, formula)`, the ways to run it, each a function from the inputs
 * to a list of results; `finish(results)`, which waits for the GPU; and `read(array)`, which frees the array too.
 */
export const libraries = {
  clarray: async () => ({
    put: (host) => [cl.array(host)],
    forms: ({ run, steps = 1 }) => [(inputs) => [repeated(run, steps, inputs)].flat()],
    finish: (results) => cl.submit(results),
    async read(array) {
      const { data } = await cl.gather(array);
      array.dispose();
      return data;
    },
  }),

  async "jax-js"() {
    await installDawn();
    const jax = require("@jax-js/jax");
    await jax.init("webgpu");
    jax.defaultDevice("webgpu");
    const f = jaxFunctions(jax);
    return {
      put: (host) => realParts(host).map(({ data, shape }) => jax.numpy.array(data, { shape })),
      forms: ({ steps = 1 }, formula) =>
        (steps % UNROLLED === 0 ? [1, UNROLLED] : [1]).map((count) => {
          const step = (x, ...rest) => formula(f, x, ...rest.map(f.use));
          const compiled = jax.jit((...inputs) => repeated(step, count, inputs));
          const call = (x, ...rest) => compiled(x, ...rest.map(f.use));
          return ([first, ...rest]) => [repeated(call, steps / count, [f.use(first), ...rest])].flat();
        }),
      async finish(results) {
        // It waits by reading no bytes, which need not come after the work.
        await jax.blockUntilReady(results);
        await jax.getWebGPUDevice().queue.onSubmittedWorkDone();
      },
      read: (array) => array.data(),
    };
  },

  async "TensorFlow.js"() {
    await installDawn();
    const tf = require("@tensorflow/tfjs-core");
    require("@tensorflow/tfjs-backend-webgpu");
    // Otherwise small work runs in JavaScript.
    tf.env().set("WEBGPU_CPU_FORWARD", false);
    if (!(await tf.setBackend("webgpu"))) throw new Error("it found no adapter");
    const [f, backend] = [tensorFlowFunctions(tf), tf.backend()];
    return {
      put: (host) => realParts(host).map(({ data, shape }) => tf.tensor(data, shape)),
      forms: ({ steps = 1 }, formula) => [
        (inputs) => tf.tidy(() => [repeated((...args) => tf.tidy(() => formula(f, ...args)), steps, inputs)].flat()),
      ],
      finish() {
        // Its only public way to wait is to download a whole tensor.
        backend.ensureCommandEncoderReady();
        backend.endComputePassEncoder();
        backend.submitQueue();
        return backend.queue.onSubmittedWorkDone();
      },
      async read(array) {
        const data = await array.data();
        array.dispose();
        return data;
      },
    };
  },
};
