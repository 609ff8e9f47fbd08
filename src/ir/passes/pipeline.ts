// The passes that fit a kernel to a device, in the one order in which they run.
import { DEBUG, logDebug } from "../../core/debug.js";
import { describe } from "../describe.js";
import type { Kernel } from "../kernel.js";

const PASS_ORDER = [
  // A user's kernel gets one of the first three, which map its items to the device, and then the next two.
  "inThreads", // threads.ts: on a GPU, an item or a short vector of them for each thread
  "inTiles", // tasks.ts: on a CPU, a loop over a tile of items for each task, in vector lanes where that pays
  "serialise", // serialise.ts: on a CPU, a loop over a group's items between each two barriers
  "addStopChecks", // stop-checks.ts: a way out of loops that may never end
  "lowerAtomics", // lower-atomics.ts: the atomics that the device has
  // A back end runs those that it needs of the rest, on every kernel.
  "expandMaths", // ../maths/expand.ts: our own formulas in place of calls of `exp` and the like
  "pairLanes", // the OpenCL back end: two narrow integers to an instruction
  "shareGuards", // the OpenCL back end: one range test for a vector's square roots or reciprocals
] as const;

export type Pass = (kernel: Kernel) => Kernel;

/** The passes to run. The others are skipped. */
export type Passes = Partial<Record<(typeof PASS_ORDER)[number], Pass>>;

export function runPasses(kernel: Kernel, passes: Passes): Kernel {
  if (DEBUG.passes) logDebug(`IR before passes\n${describe(kernel)}`);
  return PASS_ORDER.reduce((before, name) => {
    const after = passes[name]?.(before);
    if (after && DEBUG.passes) logDebug(`IR after ${name}${after === before ? ": no change" : `\n${describe(after)}`}`);
    return after ?? before;
  }, kernel);
}
