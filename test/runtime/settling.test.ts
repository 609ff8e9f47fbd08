// Work that comes again with other numbers or shapes stops compiling.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { counted, seeded } from "../support/common.js";
import { allDevices, embedded, onDevices } from "../support/devices.js";

onDevices(allDevices, () => {
  test("a loop with a changing scalar and slice offset stops compiling", () => {
    const data = cl.arange(1100);
    cl.submit(data);
    let [total, wanted] = [cl.zeros([100]), 0];
    const run = (from, to) => {
      for (let step = from; step < to; step++) {
        const start = (step * step) % 1000;
        total = total.add(data.get(`${start}:${start + 100}`).mul(step));
        wanted += (start + 99) * step;
      }
    };
    expect(counted(() => run(0, 2000)).compiles).toBeLessThanOrEqual(3);
    const later = counted(() => run(2000, 10_000));
    expect(later.compiles).toBe(0);
    expect(later.launches).toBeLessThan(500);
    expect(total.get(-1).item()).toBe(wanted);
  });

  test("the same holds when every step is read", () => {
    const data = cl.arange(600);
    cl.submit(data);
    const step = (i) =>
      expect(
        data
          .get(cl.slice(i, i + 50))
          .mul(i)
          .sum()
          .item(),
      ).toBe(i * (50 * i + 1225));
    step(0);
    expect(counted(() => Array.from({ length: 500 }, (_, i) => step(i))).compiles).toBe(0);
  });

  test("new shapes reuse kernels", () => {
    const { compiles } = counted(() => {
      for (let n = 1; n <= 500; n++) expect(cl.ones([n]).mul(n).sum().item()).toBe(n * n);
    });
    expect(compiles).toBeLessThanOrEqual(4);
  });

  test("a loop over two variables is cut between its steps", () => {
    let [x, v] = [cl.ones([10]), cl.zeros([10])];
    let [hostX, hostV] = [1, 0];
    const { launches, compiles } = counted(() => {
      for (let step = 0; step < 2000; step++) {
        v = v.sub(x.mul(0.01));
        x = x.add(v.mul(0.01));
        hostV -= hostX * 0.01;
        hostX += hostV * 0.01;
      }
    });
    expect(launches).toBeLessThan(120);
    expect(compiles).toBeLessThanOrEqual(3);
    expect([x.get(3).item(), v.get(3).item()]).toEqual([hostX, hostV]);
  });
});

onDevices([embedded], () => {
  test("joining a long list compiles a few kernels, not code for each array", () => {
    const x = cl.array([1, 2]);
    const parts = Array.from({ length: 600 }, (_, k) => x.mul(k));
    const { compiles } = counted(() => {
      expect(cl.stack(parts, { axis: 1 }).toArray()).toEqual([1, 2].map((value) => parts.map((_, k) => value * k)));
    });
    expect(compiles).toBeLessThanOrEqual(4);
  });

  test("a loop that branches at random stops compiling", () => {
    const below = seeded(5);
    let [x, wanted] = [cl.ones([10]), 1];
    const run = (steps) => {
      for (let step = 0; step < steps; step++)
        [x, wanted] = below(2) ? [x.add(3), wanted + 3] : [x.mul(0.5), wanted * 0.5];
    };
    run(1000);
    expect(counted(() => run(4000)).compiles).toBe(0);
    expect(x.get(0).item()).toBe(wanted);
  });
});
