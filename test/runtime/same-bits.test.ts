// A call gives the same bits the first time, when it is interpreted, and the thousandth, when it is fused.
import { describe, expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { EXHAUSTIVE, fusingAll, launched, seeded, seeds, withGpuSchedule } from "../support/common.js";
import { buildsTapesSlowly, embedded, onDevices, openclDevices } from "../support/devices.js";

/** Around every length at which an order of adding could change. */
const EDGES = [1, 2, 3, 4, 5, 8, 9, 16, 17, 32, 33, 64, 65, 127, 128, 129, 512, 513, 1024, 4096, 4097, 16_385, 32_768];
const MAX_LENGTH = 40_000;
const MAX_SIZE = 120_000;

/** Each makes an array of a shape from `data(shape)`, which is dense. */
const LAYOUTS = {
  dense: (data, shape) => data(shape),
  transposed: (data, shape) => data(shape.toReversed()).T,
  strided: (data, shape) => data(shape.with(-1, 2 * shape.at(-1))).get("...", "::2"),
  reversed: (data, shape) => data(shape).flip(),
  offset: (data, shape) => data(shape.map((n) => n + 1)).get(...shape.map(() => "1:")),
  broadcast: (data, shape) => data(shape.with(0, 1)).broadcastTo(shape),
  lazy: (data, shape) =>
    data(shape)
      .mul(1.7)
      .add(data(shape.slice(-1))),
  outer: (data, shape) => data(shape.with(-1, 1)).sub(data(shape.slice(-1))),
  rolled: (data, shape) => data(shape).roll(3, { axis: -1 }),
};

/** Each takes `make(shape)`, the length to add over, and two other lengths. */
const CALLS = {
  sum: (make, n) => make([n]).sum(),
  "sum of rows": (make, n, m) => make([m, n]).sum({ axis: 1 }),
  "sum of columns": (make, n, m) => make([n, m]).sum({ axis: 0 }),
  "sum of a middle axis": (make, n, m, k) => make([k, n, m]).sum({ axis: 1 }),
  "sum of outer axes": (make, n, m, k) => make([n, m, k]).sum({ axis: [0, 2] }),
  "sum of all axes": (make, n, m) => make([m, n]).sum(),
  "sum of sums": (make, n, m) => make([m, n]).sum({ axis: 1 }).sum(),
  "mean of rows": (make, n, m) => make([m, n]).mean({ axis: 1 }),
  "mean of columns": (make, n, m) => make([n, m]).mean({ axis: 0 }),
  norm: (make, n) => cl.linalg.norm(make([n])),
  "norm of rows": (make, n, m) => cl.linalg.norm(make([m, n]), { axis: 1 }),
  variance: (make, n) => make([n]).var(),
  "variance of rows": (make, n, m) => make([m, n]).var({ axis: 1 }),
  "deviation of columns": (make, n, m) => make([n, m]).std({ axis: 0 }),
  "centred rows": (make, n, m) => ((x) => x.sub(x.mean({ axis: 1, keepDims: true })))(make([m, n])),
  product: (make, n, m) => make([m, n]).mul(1e-4).add(1).prod({ axis: 1 }),
  "vector times vector": (make, n) => make([n]).dot(make([n])),
  "matrix times vector": (make, n, m) => make([m, n]).matmul(make([n])),
  "vector times matrix": (make, n, m) => make([n]).matmul(make([n, m])),
  "matrix times matrix": (make, n, m, k) => make([m, n]).matmul(make([n, k])),
};

const bitsOf = (a) => Buffer.from(cl.gatherSync(a).data.buffer);

function randomCall(name, seed) {
  const below = seeded(seed);
  const oneOf = (list) => list[below(list.length)];
  const n = below(2) ? oneOf(EDGES) : Math.ceil(MAX_LENGTH ** (below(1001) / 1000));
  const m = oneOf([1, 2, 3, 7, 16, 37, 300, 3000].filter((each) => each * n <= MAX_SIZE));
  const k = oneOf([1, 2, 5].filter((each) => each * m * n <= MAX_SIZE));
  const [dtype, layout] = [oneOf(["float32", "float64"]), oneOf(Object.keys(LAYOUTS))];
  const on = (device) => {
    const next = seeded(seed);
    const data = (shape) => {
      const values = new Float64Array(shape.reduce((x, y) => x * y)).map(() => next(2 ** 30) / 3e8 - 1.5);
      return cl.array(dtype === "float32" ? Float32Array.from(values) : values, { shape, device });
    };
    return bitsOf(CALLS[name]((shape) => LAYOUTS[layout](data, shape), n, m, k));
  };
  return { on, text: `seed ${seed}: ${layout} ${dtype}, with the lengths ${[n, m, k]}` };
}

function compareTiers(device, count, options = {}, names = Object.keys(CALLS)) {
  const twin = fusingAll(device);
  describe(`on ${device.name}, the tape and a fused kernel agree`, options, () => {
    test.each(names.map((name, k) => [name, k]))("%s", (name, k) => {
      const calls = Array.from(seeds(count), (seed) => {
        const { on, text } = randomCall(name, 100 * seed + k);
        return on(device).equals(on(twin)) ? [] : text;
      });
      expect(calls.flat()).toEqual([]);
    });
  });
}

for (const device of [embedded, withGpuSchedule(embedded)]) {
  compareTiers(device, 3);
  compareTiers(device, 40, EXHAUSTIVE);
}
for (const device of openclDevices) {
  if (buildsTapesSlowly(device)) compareTiers(device, 1, EXHAUSTIVE, ["sum of rows", "sum of columns"]);
  else compareTiers(device, device.kind === "cpu" ? 2 : 8, EXHAUSTIVE);
}

onDevices([embedded], () => {
  test.each([[[90, 70]], [[3, 5000]], [[700, 33]]])("a thousand calls on %j cross the tiers unseen", async (shape) => {
    const x = cl.random.generator(1).normal(shape, { dtype: "float32" });
    cl.submit(x);
    const call = () => {
      const weights = x.tanh().mul(x).exp();
      return bitsOf(
        weights
          .div(weights.sum({ axis: 1, keepDims: true }))
          .mul(x.sin())
          .mean({ axis: 0 }),
      ).toString("hex");
    };
    const results = new Set();
    expect((await launched(() => results.add(call()))).names).toEqual(["tape"]);
    for (let turn = 0; turn < 1000; turn++) results.add(call());
    expect((await launched(() => results.add(call()))).names).not.toContain("tape");
    expect(results.size).toBe(1);
  });
});

test.each([
  [17, 128, "float64"],
  [300, 531, "float32"],
  [1001, 150, "float64"],
])("%i rows of %i columns in %s add alike in strips and in a fused kernel", (rows, columns, dtype) => {
  const host = cl.gatherSync(cl.random.generator(2).normal([rows, columns], { dtype, device: embedded }));
  const on = (device) => {
    const a = cl.array(host, { device });
    return [a.sum({ axis: 0 }), a.get(":", 0).matmul(a)].map(bitsOf);
  };
  expect(on(embedded)).toEqual(on(fusingAll(embedded)));
});
