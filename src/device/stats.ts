// `cl.stats`: the counters, once memory that is no longer held has been taken off them.
import { counters, type Stats } from "./counters.js";
import { discoveredDevices } from "./registry.js";

/** Cleared by the next full collection. */
let canary = new WeakRef({});

/** The totals of launches, compiles and transfers since the process began, and the device memory that arrays hold. */
export function stats(): Stats {
  if (!canary.deref()) {
    for (const { pool } of discoveredDevices()) if (pool.inUse) pool.sweep();
    canary = new WeakRef({});
  }
  return { ...counters };
}
