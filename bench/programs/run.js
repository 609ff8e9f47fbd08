// Times whole programs in the peers and then in clarray, each in a process of its own, and compares their results.
// CLARRAY_DEVICE picks the device, and PYTHON the peers' Python.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { jsonLines, runPeers } from "../peer.js";
import { isRight, printHeader, printResult, printSummary } from "./report.js";
import { programs, suites } from "./suites.js";

const TIMEOUT_MS = 40_000;
const USAGE = `Usage: npm run bench:programs -- gpu|cpu|tiny [suite or program ...] [options]
  --peers A,B     only these peers, such as NumPy or CuPy
  --save FILE     writes the peers' times and checksums, a line of JSON for each program
  --replay FILE   reads those instead of running the peers
Both suites run by default.
${Object.entries(suites)
  .map(([suite, members]) => `${suite}: ${Object.keys(members).join(" ")}`)
  .join("\n")}`;

function fail(message) {
  console.error(message);
  process.exit(1);
}

const {
  values: options,
  positionals: [mode, ...chosen],
} = parseArgs({
  allowPositionals: true,
  options: { peers: { type: "string" }, save: { type: "string" }, replay: { type: "string" } },
});
const names =
  chosen.length > 0
    ? chosen.flatMap((name) => (name in suites ? Object.keys(suites[name]) : name))
    : Object.keys(programs);
if (!["gpu", "cpu", "tiny"].includes(mode) || !names.every((name) => name in programs)) fail(USAGE);

function peersLines() {
  if (options.replay) return jsonLines(readFileSync(options.replay, "utf8"));
  const packages = mode === "gpu" ? 'cupy-cuda13x torch "jax[cuda13]"' : "numpy torch jax";
  return runPeers(
    "programs/peers.py",
    [mode, ...names, ...(options.peers ? ["--peers", options.peers] : [])],
    packages,
  );
}

function timeOurs(line) {
  const script = fileURLToPath(new URL("measure.js", import.meta.url));
  const { stdout, stderr, status, signal, error } = spawnSync(
    process.execPath,
    [...process.execArgv, script, JSON.stringify(line)],
    {
      encoding: "utf8",
      timeout: TIMEOUT_MS,
      killSignal: "SIGKILL",
    },
  );
  const result = { ...line, calls: [], ...jsonLines(stdout).at(-1) };
  if (error?.code === "ETIMEDOUT") result.timedOutAt = TIMEOUT_MS;
  else if (status !== 0) result.failure = signal ?? stderr.match(/^\w*Error.*/m)?.[0] ?? stderr.slice(-200);
  return result;
}

const lines = peersLines().filter((line) => line.mode === mode && names.includes(line.name));
if (lines.length === 0) fail(`The peers gave no line for these programs at the size "${mode}".`);
if (options.save) writeFileSync(options.save, lines.map((line) => `${JSON.stringify(line)}\n`).join(""));

const results = [];
for (const line of lines) {
  results.push(timeOurs(line));
  if (results.length === 1) printHeader(results[0].device);
  printResult(results.at(-1));
}
for (const [suite, members] of Object.entries(suites)) {
  const own = results.filter(({ name }) => name in members);
  if (own.length > 0) printSummary(suite, own);
}
const missing = names.filter((name) => !lines.some((line) => line.name === name));
if (missing.length > 0) console.log(`Not run, since the peers gave no line: ${missing.join(" ")}`);
if (!results.every(isRight)) process.exitCode = 1;
