// `cl.stats`: the counters, once memory that is no longer held has been taken off them.
import { counters, type Stats } from "./counters.js";
import { discoveredDevices } from "./registry.js";

let unsettledDisposal = false;
/** Cleared by the next full collection. */
let canary = new WeakRef({});

/** An array was disposed while others that may since have been dropped still held its memory. */
export function noteDisposal(): void {
  unsettledDisposal = true;
}

/** The totals of launches, compiles and transfers since the process began, and the device memory that arrays hold. */
export function stats(): Stats {
  if (unsettledDisposal || !canary.deref()) {
    for (const { pool } of discoveredDevices()) if (pool.inUse) pool[unsettledDisposal ? "collect" : "sweep"]();
    canary = new WeakRef({});
    unsettledDisposal = false;
  }
  return { ...counters };
}
