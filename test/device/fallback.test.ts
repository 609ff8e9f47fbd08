// A real device, wrapped to refuse, ahead of the embedded one.
import { afterEach, describe, expect, test, vi } from "vitest";
import { embeddedBackends } from "../../src/backends/wasm/provider.js";
import { useProviders } from "../../src/device/registry.js";
import * as cl from "../../src/index.js";
import { backendLike, EXHAUSTIVE, runScript } from "../support/common.js";
import { embedded, opencl } from "../support/devices.js";
import { watchDriver } from "../support/watched-driver.js";

const real = (opencl ?? embedded).backend;
const warnings = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
afterEach(() => warnings.mockClear());

function install(changes) {
  const first = backendLike(real, { id: "refusing", name: "Refusing", kind: "gpu", standing: undefined, ...changes });
  useProviders([() => ({ backends: [first], problems: [] }), embeddedBackends]);
}

const refuse = (error) => () => {
  throw error;
};
const broken = new cl.BuildError("the compiler gave up", "log");

describe.each([
  ["no float64", { traits: { float64: false } }, undefined, /no float64/],
  [
    "a failed build",
    { methods: { compile: refuse(broken), compileAsync: () => Promise.reject(broken) } },
    cl.BuildError,
    /gave up/,
  ],
  [
    "a failed allocation",
    { methods: { allocate: refuse(new cl.OutOfMemoryError("it is full")) } },
    cl.OutOfMemoryError,
    /it is full/,
  ],
])("with %s", (_, changes, kind, reason) => {
  const work = (options) =>
    cl
      .array(Int32Array.of(1, 2, 3), options)
      .mul(2)
      .mean();

  test("the next device gives the result, with one warning", async () => {
    install(changes);
    const result = work();
    expect([result.item(), (await cl.gather(work())).data[0], result.add(1).item()]).toEqual([4, 4, 5]);
    expect(result.device.kind).toBe("embedded");
    expect(warnings).toHaveBeenCalledTimes(1);
    expect(warnings.mock.calls[0][0]).toMatch(reason);
  });

  test.runIf(kind)("a device that was chosen gives an error", () => {
    install(changes);
    expect(() => work({ device: "gpu" }).item()).toThrow(kind);
    cl.setDefaultDevice("refusing");
    expect(() => work().item()).toThrow(reason);
    expect(warnings).not.toHaveBeenCalled();
  });
});

test("a device without float64 keeps float32 and integer work, with no double in its source", EXHAUSTIVE, () => {
  if (opencl) watchDriver({ basic: true });
  else install({ traits: { float64: false } });
  const x = cl.linspace(0, 1, 5000, { dtype: "float32" });
  const results = [
    x.mul(1e6).sin().exp().pow(x).std(),
    x.sind().lgamma().argmax(),
    x.astype("uint8").gt(0.5).sum(),
    x.mod(0.3).mean(),
  ];
  expect(cl.explain(results)).not.toMatch(/double|f64/);
  cl.submit(results).waitSync();
  expect(results.map(({ device }) => device.emulates("float64"))).toEqual(Array(4).fill(true));
  const data = Float32Array.from({ length: 999 }, (_, i) => (i - 1) / 7);
  const quotients = cl.array(data).sqrt().div(cl.array(data).sub(1));
  expect(quotients.toArray()).toEqual([...data.map((each) => Math.fround(Math.sqrt(each)) / Math.fround(each - 1))]);
  expect(warnings).not.toHaveBeenCalled();
});

test.runIf(opencl)(
  "a device without float64 that was chosen emulates it, with no double in its source",
  EXHAUSTIVE,
  () => {
    watchDriver({ basic: true, fusesAll: true });
    const formulas = (device) => {
      const x = cl.linspace(-3, 3, 99, { device });
      return [
        x.exp().div(3).sum(),
        x.mul(1e300).sin(),
        x.abs().sqrt().sort(),
        cl.map((v) => Math.floor(v * 1e15) % 7, x),
      ];
    };
    const results = formulas("opencl");
    expect(cl.explain(results)).not.toMatch(/double/);
    expect(results.map(({ device }) => [device.supports("float64"), device.emulates("float64")])).toEqual(
      Array(4).fill([true, true]),
    );
    for (const [k, wanted] of formulas("embedded").entries())
      cl.testing.assertClose(results[k], wanted, { rtol: 1e-15, atol: 0 });
    expect(warnings).not.toHaveBeenCalled();
  },
);

test("operands on different devices meet on the first one's", () => {
  install({});
  const [a, b] = [cl.arange(3).add(1), cl.ones([3], { device: "embedded" }).mul(10)];
  expect([a.add(b), b.add(a), a.to("embedded")].map((x) => [x.device.id, x.sum().item()])).toEqual([
    ["refusing", 36],
    ["embedded", 36],
    ["embedded", 6],
  ]);
});

test("a card comes before an integrated GPU, and an emulator after the embedded device", () => {
  const backends = [
    { name: "Emulator", kind: "accelerator", standing: "emulated" },
    { name: "Integrated", kind: "gpu", computeUnits: 128 },
    { name: "Card", kind: "gpu", standing: "discrete", computeUnits: 36 },
  ].map((facts) => backendLike(real, { standing: undefined, ...facts }));
  useProviders([() => ({ backends, problems: [] }), embeddedBackends]);
  expect(cl.devices().map(({ name, kind }) => (kind === "gpu" ? name : kind))).toEqual([
    "Card",
    "Integrated",
    "embedded",
    "accelerator",
    "sequential",
  ]);
});

test("selectors take a kind, an id or part of a name", () => {
  install({});
  expect(cl.devices().map(({ kind }) => kind)).toEqual(["gpu", "embedded", "sequential"]);
  expect(["gpu", "refusing", "FUSIN", cl.devices()[0]].map((device) => cl.zeros(1, { device }).device.name)).toEqual(
    Array(4).fill("Refusing"),
  );
  expect(() => cl.setDefaultDevice("accelerator")).toThrow(/There are: Refusing \(gpu/);
});

describe.each([
  ["no driver", { OCL_ICD_VENDORS: "scripts", OCL_ICD_FILENAMES: undefined }, /No OpenCL device/],
  ["no OpenCL library", { CLARRAY_OPENCL_LIBRARY: "no-such-library" }, /no-such-library/],
])("with %s", (_, environment, reason) => {
  const script = "console.log(cl.array([1, 2, 3]).sum().item(), cl.defaultDevice().kind, cl.deviceProblems())";

  test.runIf(process.platform === "linux")("work runs on the embedded device, and the reason can be read", () => {
    const { stdout, stderr } = runScript(script, { ...environment, CLARRAY_DEVICE: "" });
    expect([stderr, stdout.slice(0, 10)]).toEqual(["", "6 embedded"]);
    expect(stdout).toMatch(reason);
  });

  test.runIf(process.platform === "linux")("asking for a GPU is an error that says why", () => {
    expect(runScript(script, { ...environment, CLARRAY_DEVICE: "gpu" }).stderr).toMatch(reason);
  });
});
