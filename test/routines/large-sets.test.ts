// The ways that only large arrays take: hash tables, counting, and folding by blocks.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { seeded } from "../support/common.js";
import { embedded, fusedDevices, onDevices } from "../support/devices.js";

const next = seeded(3);
const draws = (length, draw) => Array.from({ length }, draw);

onDevices([embedded], () => {
  test.each([
    ["int64", "int64", []],
    ["int8", "uint8", []],
    ["float16", "float32", [NaN, -0, Infinity]],
    ["float64", "int32", [NaN, -0, 0.5]],
    ["float64", "float64", [NaN, -0, -Infinity]],
  ])("isin finds %s among %s", (dtype, other, odd) => {
    const elements = [...odd, ...draws(5001, () => next(250) - 125)];
    const values = [...(other.startsWith("float") ? odd : []), 0, ...draws(70, () => next(200))];
    const [a, b] = [cl.array(elements, { dtype }), cl.array(values, { dtype: other })];
    const want = elements.map((x) => values.some((y) => x === y));
    expect(cl.isin(a, b).toArray()).toEqual(want);
    expect(cl.isin(a.get(null), b, { invert: true }).toArray()).toEqual([want.map((is) => !is)]);
    expect(
      cl
        .vmap((row) => cl.isin(row, b))(cl.stack([a, a]))
        .toArray(),
    ).toEqual([want, want]);
  });

  test.each([
    ["int8", -128n, 1n],
    ["int64", -(2n ** 63n), 3n],
    ["uint64", 2n ** 63n - 100n, 1n],
    ["int64", -(2n ** 63n), 2n ** 56n],
  ])("the distinct elements of %s from %s in steps of %s", (dtype, least, step) => {
    const places = draws(2 ** 16 + 1, () => next(256));
    const a = cl
      .array(
        draws(256, (_, k) => least + BigInt(k) * step),
        { dtype },
      )
      .take(cl.array(places, { dtype: "int32" }));
    const { values, counts } = cl.uniqueCounts(a);
    for (const each of [values, cl.unique(a)])
      expect([each.dtype, each.toArray({ bigint: true })]).toEqual([
        dtype,
        draws(256, (_, k) => least + BigInt(k) * step),
      ]);
    expect(counts.toArray()).toEqual(cl.bincount(cl.array(places, { dtype: "int32" })).toArray());
  });
});

onDevices(fusedDevices, () => {
  test("nanmin and nanmax pass over long gaps", () => {
    const line = (at) => draws(3001, (_, k) => at[k] ?? NaN);
    const a = cl.array([{}, { 2000: Infinity }, { 7: -Infinity }, { 1: 4, 3000: -2 }].map(line), { dtype: "float32" });
    expect(a.nanmin({ axis: 1 }).toArray()).toEqual([NaN, Infinity, -Infinity, -2]);
    expect(a.T.copy().nanmax({ axis: 0 }).toArray()).toEqual([NaN, Infinity, -Infinity, 4]);
  });
});
