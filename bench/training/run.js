// Times one float32 training step with Adam, of three networks, in clarray and in its peers.
// Usage: node bench/training/run.js [--no-peers] [--profile] [name ...]
// CLARRAY_DEVICE picks the device, and PYTHON the peers' Python. --profile lists the slowest kernels of the plain loop.
import { parseArgs } from "node:util";
import * as cl from "clarray";
import { runPeers } from "../peer.js";
import { onGpu, round, timed } from "../timing.js";
import { networks, startOf } from "./networks.js";

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { "no-peers": { type: "boolean" }, profile: { type: "boolean" } },
});
const all = networks(onGpu);
const names = positionals.length > 0 ? positionals : Object.keys(all);
if (names.some((name) => !all[name])) throw new Error(`The networks are: ${Object.keys(all).join(", ")}.`);

const headsFirst = (a) => a.transpose([0, 2, 1, 3]);
const f = {
  ...cl,
  ...cl.nn,
  use: (a) => a,
  split: (a, count, axis) => a.split(count, { axis }),
  conv: (x, w) => cl.nn.conv(x, w, { padding: "same" }),
  maxPool: (x) => cl.nn.maxPool(x, 2),
  layerNorm: (x, weight, bias) => cl.nn.layerNorm(x, { weight, bias }),
  attention: (...inputs) => headsFirst(cl.nn.attention(...inputs.map(headsFirst))),
  embed: (table, tokens) => table.take(tokens, { axis: 0 }),
};

async function timeOurs(network) {
  const { steps, logits } = network;
  const { params, x, y } = startOf(network, (host) => cl.array(host));
  const loss = (own) => cl.nn.crossEntropy(logits(f, own, x), y);
  const optimizer = cl.optim.adam();
  let state = { params, state: optimizer.init(params) };
  const step = ({ params, state }) => optimizer.update(params, cl.valueAndGrad(loss)(params).grad, state);
  const loop = () => {
    for (let k = 0; k < steps; k++) state = step(state);
    cl.submit(state).waitSync();
  };
  const scan = () => {
    state = cl.scan((carry) => [step(carry)], state, null, { length: steps }).carry;
    cl.submit(state).waitSync();
  };
  const before = loss(params).item();
  const [looped, scanned] = [loop, scan].map(timed);
  if (!(loss(state.params).item() < before)) throw new Error("The loss did not fall.");
  const { launches } = cl.stats();
  const { kernels } = await cl.profile(loop);
  const perStep = ({ name, calls, totalMs }) => ({ name, calls: calls / steps, ms: round(totalMs / steps) });
  if (options.profile) console.table(kernels.slice(0, 24).map(perStep));
  return {
    loop: round(looped.median / steps),
    scan: round(scanned.median / steps),
    launches: round((cl.stats().launches - launches) / steps),
    "first call": round(looped.first),
  };
}

const device = cl.defaultDevice();
const table = {};
for (const name of names) table[name] = await timeOurs(all[name]);
// The peers need the memory that the pool would keep.
device.reset();
if (!options["no-peers"]) {
  const sizes = JSON.stringify(Object.fromEntries(names.map((name) => [name, all[name]])));
  const rows = [
    ...runPeers("training/peers.py", [onGpu ? "gpu" : "cpu"], `torch ${onGpu ? '"jax[cuda13]"' : "jax"}`, sizes),
    ...(onGpu
      ? []
      : runPeers("training/js-peers.js", names, "@tensorflow/tfjs @tensorflow/tfjs-backend-wasm @jax-js/jax")),
  ];
  for (const { name, peer, ms } of rows) table[name][peer] = round(ms);
}
console.log(`${device.name}: milliseconds for each step`);
console.table(table);
