// Launch shapes: how work is dealt out to the groups of a GPU or the tasks of a CPU, which are groups of one item.

import { bytesOf, type DType, isComplex } from "../core/dtype.js";
import { powerOfTwoBelow, roundUp } from "../core/shape.js";
import type { Traits } from "../device/backend.js";
import type { KernelWriter, RoutineKernel, RoutinePlan } from "../graph/routine.js";
import { MAX_LANES } from "../ir/kernel.js";
import type { Value } from "../ir/value.js";

/** Smaller groups are more for a GPU to start, and larger ones leave each item fewer registers. */
const GROUP_SIZE = 256;
/** The least cost of a task: enough to hide that of handing it to a thread. */
export const TASK_WORK = 2 ** 17;
/** Enough to keep many threads evenly busy. It is not the thread count, since the bits of a sum follow from its tasks. */
export const MAX_TASKS = 256;
/** Smaller kernels are generic, which saves compiles. Larger ones get a variant for their short axes and alignment. */
const SPECIALISED_SIZE = 2 ** 15;

export const isSpecialised = (largestSize: number): boolean => largestSize >= SPECIALISED_SIZE;

/** `wanted` is a power of two. */
export const groupSizeFor = ({ schedule, maxGroupSize }: Traits, wanted = GROUP_SIZE): number =>
  schedule === "cpu" ? 1 : Math.min(wanted, powerOfTwoBelow(maxGroupSize));

/** The lanes that fill `registers` vector registers, or on a GPU one load, with the widest of `dtypes`. */
export function lanesFor(traits: Traits, dtypes: readonly DType[], registers = 2): number {
  const widest = Math.max(1, ...dtypes.map(bytesOf));
  const lanes = ((traits.schedule === "gpu" ? 1 : registers) * traits.vectorBytes) / widest;
  // Complex elements are loaded as twice the lanes.
  return Math.max(1, Math.min(lanes, dtypes.some(isComplex) ? MAX_LANES / 2 : MAX_LANES));
}

/** Splits `count` positions between tasks, at multiples of `alignment`. Gives their number, and the running task's span. */
export function splitRange(
  writer: KernelWriter,
  count: number,
  work: number,
  alignment: number,
): { groups: number; span: Value[] } {
  const tasks = Math.max(1, Math.min(MAX_TASKS, Math.floor(work / TASK_WORK)));
  const share = roundUp(count / tasks, alignment);
  const [perTask, total] = writer.sizes(share, count);
  const start = writer.b.groupId().cast(writer.indexType).times(perTask);
  return { groups: Math.ceil(count / share), span: [start, start.plus(perTask).min(total)] };
}

/** Independent pieces of work that are larger than an element, such as rows or butterflies. */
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
  { name, count, work, maxGroupSize }: Units,
  body: (k: RoutineKernel, unit: Value) => void,
): void {
  const groupSize = groupSizeFor(plan.traits, maxGroupSize);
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
