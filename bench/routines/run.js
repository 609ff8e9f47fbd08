// Times single routines in the peers and then in clarray, and compares their results.
// CLARRAY_DEVICE picks the device, and PYTHON the peers' Python.
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import * as cl from "clarray";
import { jsonLines, runPeers } from "../peer.js";
import { disagreement } from "../programs/checksums.js";
import { crand, definite, ints, rand, reseed } from "../programs/inputs.js";
import { geometricMean, onGpu, round, timed } from "../timing.js";

const USAGE = `Usage: npm run bench:routines -- tuned|unseen [pattern of names] [options]
  --save FILE     writes the peers' times and checksums, a line of JSON for each routine
  --replay FILE   reads those instead of running the peers`;
const DTYPES = { f32: "float32", f64: "float64", c64: "complex64", c128: "complex128" };

const {
  values: options,
  positionals: [list, pattern = ""],
} = parseArgs({ allowPositionals: true, options: { save: { type: "string" }, replay: { type: "string" } } });
if (!["tuned", "unseen"].includes(list)) {
  console.error(USAGE);
  process.exit(1);
}
const path = fileURLToPath(new URL(`${list}.txt`, import.meta.url));
const rows = readFileSync(path, "utf8")
  .split("\n")
  .map((line) => line.split("|").map((cell) => cell.trim()));

/** An input such as "f32 512/128 64". "i100" is int32 below 100, and "spd" a positive definite matrix. */
function make(spec) {
  const [kind, ...sides] = spec.trim().split(" ");
  const shape = sides.map((side) => Number(side.split("/").at(onGpu ? 0 : -1)));
  if (kind[0] === "i") return ints(Number(kind.slice(1)), ...shape).astype("int32");
  if (kind === "spd") return definite(...shape);
  return (kind[0] === "c" ? crand : rand)(...shape)
    .add(0.5)
    .astype(DTYPES[kind]);
}

/** Where the code gives a list, all of it is computed and the first is checked. */
function measure({ name, check }) {
  const [, specs, , , code] = rows.find((row) => row[0] === name);
  reseed(0);
  const inputs = specs.split(";").map(make);
  const routine = new Function("cl", "a", "b", "c", `return [${code}].flat()`);
  const call = () => {
    const outs = routine(cl, ...inputs);
    cl.submit(outs).waitSync();
    return outs;
  };
  cl.submit(inputs).waitSync();
  const { first, median } = timed(call);
  const before = cl.stats().launches;
  const [result] = call();
  const launches = cl.stats().launches - before;
  const wrong = disagreement([result.flatten()], check);
  for (const a of inputs) a.dispose();
  return { first, median, launches, wrong };
}

const packages = onGpu ? "cupy-cuda13x torch" : "numpy scipy torch";
const lines = options.replay
  ? jsonLines(readFileSync(options.replay, "utf8")).filter(({ name }) => new RegExp(pattern).test(name))
  : runPeers("routines/peers.py", [onGpu ? "gpu" : "cpu", path, pattern], packages);
if (options.save) writeFileSync(options.save, lines.map((line) => `${JSON.stringify(line)}\n`).join(""));

const printRow = (name, cells, note = "") =>
  console.log(`${name.padEnd(18)}${cells.map((cell) => String(cell).padStart(10)).join("")}  ${note}`);
console.log(`${cl.defaultDevice().name}. Times are in milliseconds, and a ratio is the peer's time over clarray's.`);
printRow("routine", ["clarray", "first", "launches", "peer", "its time", "ratio"]);
const ratios = lines.map((line) => {
  const { first, median, launches, wrong } = measure(line);
  const [peer, theirs] = Object.entries(line.times).sort((a, b) => a[1] - b[1])[0];
  const cells = [round(median), round(first), launches, peer, round(theirs), round(theirs / median)];
  printRow(line.name, cells, wrong ? `WRONG ${wrong}` : "");
  if (wrong) process.exitCode = 1;
  return theirs / median;
});
const [mean, lowest] = [round(geometricMean(ratios)), round(Math.min(...ratios))];
console.log(
  `${list}: geometric mean ${mean} over ${ratios.length}, ${ratios.filter((r) => r < 0.5).length} under 0.5, lowest ${lowest}`,
);
