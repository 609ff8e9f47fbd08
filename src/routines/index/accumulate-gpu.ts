// Accumulates with atomics, into a copy of the target in each group's local memory where that fits.
import { forEachUnit, groupSizeFor } from "../../codegen/launch.js";
import { bytesOf, partCount, partOf } from "../../core/dtype.js";
import { localBudget, type Traits } from "../../device/backend.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import { unflatten } from "../../graph/symbolic.js";
import { atomicAccumulate } from "../../ir/atomics.js";
import type { Memory } from "../../ir/kernel.js";
import type { Value } from "../../ir/value.js";
import { type Accumulation, withRow } from "./accumulation.js";

/** A group's copy has one of these sizes, in bytes of local memory. */
const LOCAL_SIZES = [2 ** 12, 2 ** 15];

export const localSizeFor = (traits: Traits, bytes: number): number | undefined =>
  LOCAL_SIZES.map((size) => Math.min(size, localBudget(traits.localMemoryBytes))).find((size) => size >= bytes);

export function addAtomically(plan: RoutinePlan, job: Accumulation): void {
  const { traits } = plan;
  const result = plan.result();
  const [copies, length, width] = result.shape;
  const [count] = plan.inputs[1].shape;
  const parts = partCount(result.dtype);
  const addValue = (k: RoutineKernel, memory: Memory, position: Value): void => {
    const [source, column] = unflatten(k.index(position, count * width), [count, width]);
    withRow(k, job, source, (row) => {
      const first = row.times(k.sizes(width)[0]).plus(k.valueAt(column)).times(parts);
      for (const [part, value] of k.read(2, [source, column]).entries())
        atomicAccumulate(k.b, traits, memory, first.plus(part), value);
    });
  };
  const localBytes = localSizeFor(traits, length * width * bytesOf(result.dtype));
  if (copies === 1 || !localBytes) {
    const units = { name: job.name, count: count * width, work: 0 };
    forEachUnit(plan, units, (k, position) => addValue(k, k.memory(result, "write"), position));
    return;
  }
  const groupSize = groupSizeFor(traits);
  plan.kernel(job.name, groupSize, (k) => {
    const { b, indexType } = k;
    const type = partOf(result.dtype);
    const [memory, own] = [k.memory(result, "write"), b.scratch("local", type, localBytes / bytesOf(type))];
    const [size, end, stride] = k.sizes(length * width * parts, count * width, copies * groupSize);
    const [item, first] = [b.localId().cast(indexType), b.groupId().cast(indexType).times(size)];
    b.for(item, size, groupSize, (position) => b.store(own, position, b.load(memory, first.plus(position))));
    b.barrier();
    b.for(b.globalId(0, indexType), end, stride, (position) => addValue(k, own, position));
    b.barrier();
    b.for(item, size, groupSize, (position) => b.store(memory, first.plus(position), b.load(own, position)));
  })(copies);
}
