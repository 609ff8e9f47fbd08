// How time and peak device memory grow with ten times the input. Usage: node bench/scaling.js
import { execFileSync } from "node:child_process";
import * as cl from "clarray";
import { onGpu, round, timed } from "./timing.js";
import { workloads } from "./workloads.js";

const COLUMNS = 1024;
const CASES = {
  triad: (x) => workloads.triad.run(x, x),
  sum: (x) => x.sum(),
  softmax: workloads.softmax.run,
  jacobi: workloads.jacobi.run,
  transpose: (x) => x.transpose(),
  nearest: (x) => workloads.nearest.run(x.reshape([-1, 16]), x.get(0).reshape([-1, 16])),
  cumsum: (x) => x.cumsum(),
  sort: (x) => x.flatten().sort(),
  fft: (x) => cl.fft.fft(x.flatten()),
};

function measure(name, rows) {
  const x = cl.random.generator(1).uniform([rows, COLUMNS], { dtype: "float32" });
  cl.submit(x).waitSync();
  const finish = () => cl.scope(() => cl.submit(CASES[name](x)).waitSync());
  finish();
  return { bytes: cl.stats().peakBytes, median: timed(finish).median };
}

/** The peak is a process's, so each measurement has one of its own. */
const measureApart = (name, rows) => JSON.parse(execFileSync(process.execPath, [process.argv[1], name, String(rows)]));

function compare(rows) {
  const growth = Object.keys(CASES).map((name) => {
    const [small, large] = [measureApart(name, rows), measureApart(name, 10 * rows)];
    const [time, memory] = [large.median / small.median, large.bytes / small.bytes].map(round);
    return [name, { ms: round(small.median), time, memory }];
  });
  console.log(`${cl.defaultDevice().name}, from ${rows * COLUMNS} elements:`);
  console.table(Object.fromEntries(growth));
}

const [only, rows] = process.argv.slice(2);
if (only) console.log(JSON.stringify(measure(only, Number(rows))));
else compare(onGpu ? 2 ** 14 : 2 ** 12);
