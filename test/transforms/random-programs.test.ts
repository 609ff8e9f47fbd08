// The derivatives of random programs against finite differences, and `vmap` against a loop. FUZZ_SECONDS makes each kind
// go on for that long, from the seed FUZZ_SEED.
import { test } from "vitest";
import * as cl from "../../src/index.js";
import { EXHAUSTIVE, seeds } from "../support/common.js";
import { firstOrder, secondOrder } from "../support/derivatives.js";
import { embedded, fusedEmbedded, onDevices } from "../support/devices.js";
import { randomCase } from "../support/random-derivatives.js";

const checking = (prepare, count, steps) => () => {
  for (const seed of seeds(count)) {
    const { sample, describe } = randomCase(seed, steps);
    try {
      const { arrays, check } = prepare(sample);
      check(cl.gatherSync(arrays));
    } catch (cause) {
      throw new Error(`Program ${seed}: ${cause.message}\n${describe()}`, { cause });
    }
  }
};

onDevices([embedded], () => {
  test("jvp, vjp and vmap", EXHAUSTIVE, checking(firstOrder, 12, 10));
  test("transforms of transforms", EXHAUSTIVE, checking(secondOrder, 8, 6));
});

onDevices([fusedEmbedded], () => test("jvp, vjp and vmap", EXHAUSTIVE, checking(firstOrder, 4, 8)));
