// How time and device memory grow with ten times the input. Usage: node bench/scaling.js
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

/** A reset first, so that nothing is left of the last case. */
function measure(run, rows) {
  cl.defaultDevice().reset();
  const x = cl.random.generator(1).uniform([rows, COLUMNS], { dtype: "float32" });
  cl.submit(x).waitSync();
  const finish = () => cl.submit(run(x)).waitSync();
  const bytes = cl.scope(() => {
    finish();
    return cl.stats().bytesInUse;
  });
  return { median: timed(() => cl.scope(finish)).median, bytes };
}

const rows = onGpu ? 2 ** 14 : 2 ** 12;
const growth = Object.entries(CASES).map(([name, run]) => {
  const [small, large] = [measure(run, rows), measure(run, 10 * rows)];
  return [
    name,
    { ms: round(small.median), time: round(large.median / small.median), memory: round(large.bytes / small.bytes) },
  ];
});
console.log(`${cl.defaultDevice().name}, from ${rows * COLUMNS} elements:`);
console.table(Object.fromEntries(growth));
