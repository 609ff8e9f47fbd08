// Where kernels run: two stand-in GPUs over real back ends, one of which can't build, ahead of the embedded device.
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { embeddedBackends } from "../../src/backends/wasm/provider.js";
import { useProviders } from "../../src/device/registry.js";
import * as cl from "../../src/index.js";
import { backendLike } from "../support/common.js";
import { embedded, opencl } from "../support/devices.js";

const real = (opencl ?? embedded).backend;
const warnings = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
const BROKEN = {
  methods: {
    compile() {
      throw new cl.BuildError("the compiler gave up", "log");
    },
  },
};

function install(first = {}) {
  const backends = [
    backendLike(real, { id: "first", name: "First", kind: "accelerator", standing: undefined, ...first }),
    backendLike(real, { id: "second", name: "Second", kind: "gpu", standing: undefined }),
  ];
  useProviders([() => ({ backends, problems: [] }), embeddedBackends]);
}

beforeEach(() => install());
afterEach(() => {
  warnings.mockClear();
  cl.setKernelManager(new cl.KernelManager());
});

const make = (options = {}) =>
  cl.kernel(
    (t, x) => {
      x[t.x] += t.x + 1;
    },
    { name: "count", ...options },
  );

/** Runs twice, on a typed array and an NDArray, and gives the target before and after. */
function targetsOf(kernel) {
  const before = kernel.targetDevice.id;
  const [typed, array] = [new Float64Array(13), cl.array(new Float64Array(1009))];
  kernel.run(13, typed);
  kernel.run(1009, array);
  const sum = (data) => data.reduce((total, each) => total + each);
  expect([sum(typed), sum(cl.gatherSync(array).data)]).toEqual([91, 509545]);
  return [before, kernel.targetDevice.id];
}

test("the best device by default, or that of the first array", () => {
  const kernel = make();
  expect(targetsOf(kernel)).toEqual(["first", "first"]);
  kernel.run(1, cl.array([0], { device: "embedded" }));
  expect([kernel.targetDevice.id, warnings.mock.calls]).toEqual(["embedded", []]);
});

test("a custom manager", () => {
  class WorstFirst extends cl.KernelManager {
    override preferredDevices(kernel) {
      return kernel.name === "count" ? super.preferredDevices(kernel).reverse() : super.preferredDevices(kernel);
    }
  }
  const manager = new WorstFirst();
  cl.setKernelManager(manager);
  expect(cl.getKernelManager()).toBe(manager);
  expect([targetsOf(make()), targetsOf(make({ name: "other" }))]).toEqual([
    ["embedded", "embedded"],
    ["first", "first"],
  ]);
});

test("a preferred list is one kernel's, and can be changed", () => {
  const [kernel, other] = [make(), make()];
  for (const id of ["second", "sequential"]) {
    cl.getKernelManager().setPreferredDevices(kernel, [id, "first"]);
    expect([targetsOf(kernel), other.targetDevice.id]).toEqual([[id, id], "first"]);
  }
});

test("a veto always holds", () => {
  expect(targetsOf(make({ allowDevice: ({ id }) => id !== "first" }))).toEqual(["second", "second"]);
  expect(warnings).not.toHaveBeenCalled();
  expect(() => make({ allowDevice: () => false }).run(1, new Float64Array(1))).toThrow(/allowDevice refuses First/);
});

test.each([
  ["a failed build", BROKEN, /kernel "count" fell back from First to Second: the compiler gave up/],
  ["no float64", { traits: { float64: false } }, /no float64/],
])("after %s the next device runs it, with one warning", (_, changes, reason) => {
  install(changes);
  expect(targetsOf(make())).toEqual(["first", "second"]);
  const messages = warnings.mock.calls.map(([message]) => message).filter((message) => message.startsWith("kernel"));
  expect(messages).toEqual([expect.stringMatching(reason)]);
});

test("the user's fallback comes before the embedded device", () => {
  install(BROKEN);
  const fallback = vi.fn((n, x) => {
    for (let i = 0; i < n; i++) x[i] += i + 1;
  });
  expect(targetsOf(make({ fallback }))).toEqual(["first", "second"]);
  expect(fallback).not.toHaveBeenCalled();
  const allowDevice = ({ id }) => id !== "second";
  expect(targetsOf(make({ fallback, allowDevice }))).toEqual(["first", "sequential"]);
  expect(fallback).toHaveBeenCalledTimes(2);
  expect(targetsOf(make({ allowDevice }))).toEqual(["first", "embedded"]);
});

test("a chosen device never falls back, nor does compile", () => {
  install(BROKEN);
  const data = new Float64Array(1);
  expect(() => make({ device: "first" }).run(1, data)).toThrow(cl.BuildError);
  expect(() => make().run(1, cl.array(data, { device: "first" }))).toThrow(cl.BuildError);
  expect(() => make().compile(data)).toThrow(cl.BuildError);
  expect([data[0], warnings.mock.calls]).toEqual([0, []]);
});

test("a float32 function that needs float64 for its integers moves to a device that has it", () => {
  install({ traits: { float64: false } });
  const [ids, weights] = [Int32Array.of(1700000030), Float32Array.of(1)];
  const kernel = cl.kernel((_, x, w) => {
    x[0] = w[0] > 0 ? Math.round(x[0] / 60) * 60 : 0;
  });
  const mapped = cl.map((id, w) => w * ((id * id) % 1009), cl.array(ids), cl.array(weights));
  expect(mapped.item()).toBe((ids[0] * ids[0]) % 1009);
  kernel.run(1, ids, weights);
  expect([kernel.targetDevice.id, ids[0]]).toEqual(["second", 1700000040]);
});
