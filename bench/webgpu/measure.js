// Times one workload in one library, and prints a line of JSON. Usage: node bench/webgpu/measure.js LIBRARY NAME [tiny]
import { random } from "../data.js";
import { formulas } from "../js-formulas.js";
import { npbench } from "../npbench.js";
import { timedAsync } from "../timing.js";
import { workloads } from "../workloads.js";
import { libraries } from "./libraries.js";

/** Half of the usual length, since all of clarray's arrays must fit in one binding, often of 2 GiB. */
const MAX_LENGTH = 2 ** 26;
/** The least sizes that the checks allow, for a software adapter. */
const TINY = { jacobi: 608, nbody: 64, nearest: 256, sgemm: 64, fft: 64, fdtd: 32, floyd: 256, batchnorm: 1 };
const SAMPLES = 200;
const ADDITIONS = 200;

const [label, name, tiny] = process.argv.slice(2);
const { put, forms, finish, read } = await libraries[label]();

/** The same places for every library. A stride near the golden section spreads them over rows and columns. */
const sampled = (data) =>
  Array.from({ length: SAMPLES }, (_, k) => Number(data[Math.floor(((k * 0.6180339887) % 1) * data.length)]));

const interleaved = ([real, imag]) =>
  Float32Array.from({ length: 2 * real.length }, (_, k) => (k % 2 ? imag : real)[k >> 1]);

async function measure({ inputs, check, ...workload }) {
  const host = inputs((onGpu) => (tiny ? (TINY[name] ?? 2 ** 14) : Math.min(onGpu, MAX_LENGTH)));
  const arrays = host.flatMap(put);
  let best;
  for (const form of forms(workload, formulas[name])) {
    let results = [];
    const times = await timedAsync(() => {
      for (const result of results) result.dispose();
      results = form(arrays);
      return finish(results);
    });
    const outputs = await Promise.all(results.map(read));
    if (!best || times.median < best.median) best = { ...times, outputs };
  }
  const { outputs, ...times } = best;
  if (label === "clarray")
    check(
      outputs,
      host.map(({ data }) => data),
      host.map(({ shape }) => shape),
    );
  const isInParts = arrays.length > host.length;
  return { ...times, samples: (isInParts ? [interleaved(outputs)] : outputs).map(sampled) };
}

/** One addition of 1,000 elements, and the reading of its result. */
async function measureLatency() {
  const arrays = [random([1000]), random([1000])].flatMap(put);
  const [add] = forms({ run: (x, y) => x.add(y) }, (f, x, y) => f.add(x, y));
  let data;
  const { median } = await timedAsync(async () => {
    for (let k = 0; k < ADDITIONS; k++) data = await read(add(arrays)[0]);
  });
  return { median: median / ADDITIONS, samples: [sampled(data)] };
}

const row = await (name === "latency" ? measureLatency() : measure({ ...workloads, ...npbench }[name]));
// A peer's device would keep the process alive.
process.stdout.write(`${JSON.stringify(row)}\n`, () => process.exit());
