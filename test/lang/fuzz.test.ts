// Random functions against JavaScript. FUZZ_SECONDS makes each kind go on for that long, from the seed FUZZ_SEED.
// @module-tag exhaustive
import { expect, test } from "vitest";
import { seeds } from "../support/common.js";
import { embedded, onDevices, realDevices } from "../support/devices.js";
import { checkAsKernel, checkAsMap, randomFunction } from "../support/random-functions.js";

const COUNT = 200;

/** Checks `count` functions, `size` at a time. Most must give values, or the comparison would show little. */
function inBatches(count, size, check, options = {}) {
  let [made, compared] = [0, 0];
  for (const seed of seeds(count / size)) {
    made += size;
    compared += Number(check(Array.from({ length: size }, (_, at) => randomFunction(seed * size + at, options))));
  }
  if (process.env.FUZZ_SECONDS) console.log(`${made} functions agreed, ${compared} of them by their values.`);
  expect(compared).toBeGreaterThan(0.6 * made);
}

onDevices(realDevices, (device) => {
  const [size, scales] = device === embedded ? [1, [1, 4, -2]] : [20, [1]];
  test("random functions", () => inBatches(COUNT, size, (all) => checkAsKernel(all, { scales })));

  test("random functions that end as integers, in a float32 kernel", () => {
    const options = { scales, float32: true };
    inBatches(COUNT / 5, size, (all) => checkAsKernel(all, options), options);
  });
});

// Twenty functions are too much code to be vectorised, and five are not.
onDevices(realDevices.slice(1), () => {
  test("random functions in vector lanes", () => inBatches(10, 5, checkAsKernel));
});

onDevices([embedded], () => {
  test("random functions, mapped", () => inBatches(COUNT, 1, ([fn]) => checkAsMap(fn)));

  test("random functions with barriers anywhere", () => {
    inBatches(COUNT / 2, 1, (all) => checkAsKernel(all, { range: { global: 37, local: 16 } }), { barriers: true });
  });
});
