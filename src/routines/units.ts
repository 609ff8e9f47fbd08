// Launches a kernel over independent units of work that are larger than an element, such as rows or butterflies.
import type { RoutineKernel, RoutinePlan } from "../graph/routine.js";
import type { Value } from "../ir/value.js";
import { splitRange } from "../schedule/loops/cpu.js";
import { groupSizeFor } from "../schedule/loops/gpu.js";

export interface Units {
  readonly name: string;
  readonly count: number;
  /** In additions, over all units. */
  readonly work: number;
  /** On a GPU. Smaller groups spread a few long units over more of it. */
  readonly maxGroupSize?: number;
}

/** On a GPU each item takes one unit, and on a CPU each task a run of them. */
export function forEachUnit(
  plan: RoutinePlan,
  { name, count, work, maxGroupSize = Infinity }: Units,
  body: (k: RoutineKernel, unit: Value) => void,
): void {
  const groupSize = plan.traits.schedule === "gpu" ? Math.min(groupSizeFor(plan.traits), maxGroupSize) : 1;
  let groups = Math.ceil(count / groupSize);
  const launch = plan.kernel(name, groupSize, (k) => {
    if (plan.traits.schedule === "gpu") {
      const unit = k.b.globalId(0, k.indexType);
      k.b.if(unit.lt(k.sizes(count)[0]), () => body(k, unit));
      return;
    }
    const split = splitRange(k, count, work, 1);
    groups = split.groups;
    k.b.for(split.span[0], split.span[1], 1, (unit) => body(k, unit));
  });
  launch(groups);
}
