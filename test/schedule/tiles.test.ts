import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { counted } from "../support/common.js";
import { embedded, fusedDevices, fusedEmbedded, onDevices } from "../support/devices.js";
import { run, temporaryFolder } from "../support/files.js";
import { expectSameFused, field, randomSteps, relax } from "../support/stencils.js";

const SHAPES = [[70_001], [150, 333], [256, 256], [9, 14], [40, 45, 70], [130, 120, 3], [3, 90, 140], [700, 2]];
const DTYPES = ["float32", "uint8", "int16", "float64", "complex64"];
const file = temporaryFolder();

onDevices(fusedDevices, (device) => {
  const seeds = [...Array(device.kind === "embedded" ? 80 : 6).keys()];

  test.each(seeds)("random chain %i gives the same bytes in tiles", (seed) => {
    const start = field(SHAPES[seed % SHAPES.length], DTYPES[seed % DTYPES.length], seed);
    expectSameFused(start, randomSteps(seed), embedded);
  });

  test.each([
    [[50_000], 4, 1],
    [[200, 301], 4, 1],
    [[20, 30, 40], 2, 1],
  ])("heat flow on %j takes %i steps in %i launch", (shape, steps, launches) => {
    expect(expectSameFused(field(shape), Array(steps).fill(relax), embedded)).toBe(launches);
  });
});

onDevices([fusedEmbedded], () => {
  const flow = (shape, steps) => {
    let u = field(shape);
    return counted(() => {
      for (let step = 0; step < steps; step++) u = relax(u);
      cl.submit(u);
    });
  };

  test("a long loop repeats its kernels, also on another size", () => {
    expect(flow([600, 700], 160).launches).toBeLessThanOrEqual(160 / 3);
    expect(flow([610, 705], 160).compiles).toBe(0);
  });

  test("two arrays that are written in turn share their launches, and keep their own borders", () => {
    const smooth = (device) => {
      const [a, b] = [1, 2].map((k) =>
        cl.array(
          Float64Array.from({ length: 5000 }, (_, i) => (i * k) % 7),
          { device },
        ),
      );
      for (let step = 0; step < 4; step++) {
        b.set(["1:-1"], a.get(":-2").add(a.get("2:")).mul(0.5));
        a.set(["1:-1"], b.get(":-2").add(b.get("2:")).mul(0.5));
      }
      return [a, b];
    };
    const fused = smooth(fusedEmbedded);
    expect(counted(() => cl.submit(fused)).launches).toBeLessThanOrEqual(3);
    expect(cl.gatherSync(fused)).toEqual(cl.gatherSync(smooth(embedded)));
  });

  test("fields that feed each other share their launches", () => {
    let [u, v] = [field([200, 300]), field([200, 300], "float32", 1)];
    for (let step = 0; step < 2; step++) [u, v] = [relax(u.add(v.sin())), relax(v.sub(u.cos()))];
    expect(counted(() => cl.submit(u, v)).launches).toBe(1);
  });

  test("a stencil under a reduction is still right", () => {
    const twice = () => relax(relax(field([90, 110])));
    const stored = twice();
    cl.submit(stored);
    expect(twice().max({ axis: 1 }).toArray()).toEqual(stored.max({ axis: 1 }).toArray());
  });

  test("a stencil over a subsample computes only the subsample", () => {
    const sparse = field([200, 200]).sin().get("::2", "::2");
    expect(cl.explain(relax(sparse).sum({ axis: 1 })).match(/Stores: [^:]*/g)).toEqual([
      "Stores: float32[100, 100]",
      "Stores: float32[100]",
    ]);
  });

  test("a stage reports a bad index only if the array has one", () => {
    const [table, positions] = [field([200]), field([100, 100], "int32")];
    expectSameFused(positions, [(i) => table.take(i), relax, relax], embedded);
    positions.set([50, 50], 200);
    expect(() => cl.gatherSync(relax(relax(table.take(positions))))).toThrow(cl.IndexError);
  });
});

test("the heat-flow example matches the formula for a wide plate", async () => {
  const { stdout } = run([process.execPath, "examples/heat.js", file("heat.png")], { CLARRAY_DEVICE: "embedded" });
  const [, launches, degrees] = stdout.match(/4000 steps in (\d+) launches.*\n.* it is ([\d.]+) degrees/).map(Number);
  expect(launches).toBeLessThanOrEqual(4000 / 3);
  expect(degrees).toBeCloseTo(
    100 *
      cl
        .array(40 / Math.sqrt(4000))
        .erfc()
        .item(),
    0,
  );
  expect((await cl.image.read(file("heat.png"))).shape).toEqual([512, 512, 3]);
});
