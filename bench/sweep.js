// Times single operations against NumPy, or on a GPU against CuPy, and lists the worst ratios.
// Usage: node bench/sweep.js [--elements 1e6] [--worst 10] [--json FILE] [name-regex]
// `--elements 100` gives the small size, and the regex "^function" only whole functions.
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import * as cl from "clarray";
import { runPeers } from "./peer.js";
import { sweepCases } from "./sweep-cases.js";
import { OPERANDS } from "./sweep-functions.js";
import { geometricMean, onGpu, round, timed } from "./timing.js";

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    elements: { type: "string", default: "1e6" },
    worst: { type: "string", default: "10" },
    json: { type: "string" },
  },
});

function operands({ dtype, shape }, isForFunctions) {
  return cl.scope(() => {
    const positions = cl.arange(shape[0] * shape[1], { dtype: "int64" }).reshape(shape);
    const arrays = [31, 57]
      .map((factor) => positions.mul(factor).mod(97).add(1).astype(dtype))
      .map((a) => (dtype.includes("int") ? a : a.div(100)));
    const all = { a: arrays[0], b: arrays[1] };
    if (isForFunctions) for (const [name, [make]] of Object.entries(OPERANDS)) all[name] = make(all);
    cl.submit(all).waitSync();
    return all;
  });
}

const IN_PYTHON = Object.fromEntries(Object.entries(OPERANDS).map(([name, [, python]]) => [name, python]));

const cases = [];
let made = { key: "" };
for (const each of sweepCases(Number(options.elements))) {
  if (!new RegExp(positionals[0] ?? "").test(each.name)) continue;
  const isFunction = each.name.startsWith("function");
  const key = `${each.dtype} ${each.shape} ${isFunction}`;
  if (made.key !== key) made = { key, arrays: operands(each, isFunction) };
  const once = () => {
    const result = each.run(made.arrays.a, made.arrays.b, made.arrays);
    if (typeof result === "object") cl.submit(result).waitSync();
  };
  try {
    cases.push({ ...each, operands: isFunction ? IN_PYTHON : {}, ms: timed(once).median });
  } catch (error) {
    if (!(error instanceof cl.DTypeError)) throw error;
  }
}
cl.defaultDevice().reset();

const [{ times: peerTimes = [] } = {}] = runPeers(
  "sweep.py",
  [onGpu ? "gpu" : "cpu"],
  onGpu ? "cupy-cuda13x" : "numpy scipy",
  JSON.stringify(cases),
);
const rows = cases
  .map(({ name, ms }, k) => ({
    name,
    clarray: round(ms),
    peer: round(peerTimes[k] ?? 0),
    ratio: round(peerTimes[k] / ms),
  }))
  .filter(({ peer }) => peer > 0)
  .sort((a, b) => a.ratio - b.ratio);
console.table(rows.slice(0, Number(options.worst)));
const slow = rows.filter(({ ratio }) => ratio < 0.5).length;
console.log(
  `${cl.defaultDevice().name}: ${rows.length} cases, geometric mean ${round(geometricMean(rows.map(({ ratio }) => ratio)))}, ${slow} under 0.5.`,
);
if (options.json) writeFileSync(options.json, JSON.stringify(rows));
