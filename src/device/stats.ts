import { counters, type Stats } from "./counters.js";
import { discoveredDevices } from "./registry.js";

let unsettledDisposal = false;

/** An array was disposed while others that may since have been dropped still held its memory. */
export function noteDisposal(): void {
  unsettledDisposal = true;
}

/** The totals of launches, compiles and transfers since the process began, and the device memory that arrays hold. */
export function stats(): Stats {
  if (unsettledDisposal) for (const { pool } of discoveredDevices()) if (pool.inUse) pool.collect();
  unsettledDisposal = false;
  return { ...counters };
}
