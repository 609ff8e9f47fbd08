// Mixed operations on ever new shapes: what the process holds must level off. SOAK_OPERATIONS=1000000 is the long run.
// @module-tag exhaustive
import { expect, test } from "vitest";
import { counters } from "../../src/device/counters.js";
import { collectGarbage } from "../../src/host/node/collector.js";
import * as cl from "../../src/index.js";
import { seeded } from "../support/common.js";
import { realDevices } from "../support/devices.js";
import { watchDriver } from "../support/watched-driver.js";

const OPERATIONS = Number(process.env.SOAK_OPERATIONS ?? 40_000);
const PERIODS = 10;
const OPERATIONS_PER_ROUND = 20;
/** The pool lets more dropped arrays wait when full collections are slow, as on a busy machine, but no more than this. */
const MOST_DROPPED_MIB = 384;

const inMiB = (bytes) => Math.round(bytes / 2 ** 20);

async function round(below) {
  const [rows, columns] = [20 + below(70), 100 + below(200)];
  const a = cl.array(new Float32Array(rows * columns).fill(2), { shape: [rows, columns] });
  const row = below(rows);
  const b = a.mul(row).add(cl.ones([columns], { dtype: "float32" }));
  const event = cl.submit(b);
  b.set([row, "40:"], 0);
  const picked = b.take(cl.array(Int32Array.of(row)), { axis: 0 }).sum();
  const centred = cl.scope(() =>
    a
      .sub(a.mean({ axis: 1, keepDims: true }))
      .abs()
      .max(),
  );
  if (below(2)) a.dispose();
  if (below(50) === 0) await event;
  const read = below(20) === 0 ? await cl.gather([picked, centred]) : cl.gatherSync([picked, centred]);
  expect([read[0].data[0], read[1].data[0]]).toEqual([40 * (2 * row + 1), 0]);
}

test.each(realDevices)("on $name", { timeout: 3_600_000 }, async ({ id }) => {
  const watch = id === "embedded" ? { objects: 0 } : watchDriver();
  cl.setDefaultDevice(id);
  const below = seeded(1);
  const periods = [];
  const bytesBefore = cl.stats().bytesInUse;
  for (let period = 0; period < PERIODS; period++) {
    const peak = { residentMiB: 0, arraysMiB: 0, driverObjects: 0 };
    for (let done = 0; done < OPERATIONS / PERIODS; done += OPERATIONS_PER_ROUND) {
      await round(below);
      peak.driverObjects = Math.max(peak.driverObjects, watch.objects);
      peak.residentMiB = Math.max(peak.residentMiB, inMiB(process.memoryUsage.rss()));
      peak.arraysMiB = Math.max(peak.arraysMiB, inMiB(counters.bytesInUse - bytesBefore));
    }
    collectGarbage("all");
    periods.push({
      ...peak,
      heapMiB: inMiB(process.memoryUsage().heapUsed),
      kernels: cl.defaultDevice().programs.size,
    });
  }
  if (process.env.SOAK_OPERATIONS) console.table(periods);
  const most = (name, part) => Math.max(...part.map((period) => period[name]));
  const [early, late] = [periods.slice(0, 6), periods.slice(6)];
  expect(most("kernels", late)).toBeLessThan(40);
  expect(most("driverObjects", late)).toBeLessThanOrEqual(most("driverObjects", early) * 1.5 + 500);
  expect(most("heapMiB", late)).toBeLessThanOrEqual(most("heapMiB", early) + 20);
  expect(most("arraysMiB", periods)).toBeLessThanOrEqual(MOST_DROPPED_MIB + 8);
  const moreArraysMiB = most("arraysMiB", periods) - most("arraysMiB", early);
  expect(most("residentMiB", late)).toBeLessThanOrEqual(most("residentMiB", early) + moreArraysMiB + 150);
});
