// What a loop logs must not keep each step's arrays alive.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { embedded } from "../support/devices.js";

test("one element of each step of a small state holds on to few of the states", () => {
  const [steps, size] = [12_000, 1500];
  const before = cl.stats().bytesInUse;
  const log = [];
  let state = cl.zeros([size], { device: embedded });
  for (let step = 0; step < steps; step++) {
    using last = state;
    state = last.add(1);
    log.push(state.get(7));
    cl.submit(state);
  }
  expect(cl.stats().bytesInUse - before).toBeLessThan((8 * size * steps) / 4);
  expect([0, 5000, steps - 1].map((step) => log[step].item())).toEqual([1, 5001, steps]);
});
