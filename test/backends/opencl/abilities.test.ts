// What devices state that they can do, and the kernels that follow from it.
import { describe, expect, test } from "vitest";
import { withUsersLines } from "../../../src/backends/opencl/compiler.js";
import { Device } from "../../../src/device/device.js";
import * as cl from "../../../src/index.js";
import { backendLike, EXHAUSTIVE } from "../../support/common.js";
import { opencl } from "../../support/devices.js";
import { ascending, expectElements, running, wholeNumbers } from "../../support/routines.js";
import { inspected, nvidia, standIn, withExtensions } from "../../support/stand-ins.js";

const KHRONOS = "cl_khr_subgroup_shuffle cl_khr_subgroup_ballot";
const AMD = withExtensions(`${KHRONOS} cl_amd_device_attribute_query`, { CL_DEVICE_WAVEFRONT_WIDTH_AMD: 64 });
const intel = (sizes) =>
  withExtensions("cl_intel_subgroups cl_intel_required_subgroup_size", { CL_DEVICE_SUB_GROUP_SIZES_INTEL: sizes });

function sourceOn(answers, program) {
  const { device, sources } = standIn(answers);
  cl.gatherSync(program((shape, dtype = "float32") => cl.array(wholeNumbers(shape, dtype), { device })));
  return sources.join("\n");
}

test.each([
  [7, 5, false, false],
  [8, 0, true, false],
  [8, 6, false, false],
  [8, 9, false, false],
  [9, 0, true, true],
  [10, 0, true, true],
  [12, 0, false, false],
])("compute capability %i.%i uses matrix units only if they are fast", (major, minor, ...wanted) => {
  const usesUnits = (dtype) =>
    sourceOn(nvidia(major, minor), (make) => make([1024, 256], dtype).matmul(make([256, 1024], dtype))).includes("mma");
  expect(["float32", "float64"].map(usesUnits)).toEqual(wanted);
});

test.each([
  ["NVIDIA", nvidia(9, 0), 32, "shfl.sync"],
  ["AMD", AMD, 32, "sub_group_ballot"],
  ["Intel", intel([8, 16, 32]), 32, "intel_reqd_sub_group_size(32)"],
  ["a narrower Intel", intel([8, 16]), 16, "intel_sub_group_shuffle_xor"],
  ["a device whose subgroups have no certain size", withExtensions(KHRONOS), 1, "barrier"],
])("a radix sort on %s uses the subgroups that it has", (name, answers, size, word) => {
  expect(inspected(answers).facts.traits.subgroupSize).toBe(size);
  const source = sourceOn(answers, (make) => cl.sort(make([300_000], "uint8")));
  expect(source).toContain(word);
  expect(source.includes("subgroup_")).toBe(size > 1);
  expect(source.includes("asm")).toBe(name === "NVIDIA");
});

test("a software driver ranks as an emulator", () => {
  expect(inspected({ CL_DEVICE_NAME: "llvmpipe (LLVM 15.0.6, 256 bits)" }).facts.standing).toBe("emulated");
});

test("generated kernels leave a margin in local memory", () => {
  const programs = (make) => [
    cl.scatterAdd(make([8192]), make([2 ** 18], "uint8"), make([2 ** 18])),
    cl.scatterAdd(make([8000]), make([2 ** 18], "uint8"), make([2 ** 18])),
    cl.argsort(make([100_000], "float64")),
    cl.argsort(make([2 ** 22], "float64")),
    cl.fft.fft(make([64, 4096], "complex64")),
    cl.image.gaussian(cl.image.gaussian(make([2048, 2048]), 9), 9),
  ];
  const sizes = sourceOn({ CL_DEVICE_LOCAL_MEM_SIZE: 2 ** 15 }, programs)
    .split("__kernel")
    .map((kernel) => [...kernel.matchAll(/__local \w+ \w+\[(\d+)\] __attribute__\(\(aligned\((\d+)/g)])
    .map((arrays) => arrays.reduce((sum, [, length, alignment]) => sum + (length * alignment) / 16, 0));
  expect(Math.max(...sizes)).toBeGreaterThan(30_000);
  expect(Math.max(...sizes)).toBeLessThan(2 ** 15 - 256);
});

describe.runIf(opencl).each(["gpu", "cpu"])("without 64-bit atomics, on the %s schedule", EXHAUSTIVE, (schedule) => {
  const compile = (kernel) => {
    expect(opencl.backend.source(kernel)).not.toMatch(/int64_\w+_atomics/);
    return opencl.backend.compile(kernel);
  };
  const traits = { schedule, vectorBytes: 16, atomics64: false };
  const methods = { compile };
  const device = opencl && new Device(backendLike(opencl.backend, { traits, methods }));
  const count = 50_000;
  // Large and of both signs, so that the low halves carry often.
  const terms = BigInt64Array.from({ length: count }, (_, i) => BigInt((i % 7) - 3) * 0x1_7fff_ffffn + BigInt(i));
  const totals = (length) => {
    const sums = Array(length).fill(0n);
    for (const [i, term] of terms.entries()) sums[i % length] += term;
    return sums;
  };

  test.each([
    ["int64", 5],
    ["int64", 9000],
    ["float64", 5],
  ])("scatterAdd of %s into %i elements is exact", (dtype, length) => {
    const indices = cl.array(
      Int32Array.from({ length: count }, (_, i) => i % length),
      { device },
    );
    const sums = cl.scatterAdd(
      cl.zeros([length], { dtype, device }),
      indices,
      cl.array(terms, { device }).astype(dtype),
    );
    expectElements(sums, totals(length).map(Number));
  });

  test("a kernel can add to 64-bit integers, and one that needs more says so", () => {
    const [sums, x] = [cl.zeros([5], { dtype: "int64", device }), cl.array(terms, { device })];
    const adding = (t, out, values) => {
      t.atomicAdd(out, t.x % 5, values[t.x]);
    };
    cl.kernel(adding).run(count, sums, x);
    expectElements(sums, totals(5));
    const largest = (t, out, values) => {
      t.atomicMax(out, 0, values[t.x]);
    };
    expect(() => cl.kernel(largest).run(count, sums, x).waitSync()).toThrow(/has no 64-bit atomics/);
  });
});

// PoCL 3.1 has no subgroups. PoCL 7 and Intel's CPU driver have: name one in OCL_ICD_VENDORS, and set CLARRAY_SCHEDULE=gpu.
describe.runIf(opencl?.traits.subgroupSize > 1).each([32, 8])(
  "on a driver's own subgroups, %i at a time",
  EXHAUSTIVE,
  (size) => {
    const subgroupSize = Math.min(size, opencl?.traits.subgroupSize);
    const traits = { schedule: "gpu", vectorBytes: 16, subgroupSize };
    const device = opencl && new Device(backendLike(opencl.backend, { traits }));

    test("sorts, scans and row sums are right", () => {
      const host = wholeNumbers([40, 1000], "int32", 100_000);
      const [a, all] = [cl.array(host, { device }), [...host.data]];
      expectElements(cl.sort(a.reshape([-1])), all.toSorted(ascending));
      const bytes = wholeNumbers([300_000], "uint8");
      expectElements(cl.array(bytes, { device }).sort(), bytes.data.toSorted());
      const sums = running(all, (x, y) => x + y);
      expectElements(cl.cumsum(a.reshape([-1]).astype("float64")), sums);
      const rows = Array.from({ length: 40 }, (_, row) => sums[1000 * row + 999] - (sums[1000 * row - 1] ?? 0));
      expectElements(a.sum({ axis: 1 }), rows);
    });
  },
);

test("a compiler that ignores #line still has its messages lead to the user's lines", () => {
  const source = 'int before;\n#line 1 "mine.cl"\nint one;\nint two;';
  expect(withUsersLines("<kernel>:4:5: error: no\n<kernel>:1:2: note", source)).toBe(
    "mine.cl:2:5: error: no\n<kernel>:1:2: note",
  );
});
