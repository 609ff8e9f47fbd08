// Random programs. FUZZ_SECONDS makes each kind go on for that long, from the seed FUZZ_SEED.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { EXHAUSTIVE, seeded, seeds } from "../support/common.js";
import { allDevices, bothTiers, buildsTapesSlowly, onDevices, openclDevices, realDevices } from "../support/devices.js";
import { checkRandomProgram } from "../support/random-programs.js";

const STEPS = [
  (x, y) => x.add(y),
  (x, y) => x.mul(y).sub(x),
  (x, y) => x.div(y.abs().add(0.3)),
  (x) => x.abs().sqrt().mul(1.7),
  (x) => x.tanh(),
  (x, y) => x.clip(-9, 9).exp().minimum(y),
  (x, y) => cl.where(x.gt(y), x.sin(), y.roll(3, { axis: 1 })),
  (x, y) => x.sub(y.max({ axis: 1, keepDims: true })),
];

/** One random formula, either as a single graph or with every step computed on its own. */
function formula(seed, inputs, fused) {
  const below = seeded(seed);
  const values = [...inputs];
  for (let step = 0; step < 6; step++) {
    const next = STEPS[below(STEPS.length)](values.at(-1), values[below(values.length)]);
    if (!fused) cl.submit(next);
    values.push(next);
  }
  return values.at(-1);
}

onDevices(allDevices, (device) => {
  const scale = device.kind === "embedded" ? 8 : 1;

  test("small programs agree with the model", () => {
    for (const seed of seeds(10 * scale)) checkRandomProgram(seed);
  });

  test("large programs agree with the model", EXHAUSTIVE, () => {
    for (const seed of seeds(device.kind === "embedded" ? 20 : 6)) checkRandomProgram(seed, { large: true });
  });

  test("fusing changes no bit of element-wise work, and sums only by rounding", () => {
    for (const seed of seeds(2 * scale)) {
      const below = seeded(seed);
      const options = { shape: [37, 53], dtype: seed % 2 ? "float32" : "float64" };
      const inputs = [0, 1].map(() =>
        cl.array(
          Array.from({ length: 37 * 53 }, () => below(2 ** 24) / 2 ** 22 - 2),
          options,
        ),
      );
      const [fused, unfused] = [true, false].map((whole) => formula(seed, inputs, whole));
      const sums = [formula(seed, inputs, true), unfused].map((a) => a.abs().sum().item());
      expect(cl.gatherSync(fused).data).toEqual(cl.gatherSync(unfused).data);
      expect(Math.abs(sums[0] - sums[1])).toBeLessThanOrEqual(sums[1] * 2 ** -22);
    }
  });
});

onDevices(openclDevices, (device) => {
  test("small programs agree with the model on the tape", () => {
    for (const seed of seeds(buildsTapesSlowly(device) ? 1 : 30)) checkRandomProgram(seed);
  });
});

onDevices(bothTiers, () => {
  test("long programs agree with the model", () => {
    for (const seed of seeds(10)) checkRandomProgram(seed, { steps: 150 });
  });

  test("programs that move between devices agree with the model", () => {
    for (const seed of seeds(15)) checkRandomProgram(seed, { devices: [...realDevices, "sequential"], steps: 25 });
  });
});
