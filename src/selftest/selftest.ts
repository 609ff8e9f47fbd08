// Every operation on one dtype and device, against the reference. `clarray selftest` and the test suite both run this.
import type { DType } from "../core/dtype.js";
import * as cl from "../index.js";
import { runChecks } from "./check.js";
import { elementwiseChecks } from "./elementwise.js";
import { reductionChecks } from "./reductions.js";

/** Gives the number of checks, and a line for each that failed. */
export function testDType(dtype: DType, device: cl.Device): Promise<{ checks: number; failures: string[] }> {
  return cl.scope(async () => {
    const checks = [...elementwiseChecks(dtype, device), ...reductionChecks(dtype, device)].filter(
      ({ outcome }) => !outcome || device.supports(outcome.dtype),
    );
    return { checks: checks.length, failures: await runChecks(checks) };
  });
}
