// Runs a snippet of the editor, and replies with its values and its kernels.
import * as cl from "./browser.js";

const AsyncFunction = (async () => {}).constructor;
const ready = cl.init();

const isPicture = ({ dtype, shape: [height, width, channels = 1, ...more] }) =>
  dtype === "uint8" && height >= 16 && width >= 16 && channels >= 1 && channels <= 4 && more.length === 0;

async function describe([name, array]) {
  const title = `${name}: ${array.dtype}[${array.shape.join(", ")}]`;
  return isPicture(array) ? { text: title, pixels: await cl.gather(array) } : { text: `${title}\n${array}` };
}

async function run({ code, device }) {
  await ready;
  cl.setDefaultDevice(device);
  const start = performance.now();
  const result = await new AsyncFunction("cl", code)(cl);
  const named = Object.entries(result instanceof cl.NDArray ? { result } : (result ?? {}));
  if (named.length === 0 || !named.every(([, value]) => value instanceof cl.NDArray)) {
    throw new TypeError("The code has to return an array of clarray, or a record of them.");
  }
  const plan = cl.explain(result); // first, since an array that has been computed needs no kernels
  await cl.submit(result);
  const ms = performance.now() - start;
  return { plan, ms, values: await Promise.all(named.map(describe)) };
}

self.onmessage = async ({ data }) => postMessage(await run(data).catch((error) => ({ failure: String(error) })));
