import { describe, expect, it } from "vitest";
import { Device } from "../../src/device/device.js";
import * as cl from "../../src/index.js";
import { backendLike, counted } from "../support/common.js";
import { bothSchedules, bothTiers, onDevices, opencl } from "../support/devices.js";
import { anyBits, expectElements, mapLines, running, wholeNumbers } from "../support/routines.js";

function checkSum(shape, axis, dtype = "float32") {
  const host = wholeNumbers(shape, dtype, 9);
  const wanted = mapLines(host, axis, (line) => running(line, (sum, x) => sum + x));
  expectElements(cl.array(host).cumsum({ axis }), wanted, `${dtype}[${shape}] along ${axis}`);
}

const firstGreatest = (line) =>
  running(
    line.map((_, j) => j),
    (best, j) => (Number.isNaN(line[best]) || line[j] <= line[best] ? best : j),
  );

function checkPositions(shape, axis) {
  const host = wholeNumbers(shape, "float32", 50_000);
  host.data[Math.floor(0.9 * host.data.length)] = NaN;
  expectElements(cl.array(host).cumargmax({ axis }), mapLines(host, axis, firstGreatest), `[${shape}]`);
}

function checkAccuracy(shape) {
  const { data } = cl.gatherSync(
    cl.array(new Float32Array(shape[0] * shape[1]).fill(0.1), { shape }).cumsum({ axis: 0 }),
  );
  const errorAt = (i) => Math.abs(data[i] / (Math.fround(0.1) * (Math.floor(i / shape[1]) + 1)) - 1);
  expect(data.reduce((worst, _, i) => Math.max(worst, errorAt(i)), 0)).toBeLessThan(4 * 2 ** -23);
}

const around = (...sizes) => sizes.flatMap((size) => [size - 1, size, size + 1]);

onDevices(bothSchedules, () => {
  it("sums one line of any length", () => {
    for (const length of [2, ...around(4, 1024), 2 ** 15 - 1, ...around(5 * 2 ** 16)]) checkSum([length], 0);
  });

  it("sums many lines, along any axis", () => {
    for (const shape of [
      [14_000, 3],
      [2400, 17],
      [10, 4101],
      [2, 1500, 3],
      [3, 1025, 20],
    ])
      checkSum(shape, 1);
  });

  it("finds the first of equal extremes, and a NaN", () => {
    checkPositions([3, 3000], 1);
  });

  it("keeps a long float32 sum accurate", () => {
    checkAccuracy([5 * 2 ** 20, 1]);
  });

  it("passes on infinities, NaN and the sign of zero", () => {
    const sums = (list) => cl.array(list, { dtype: "float32" }).cumsum().toArray();
    expect(sums([-0, -0, 1, Infinity, 1, 1, 1, 1, 1, -Infinity, 1])).toEqual([
      -0,
      -0,
      1,
      ...Array(6).fill(Infinity),
      NaN,
      NaN,
    ]);
  });
});

onDevices(bothTiers, () => {
  it("cuts long lines into chunks, whatever the layout and the state", () => {
    for (const shape of [
      [1, 1],
      [2, 20_001, 3],
      [1, 67, 1030],
      [2500, 16],
      [9, 4096],
    ])
      checkSum(shape, 1);
    checkSum([300_001], 0, "int8");
    checkPositions([300_000], 0);
    checkPositions([2500, 16], 0);
    checkAccuracy([2 ** 19, 8]);
  });

  it("gives running extremes in every real dtype", () => {
    for (const dtype of ["bool", "int8", "uint16", "int32", "uint64", "float32", "float64"]) {
      for (const [shape, axis] of [
        [[5, 77], 1],
        [[40_000], 0],
        [[2000, 17], 0],
      ]) {
        const host = dtype.startsWith("float") ? wholeNumbers(shape, dtype, 10_000) : anyBits(shape, dtype);
        const a = cl.array(host);
        expectElements(
          a.cummax({ axis }),
          mapLines(host, axis, (line) => running(line, (m, x) => (x > m ? x : m))),
        );
        expectElements(
          a.cummin({ axis }),
          mapLines(host, axis, (line) => running(line, (m, x) => (x < m ? x : m))),
        );
      }
    }
    expect(cl.array([3, NaN, 1]).cummin().toArray()).toEqual([3, NaN, NaN]);
    expect(cl.array([Infinity, Infinity, 2, 2, 1]).cumargmin().toArray()).toEqual([0, 0, 2, 2, 4]);
  });

  it("keeps a product at 0 although later factors overflow", () => {
    expect(cl.arange(40_000, { dtype: "float32" }).cumprod().max().item()).toBe(0);
    expect(cl.array([0, 1e200, -1e200, 2, Infinity]).cumprod().toArray()).toEqual([0, 0, -0, -0, NaN]);
    expect(cl.array([1, 2, 3, 4, 5], { dtype: "int8" }).cumprod().toArray()).toEqual([1, 2, 6, 24, 120]);
  });

  it("scans complex numbers", () => {
    const z = cl.complex(cl.array([0, 0, 1]), cl.array([1, 2, 1]));
    expect([...cl.gatherSync(z.cumsum()).data]).toEqual([0, 1, 0, 3, 1, 4]);
    expect([...cl.gatherSync(z.cumprod()).data]).toEqual([0, 1, -2, 0, -2, -2]);
  });

  it("flattens without an axis, and takes empty and 0-d arrays", () => {
    expect(
      cl
        .array([
          [1, 2],
          [3, 4],
        ])
        .transpose()
        .cumsum()
        .toArray(),
    ).toEqual([1, 4, 6, 10]);
    expect(cl.zeros([3, 0]).cumsum({ axis: 1 }).shape).toEqual([3, 0]);
    expect(cl.array(5).cumsum().toArray()).toEqual([5]);
    expect(() => cl.ones([2]).cumsum({ axis: 1 })).toThrow(/cumsum: axis 1/);
  });

  it("takes differences", () => {
    expect(cl.array([1, 4, 9, 16]).diff({ n: 2 }).toArray()).toEqual([2, 2]);
    expect(
      cl
        .array([[true, true, false]])
        .diff()
        .toArray(),
    ).toEqual([[false, true]]);
    expect(cl.ones([2, 3]).diff({ axis: 0, n: 1e9 }).shape).toEqual([0, 3]);
  });

  it("fuses with its neighbours, and compiles nothing for a new length", () => {
    const run = (n) => cl.array(new Float32Array(n).fill(1)).mul(2).cumsum().sqrt().toArray().at(-1);
    expect(counted(() => expect(run(50)).toBe(10)).launches).toBe(1);
    expect(counted(() => [3, 18, 200, 999].map(run)).compiles).toBe(0);
  });
});

// PoCL too starts groups in order.
describe.runIf(opencl?.kind === "cpu")("where groups may wait for each other", () => {
  const traits = { schedule: "gpu", vectorBytes: 16, maxGroupSize: 16, forwardProgress: true };
  onDevices(
    opencl ? [new Device(backendLike(opencl.backend, { name: "a device with forward progress", traits }))] : [],
    () => {
      it("scans long lines in one launch, after one that clears the statuses", () => {
        expect(counted(() => checkSum([2 ** 17], 0)).launches).toBe(2);
        for (const length of around(2 ** 16 + 2)) checkSum([length], 0);
        checkSum([2, 40_001], 1);
        checkPositions([100_000], 0);
      });
    },
  );
});
