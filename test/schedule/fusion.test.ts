// Lost fusion still gives right answers, so these count launches, compiles and bytes.
import { expect, test } from "vitest";
import { workloads } from "../../bench/workloads.js";
import * as cl from "../../src/index.js";
import { counted, seeded } from "../support/common.js";
import { embedded, fusedDevices, onDevices } from "../support/devices.js";

function resident(shape, dtype = "float32") {
  const size = shape.reduce((x, y) => x * y);
  return cl.array(
    Float64Array.from({ length: size }, (_, i) => 0.5 + ((i * 37) % 101) / 101),
    { shape, dtype },
  );
}

function launches(make, ...inputs) {
  cl.submit(inputs);
  return counted(() => cl.submit([make(...inputs)].flat()).waitSync()).launches;
}

onDevices(fusedDevices, (device) => {
  test("element-wise work, a set and a mean are one launch", () => {
    const m = cl.array([
      [16, 2, 3, 13],
      [5, 11, 10, 8],
      [9, 7, 6, 12],
      [4, 14, 15, 1],
    ]);
    expect(
      counted(() => expect(workloads.octave.run(m).toArray()).toEqual([960.75, 334.5, 464, 438.75])).launches,
    ).toBe(1);
  });

  test.each([[[3, 5]], [[64, 1000]], [[5000, 10]], [[16, 4096]]])("softmax of %j is one launch", (shape) => {
    const x = resident(shape);
    expect(launches(workloads.softmax.run, x)).toBe(1);
    for (const total of cl.gatherSync(workloads.softmax.run(x).sum({ axis: 1 })).data) expect(total).toBeCloseTo(1, 5);
  });

  test("layer norm is one launch", () => {
    const options = { axis: -1, keepDims: true };
    const layerNorm = (x, gain) => x.sub(x.mean(options)).div(x.var(options).add(1e-5).sqrt()).mul(gain);
    expect(launches(layerNorm, resident([8, 16, 768]), resident([768]))).toBe(1);
  });

  test("Black–Scholes with both outputs is one launch", () => {
    expect(launches(workloads.blackscholes.run, resident([1001]), resident([1001]), resident([1001]))).toBe(1);
  });

  test("a Jacobi step is at most one launch", () => {
    const tenSteps = (u) => Array.from({ length: 10 }).reduce(workloads.jacobi.run, u);
    expect(launches(workloads.jacobi.run, resident([70, 90]))).toBe(1);
    expect(launches(tenSteps, resident([70, 90]))).toBeLessThanOrEqual(10);
  });

  test("sums over a broadcast share one launch, and never build it", () => {
    const positions = [resident([700]), resident([700]), resident([700])];
    expect(launches(workloads.nbody.run, ...positions)).toBe(1);
    expect(launches(workloads.nearest.run, resident([3000, 16]), resident([64, 16]))).toBe(1);
  });

  test("views, pads and concatenations join the kernel that reads them", () => {
    const tangle = (a) =>
      cl
        .concat([a.transpose().pad(2, { mode: "reflect" }), a.roll(3).reshape([9, 7]).pad(2)])
        .get("::-1")
        .neg();
    expect(launches(tangle, resident([7, 9]))).toBe(1);
  });

  test("large kernels load and store in vectors", () => {
    const x = resident([2 ** 18]);
    cl.submit(x);
    expect(cl.explain(x.get("1:").mul(2))).toMatch(
      device.kind === "embedded" ? /f32x4\.mul/ : /vload\d+\(|float\d+ \*/,
    );
  });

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
    expect(counted(() => run(0, 300)).compiles).toBeLessThanOrEqual(3);
    const later = counted(() => run(300, 10_000));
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
  test("a value that is read twice is computed once", () => {
    const y = resident([100], "float64").exp();
    expect(counted(() => [y.toArray(), y.toArray()]).launches).toBe(1);
  });

  test("new work that reads every step of an earlier loop doesn't keep them all", () => {
    let x = cl.ones([2 ** 21], { dtype: "float32" });
    cl.submit(x);
    const steps = Array.from({ length: 30 }, () => {
      x = x.sqrt().add(1);
      return x;
    });
    cl.submit(x);
    const total = steps.reduce((sum, step) => sum.add(step));
    expect(counted(() => cl.submit(total)).bytesInUse).toBeLessThan(10 * 4 * x.size);
    expect(total.get(5).item()).toBeCloseTo(77.626, 3);
  });

  test("something expensive that is read many times is computed once", () => {
    const x = resident([300]);
    expect(cl.explain(x.erf().get(null).add(x.get(":", null)))).toMatch(/float32\[300\]: it is read many times/);
  });

  test("a graph wider than a kernel's arguments is split", () => {
    const parts = Array.from({ length: 700 }, (_, k) => cl.array([k, -k]).mul(2));
    const sevens = Array.from({ length: 7 }, (_, k) => cl.concat(parts.slice(100 * k, 100 * k + 100)));
    expect(cl.concat(sevens).abs().sum().item()).toBe(2 * 699 * 700);
  });

  test("joining a long list compiles a few kernels, not code for each array", () => {
    const x = cl.array([1, 2]);
    const parts = Array.from({ length: 600 }, (_, k) => x.mul(k));
    const { compiles } = counted(() => {
      expect(cl.stack(parts, { axis: 1 }).toArray()).toEqual([1, 2].map((value) => parts.map((_, k) => value * k)));
    });
    expect(compiles).toBeLessThanOrEqual(4);
  });

  test("a small set costs its region, whoever else holds the old value", async () => {
    const a = cl.zeros([1000, 1000]).add(1);
    cl.submit(a);
    const before = a.mul(2);
    const { kernels } = await cl.profile(() => {
      for (let i = 0; i < 50; i++) a.set([i, "5:9"], a.get(i + 1, "0:4").add(i));
    });
    expect(kernels.find(({ name }) => name === "set").calls).toBe(50);
    expect(counted(() => cl.submit(a)).launches).toBe(0);
    expect(a.sum().item()).toBe(1e6 + 2 * 49 * 50);
    expect(before.sum().item()).toBe(2e6);
  });

  test("so does a set by an array of positions", () => {
    const a = cl.arange(1_000_000);
    cl.submit(a);
    const before = a.neg();
    const { bytesInUse } = counted(() => {
      for (let i = 0; i < 20; i++)
        a.set([cl.array(Int32Array.of(i, 7, i))], a.take(cl.array(Int32Array.of(100, 200, 300))));
    });
    expect(bytesInUse).toBeLessThan(10_000);
    expect(counted(() => cl.submit(a)).launches).toBe(0);
    expect([a.get("6:9").toArray(), before.get("6:9").toArray()]).toEqual([
      [300, 200, 300],
      [-6, -7, -8],
    ]);
    a.set([cl.array(Int32Array.of(1_000_000))], 1);
    expect(() => a.toArray()).toThrow(cl.IndexError);
    expect(before.get(0).item()).toBe(-0);
  });

  test("rows taken between writes are read without going through the later writes", () => {
    const a = cl.zeros([200, 100]);
    cl.submit(a);
    const rows = [];
    const { compiles } = counted(() => {
      for (let i = 0; i < 200; i++) {
        a.set([i], i);
        rows.push(a.get(i));
      }
      expect(rows.map((row) => row.toArray()[99])).toEqual(rows.map((_, i) => i));
    });
    expect(compiles).toBeLessThanOrEqual(3);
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

  test("an old value outlives thousands of writes in place", () => {
    const a = cl.arange(10_000);
    cl.submit(a);
    const old = a.get("...");
    for (let i = 0; i < 3000; i++) a.set([i], -1);
    expect([old.sum().item(), a.sum().item()]).toEqual([9999 * 5000, 9999 * 5000 - 2999 * 1500 - 3000]);
  });

  test("transfers are counted", () => {
    const { bytesUploaded, bytesDownloaded } = counted(() => cl.array(new Float32Array(100)).astype("uint8").toArray());
    expect([bytesUploaded, bytesDownloaded]).toEqual([400, 100]);
  });
});
