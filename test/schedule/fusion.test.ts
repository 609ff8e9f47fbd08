// Lost fusion still gives right answers, so these count launches, compiles and bytes.
import { expect, test } from "vitest";
import { workloads } from "../../bench/workloads.js";
import * as cl from "../../src/index.js";
import { counted } from "../support/common.js";
import { bothTiers, fusedDevices, onDevices } from "../support/devices.js";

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
});

onDevices(bothTiers, () => {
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

  test("transfers are counted", () => {
    const { bytesUploaded, bytesDownloaded } = counted(() => cl.array(new Float32Array(100)).astype("uint8").toArray());
    expect([bytesUploaded, bytesDownloaded]).toEqual([400, 100]);
  });
});
