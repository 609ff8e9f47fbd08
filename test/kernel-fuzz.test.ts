// Random functions against JavaScript. FUZZ_FUNCTIONS sets how many, and FUZZ_SEED the first seed.
import { expect, test } from "vitest";
import { embedded, onDevices, realDevices } from "./support/devices.js";
import { checkAsKernel, checkAsMap, randomFunction } from "./support/random-functions.js";

const COUNT = Number(process.env.FUZZ_FUNCTIONS ?? 200);
const FIRST = Number(process.env.FUZZ_SEED ?? 0);
const TIMEOUT_MS = 1500 * COUNT;

/** Checks `count` functions, `size` at a time. Most must give values, or the comparison would show little. */
function inBatches(count, size, check, barriers = false) {
  let compared = 0;
  for (let first = FIRST; first < FIRST + count; first += size) {
    compared += Number(check(Array.from({ length: size }, (_, at) => randomFunction(first + at, barriers))));
  }
  if (process.env.FUZZ_FUNCTIONS) console.log(`${count} functions agreed, ${compared} of them by their values.`);
  expect(compared).toBeGreaterThan(0.6 * count);
}

onDevices(realDevices, (device) => {
  const [size, scales] = device === embedded ? [1, [1, 4, -2]] : [20, [1]];
  test("random functions", { timeout: TIMEOUT_MS }, () =>
    inBatches(COUNT, size, (all) => checkAsKernel(all, { scales })),
  );
});

// Twenty functions are too much code to be vectorised, and five are not.
onDevices(realDevices.slice(1), () => {
  test("random functions in vector lanes", () => inBatches(10, 5, checkAsKernel));
});

onDevices([embedded], () => {
  test("random functions, mapped", { timeout: TIMEOUT_MS }, () => inBatches(COUNT, 1, ([fn]) => checkAsMap(fn)));

  test("random functions with barriers anywhere", { timeout: TIMEOUT_MS }, () => {
    inBatches(COUNT / 2, 1, (all) => checkAsKernel(all, { range: { global: 37, local: 16 } }), true);
  });
});
