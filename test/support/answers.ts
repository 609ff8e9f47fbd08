// Tables of calls with the answers that NumPy 2.5 and SciPy 1.18 give.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { bothTiers, onDevices } from "./devices.js";

/** Small arrays to call functions on. */
export const samples = () => ({
  v: cl.array([3, -1, 4, 1.5, -5, 9]),
  w: cl.array([2, 7, 1, 8, 2.5, 8]),
  f: cl.array([0.5, -2, 3, 8], { dtype: "float32" }),
  i: cl.array([12, -18, 0, 7, -128, 12], { dtype: "int8" }),
  u: cl.array([200, 3, 3, 255], { dtype: "uint8" }),
  b: cl.array([true, false, true]),
  z: cl.complex(cl.array([1, -2, 0.5]), cl.array([2, 1, -3])),
  /** The edges of float64. */
  e: cl.array([NaN, -Infinity, -0, 5e-324, 1.7e308, Infinity]),
  m: cl.array([1, 5, -2, 4, 0, 3], { shape: [2, 3] }),
  /** Has gaps, and one row with nothing else. */
  g: cl.array([1, NaN, 4, 2, NaN, NaN, NaN, NaN, -3, 8, NaN, NaN], { shape: [3, 4] }),
  c: cl.arange(12, { dtype: "int32" }).reshape([2, 3, 2]),
  /** Square, and positive definite. */
  a: cl.array([1, 2, 0, 3, -1, 4, 2, 2, 5], { shape: [3, 3] }),
  s: cl.array([4, 1, 2, 1, 3, 0, 2, 0, 5], { shape: [3, 3] }),
  x: cl.arange(11).square().mod(7),
  none: cl.zeros([0]),
});

/** An answer is written as "float64[2,1] 3 4", with the two parts of a complex number in turn. */
function expectAnswer(got, answer) {
  const [type, ...texts] = answer.split(" ");
  const { data, shape, dtype } = cl.gatherSync(got);
  expect(`${dtype}[${shape}]`).toBe(type);
  if (!/float|complex/.test(dtype)) return expect(Array.from(data, String)).toEqual(texts);
  const wanted = texts.map(Number);
  const largest = Math.max(...wanted.map(Math.abs).filter((size) => size < 1e100), 0);
  const tolerance = data instanceof Float32Array ? 1e-5 : 1e-9;
  const isClose = (value, k) =>
    Number.isFinite(wanted[k]) && Math.abs(value - wanted[k]) <= tolerance * Math.max(Math.abs(wanted[k]), largest);
  expect(Array.from(data, (value, k) => (isClose(value, k) ? wanted[k] : value))).toEqual(wanted);
}

/** Each row is a function of the samples, and then an answer for each array that it gives. */
export function testAnswers(rows, devices = bothTiers) {
  onDevices(devices, () => {
    for (const [compute, ...answers] of rows) {
      test(String(compute).replace(/^.*?=>|__vi\w+\.|\s+/gs, ""), () => {
        const results = cl.tree.leaves(compute(samples()));
        expect(results).toHaveLength(answers.length);
        for (const [k, result] of results.entries()) expectAnswer(result, answers[k]);
      });
    }
  });
}
