// Random loops that cross between the tiers. FUZZ_SECONDS makes each kind go on for that long, from the seed FUZZ_SEED.
import { test } from "vitest";
import { EXHAUSTIVE, seeds, withGpuSchedule } from "../support/common.js";
import { buildsTapesSlowly, embedded, fusedEmbedded, onDevices, openclDevices } from "../support/devices.js";
import { checkRandomLoop } from "../support/random-loops.js";

onDevices([embedded], () => {
  test("loops agree with the model", async () => {
    for (const seed of seeds(40)) await checkRandomLoop(seed);
  });

  test("so do loops that are too long to stay pending", EXHAUSTIVE, async () => {
    const shapes = [
      [9, 7],
      [130, 131],
    ];
    for (const seed of seeds(10)) await checkRandomLoop(seed, { turns: 400, shapes });
  });

  test("and loops on arrays that are fused at once", EXHAUSTIVE, async () => {
    for (const seed of seeds(6)) await checkRandomLoop(seed, { turns: 4, shapes: [[730, 721]] });
  });
});

onDevices([fusedEmbedded, withGpuSchedule(embedded), ...openclDevices], (device) => {
  test("loops agree with the model", async () => {
    for (const seed of seeds(buildsTapesSlowly(device) ? 1 : 8)) await checkRandomLoop(seed);
  });
});
