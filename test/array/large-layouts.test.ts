// Shapes that are large enough for schedules of their own, against plain loops.
// @module-tag exhaustive
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { walk } from "../../src/ir/kernel.js";
import { plansOf } from "../../src/runtime/realize.js";
import { counted } from "../support/common.js";
import { allDevices, embedded, onDevices } from "../support/devices.js";
import { withEmulatedSubgroups } from "../support/subgroups.js";

function numbers(shape, dtype = "float32") {
  const length = shape.reduce((x, y) => x * y);
  const a = cl.array(
    Float32Array.from({ length }, (_, i) => (Math.imul(i + length, 0x9e3779b1) >>> 24) / (dtype === "uint8" ? 1 : 64)),
    { shape, dtype },
  );
  return [a, cl.gatherSync(a).data];
}

function total(count, term) {
  let sum = 0;
  for (let k = 0; k < count; k++) sum += term(k);
  return sum;
}

function largestError(a, wanted) {
  return cl.gatherSync(a).data.reduce((most, got, i) => Math.max(most, Math.abs(Number(got) - wanted(i))), 0);
}

onDevices([...allDevices, withEmulatedSubgroups(embedded)], (device) => {
  test.each([
    [[3, 12_288], 1],
    [[3, 20_001], 1],
    [[2, 32_767], 1, "float64"],
    [[61, 70_000], 0],
    [[131, 66_000], 0],
  ])("softmax of %j along axis %i", (shape, axis, dtype) => {
    const [x, data] = numbers(shape, dtype);
    const e = x.sub(x.max({ axis, keepDims: true })).exp();
    const lineOf = (i) => (axis === 0 ? i % shape[1] : Math.floor(i / shape[1]));
    const sums = new Float64Array(shape[1 - axis]);
    for (const [i, value] of data.entries()) sums[lineOf(i)] += Math.exp(value);
    const scaled = e.div(e.sum({ axis, keepDims: true })).mul(shape[axis]);
    expect(largestError(scaled, (i) => (shape[axis] * Math.exp(data[i])) / sums[lineOf(i)])).toBeLessThan(1e-5);
  });

  test("a column's total is stored, so that dividing by it goes through memory in order", () => {
    const [x] = numbers([1100, 2048]);
    const launches = cl.explain(x.div(x.sum({ axis: 0 }))).match(/^Launch .*/gm);
    expect(launches.at(-1)).toMatch(/: div$/);
  });

  test.each([[4099], [4096]])("sums and first maxima of rows of %i", (length) => {
    const [x, data] = numbers([9, length]);
    const row = (i) => data.subarray(i * length, (i + 1) * length);
    const [sums, places] = [x.sum({ axis: 1 }), x.argmax({ axis: 1 })];
    cl.submit(sums, places);
    expect(largestError(sums, (i) => total(length, (j) => row(i)[j]))).toBe(0);
    expect(largestError(places, (i) => row(i).indexOf(Math.max(...row(i))))).toBe(0);
  });

  test.each([
    [[401, 367], "float32"],
    [[400, 368], "uint8"],
    [[391, 400], "uint8"],
  ])("the transpose of %j %s", (shape, dtype) => {
    const [x, data] = numbers(shape, dtype);
    expect(largestError(x.transpose(), (i) => data[(i % shape[0]) * shape[1] + Math.floor(i / shape[0])])).toBe(0);
  });

  test.each([["uint8"], ["int16"], ["bool"]])("%s at every offset, up to the last element", (dtype) => {
    const [x, data] = numbers([140_003], dtype);
    for (const shift of [1000, 1001, 1002, 1003]) {
      expect(largestError(x.roll(shift), (i) => data.at(i - shift))).toBe(0);
      expect(largestError(x.get(`${shift}:`).eq(x.get(`:-${shift}`)), (i) => Number(data[i + shift] === data[i]))).toBe(
        0,
      );
    }
  });

  test("forces between rows of coordinates never build the table of pairs", () => {
    const n = 600;
    const [p, data] = numbers([n, 3]);
    const d = p.get(null).sub(p.get(":", null));
    const forces = d.mul(d.mul(d).sum({ axis: 2, keepDims: true }).add(0.5).pow(-1.5)).sum({ axis: 1 });
    expect(cl.explain(forces)).not.toContain(`[${n}, ${n}`);
    const apart = (i, j, k) => data[3 * j + k] - data[3 * i + k];
    const pull = (i, j, k) => apart(i, j, k) * (total(3, (c) => apart(i, j, c) ** 2) + 0.5) ** -1.5;
    expect(largestError(forces, (at) => total(n, (j) => pull(Math.floor(at / 3), j, at % 3)))).toBeLessThan(1e-4);
  });

  test("costly forces build no table of pairs either", () => {
    const [p] = numbers([600, 3]);
    const d = p.get(null).sub(p.get(":", null));
    const r = d.mul(d).sum({ axis: 2, keepDims: true });
    const strength = r.pow(1.3).sub(r.pow(2.7)).mul(r.neg().exp()).mul(r.erf()).mul(r.sin());
    expect(cl.explain(d.mul(strength).sum({ axis: 1 }))).not.toContain("[600, 600");
  });

  test("a sum of vectors over pairs is computed once, however often it is read", () => {
    const [p, data] = numbers([200, 2]);
    const sums = p.get(null).sub(p.get(":", null)).mod(2).sum({ axis: 1 });
    cl.submit(sums.add(1));
    // The tape stores a small result only once it has been asked for again.
    if (!device.traits.fusesAll) cl.submit(sums.add(2));
    expect(counted(() => cl.submit(sums)).launches).toBe(0);
    expect(largestError(sums, (at) => total(200, (j) => (data[2 * j + (at % 2)] - data[at] + 4) % 2))).toBe(0);
  });

  test("the nearest of points with many coordinates", () => {
    const depth = 68;
    const [[p, points], [c, centres]] = [numbers([2000, depth]), numbers([50, depth])];
    const least = p.get(":", null).sub(c).abs().sum({ axis: 2 }).min({ axis: 1 });
    expect(counted(() => cl.submit(least)).launches).toBe(1);
    const distance = (i, k) => total(depth, (j) => Math.abs(points[i * depth + j] - centres[k * depth + j]));
    expect(largestError(least, (i) => Math.min(...Array.from({ length: 50 }, (_, k) => distance(i, k))))).toBe(0);
  });

  test.each([[[128, 128]], [[64, 64]], [[20, 20, 20]]])(
    "loops of %j, one inside another, are not all unrolled",
    (loops) => {
      const depth = loops.at(-1);
      const [[p], [c]] = [numbers([70_000, ...loops.slice(1).fill(1), depth]), numbers(loops)];
      const least = loops.slice(1).reduce((a) => a.min({ axis: -1 }), p.sub(c).abs().sum({ axis: -1 }));
      const [{ program }] = plansOf([least.node])[0].plan.steps;
      let statements = 0;
      walk(program.kernel.body, () => statements++);
      expect(program.kernel.name).toMatch(/sum_min$/);
      expect(statements).toBeLessThan(8000);
    },
  );

  test.each([[-1.5], [-0.5], [1.5]])("the power %f has the values of pow, at the ends of the range too", (exponent) => {
    const bases = Float64Array.of(0, -0, Infinity, -Infinity, Number.NaN, -2, 5e-324, 1e-200, 1e210, 1e308, 0.3, 7);
    for (const [i, got] of cl.gatherSync(cl.array(bases).pow(exponent)).data.entries()) {
      const wanted = bases[i] ** exponent;
      if (!Object.is(got, wanted)) expect(Math.abs(got - wanted)).toBeLessThanOrEqual(wanted * 2 ** -50 + 5e-324);
    }
  });
});
