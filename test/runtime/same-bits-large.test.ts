// A large reduction gives the same bits however much of its input the runtime has chosen to store.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { counted, seeded, seeds } from "../support/common.js";
import { embedded, onDevices, openclDevices } from "../support/devices.js";

/** Each makes a pending array of two axes from `data(shape)`, which is stored. */
const INPUTS = {
  dense: (data, m, n) => data([m, n]),
  transposed: (data, m, n) => data([n, m]).T,
  symmetric: (data, m, n) => data([m, n]).add(data([n, m]).T),
  strided: (data, m, n) => data([m, 3 * n]).get(":", "::3"),
  inner: (data, m, n) => data([m + 1, n + 3]).get("1:", "1:-2"),
  rolled: (data, m, n) => data([m, n]).roll(3, { axis: 1 }),
  joined: (data, m, n) => cl.concat([data([m, 1]), data([m, n - 1])], { axis: 1 }),
  narrow: (data, m, n) =>
    data([m, n])
      .mul(20)
      .astype("int8")
      .astype(data([1]).dtype),
  wide: (data, m, n) => data([m, n]).astype("complex128").abs().astype("float32"),
  sourceless: (_, m, n) => cl.arange(m * n, { dtype: "float32" }).reshape([m, n]),
  outer: (data, m, n) => data([m, 1]).sub(data([n])),
  distances: (data, m, n) =>
    data([m, 1, 3])
      .sub(data([n, 3]))
      .square()
      .sum({ axis: 2 }),
  "long distances": (data, m, n) =>
    data([m, 1, 20])
      .sub(data([n, 20]))
      .square()
      .sum({ axis: 2 }),
  centred: (data, m, n) => ((x) => x.sub(x.mean({ axis: 1, keepDims: true })))(data([m, n])),
};

const CALLS = {
  sum: (y) => y.sum(),
  "sum of rows": (y) => y.sum({ axis: 1 }),
  "sum of columns": (y) => y.sum({ axis: 0 }),
  "sum of sums": (y) => y.sum({ axis: 1 }).sum(),
  "mean of rows": (y) => y.mean({ axis: 1 }),
  "variance of columns": (y) => y.var({ axis: 0 }),
  "variance of rows": (y) => y.var({ axis: 1 }),
  "shares of rows": (y) => y.div(y.sum({ axis: 1, keepDims: true })),
  "product of rows": (y) => y.mul(1e-3).add(1).prod({ axis: 1 }),
  "product of columns": (y) => y.mul(1e-3).add(1).prod({ axis: 0 }),
  "times a vector": (y, data) => y.matmul(data([y.shape[1]])),
  "a vector times": (y, data) => data([y.shape[0]]).matmul(y),
  "times a matrix": (y, data) => y.matmul(data([y.shape[1], 5])),
  "weighted vectors": (y, data) =>
    y
      .get("...", null)
      .mul(data([y.shape[1], 3]))
      .sum({ axis: 1 }),
  "running sums": (y) => y.cumsum({ axis: 0 }),
};

const WIDTHS = [3, 12, 16, 24, 40, 100, 129, 1000, 1001, 4096, 5001, 40_000];

function check(device, input, call, width, dtype): void {
  const height = Math.ceil((device.traits.schedule === "gpu" ? 2.2e6 : 1.1e6) / width);
  const made = new Map();
  const data = (shape) => {
    if (!made.has(`${shape}`)) made.set(`${shape}`, cl.random.generator(made.size).normal(shape, { dtype }));
    cl.submit(made.get(`${shape}`));
    return made.get(`${shape}`);
  };
  cl.scope(() => {
    const y = INPUTS[input](data, height, width).sin();
    const bits = () => Buffer.from(cl.gatherSync(CALLS[call](y, data)).data.buffer);
    const first = bits();
    for (let k = 2; k <= 4; k++) {
      expect(bits().equals(first), `${call} of ${input} ${dtype}[${height}, ${width}], call ${k}`).toBe(true);
      y.max().item();
    }
  });
}

onDevices([embedded, ...openclDevices], (device) => {
  test.each(["sum", "sum of columns"])("the %s of a transpose keeps its bits", (call) =>
    check(device, "transposed", call, 1000, "float32"),
  );

  test.each([40, 1001])("sums over %i distances keep their bits", (width) => {
    check(device, "distances", "mean of rows", width, "float32");
    check(device, "long distances", "weighted vectors", width, "float32");
  });

  test("random calls keep their bits", () => {
    for (const seed of seeds(device === embedded ? 12 : 3)) {
      const below = seeded(seed);
      const oneOf = (list) => list[below(list.length)];
      check(
        device,
        oneOf(Object.keys(INPUTS)),
        oneOf(Object.keys(CALLS)),
        oneOf(WIDTHS),
        oneOf(["float32", "float64"]),
      );
    }
  });
});

test("a matrix of pairs that is multiplied again and again is still stored", () => {
  cl.setDefaultDevice(embedded);
  const points = cl.array(Float32Array.from({ length: 3000 }, (_, k) => Math.sin(k))).reshape([1000, 3]);
  const kernel = points.get(":", null).sub(points).square().sum({ axis: 2 }).neg().exp();
  const step = () => cl.gatherSync(kernel.matmul(cl.array(new Float32Array(1000))));
  for (let k = 0; k < 3; k++) step();
  expect(counted(step).recomputed).toBe(0);
  cl.setDefaultDevice(undefined);
});

test("work on a transpose keeps its bits when its sizes keep changing", () => {
  cl.setDefaultDevice(embedded);
  for (let rows = 1000; rows < 1006; rows++) {
    const x = cl.random.generator(1).normal([rows, 1000], { dtype: "float32" });
    cl.submit(x);
    const sums = () =>
      Array(10)
        .fill(0.1)
        .reduce((y, step) => y.add(step), x.T)
        .sum({ axis: 0 })
        .toArray();
    expect(sums()).toEqual(sums());
  }
  cl.setDefaultDevice(undefined);
});
