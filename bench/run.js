// Times the workloads in clarray and in its peers, in one run, and checks clarray's results.
// Usage: node bench/run.js [--no-peers] [--json FILE] [--before FILE] [name ...]
// CLARRAY_DEVICE picks the device, and PYTHON the peers' Python. --before compares with the --json of another run.
import { readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import * as cl from "clarray";
import { npbench } from "./npbench.js";
import { runPeers } from "./peer.js";
import { geometricMean, onGpu, round, timed } from "./timing.js";
import { workloads as reference } from "./workloads.js";

const workloads = { ...reference, ...npbench };

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { "no-peers": { type: "boolean" }, json: { type: "string" }, before: { type: "string" } },
});
const names = positionals.length > 0 ? positionals : Object.keys(workloads);
const unknown = names.filter((name) => !(name in workloads));
if (unknown.length > 0)
  throw new Error(`No workload ${unknown.join(", ")}. There are: ${Object.keys(workloads).join(", ")}.`);

const before = options.before ? JSON.parse(readFileSync(options.before, "utf8")).table : {};
const device = cl.defaultDevice();
const size = (gpu, cpu) => (onGpu ? gpu : cpu);
const finish = (results) => cl.submit([results].flat()).waitSync();

/** Bytes read and written in a millisecond, by a plain copy. */
function measureBandwidth() {
  const source = cl.ones([size(2 ** 28, 2 ** 25)], { dtype: "float32" });
  finish(source);
  const { median } = timed(() => cl.scope(() => finish(source.neg())));
  const bytes = 8 * source.size;
  source.dispose();
  return bytes / median;
}

function timeOurs({ inputs, run, check, steps = 1 }) {
  const host = inputs(size);
  const arrays = host.map((each) => cl.array(each));
  let results;
  const { first, median } = timed(() => {
    results = arrays[0];
    for (let step = 0; step < steps; step++) results = run(results, ...arrays.slice(1));
    finish(results);
  });
  const outputs = cl.gatherSync([results].flat()).map(({ data }) => data);
  const given = host.map(({ data }) => data);
  check(
    outputs,
    given,
    host.map(({ shape }) => shape),
  );
  for (const array of [...arrays, results].flat()) array.dispose();
  return { first, median, bytes: [...given, ...outputs].reduce((sum, { byteLength }) => sum + byteLength, 0) };
}

/** For each workload, each peer's time. */
function timePeers(...script) {
  if (options["no-peers"]) return {};
  return Object.fromEntries(runPeers(...script).map(({ name, ...times }) => [name, times]));
}

/** The columns that compare our time with the fastest of some peers'. */
function versus(ms, times = {}, prefix = "") {
  const [peer, peerMs] = Object.entries(times).sort((a, b) => a[1] - b[1])[0] ?? [];
  return peer ? { [`${prefix}peer`]: `${round(peerMs)} ${peer}`, [`${prefix}ratio`]: round(peerMs / ms) } : {};
}

/** The columns that compare our time with that of an earlier run. */
const sinceBefore = (ms, row) => (row ? { before: row.clarray, "speed-up": round(row.clarray / ms) } : {});

const bandwidth = measureBandwidth();
console.log(`${device.name}: ${(bandwidth / 1e6).toFixed(0)} GB/s in a copy. Times are in milliseconds.`);
const ours = Object.fromEntries(names.map((name) => [name, timeOurs(workloads[name])]));
// The peers need the memory that the pool would keep.
device.reset();
const pythonPackages = `numpy scipy torch opencv-python-headless ${size('"jax[cuda13]" cupy-cuda13x', "jax")}`;
const peers = timePeers("peers.py", [size("gpu", "cpu"), ...names], pythonPackages);
const jsPeers = onGpu
  ? {}
  : timePeers("js-peers.js", names, "@tensorflow/tfjs @tensorflow/tfjs-backend-wasm @jax-js/jax numpy-ts");

const table = Object.fromEntries(
  names.map((name) => {
    const { first, median, bytes } = ours[name];
    const rest = { "% of bandwidth": Math.round((100 * bytes) / median / bandwidth), "first call": round(first) };
    return [
      name,
      {
        clarray: round(median),
        ...versus(median, peers[name]),
        ...versus(median, jsPeers[name], "JS "),
        ...sinceBefore(median, before[name]),
        ...rest,
      },
    ];
  }),
);
console.table(table);
for (const column of ["ratio", "JS ratio", "speed-up"]) {
  const rows = names.filter((name) => column in table[name]).sort((a, b) => table[a][column] - table[b][column]);
  if (rows.length === 0) continue;
  const mean = round(geometricMean(rows.map((name) => table[name][column])));
  const lowest = `${table[rows[0]][column]}, ${rows[0]}`;
  console.log(
    `Geometric mean of the ${column} over ${rows.length} of ${names.length} workloads: ${mean} (lowest ${lowest})`,
  );
}
if (options.json) writeFileSync(options.json, JSON.stringify({ device: device.name, table, peers, jsPeers }, null, 2));
