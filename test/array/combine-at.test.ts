// `set` with an `op`, against a loop over the positions.
// @module-tag exhaustive
import { expect, it } from "vitest";
import * as cl from "../../src/index.js";
import { fusingAll, seeded, stored, withGpuSchedule } from "../support/common.js";
import { embedded, onDevices } from "../support/devices.js";
import { expectElements, wholeNumbers } from "../support/routines.js";

const OPS = { add: (x, y) => x + y, mul: (x, y) => x * y, min: Math.min, max: Math.max };

/** The same index on an array of positions says where each value goes. */
function check(shape, index, op, dtype = "float64", spread = 5) {
  const host = wholeNumbers(shape, dtype, spread);
  const a = cl.array(host);
  const places = cl.gatherSync(
    cl
      .arange(a.size)
      .reshape(shape)
      .get(...index),
  );
  const values = wholeNumbers(places.shape, dtype, spread, 2);
  const wanted = host.data.slice();
  for (const [k, place] of places.data.entries()) wanted[place] = OPS[op](wanted[place], values.data[k]);
  const before = a.copy();
  a.set(index, cl.array(values), { op });
  expectElements(a, wanted, `${op} of ${dtype}`);
  expectElements(before, host.data);
}

function picks(count, length) {
  const next = seeded(count);
  return cl.array(Int32Array.from({ length: count }, () => next(2 * length) - length));
}

// The GPU schedule sorts the values first.
onDevices([embedded, fusingAll(withGpuSchedule(embedded))], () => {
  it("combines every value, into few positions and into many", () => {
    for (const op of Object.keys(OPS)) check([7], [picks(40, 7)], op);
    check([900, 3], [picks(100, 900)], "add");
    check([900, 3], [picks(100, 900)], "min");
    check([3], [picks(5000, 3)], "add", "int16");
    check([9], [picks(99, 9)], "max", "int32");
  });

  it("leaves what no value meets as it is, and lets NaN win", () => {
    const a = cl.array([-0, 1, NaN, 2]);
    a.set([cl.arange(30, { dtype: "int32" }).mod(3).add(1)], cl.array([NaN, 0, 0]).tile(10), { op: "min" });
    expectElements(a, [-0, NaN, NaN, 0]);
  });
});

onDevices([embedded], () => {
  it("takes any index", () => {
    const mask = cl.array([true, false, true, true]);
    const rows = picks(6, 4);
    for (const index of [
      [1],
      ["::2", "1:"],
      [],
      [mask],
      [":", [0, 0, 4]],
      [rows, picks(6, 5)],
      [rows.reshape([2, 3])],
      [null, rows, "::-2"],
      [mask, [1]],
      [[]],
    ])
      for (const op of ["add", "max"]) check([4, 5], index, op);
  });

  it("takes every kind of dtype, and broadcasts", () => {
    check([3], [picks(300, 3)], "add", "uint8", 200);
    const flags = cl.array([false, true, false]);
    flags.set([[0, 0, 1]], true, { op: "add" });
    flags.set([[1, 1]], [false, true], { op: "mul" });
    expect(flags.toArray()).toEqual([true, false, false]);
    const bytes = cl.full([2], 100, { dtype: "uint8" });
    bytes.set([[0, 1]], cl.array([300, 7], { dtype: "int64" }), { op: "min" });
    expect(bytes.toArray()).toEqual([100, 7]);
    const half = cl.full([1], 2048, { dtype: "float16" });
    half.set([[0, 0]], 1, { op: "add" });
    expect([half.dtype, half.item()]).toEqual(["float16", 2050]);
    const z = cl.ones([2], { dtype: "complex64" });
    z.set([[1, 1]], { re: 0, im: 1 }, { op: "mul" });
    expectElements(z, [1, 0, -1, 0]);
  });

  it("writes a few values in place", () => {
    const a = stored(cl.zeros([2 ** 20]).add(1));
    const { buffer } = a.node.storage;
    a.set([[5, 5]], 2, { op: "mul" });
    expect(stored(a).node.storage.buffer).toBe(buffer);
    expect(a.get(5).item()).toBe(4);
  });

  it("has the derivatives of a product at zeros, and shares those of ties", () => {
    const total = (op) => (values) => {
      const a = cl.full([3], 2);
      a.set([[0, 0, 1, 1, 2, 2]], values, { op });
      return a.sum();
    };
    const values = cl.array([3, 0, 0, 0, 2, 5]);
    expect(cl.grad(total("mul"))(values).toArray()).toEqual([0, 6, 0, 0, 10, 4]);
    expect(cl.hessian(total("mul"))(values).get(2).toArray()).toEqual([0, 0, 0, 2, 0, 0]);
    expect(cl.grad(total("min"))(values).toArray()).toEqual([0, 1, 0.5, 0.5, 0.5, 0]);
  });

  it("works in a traced loop", () => {
    const count = (counts, bin) => {
      const next = counts.copy();
      next.set([bin], 1, { op: "add" });
      return [next];
    };
    const bins = cl.array([1, 1, 0, 1], { dtype: "int32" });
    for (const xs of [bins, bins.reshape([2, 2])])
      expect(cl.scan(count, cl.zeros([2]), xs).carry.toArray()).toEqual([1, 3]);
  });

  it("refuses an unknown op and a position out of range", () => {
    const a = cl.zeros([3]);
    expect(() => a.set([0], 1, { op: "sum" })).toThrow("set: op must be one of add, mul, min, max; got sum.");
    a.set([cl.array([3], { dtype: "int32" })], 1, { op: "add" });
    expect(() => a.toArray()).toThrow(cl.IndexError);
  });
});
