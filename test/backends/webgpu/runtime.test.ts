// @module-tag exhaustive
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { embeddedBackends } from "../../../src/backends/wasm/provider.js";
import { range } from "../../../src/core/shape.js";
import { Device } from "../../../src/device/device.js";
import { useProviders } from "../../../src/device/registry.js";
import * as cl from "../../../src/index.js";
import { backendLike, runScript, stored } from "../../support/common.js";
import { churnKernel } from "../../support/embedded.js";
import { openWebGpu, WITH_DAWN } from "../../support/webgpu.js";

const backend = openWebGpu();
const device = backend && new Device(backend);
const f32 = { dtype: "float32" };

describe.runIf(backend)("the WebGPU device", () => {
  beforeAll(() => cl.setDefaultDevice(device));
  afterAll(() => cl.setDefaultDevice(undefined));

  const programs = {
    "sorts and masks": (x) => [x.sort(), x.get(x.gt(0.5)), x.mul(9).astype("uint8").unique(), x.argmax()],
    "sums and scans": (x) => [
      x.astype("float64").sum(),
      x.mul(99).astype("int64").cumsum(),
      x.reshape([-1, 7]).std({ axis: 0 }),
    ],
    products: (x) => [x.reshape([-1, 77]).T.matmul(x.reshape([-1, 77]))],
    "a transform and a solve": (x) => [cl.fft.rfft(x.get(":360")), cl.linalg.inv(x.get(":25").reshape([5, 5]))],
    filters: (x) => [cl.image.median(cl.image.gaussian(x.mul(255).astype("uint8").reshape([-1, 77]), 5), 3)],
    "a gradient": (x) => [cl.grad((v) => cl.map((e) => Math.sin(e) * e, v).sum())(x)],
    "a traced loop": (x) => [
      cl.scan((v) => [v.mul(0.5).add(v.mean()), v.max()], x.get(":9"), null, { length: 200 }).ys,
    ],
    halves: (x) => [x.astype("float16").mul(3).astype("bfloat16")],
  };

  test.each(Object.entries(programs))("%s agree with the embedded device", (_, program) => {
    const x = cl.random.generator(1).uniform([77 * 91], { ...f32, device: "embedded" });
    const [got, wanted] = [program(x.to(device)), program(x)];
    for (const [k, each] of got.entries()) {
      expect(each.device).toBe(device);
      cl.testing.assertClose(each.to("embedded"), wanted[k], { rtol: 1e-5, atol: 1e-4 });
    }
  });

  test("launches share a command buffer, and an upload waits for those that use its memory", () => {
    const doubled = range(20).map((k) => {
      const x = cl.array([k, k], f32);
      const y = stored(x.mul(2));
      x.dispose();
      return y;
    });
    expect(doubled.map((y) => y.toArray()[1])).toEqual(range(20).map((k) => 2 * k));
    const batches = doubled.map((y) => {
      cl.submit(y.neg());
      return backend.fence();
    });
    expect(new Set(batches).size).toBe(1);
  });

  test("a small read goes in the batch of the launch that it waits for", async () => {
    const x = stored(cl.array([1, 2], f32));
    x.toArray();
    const before = backend.fence().serial;
    expect([x.neg().toArray(), [...(await cl.gather(x.neg())).data]]).toEqual(Array(2).fill([-1, -2]));
    expect(backend.fence().serial).toBe(before + 2);
  });

  test("a kernel takes more arrays than there are bindings, and one array twice", async () => {
    const terms = Array.from({ length: 40 }, (_, k) => cl.array([k, 1], f32));
    expect(terms.reduce((sum, term) => sum.add(term)).toArray()).toEqual([780, 40]);
    const out = cl.zeros([2], f32);
    await cl
      .kernel((t, a, b, c) => {
        c[t.x] = a[t.x] * b[1 - t.x];
      })
      .run(2, terms[3], terms[3], out);
    expect(out.toArray()).toEqual([3, 3]);
  });

  test("arrays keep their values as the heap grows, and a launch may have more groups than a dispatch", () => {
    const small = cl.array([1, 2, 3], { dtype: "int8" });
    const out = cl.zeros([2 ** 23], { dtype: "int32" });
    const mark = cl.kernel((t, x) => {
      t.barrier();
      x[t.x] = 1;
    });
    mark.run({ global: 70_000 * 4, local: 4 }, out);
    expect([out.sum().item(), small.toArray()]).toEqual([280_000, [1, 2, 3]]);
  });

  test("an index out of range is an error that spoils nothing, even ahead of a barrier", async () => {
    const [x, next] = [cl.arange(8, f32), cl.array([5, 5], f32)];
    const shift = cl.kernel((t, data, by) => {
      const own = data[t.x + by];
      t.barrier();
      data[t.x + by] = own + 1;
    });
    await expect(shift.run({ global: 8, local: 8 }, x.copy(), 3).wait()).rejects.toThrow(cl.KernelError);
    expect(() => x.take(cl.array([9], { dtype: "int32" })).item()).toThrow(cl.IndexError);
    await shift.run({ global: 8, local: 8 }, x, 0);
    expect([x.sum().item(), next.toArray()]).toEqual([36, [5, 5]]);
  });

  test("items that return early leave the rest of their group to go on through its barriers", () => {
    const sums = cl.kernel((t, x, out, n) => {
      const shared = t.local(Float32Array, 16);
      const own = t.x % 16;
      if (t.x >= n) return;
      shared[own] = x[t.x];
      for (let half = 8; half > 0; half >>= 1) {
        t.barrier();
        if (own < half) shared[own] += shared[own + half];
      }
      t.barrier();
      out[t.x] = shared[0];
    });
    const out = cl.full([48], -1, f32);
    sums.run({ global: 48, local: 16 }, cl.ones([48], f32), out, 21);
    expect(out.toArray()).toEqual(range(48).map((k) => (k < 16 ? 16 : k < 21 ? 5 : -1)));
  });

  test("too large an array is refused, and the device goes on", () => {
    const elements = Math.floor(device.memoryBytes / 4) + 1;
    expect(() => cl.submit(cl.ones([elements], f32))).toThrow(cl.OutOfMemoryError);
    expect(cl.ones([3], f32).sum().item()).toBe(3);
  });

  test("a profile times each kernel", async () => {
    const { kernels } = await cl.profile(() =>
      cl.gather(
        cl
          .arange(2 ** 18, f32)
          .sin()
          .max(),
      ),
    );
    expect(kernels.length).toBeGreaterThan(0);
    for (const { totalMs } of kernels) expect(totalMs).toBeGreaterThan(0);
  });

  test("a launch that the driver refuses fails the device until it is reset", async () => {
    const kept = cl.array([1, 2], f32);
    const executable = backend.compile(churnKernel());
    backend.launch(executable, [1, 1, 1], [{ address: 4, bytes: 4 }, 1], false);
    await expect(backend.fence().wait()).rejects.toThrow(cl.DeviceError);
    expect(() => kept.toArray()).toThrow(/arrays are lost/);
    device.reset();
    expect(cl.array([1, 2], f32).sum().item()).toBe(3);
  });

  test("as the automatic choice it keeps float64, and hands on what it can't run", () => {
    const warnings = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    useProviders([
      () => ({ backends: [backendLike(backend, { standing: "portable" })], problems: [] }),
      embeddedBackends,
    ]);
    const total = cl.arange(5).div(4).sum();
    expect([total.item(), total.device.id, total.device.emulates("float64")]).toEqual([2.5, "webgpu", true]);
    const [tally, sums] = [cl.kernel((t, x) => void t.atomicAdd(x, 0, 0.5)), new Float64Array(1)];
    tally.run(10, sums).waitSync();
    expect([sums[0], tally.targetDevice.id, warnings.mock.calls.length]).toEqual([5, "embedded", 1]);
    warnings.mockRestore();
  });

  test("the built package finds it, never chooses a software adapter, and lets the process end", () => {
    const { status, stdout, stderr } = runScript(
      `const x = cl.arange(4, { device: "webgpu" });
      console.log(cl.defaultDevice().id === "webgpu", x.device.kind, x.sum().item(), (await cl.gather(x.max())).data[0]);
      cl.submit(x.exp());`,
      WITH_DAWN,
    );
    expect([status, stdout], stderr).toEqual([0, "false gpu 6 3\n"]);
  });
});

test("without the package, the selector says what to install", () => {
  expect(runScript('cl.setDefaultDevice("webgpu");', { NODE_PATH: "" }).stderr).toMatch(/Install the package `webgpu`/);
});
