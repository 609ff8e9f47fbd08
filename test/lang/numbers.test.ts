// Numbers in kernels are JavaScript's, whether or not they are whole and whatever arrays lie beside them.
import { expect, test, vi } from "vitest";
import * as cl from "../../src/index.js";
import { usesFloat64 } from "../../src/ir/kernel.js";
import { embedded, onDevices, realDevices } from "../support/devices.js";
import { expectLikeJavaScript } from "../support/kernels.js";

const IDS = Int32Array.of(123456789, 1700000030, 4097, -16777217, 0, 7, -(2 ** 31));
const WEIGHTS = Float32Array.of(1, 0.25, 0, 3.5, -2.5, 9, 0.75);

/** Each of `results` gives one element of `out`. Their ids and weights are the item's own. */
function expectResults(Out, results, ...args) {
  const fn = new Function(`return (t, out, ids, weights, p, q) => {
    const [id, w] = [ids[t.x], weights[t.x]];
    ${results.map((result, at) => `out[t.x * ${results.length} + ${at}] = (${result})(id, w, p, q);`).join("\n")}
  }`)();
  expectLikeJavaScript(fn, IDS.length, [
    new Out(IDS.length * results.length),
    IDS,
    WEIGHTS,
    args[0] ?? 0,
    args[1] ?? 0,
  ]);
}

onDevices(realDevices, () => {
  test("whole numbers round past 2^53, divide by zero and have -0", () => {
    const results = [
      (id, _, c) => id * c * c,
      (id, _, c, now) => (now * 1e6 + id) % c,
      (id) => (id * 1103515245 + 12345) % 2 ** 31,
      (id, _, c) => c % id,
      (id, _, c) => Math.floor(c / id) + 1,
      (id) => 1 / -id,
      (id) => Math.atan2(id * -3, -1) > 0,
      (id) => id % 7,
      (id) => 10 ** (id & 15),
      (id) => {
        let factorial = 1;
        for (let k = 2; k < 24 + (id & 7); k++) factorial *= k;
        return factorial;
      },
      (id, _, c) => {
        let [a, b] = [c, id];
        while (b !== 0) [a, b] = [b, a % b];
        return a;
      },
    ];
    expectResults(Float64Array, results, 299792458, 1700000030123);
  });

  test("what ends as an integer is exact beside float32 data", () => {
    const results = [
      (id) => Math.round(id / 60) * 60,
      (id) => id ** 2 % 1000,
      (id, w) => Math.min(w > 0 ? Infinity : 5, id),
      (id, _, scale) => id * scale,
      (id) => Math.sqrt(Math.abs(id)) * 4096,
      (id, w) => id + Math.round(w),
      (id, _, __, cutoff) => id > cutoff,
      (id) => Number.isInteger(id / 2),
      (id, w) => {
        let reused = id / 3;
        const third = reused | 0;
        reused = w * 2;
        return third + (reused | 0);
      },
      (id) => {
        const kept = new Float64Array(1);
        kept[0] = id / 7;
        return kept[0];
      },
    ];
    expectResults(Int32Array, results, 0.1, 1700000029.5);
  });

  test("whole arithmetic is exact on its way to a float32", () => {
    expectResults(Float32Array, [
      (id) => (id * id) % 1009,
      (id) => Math.round(id / 60) % 60,
      (id) => ((99 % id) * 4099 * 4099 * 3) % 10,
    ]);
  });

  test("bigints convert to and compare with numbers of any size", () => {
    const fn = (t, out, bigs, floats) => {
      const [big, x] = [bigs[t.x % bigs.length], floats[Math.floor(t.x / bigs.length)]];
      out[2 * t.x] = Number(big);
      out[2 * t.x + 1] = (big < x) + 2 * (big <= x) + 4 * (x < big) + 8 * (x <= big);
      if (Number.isInteger(x)) out[2 * t.x + 1] += 16 * Number(BigInt(x) & 0xffffffffn);
    };
    const floats = Float64Array.of(2 ** 53, 2 ** 63, 2 ** 64, -(2 ** 63), 2 ** 70, -1.7e18, 0.5, 0, NaN, Infinity);
    for (const Bigs of [BigInt64Array, BigUint64Array]) {
      const bigs = Bigs.of(0n, -1n, 2n ** 53n + 1n, 2n ** 63n - 1n, 2n ** 63n, 1700000030123456789n);
      expectLikeJavaScript(fn, 60, [new Float64Array(120), bigs, floats]);
    }
  });
});

onDevices([embedded], () => {
  test("map takes nanosecond timestamps", () => {
    const times = cl.array(BigInt64Array.of(1700000030123456789n, -5n));
    expect(cl.map((ns) => ns / 1e9, times).toArray()).toEqual([Number(1700000030123456789n) / 1e9, -5e-9]);
    expect(cl.map((ns) => Math.floor(ns / 1e9) % 60, times).toArray()).toEqual([50, -1]);
    for (const fn of [(v) => v % 2, (v) => (v + 2) % 10, (v) => 1 & v])
      for (const rounded of [2n ** 53n + 1n, -(2n ** 60n) - 127n])
        expect(() => cl.map(fn, cl.array([rounded])).item()).toThrow(/lost by becoming a number/);
    const exact = [0n, 2n ** 53n - 1n, 2n ** 53n + 2n, -(2n ** 63n)];
    expect(cl.map((v) => v % 7, cl.array(exact)).toArray()).toEqual(exact.map((v) => Number(v % 7n)));
    const since = cl.map((ns, start, w) => (ns - start) * w, times.get(0), 1.7e18, cl.array(Float32Array.of(1)));
    expect(since.item()).toBe(Math.fround(Number(1700000030123456789n) - 1.7e18));
  });

  test("an index made of rounded float32 data reaches every element of a long array", () => {
    const picture = cl.arange(0, 5000 * 5000, 1, { dtype: "int32" }).astype("uint8");
    const out = new Int32Array(1);
    const kernel = cl.kernel((_, found, pixels, at) => {
      found[0] = pixels[Math.floor(at[1]) * 5000 + Math.floor(at[0])];
    });
    kernel.run(1, out, picture, Float32Array.of(4321.5, 4999.5));
    expect(out[0]).toBe((4999 * 5000 + 4321) % 256);
  });

  test("arrays in uses count for the type of floats", () => {
    const [narrow, wide] = [Float32Array.of(1), Float64Array.of(0.1)];
    const scaled = cl.map({ fn: (x) => x * wide[0], uses: () => [wide] }, cl.array(narrow));
    expect([scaled.dtype, scaled.item()]).toEqual(["float64", 0.1]);
    expect(cl.map({ fn: (i) => narrow[i], uses: () => [narrow] }, cl.array(Int32Array.of(0))).dtype).toBe("float32");
  });

  test.each([
    "out[i] = x[i] * k + Math.sin(i * 0.1) / n",
    "out[i] = x[i] / (299792458 * 299792458) + 6.02e23 * k",
    "out[i] = x[Math.floor(x[i] * 3) * 2 + Math.round(x[0])] + ((x[i] * 255) | 0)",
    "let turns = 0, z = i * k; while (z < 4) { z = z * z + k; turns++; } out[i] = turns",
    "let z = i * k; while (z < 1e9) z = z * z + k; out[i] = z",
    "let best = Infinity; for (const id of ids) best = Math.min(best, id); out[i] = best",
    "let sum = ids[i]; for (let j = 0; j < n; j++) sum += x[j]; out[i] = sum",
    "out[i] = x[(i % ids[5]) + 0] * (ids[i] - 5) ** 2 + (n % ids[i] === 0)",
    "let [a, b] = [n, ids[i]]; while (b) [a, b] = [b, a % b]; out[i] = a",
    "let j = 0; while (x[j] < 9) j++; out[i] = x[j] * Math.sign(ids[i])",
    "out[i] = x[Math.floor(t.random(n).uniform() * n)]",
  ])("%s needs no float64", (body) => {
    const { programs } = embedded;
    const intern = vi.spyOn(programs, "intern");
    const fn = new Function(`return (t, out, x, ids, n, k) => { const i = t.x; ${body}; }`)();
    cl.kernel(fn).compile(new Float32Array(7), WEIGHTS, IDS, 7, 0.5);
    expect(intern.mock.calls.map(([kernel]) => usesFloat64(kernel))).toEqual([false]);
    intern.mockRestore();
  });
});
