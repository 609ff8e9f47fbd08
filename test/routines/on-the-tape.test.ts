// Short routines run on the tape, so a loop over new sizes needs no plan. They give the same bits as in a plan.
import { describe, expect, it } from "vitest";
import * as cl from "../../src/index.js";
import { counted, EXHAUSTIVE, fusingAll, withGpuSchedule } from "../support/common.js";
import { buildsTapesSlowly, embedded, fusedEmbedded, openclDevices } from "../support/devices.js";
import { randomArray } from "../support/matrices.js";

const bins = (a) => a.real().abs().mul(7).astype("int32").mod(5);

/** Each takes a matrix of 40 rows and 6 columns. */
const CALLS = {
  cumsum: (a) => [a.cumsum({ axis: 0 }), a.T.flip().cumsum({ axis: 1 }), a.get("::3").cumsum()],
  "other scans": (a) => [a.cumprod({ axis: 1 }), a.cummax({ axis: 0 }), a.cumargmin({ axis: 0 })],
  sort: (a) => [a.sort({ axis: 0 }), a.sort(), bins(a).argsort({ axis: 0 }), a.get(":", 0).topK(5).indices],
  searchsorted: (a) => [
    a.sort({ axis: 0 }).get(":", 1).searchsorted(a),
    bins(a).get(0).sort().searchsorted(bins(a), { side: "right" }),
  ],
  bincount: (a) => [
    bins(a).flatten().bincount({ length: 6 }),
    a.real().astype("float32").histogram({ bins: 4 }).counts,
  ],
  scatterAdd: (a) => [bins(a).scatterAdd(bins(a).get("::-1", 0), bins(a))],
  product: (a) => [a.tile([1, 8]).T.matmul(a.tile([1, 7]))],
  convolve: (a) => ["full", "same"].map((mode) => a.get(":", 1).convolve(a.get(2), { mode })),
};

for (const device of [
  embedded,
  withGpuSchedule(embedded),
  ...openclDevices.filter((each) => !buildsTapesSlowly(each)),
]) {
  const twin = fusingAll(device);
  describe(`on ${device.name}`, device.traits.openclC ? EXHAUSTIVE : {}, () => {
    it.each(Object.keys(CALLS))("both tiers agree on %s", (name) => {
      for (const dtype of ["float32", "complex128", "int16"]) {
        const host = cl.gatherSync(randomArray([40, 6], dtype));
        const on = (where) => cl.gatherSync(CALLS[name](cl.array(host, { device: where })));
        // A CPU driver's small plans run on the host, whose tiles have no fused multiply-add. The twin's run in the driver.
        const fused = name === "product" && device.traits.sharesHostMemory ? fusedEmbedded : twin;
        expect(on(device), dtype).toEqual(on(fused));
      }
    });
  });
}

it.each(Object.keys(CALLS))("%s of new sizes plans nothing", (name) => {
  const a = cl.array(cl.gatherSync(randomArray([40, 6])), { device: embedded });
  const run = (rows) => cl.gatherSync(CALLS[name](a.get(`:${rows}`)));
  for (const rows of [40, 39]) run(rows);
  for (let rows = 10; rows < 39; rows++) expect(counted(() => run(rows))).toMatchObject({ planningMs: 0, compiles: 0 });
});

it.each(["float32", "float64", "complex64", "int32"])(
  "a CPU interprets a middling product of %s with the bits of its tiles",
  (dtype) => {
    for (const [rows, depth, columns] of [
      [33, 40, 37],
      [9, 700, 21],
      [200, 31, 3],
    ]) {
      const hosts = [
        [2, rows, depth],
        [2, columns, depth],
      ].map((shape) => cl.gatherSync(randomArray(shape, dtype)));
      const on = (device) => {
        const [a, b] = hosts.map((host) => cl.array(host, { device }));
        return cl.gatherSync([a.matmul(b.transpose([0, 2, 1])), a.get(0).flip().matmul(b.get(1).T)]);
      };
      expect(on(embedded)).toEqual(on(fusingAll(embedded)));
    }
  },
);
