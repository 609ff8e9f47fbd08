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
  // These are in ../legalise/, for languages and devices that lack a part of the IR.
  "callMaths", // maths.ts: our own formulas, as subroutines
  "emulateFloat64", // float64.ts: integer arithmetic on its bits
  "scalarise", // scalarise.ts: no vectors but those that are loaded and stored
  "tightenFloat32", // float32.ts: IEEE results from a device that rounds loosely and assumes that there is no NaN
  "inWords", // words.ts: only 32-bit types
  "deferExits", // barriers.ts: an item that fails or returns early still comes to the barriers
  "convergeAtBarriers", // barriers.ts: only branches that a compiler can see to be uniform lead around a barrier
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
