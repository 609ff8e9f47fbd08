// `reset` with work that never ends, and threads that start a driver together. Each runs in a process of its own.
// @module-tag exhaustive
import { describe, expect, test } from "vitest";
import { runScript } from "../support/common.js";
import { embedded, opencl } from "../support/devices.js";

const ENDLESS = {
  "waits on data": "let s = 0; while (x[0] > 0) s += 1; out[t.x] = s;",
  "winds its counter back": "for (let i = 0; i < 10; i++) { out[t.x] += 1; if (i > 5) i = 0; }",
  "counts for years": "for (let i = 0; i < 1e18; i++) out[t.x] += 1;",
  "counts the wrong way": "for (let i = 0; i < 10; i += step) out[t.x] += 1;",
  "skips its count": "let i = 0; while (i < 10) { out[t.x] += 1; if (x[0] > 0) continue; i++; }",
};

const afterReset = (start) => `
  const device = cl.defaultDevice();
  const [out, x] = [cl.zeros([4096], { dtype: "float32" }), cl.ones([1], { dtype: "float32" })];
  const outcome = Promise.resolve(${start}).then(() => "ended", (error) => error.name);
  await new Promise((resolve) => setTimeout(resolve, 300));
  device.reset();
  const total = cl.arange(1000).sum();
  console.log(await outcome, Number(total.item()), total.device.id);`;

// An endless kernel would keep a real GPU from the other tests.
describe.each([embedded, ...(opencl?.kind === "cpu" ? [opencl] : [])])("on $id", ({ id }) => {
  test.each(Object.entries(ENDLESS))("reset ends a kernel that %s, and new work runs", (_, body) => {
    const start = `cl.kernel((t, out, x, step) => { ${body} }).run(4096, out, x, -0.5)`;
    expect(runScript(afterReset(start), { CLARRAY_DEVICE: id })).toMatchObject({
      status: 0,
      stdout: `DeviceError 499500 ${id}\n`,
    });
  });
});

test.runIf(opencl?.kind === "cpu").each([
  [1, opencl?.id],
  [4096, "embedded"],
])("after endless OpenCL C on %i items, new work runs on %s", (items, id) => {
  const source = "kernel void spin(volatile global float *x) { while (x[0] > 0); }";
  const start = `cl.program("${source}").kernel("spin").run({ global: ${items}, local: 1 }, x)`;
  const threads = { POCL_MAX_PTHREAD_COUNT: "2", POCL_CPU_MAX_CU_COUNT: "2" };
  expect(runScript(afterReset(start), { CLARRAY_DEVICE: "", ...threads })).toMatchObject({
    status: 0,
    stdout: `DeviceError 499500 ${id}\n`,
  });
});

test.runIf(opencl)("workers start a driver together, though one of them is terminated meanwhile", () => {
  const { status, stdout, stderr } = runScript(`
    import { Worker } from "node:worker_threads";
    const code = \`const { parentPort, workerData: { ready, entry, isFirst } } = require("node:worker_threads");
      // Node aborts if a worker is terminated while it loads an addon, so that comes first.
      if (isFirst) require("koffi");
      import(entry).then((cl) => {
        for (Atomics.add(ready, 0, 1); Atomics.load(ready, 0) < 4; );
        if (isFirst) parentPort.postMessage("starting");
        parentPort.postMessage(cl.ones([3], { device: "opencl" }).sum().item());
      })\`;
    const shared = { ready: new Int32Array(new SharedArrayBuffer(4)), entry: import.meta.resolve("clarray") };
    const start = (isFirst) => new Worker(code, { eval: true, execArgv: [], workerData: { ...shared, isFirst } });
    const doomed = start(true).once("message", () => setTimeout(() => doomed.terminate(), 20));
    console.log(...(await Promise.all([1, 2, 3].map(() => new Promise((done) => start(false).on("message", done))))));`);
  expect({ status, stdout }, stderr).toEqual({ status: 0, stdout: "3 3 3\n" });
});
