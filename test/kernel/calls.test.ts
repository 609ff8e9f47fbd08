// No method drops an argument, and a late error leads to the line that launched the kernel.
import { expect, test, vi } from "vitest";
import * as cl from "../../src/index.js";
import { BlamingFence } from "../../src/kernel/blaming-fence.js";
import { embedded, onDevices, opencl } from "../support/devices.js";

onDevices([embedded], () => {
  test("extra arguments are refused", () => {
    const kernel = cl.kernel((t, out, k = 1) => (out[t.x] = k));
    const [out, manager] = [new Float64Array(1), new cl.KernelManager()];
    kernel.run(1, out, 2, undefined);
    expect(() => kernel.run(1, out, 2, 3)).toThrow(/takes 2 arguments .* not 3/);
    for (const call of [
      () => kernel.compile(out, 2, 3),
      () => kernel.run({ global: 1, locale: 1 }, out),
      () => manager.preferredDevices(kernel, 1),
      () => manager.setPreferredDevices(kernel, ["cpu"], {}),
    ])
      expect(call).toThrow(TypeError);
  });

  test("an array that a mapped function's own code makes outlives the call", () => {
    let made: cl.NDArray | undefined;
    const tables = {
      get squares() {
        made ??= cl.array([0, 1, 4]);
        return made;
      },
    };
    const lookUp = (at) => cl.map({ fn: (k) => tables.squares[k], uses: () => [tables] }, cl.array(at));
    expect(lookUp([2, 1]).toArray()).toEqual([4, 1]);
    expect(made.disposed).toBe(false);
    expect(() => lookUp([3]).toArray()).toThrow("which has 3 elements");
    made = cl.array([0, 1]);
    expect(() => lookUp([3]).toArray()).toThrow("which has 2 elements");
  });

  test("a bad index is reported with its own array's length, though other arrays are never read", () => {
    const [unread, table] = [new Float64Array(7), new Float64Array(3)];
    const kernel = cl.kernel((t, a, b, out) => {
      const unused = b[t.x];
      out[t.x] = a.length + (a.length < 0 ? unused : 0);
    });
    expect(() => kernel.run(5, unread, table, new Float64Array(5))).toThrow("b, which has 3 elements");
    expect(() => kernel.run(3, unread, table, new Float64Array(2))).toThrow("out, which has 2 elements");
    const mapped = (fn) => cl.map({ fn, uses: () => [unread, table] }, cl.array([4]));
    expect(() => mapped((k) => unread.length + table[k]).item()).toThrow("table, which has 3 elements");
    const checksOnly = (k) => {
      const _ = table[k];
      return k;
    };
    expect(() => mapped(checksOnly).item()).toThrow("table, which has 3 elements");
  });

  test("a crash leads back to the caller of run", async () => {
    const kernel = cl.kernel((t, x, at) => (x[at] = t.x), { boundsCheck: false });
    const myLaunch = () => kernel.run(1, cl.zeros([2]), 4e8);
    const error = await myLaunch().then(undefined, (found) => found);
    embedded.reset();
    expect(error).toBeInstanceOf(cl.DeviceError);
    expect(error.cause.stack.split("\n")[1]).toContain("myLaunch");
  });

  test("a run that has ended well captures no stack", () => {
    const [kernel, at] = [cl.kernel((t, x) => (x[x[t.x]] = 0)), cl.zeros([2], { dtype: "int32" })];
    kernel.run(2, at).waitSync();
    const capture = vi.spyOn(Error, "captureStackTrace");
    kernel.run(2, at);
    expect(capture).not.toHaveBeenCalled();
    capture.mockRestore();
  });
});

onDevices(opencl ? [embedded, opencl] : [embedded], () => {
  test.each([2, 2 ** 22])("a late error among %i items names the caller of run", async (count) => {
    const out = cl.zeros([count]);
    const myLaunch = () => cl.kernel((t, x) => (x[t.x + 1] = 1)).run(count, out);
    const error = await myLaunch().then(undefined, (found) => found);
    expect(error).toBeInstanceOf(cl.KernelError);
    expect(error.cause.stack.split("\n")[1]).toContain("myLaunch");
    expect(() => out.toArray()).toThrow(error);
  });
});

onDevices(opencl ? [opencl] : [], () => {
  test("extra arguments to OpenCL C are refused", () => {
    const [program, twice, a] = [
      cl.program("kernel void k(global int *a) {}"),
      cl.operation("return element * 2;"),
      cl.ones([1]),
    ];
    for (const call of [
      () => program.kernel("k", {}, 1),
      () => program.kernel("k", { devise: "cpu" }),
      () => program.kernel("k").run(1, cl.ones([1], { dtype: "int32" }), a),
      () => twice.apply(a, a),
      () => twice.applyInPlace(a, { k: 1 }),
    ])
      expect(call).toThrow(TypeError);
    expect([a].map(twice.apply, twice)[0].toArray()).toEqual([2]);
  });
});

test("a wait that fails gets the launch as its cause", async () => {
  const crash = () => {
    throw new cl.DeviceError("lost");
  };
  const fence = new BlamingFence({ wait: async () => crash(), waitSync: crash }, () => ({ name: "run", stack: "" }));
  const blamed = expect.objectContaining({
    cause: expect.objectContaining({ message: expect.stringContaining("call of run") }),
  });
  expect(() => fence.waitSync()).toThrow(blamed);
  await expect(fence.wait()).rejects.toThrow(blamed);
});
