// Times the float32 workloads on WebGPU in clarray, jax-js and TensorFlow.js, in one run. clarray's results are checked
// against plain JavaScript, and the peers' against those. The image workloads are left out, as the peers have no uint8.
// Usage: node bench/webgpu/run.js [--tiny] [--limit SECONDS] [--json FILE] [name ...]
// It needs: npm install --no-save webgpu @jax-js/jax @tensorflow/tfjs-core @tensorflow/tfjs-backend-webgpu
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import * as cl from "clarray";
import { formulas } from "../js-formulas.js";
import { jsonLines } from "../peer.js";
import { geometricMean, round } from "../timing.js";

const PEERS = ["jax-js", "TensorFlow.js"];
/** The peers use WGSL's own functions and add in plain float32, so this only tells a wrong result from a rough one. */
const PEER_TOLERANCE = 1e-2;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { tiny: { type: "boolean" }, limit: { type: "string", default: "60" }, json: { type: "string" } },
});
const known = [...Object.keys(formulas), "latency"];
const names = positionals.length > 0 ? positionals : known;
const unknown = names.filter((name) => !known.includes(name));
if (unknown.length > 0) throw new Error(`No workload ${unknown.join(", ")}. There are: ${known.join(", ")}.`);

/** Each measurement has its own process, so that a library which hangs or loses its device spoils no other. */
function measure(label, name) {
  const script = fileURLToPath(new URL("measure.js", import.meta.url));
  const { stdout, stderr, error, signal } = spawnSync(
    process.execPath,
    [script, label, name, options.tiny ? "tiny" : ""],
    {
      env: { ...process.env, CLARRAY_DEVICE: label === "clarray" ? "webgpu" : "embedded" },
      encoding: "utf8",
      timeout: 1000 * Number(options.limit),
      killSignal: "SIGKILL",
    },
  );
  const reason =
    error?.code === "ETIMEDOUT" ? `over ${options.limit} s` : (stderr.match(/^\w*Error.*/m)?.[0] ?? signal ?? stderr);
  return jsonLines(stdout)[0] ?? { failure: reason };
}

/** Errors count relative to the element, or to the upper quartile of its array if that is larger. */
const agree = (got, wanted) =>
  wanted.every((values, output) => {
    const typical = values.map(Math.abs).sort((a, b) => b - a)[values.length >> 2];
    const isClose = (value, k) =>
      Math.abs((got[output]?.[k] ?? NaN) - value) <= PEER_TOLERANCE * Math.max(Math.abs(value), typical);
    return values.every(isClose);
  });

function rowFor(name) {
  const ours = measure("clarray", name);
  const [row, times] = [{}, []];
  for (const label of ["clarray", ...PEERS]) {
    const { median, samples, failure } = label === "clarray" ? ours : measure(label, name);
    const problem =
      failure ?? (ours.samples && !agree(samples, ours.samples) ? `a wrong result in ${round(median)} ms` : undefined);
    row[label] = problem === undefined ? round(median) : "failed";
    if (problem !== undefined) console.error(`${name} in ${label}: ${problem}`);
    else if (label !== "clarray") times.push(median);
  }
  if (!ours.samples) process.exitCode = 1;
  else if (times.length > 0) row.ratio = round(Math.min(...times) / ours.median);
  if (ours.first) row["first call"] = round(ours.first);
  console.log(name, JSON.stringify(row));
  return row;
}

cl.setDefaultDevice("webgpu");
const device = cl.defaultDevice().name;
console.log(
  `${device}. Times are in milliseconds. "latency" is a small addition and its reading, and is not in the mean.`,
);
const table = Object.fromEntries(names.map((name) => [name, rowFor(name)]));
console.table(table);
const tried = names.filter((name) => name !== "latency");
const rows = tried.filter((name) => table[name].ratio).sort((a, b) => table[a].ratio - table[b].ratio);
if (rows.length > 0) {
  const [mean, lowest] = [
    round(geometricMean(rows.map((name) => table[name].ratio))),
    `${table[rows[0]].ratio}, ${rows[0]}`,
  ];
  console.log(
    `Geometric mean of the ratio over ${rows.length} of ${tried.length} workloads: ${mean} (lowest ${lowest})`,
  );
}
if (options.json) writeFileSync(options.json, JSON.stringify({ device, table }, null, 2));
