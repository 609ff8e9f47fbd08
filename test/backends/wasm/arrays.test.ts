// What the embedded device makes of the kernels that the scheduler writes.
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { sampleArguments, seeded } from "../../../scripts/ulps.js";
import * as cl from "../../../src/index.js";
import { EXHAUSTIVE, runScript } from "../../support/common.js";
import { embedded, opencl } from "../../support/devices.js";

const COUNT_WORKERS = `
  let workers = 0;
  process.on("worker", () => workers++);
  process.on("exit", () => console.log(workers));`;

test("small awaited work starts no thread", () => {
  const script = `${COUNT_WORKERS}
    const a = cl.arange(0, 600).reshape([20, 30]);
    await cl.gather([a.exp(), a.sum({ axis: 1 }), a.argmax(), a.transpose().add(1), cl.pad(a, 1).mean({ axis: 0 })]);`;
  expect(runScript(script, { CLARRAY_DEVICE: "embedded" }).stdout).toBe("0\n");
});

test.each([1, 3])("large awaited work uses the %i threads of CLARRAY_THREADS", (threads) => {
  const script = `${COUNT_WORKERS} await cl.submit(cl.arange(0, 2 ** 24).sin().sum());`;
  expect(runScript(script, { CLARRAY_DEVICE: "embedded", CLARRAY_THREADS: threads }).stdout).toBe(`${threads}\n`);
});

test("a bad CLARRAY_THREADS is refused", () => {
  const { stderr } = runScript("cl.zeros([1]);", { CLARRAY_DEVICE: "embedded", CLARRAY_THREADS: "many" });
  expect(stderr).toMatch(/RangeError: CLARRAY_THREADS is "many"/);
});

test("fused maths and reductions are in SIMD", () => {
  const x = cl.array(new Float32Array(2 ** 16), { shape: [64, 1024], device: embedded });
  const e = x.sub(x.max({ axis: 1, keepDims: true })).exp();
  expect(cl.explain(e.div(e.sum({ axis: 1, keepDims: true })))).toMatch(/f32x4\.pmax.*i32x4\.shl.*f32x4\.div/s);
});

test.runIf(opencl?.kind === "cpu").each(["float32", "float64"])(
  "%s arithmetic has an OpenCL CPU's bits",
  EXHAUSTIVE,
  (type) => {
    const inputs = sampleArguments("hypot", type, 4099, seeded(5));
    const [ours, theirs] = [embedded, opencl].map((device) => {
      const [x, y] = inputs.map((data) => cl.array(data, { device }));
      return [...cl.gatherSync(x.mul(y).sub(x).div(y.abs().sqrt().add(x))).data];
    });
    expect(ours).toEqual(theirs);
  },
);

test("arrays of ever new sizes reuse the memory of those that are gone", () => {
  const script = `
    const use = (length) => cl.scope(() => cl.submit(cl.arange(length)).waitSync());
    use(2 ** 22);
    const before = process.memoryUsage.rss();
    for (let length = 2 ** 22; length > 2 ** 19; length = Math.floor(0.9 * length)) use(length);
    console.log((process.memoryUsage.rss() - before) / 2 ** 20);`;
  expect(Number.parseFloat(runScript(script, { CLARRAY_DEVICE: "embedded" }).stdout)).toBeLessThan(50);
});

test.runIf(existsSync("/sys/kernel/mm/transparent_hugepage"))("only a large heap asks for huge pages", () => {
  const script = `
    import { readFileSync } from "node:fs";
    for (const length of [2 ** 20, 2 ** 23]) {
      cl.submit(cl.arange(0, length).astype("float32")).waitSync();
      console.log(/^VmFlags:.* hg/m.test(readFileSync("/proc/self/smaps", "utf8")));
    }`;
  expect(runScript(script, { CLARRAY_DEVICE: "embedded" }).stdout).toBe("false\ntrue\n");
});
