import { expect, it } from "vitest";
import * as cl from "../../src/index.js";
import { counted, launched } from "../support/common.js";
import { bothSchedules, bothTiers, onDevices } from "../support/devices.js";
import { anyBits, ascending, expectElements, mapLines, stableOrder, wholeNumbers } from "../support/routines.js";

function checkSort(host, axis) {
  const [a, label] = [cl.array(host), `${host.dtype}[${host.shape}] along ${axis}`];
  expectElements(
    a.sort({ axis }),
    mapLines(host, axis, (line) => line.sort(ascending)),
    label,
  );
  expectElements(a.argsort({ axis }), mapLines(host, axis, stableOrder), label);
}

function checkTop(host, axis, k) {
  const { values, indices } = cl.array(host).topK(k, { axis });
  const top = (line) => stableOrder(line, (x, y) => ascending(y, x)).slice(0, k);
  expectElements(indices, mapLines(host, axis, top));
  expectElements(
    values,
    mapLines(host, axis, (line) => top(line).map((j) => line[j])),
  );
}

function tallied(bins, length, weights) {
  const counts = Array(length).fill(0);
  for (const [i, bin] of bins.entries()) counts[bin] += weights?.[i] ?? 1;
  return counts;
}

onDevices(bothSchedules, () => {
  it("sorts one row of any length stably, with NaN last and -0 equal to 0", () => {
    for (const length of [2, 2047, 2048, 2049, 2 ** 15, 2 ** 15 + 1]) checkSort(anyBits([length], "float32"), 0);
  });

  it("sorts long rows by radix passes", async () => {
    const host = anyBits([2, 150_001], "uint8");
    expect((await launched(() => checkSort(host, 1))).names).toContain("sort_scatter");
  });

  it("sorts many rows, along any axis", () => {
    checkSort(anyBits([90, 37], "float32"), 1);
    checkSort(anyBits([2, 2500, 3], "float32"), 1);
  });

  it("keeps the order of zeros and of NaNs, bit for bit", () => {
    for (const length of [70, 9000]) {
      const host = anyBits([length], "float32");
      const words = new Uint32Array(host.data.buffer);
      const wanted = stableOrder([...host.data]).map((j) => words[j]);
      expectElements(cl.array(host).sort().view("uint32"), wanted);
    }
  });

  it("sorts short rows in one launch, with the work before and after", () => {
    const a = cl.array(wholeNumbers([300, 700], "float32"));
    const sorts = [() => a.abs().sort().add(1), () => a.argsort({ descending: true })];
    expect(sorts.map((fn) => counted(() => cl.submit(fn())).launches)).toEqual([1, 1]);
  });

  it("selects the quantiles of long lines without sorting them", async () => {
    const host = wholeNumbers([2, 2 ** 18 + 1], "float32", 50_000);
    const wanted = mapLines(host, 1, (line) =>
      Float32Array.from(line)
        .sort()
        .filter((_, j) => j % 2 ** 16 === 0),
    );
    const quartiles = cl.array(host).quantile([0, 0.25, 0.5, 0.75, 1], { axis: 1 }).transpose();
    const { names } = await launched(() => expectElements(quartiles, wanted));
    expect(names).toContain("select_count");
    expect(names.filter((name) => name.startsWith("sort"))).toEqual([]);
  });

  it("counts into few bins and into many", () => {
    for (const length of [7, 20_000]) {
      const host = wholeNumbers([200_000], "uint16", length);
      expectElements(cl.array(host).bincount({ length }), tallied(host.data, length));
    }
  });
});

onDevices(bothTiers, () => {
  it("sorts every real dtype", () => {
    for (const dtype of ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float64"])
      for (const shape of [
        [900, 3],
        [40, 19],
        [40, 48],
        [40, 49],
        [1, 3000],
      ])
        checkSort(anyBits(shape, dtype), 1);
  });

  it("sorts complex numbers as NumPy does", () => {
    const sorted = [
      [-1, 5],
      [1, -2],
      [1, 3],
      [-5, NaN],
      [2, NaN],
      [NaN, -1],
      [NaN, 4],
      [NaN, NaN],
    ];
    for (const copies of [1, 100, 1100]) {
      const data = Float64Array.from(Array(copies).fill(sorted.toReversed()).flat(2));
      expectElements(
        cl.array(data, { dtype: "complex128" }).sort(),
        sorted.flatMap((z) => Array(copies).fill(z)).flat(),
      );
    }
  });

  it("sorts empty and single lines, and refuses a 0-d array", () => {
    expect(cl.zeros([3, 0]).sort().shape).toEqual([3, 0]);
    expect(cl.zeros([0, 3]).argsort().shape).toEqual([0, 3]);
    expect(
      cl
        .array([[4], [2]])
        .argsort()
        .toArray(),
    ).toEqual([[0], [0]]);
    expect(() => cl.array(1).sort()).toThrow(cl.ShapeError);
  });

  it("compiles nothing to sort a new length", () => {
    const run = (n) =>
      cl
        .array(anyBits([n], "float32"))
        .sort()
        .toArray();
    run(1001);
    expect(counted(() => [777, 1500, 9000].map(run)).compiles).toBe(0);
  });

  it("finds the largest, with ties by position", () => {
    for (const k of [0, 1, 10, 300]) {
      checkTop(wholeNumbers([2, 30_001], "int16", 3000), 1, k);
      checkTop(anyBits([5000, 2], "float32"), 0, k);
    }
    checkTop({ data: new Float64Array(5001).fill(-Infinity), shape: [5001], dtype: "float64" }, 0, 3);
    checkTop(anyBits([4999], "bool"), 0, 4);
    expect(cl.zeros([0, 900]).topK(2).values.shape).toEqual([0, 2]);
    expect(() => cl.ones([3]).topK(4)).toThrow(/k is 4, but the axis has only 3/);
  });

  it("finds distinct elements", () => {
    expect(
      cl
        .array([
          [3, NaN, 1],
          [NaN, 3, -Infinity],
        ])
        .unique()
        .toArray(),
    ).toEqual([-Infinity, 1, 3, NaN]);
    expect(cl.array(anyBits([9000], "uint8")).unique().size).toBe(256);
    expect(cl.zeros([0, 2]).unique().shape).toEqual([0]);
  });

  it("searches a sorted vector", () => {
    for (const length of [1, 2, 7, 64, 65]) {
      const [sorted, values] = [anyBits([length], "float32").data.sort(), anyBits([200], "float32", 2).data];
      for (const [side, bound] of [
        ["left", 0],
        ["right", 1],
      ]) {
        const wanted = [...values].map((value) => sorted.filter((x) => ascending(x, value) < bound).length);
        expectElements(cl.array(sorted).searchsorted(cl.array(values), { side }), wanted);
      }
    }
    const bytes = cl.array(new Uint8Array([1, 2, 3]));
    expect([2, 2.5, 300, [0, 9]].map((value) => bytes.searchsorted(value).toArray())).toEqual([1, 2, 3, [0, 3]]);
    expect(cl.zeros([0]).searchsorted([1, 2]).toArray()).toEqual([0, 0]);
  });

  it("takes medians and quantiles", () => {
    const a = cl.array(
      [
        [10, 7, 4],
        [3, 2, 1],
      ],
      { dtype: "int32" },
    );
    expect(a.median().item()).toBe(3.5);
    expect(a.median({ axis: 0, keepDims: true }).toArray()).toEqual([[6.5, 4.5, 2.5]]);
    expect(a.quantile([0, 0.25, 1], { axis: 1 }).toArray()).toEqual([
      [4, 1],
      [5.5, 1.5],
      [10, 3],
    ]);
    expect(
      cl
        .array([
          [1, NaN, 2],
          [1, Infinity, Infinity],
        ])
        .median({ axis: 1 })
        .toArray(),
    ).toEqual([NaN, Infinity]);
    expect(cl.zeros([2, 0]).median({ axis: 1 }).toArray()).toEqual([NaN, NaN]);
    expect(() => a.quantile(37)).toThrow(/from 0 to 1.*37/);
  });

  it("selects the same elements as a sort, in every real dtype", () => {
    const length = 2 ** 14 + 17;
    for (const dtype of ["bool", "int8", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"]) {
      const host = anyBits([3, length], dtype);
      // Only the last line keeps its NaNs, and the zeros of the others are all -0.
      if (dtype.startsWith("float")) {
        for (let j = 0; j < 2 * length; j++) if (Number.isNaN(host.data[j])) host.data[j] = -j;
        host.data.fill(-0, 0, (3 * length) >> 2);
        for (let j = 0; j < 2 * length; j++) if (host.data[j] === 0) host.data[j] = -0;
      }
      const ranked = (line) =>
        [length >> 2, length >> 1].map((j) => Number(line[line.some(Number.isNaN) ? length - 1 : j]));
      const wanted = mapLines(host, 1, (line) => ranked(line.sort(ascending)));
      expectElements(cl.array(host).quantile([0.25, 0.5], { axis: 1 }).transpose(), wanted, dtype);
    }
  });

  it("counts values, and refuses those that don't fit", () => {
    const a = cl.array([0, 3, 1, 3], { dtype: "int8" });
    expect(a.bincount().toArray()).toEqual([1, 1, 0, 2]);
    expect(a.bincount({ length: 5, weights: cl.array([0.5, 1, 2, 4]) }).toArray()).toEqual([0.5, 2, 0, 5, 0]);
    expect(() => a.bincount({ length: 3 }).toArray()).toThrow(/3 is out of range for a length of 3/);
    expect(() => a.sub(9).bincount().toArray()).toThrow(/-9 is negative/);
    expect(() => cl.ones([2]).bincount()).toThrow(cl.DTypeError);
  });

  it("bins by the very edges that it gives", () => {
    for (const dtype of ["float32", "float64"]) {
      const x = cl.linspace(-0.7, 2.3, 3001, { dtype });
      const { counts, edges } = x.histogram({ bins: 30 });
      const bounds = edges.toArray();
      const bins = x.toArray().map((value) =>
        Math.min(
          29,
          bounds.findLastIndex((edge) => edge <= value),
        ),
      );
      expect(counts.toArray()).toEqual(tallied(bins, 30));
    }
    const tenths = cl.array(Float32Array.from({ length: 11 }, (_, k) => k / 10));
    const even = tenths.histogram({ range: [0, 1] });
    expect([even.edges.toArray(), even.counts.toArray()]).toEqual([tenths.toArray(), [...Array(9).fill(1), 2]]);
    const odd = cl.array([NaN, -1, 0, 0.5, 2, 3, Infinity]);
    expect(odd.histogram({ bins: 2, range: [0, 2] }).counts.toArray()).toEqual([2, 1]);
    expect(odd.histogram({ bins: [-1, 0.25, 3] }).counts.toArray()).toEqual([2, 3]);
    expect(() => odd.histogram().counts.toArray()).toThrow(/NaN or an infinity/);
    expect(cl.array([-1e308, 1e308]).histogram({ bins: 2 }).counts.toArray()).toEqual([1, 1]);
    expect(() =>
      cl
        .array([1, 1 + 2 ** -52])
        .histogram()
        .counts.toArray(),
    ).toThrow(/can't cut the range into 10/);
    expect(cl.ones([3]).histogram({ bins: 2 }).edges.toArray()).toEqual([0.5, 1, 1.5]);
  });
});
