// Every operation on one dtype and device, against the reference. `clarray selftest` and the test suite both run this.
import type { DType } from "../core/dtype.js";
import { Device } from "../device/device.js";
import * as cl from "../index.js";
import { runChecks } from "./check.js";
import { elementwiseChecks } from "./elementwise.js";
import { reductionChecks } from "./reductions.js";

interface Outcome {
  readonly checks: number;
  /** A line for each check that failed. */
  readonly failures: readonly string[];
}

function testTier(dtype: DType, device: Device, tier: string): Promise<Outcome> {
  return cl.scope(async () => {
    const checks = [...elementwiseChecks(dtype, device), ...reductionChecks(dtype, device)];
    return { checks: checks.length, failures: (await runChecks(checks)).map((line) => `${tier}: ${line}`) };
  });
}

/** The operands are small, so they reach the device's own kernels only on a twin of it that fuses everything. */
export async function testDType(dtype: DType, device: Device): Promise<Outcome> {
  const fusing = new Device(device.backend, { ...device.traits, fusesAll: true });
  const [first, fused] = [await testTier(dtype, device, "interpreted"), await testTier(dtype, fusing, "fused")];
  return { checks: first.checks + fused.checks, failures: [...first.failures, ...fused.failures] };
}
