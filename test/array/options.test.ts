// Options that the array API standard has, and sizes that are given as 0-d arrays.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { testAnswers } from "../support/answers.js";
import { embedded } from "../support/devices.js";

testAnswers(
  [
    [
      ({ u, v, f, g }) => [
        u.sum({ dtype: "uint8" }),
        v.prod({ dtype: "int16" }),
        f.mean({ dtype: "float64" }),
        g.nansum({ dtype: "int32" }),
        g.nanmean({ dtype: "float32" }),
        f.sum({ dtype: "float16" }),
      ],
      "uint8[] 205",
      "int16[] 540",
      "float64[] 2.375",
      "int32[] 12",
      "float32[] 2.4",
      "float16[] 9.5",
    ],
    [
      ({ u, b, a }) => [
        u.cumsum({ dtype: "uint8" }),
        b.cumprod({ dtype: "bool" }),
        u.cumulativeSum({ dtype: "float32", includeInitial: true }),
        a.trace({ dtype: "int8" }),
        cl.linalg.trace(a, { offset: 1, dtype: "float32" }),
      ],
      "uint8[4] 200 203 206 205",
      "bool[3] 1 0 0",
      "float32[5] 0 200 203 206 461",
      "int8[] 5",
      "float32[] 6",
    ],
    [
      ({ f, v, u }) => [
        f.var({ correction: 1 }),
        f.nanstd({ correction: 1 }),
        u.argsort({ stable: true }),
        v.searchsorted(2, { sorter: v.argsort() }),
        u.get("1:3").bincount({ minlength: 5 }),
      ],
      "float32[] 18.229167",
      "float32[] 4.2695628",
      "int64[4] 1 2 0 3",
      "int64[] 3",
      "int64[5] 0 0 0 2 0",
    ],
    [
      ({ m, f, b }) => [
        cl.concat([m, f], { axis: null }),
        f.clip(0),
        cl.meshgrid(b, f.get(":2"), { indexing: "ij" })[1],
      ],
      "float64[10] 1 5 -2 4 0 3 0.5 -2 3 8",
      "float32[4] 0.5 0 3 8",
      "float32[3,2] 0.5 -2 0.5 -2 0.5 -2",
    ],
  ],
  [embedded],
);

test("an option that is a size, a shift or a bound may be a 0-d array", () => {
  const [a, two] = [cl.array([3, 1, 4, 1]), cl.array(2n)];
  const options = Object.freeze({ bins: two, range: [a.min(), a.max()] });
  expect(a.histogram(options).edges.toArray()).toEqual([1, 2.5, 4]);
  expect(a.diff({ n: two }).toArray()).toEqual([5, -6]);
  expect(cl.fft.fftfreq(two).toArray()).toEqual([0, -0.5]);
  const out = new Float32Array(3);
  const kernel = cl.kernel((t, y) => {
    y[t.x] = 1;
  });
  kernel.run(two, out);
  expect([...out]).toEqual([1, 1, 0]);
  expect(() => a.std({ ddof: 1, correction: 1 })).toThrow(/not both/);
});

test("a GPU.js kernel is told how to find its item", () => {
  function fill(out) {
    out[this.thread.x] = 1;
  }
  expect(() => cl.kernel(fill).run(1, new Float32Array(1))).toThrow(/t\.x for this\.thread\.x/);
});
