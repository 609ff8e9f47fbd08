// Launches a kernel over independent units of work that are larger than an element, such as rows or butterflies.

import { bytesOf, type DType, isComplex } from "../core/dtype.js";
import { powerOfTwoBelow, roundUp } from "../core/rounding.js";
import type { Traits } from "../device/backend.js";
import type { KernelWriter, RoutineKernel, RoutinePlan } from "../graph/routine.js";
import { MAX_LANES } from "../ir/kernel.js";
import type { Value } from "../ir/value.js";

const GROUP_SIZE = 256;
const TASK_WORK = 2 ** 17;
export const MAX_TASKS = 256;
const SPECIALISED_SIZE = 2 ** 15;

export const isSpecialised = (largestSize: number): boolean => largestSize >= SPECIALISED_SIZE;

export const groupSizeFor = ({ maxGroupSize }: Traits): number => Math.min(GROUP_SIZE, powerOfTwoBelow(maxGroupSize));

/** The lanes that fill `registers` vector registers, or on a GPU one load, with the widest of `dtypes`. */
export function lanesFor(traits: Traits, dtypes: readonly DType[], registers = 2): number {
  const widest = Math.max(1, ...dtypes.map(bytesOf));
  const lanes = ((traits.schedule === "gpu" ? 1 : registers) * traits.vectorBytes) / widest;
  // Complex elements are loaded as twice the lanes.
  return Math.max(1, Math.min(lanes, dtypes.some(isComplex) ? MAX_LANES / 2 : MAX_LANES));
}

/** Splits `count` positions between tasks, and gives this task's range. */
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
