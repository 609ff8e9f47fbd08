// Programs and operations in OpenCL C, and `clarray run`.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { counted, runScript } from "../support/common.js";
import { embedded, onDevicesQuickly, opencl } from "../support/devices.js";
import { run, temporaryFolder } from "../support/files.js";

const file = temporaryFolder();
const SOURCE = `typedef float real;
kernel void affine(global real *out, global const float *x, float3 by, long shift) {
  size_t i = get_global_id(0);
  out[i] = by.x * x[i] + by.z + (shift >> 40) + OFFSET;
}
kernel __attribute__((reqd_work_group_size(4, 1, 1))) void reverse(global int *x, local int *tile) {
  tile[get_local_id(0)] = x[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[get_global_id(0)] = tile[3 - get_local_id(0)];
}`;

test("the standard's numbers", () => {
  const names = ["CL_DEVICE_TYPE_GPU", "CL_MEM_READ_ONLY", "CL_DEVICE_VENDOR", "CL_OUT_OF_RESOURCES"];
  expect(names.map(cl.opencl.constant)).toEqual([4, 4, 0x102c, -5]);
  expect(cl.opencl.errorName(-5)).toBe("CL_OUT_OF_RESOURCES");
  expect(() => cl.opencl.constant("GPU")).toThrow(RangeError);
});

test("with no driver, the error says how to get one", () => {
  const attempts =
    'for (const make of [cl.program, cl.operation]) try { make("return 1;") } catch (e) { console.log(String(e)) }';
  const { stdout } = runScript(attempts, { CLARRAY_OPENCL_LIBRARY: file("none.so") });
  expect(stdout.trim().split("\n")).toEqual(
    Array(2).fill(expect.stringMatching(/^DeviceError: .*needs an OpenCL device.*driver/)),
  );
});

onDevicesQuickly(opencl ? [opencl] : [], (device) => {
  const f32 = (values) => cl.array(values, { dtype: "float32" });
  const build = () => cl.program(SOURCE, "-DOFFSET=100");

  test("arguments convert to the declared types, and only what is not const is written", async () => {
    const program = build();
    expect(program.kernelNames.toSorted()).toEqual(["affine", "reverse"]);
    const [out, x] = [f32([0, 0, 0]), f32([1, 2, 3])];
    const [pending, storage] = [out.add(x), x.node.storage];
    await program.kernel("affine").run({ global: 2, offset: 1 }, out, x, [2, 0, 0.5], 3n << 40n);
    expect([out.toArray(), pending.toArray()]).toEqual([
      [0, 107.5, 109.5],
      [1, 2, 3],
    ]);
    expect(x.node.storage).toBe(storage);
  });

  test("local memory, a required group size, typed arrays, and a reset device", () => {
    const [reverse, data] = [build().kernel("reverse"), Int32Array.of(0, 1, 2, 3, 4, 5, 6, 7)];
    device.reset();
    reverse.run(8, data, cl.local(16));
    expect([...data]).toEqual([3, 2, 1, 0, 7, 6, 5, 4]);
  });

  test("wrong arguments throw before the launch", () => {
    const program = build();
    const [affine, reverse, x] = [program.kernel("affine"), program.kernel("reverse"), f32([1])];
    const attempts = [
      [() => affine.run(1, x, x), /takes 4 arguments/],
      [() => affine.run(1, cl.array([1]), x, [1, 2, 3], 0), /`real\* out` takes float32 elements, not float64/],
      [() => affine.run(1, 1, x, [1, 2, 3], 0), /takes an NDArray or a typed array/],
      [() => affine.run(1, x, x, [1, 2], 0), /a list of 3 numbers/],
      [() => affine.run(1, x, x, [1, 2, 3], 0.5), /`long shift` can't hold 0.5/],
      [() => reverse.run(4, new Int32Array(4), 16), /cl\.local/],
      [() => reverse.run(6, new Int32Array(6), cl.local(16)), /doesn't divide/],
      [() => affine.run(1, x.to(embedded), x, [1, 2, 3], 0), /can't run OpenCL C/],
      [() => program.kernel("missing"), /no kernel "missing"/],
    ];
    expect(counted(() => attempts.map(([attempt, message]) => expect(attempt).toThrow(message))).launches).toBe(0);
  });

  test("a build error points at the user's line", () => {
    file("common.h", "#define ONE 1");
    const path = file("bad.cl", '#include "common.h"\nkernel void k(global int *x) {\n  x[0] = ONE + two;\n}');
    const failure = {
      log: expect.stringContaining("two"),
      message: expect.stringMatching(/bad\.cl:3:16.*\n {2}3 \| {3}x\[0\].*\n {21}\^$/),
    };
    expect(() => cl.programFile(path)).toThrow(expect.objectContaining({ name: "BuildError", ...failure }));
    expect(() => cl.operation("int k = 1;\nreturn elemnt;").apply(f32([1]))).toThrow(
      /\n {2}2 \| return elemnt;\n {13}\^$/,
    );
  });

  test("an operation's parameters keep their digits and sign, and may be code", () => {
    const operation = cl.operation("{type} {v} = element-{k}; return {v} * {tiny};", {
      type: "DATATYPE",
      v: "y",
      k: -2,
      tiny: 1e-7,
    });
    expect(operation.source).toBe("DATATYPE y = element-(-2); return y * 1e-7;");
    expect(operation.apply(cl.array([1, 2])).toArray()).toEqual([3 * 1e-7, 4 * 1e-7]);
    expect(operation.apply(f32([5])).item()).toBe(Math.fround(7 * Math.fround(1e-7)));
  });

  test("applyInPlace changes one array, in its own dtype", () => {
    const a = cl.array([1, 200], { dtype: "uint8" });
    const before = a.add(0);
    cl.operation("return element << {n};", { n: 1 }).applyInPlace(a);
    expect([a.toArray(), before.toArray()]).toEqual([
      [2, 144],
      [1, 200],
    ]);
  });

  test.each([100, 300_000])("add, map, operation and sum of %d launch no more than the sum alone", (length) => {
    const a = cl.array(new Float32Array(length).fill(2));
    const twice = cl.operation("return element * {k};", { k: 2 });
    const chain = twice.apply(cl.map((x) => (x > 0 ? x * x : 0), a.add(1))).sum();
    const [fused, alone] = [chain, a.sum()].map((result) => counted(() => cl.submit(result)).launches);
    expect([fused, chain.item()]).toEqual([alone, 18 * length]);
  });

  test("clarray run", async () => {
    const clarray = (...args) =>
      run([process.execPath, "dist/cli/main.js", "run", file("k.cl", SOURCE), "--build-options=-DOFFSET=0", ...args], {
        CLARRAY_DEVICE: device.id,
      });
    await cl.save(file("x.npy"), f32([1, 2, 3]));
    const done = clarray("affine", "--global", "3", file("out.npy"), file("x.npy"), "2,0,0.5", "-1099511627776");
    expect([done.stdout, done.status]).toEqual([`${file("out.npy")}: float32 [3]\n`, 0]);
    expect((await cl.load(file("out.npy"))).toArray()).toEqual([1.5, 3.5, 5.5]);
    expect(clarray("affine", "--global", "3", file("x.npy"))).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("4 arguments"),
    });
    expect(clarray("reverse", "--global", "4", file("x.npy"), "16")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("int32"),
    });
  });
});
