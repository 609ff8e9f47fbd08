// `scan` and `whileLoop` give the bits of the plain loop, on the device and driven from the host.
import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { counted, stored } from "../support/common.js";
import {
  bothSchedules,
  buildsTapesSlowly,
  embedded,
  onDevices,
  onDevicesQuickly,
  realDevices,
} from "../support/devices.js";
import { expectAsPlainLoop, LOOPS, plainScan, valuesOf } from "../support/traced-loops.js";

const int = (value) => cl.array(value, { dtype: "int32" });
const collatz = ({ n, steps }) => ({
  n: cl.where(n.mod(2).eq(0), n.floorDiv(2), n.mul(3).add(1)),
  steps: steps.add(1),
});
const stepsToOne = (n) => cl.whileLoop(({ n }) => n.ne(1), collatz, { n, steps: int(0) }).steps;

onDevices([...new Set([...realDevices, ...bothSchedules])], (device) => {
  const names = buildsTapesSlowly(device) ? ["a recurrent network", "a walk with draws"] : Object.keys(LOOPS);
  test.for(names)("%s, over many steps", (name) => expectAsPlainLoop(LOOPS[name], 300));

  test("whileLoop runs for as long as its condition holds", () => {
    expect([1, 6, 27, 77031].map((n) => stepsToOne(int(n)).item())).toEqual([0, 8, 111, 350]);
  });

  test("a loop that takes no step has none of its body's errors", () => {
    const [table, outside] = [cl.arange(4), int(9)];
    const run = (limit) =>
      cl
        .whileLoop(
          (x) => x.sum().lt(limit),
          (x) => x.add(table.get(outside)),
          cl.ones([4]),
        )
        .sum()
        .item();
    expect(run(0)).toBe(4);
    expect(() => run(5)).toThrow("Index 9 is out of range");
  });

  test("a loop inside a loop", () => {
    const { ys } = cl.scan((_, n) => [null, stepsToOne(n)], null, int([1, 6, 27, 3]));
    expect(ys.toArray()).toEqual([0, 8, 111, 7]);
  });

  test("an index out of range ends the loop with its error", () => {
    const next = int([1, 2, 3, 9, 0]);
    const last = cl.whileLoop(
      (at) => at.ge(0),
      (at) => next.get(at),
      int(0),
    );
    expect(() => last.item()).toThrow("Index 9 is out of range for an axis of length 5");
    expect(
      cl
        .whileLoop(
          (at) => at.lt(5),
          (at) => next.get(at),
          int(0),
        )
        .item(),
    ).toBe(9);
  });
});

onDevicesQuickly(realDevices, () => {
  test.for(Object.keys(LOOPS))("%s, over a few steps", (name) => expectAsPlainLoop(LOOPS[name], 3));

  test("a small loop is traced once, and its launches don't grow with its steps", () => {
    let calls = 0;
    const x = stored(cl.linspace(0, 1, 100));
    const run = (length, rate) =>
      counted(() => {
        const body = (y) => {
          calls++;
          return [y.mul(rate).add(y.mean()).sin()];
        };
        cl.scan(body, x, null, { length }).carry.toArray();
      });
    run(1000, 0.5);
    const { launches, compiles } = run(100_000, 0.25);
    expect([calls, compiles]).toEqual([2, 0]);
    expect(launches).toBeLessThanOrEqual(8);
  });

  test("a write at the step's own index stays on the device", () => {
    const write = (grid, at) => {
      grid.set([-1, at.mod(3)], at.astype("float64"));
      grid.set([at.mod(2)], grid.get(2));
      return [grid];
    };
    const args = () => [write, cl.zeros([3, 3]), cl.arange(500, { dtype: "int32" })];
    expectAsPlainLoop(args);
    expect(counted(() => stored(cl.scan(...args()).carry)).launches).toBeLessThanOrEqual(8);
  });

  test("printing in a body shows an array's type", () => {
    let text = "";
    const body = (x) => {
      text = inspect(x.add(1));
      return [x];
    };
    cl.scan(body, cl.ones([2]), null, { length: 1 });
    expect(text).toBe("array(<traced>, shape=[2], dtype=float64)");
  });

  test("a small whileLoop reads nothing", () => {
    const start = stored(int(77031));
    const before = cl.stats().bytesDownloaded;
    stored(stepsToOne(start));
    expect(cl.stats().bytesDownloaded - before).toBe(0);
  });
});

onDevices([embedded], () => {
  const large = () => cl.linspace(1, 2, 100_000);

  test("large steps are fused with each other", () => {
    const args = () => [(x, dt) => [x.add(x.sin().mul(dt)), x.get(":3")], large(), cl.linspace(0, 0.1, 200)];
    expectAsPlainLoop(args);
    expect(counted(() => cl.submit(cl.scan(...args()).carry)).launches).toBeLessThan(200);
  });

  test("a large whileLoop, and one inside a small scan", () => {
    const halve = (limit) =>
      cl
        .whileLoop(
          (x) => x.max().gt(limit),
          (x) => x.div(2),
          large(),
        )
        .max();
    expect(halve(0.3).item()).toBe(0.25);
    expect(cl.scan((_, limit) => [null, halve(limit)], null, cl.array([3, 1, 0.2])).ys.toArray()).toEqual([
      2, 1, 0.125,
    ]);
  });

  describe("draws", () => {
    const nested = (scan, size) => {
      const random = cl.random.generator(5);
      const inner = (x) => [x.add(random.uniform([size])).add(cl.random.generator(1).uniform([size]))];
      const outer = (x) => [scan(inner, x.mul(random.uniform()), null, { length: 3 }).carry, random.normal()];
      return valuesOf([scan(outer, cl.zeros([size]), null, { length: 4 }), random.uniform([2])]);
    };

    test.for([5, 70_000])("nested scans of %i leave the generator as plain loops do", (size) => {
      expect(nested(cl.scan, size)).toEqual(nested(plainScan, size));
    });

    test("so does whileLoop", () => {
      const [one, other] = [cl.random.generator(2), cl.random.generator(2)];
      let x = cl.zeros([]);
      while (x.item() < 20) x = x.add(other.uniform());
      const traced = cl.whileLoop(
        (y) => y.lt(20),
        (y) => y.add(one.uniform()),
        cl.zeros([]),
      );
      expect(valuesOf([traced, one.uniform()])).toEqual(valuesOf([x, other.uniform()]));
    });
  });

  test("no steps, and empty arrays", () => {
    const { carry, ys } = cl.scan((c, x) => [c.add(x), c], cl.ones([2]), cl.zeros([0, 2]));
    expect([carry.toArray(), ys.shape]).toEqual([
      [1, 1],
      [0, 2],
    ]);
    expectAsPlainLoop(
      (n) => [([a, b], x) => [[a.add(1), b.add(x)], x], [cl.ones([]), cl.ones([0])], cl.zeros([n, 0])],
      300,
    );
  });

  test("init is left as it was, and captured arrays are read afresh by each call", () => {
    const [init, w] = [cl.zeros([2]), cl.ones([2])];
    const body = (c) => {
      c.set([0], c.get(0).add(w.sum()));
      return [c];
    };
    const run = () => cl.scan(body, init, null, { length: 400 }).carry;
    const first = run();
    w.set([1], 2);
    expect([first.toArray(), run().toArray(), init.toArray()]).toEqual([
      [800, 0],
      [1200, 0],
      [0, 0],
    ]);
  });

  const [zero, xs] = [() => cl.zeros([]), () => cl.arange(3)];
  const over = (body) => () => cl.scan(body, zero(), xs());
  const leaked = () => {
    const kept = [];
    over((c) => [kept[kept.push(c.add(1)) - 1]])();
    return kept[0];
  };
  test.for([
    ["a read", over((c) => [c.add(c.item())]), /has no values/],
    ["a mask", over((c) => [xs().get(xs().gt(c)).sum()]), /has no values/],
    ["a set from outside", (log = xs()) => over((c) => [c, log.set([0], c)])(), /set: .* from outside/],
    ["an array that was kept", () => leaked().item(), /has no values/],
    ["a carry that grows", over((c) => [c.add(xs())]), /scan: the carry starts with shape \[\] and becomes \[3\]/],
    ["another dtype", () => cl.scan(({ a }) => [{ a: a.gt(0) }], { a: zero() }, xs()), /at a starts as float64/],
    ["a bare carry", over((c) => c), /must return \[carry, y\]/],
    ["options in place of xs", () => cl.scan((c) => [c], zero(), { length: 5 }), /init, null, \{ length \}/],
    ["a number in the carry", () => cl.scan((c) => [c], { k: 0 }, xs()), /cl.array\(0\)/],
    [
      "a body that returns nothing",
      () =>
        cl.whileLoop(
          (c) => c.lt(1),
          () => {},
          zero(),
        ),
      /return the next carry/,
    ],
    ["no length", () => cl.scan((c) => [c], zero(), null), /needs \{ length \}/],
    ["two lengths", () => cl.scan((c) => [c], zero(), xs(), { length: 4 }), /3 and 4/],
    ["an unseeded generator", over(() => [cl.random.generator().uniform()]), /ahead of the loop/],
    [
      "a JavaScript condition",
      () =>
        cl.whileLoop(
          () => true,
          (c) => c,
          zero(),
        ),
      /must return a 0-d array/,
    ],
    [
      "several conditions",
      () =>
        cl.whileLoop(
          (c) => c.lt(1),
          (c) => c,
          xs(),
        ),
      /any\(\) or all\(\)/,
    ],
  ])("%s is refused, and later loops work", ([, call, message]) => {
    expect(call).toThrow(message);
    expect(over((c, x) => [c.add(x)])().carry.item()).toBe(3);
  });
});
