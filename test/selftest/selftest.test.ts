// Every op on every dtype, by the checks of `clarray selftest`; and that those checks can fail.
import { expect, test } from "vitest";
import { ALL_DTYPES } from "../../src/core/dtype.js";
import * as cl from "../../src/index.js";
import { runChecks } from "../../src/selftest/check.js";
import { elementwiseChecks } from "../../src/selftest/elementwise.js";
import { testDType } from "../../src/selftest/selftest.js";
import { embedded, onDevices, realDevices } from "../support/devices.js";

onDevices(realDevices, (device) => {
  test.each(ALL_DTYPES.filter((dtype) => device.supports(dtype)))("every op is right on %s", async (dtype) => {
    const { checks, failures } = await testDType(dtype, device);
    expect(failures).toEqual([]);
    expect(checks).toBeGreaterThan(70);
  });

  test("whole powers of Gaussian integers are exact, with an array of exponents too", () => {
    const powers = cl.pow({ re: 1, im: 1 }, cl.array([2, 8, -4, 21], { dtype: "float32" }));
    expect(powers.real().abs().toArray()).toEqual([0, 16, 0.25, 1024]);
    expect(powers.imag().abs().toArray()).toEqual([2, 0, 0, 1024]);
  });
});

test.each([
  ["a small error", "exp", (right) => right.mul(1 + 2 ** -20), /exp is wrong in \d+ of \d+ cases: 0 gave 1.000000/],
  ["the sign of a zero", "neg", (right) => right.add(0), /0 gave 0, not -0/],
  ["a lost NaN", "sqrt", (right) => cl.where(right.isNaN(), 0, right), /gave 0, not NaN/],
  ["a wrong dtype", "abs", (right) => right.astype("float64"), /of float64, not \d+ of float32/],
  ["a wrong refusal", "floor", (right) => right.not(), /floor was refused/],
])("the self-test notices %s", async (_, name, spoil, report) => {
  const check = elementwiseChecks("float32", embedded).find((each) => each.name === name);
  expect(await runChecks([{ ...check, compute: () => spoil(check.compute()) }])).toEqual([
    expect.stringMatching(report),
  ]);
});
