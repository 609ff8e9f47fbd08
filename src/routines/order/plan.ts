import type { RoutinePlan } from "../../graph/routine.js";
import { keyBytesOf, type Ordering } from "./keys.js";
import { mergesFor, planMergeSort } from "./merge-sort.js";
import { SHORT_ROW, stagesFor } from "./network.js";
import { longestOnCpu, planNetworkOnCpu } from "./network-cpu.js";
import { planRadixSort } from "./radix.js";
import { recordsOf } from "./records.js";

/** A CPU's costs for each element: of a network's stage for each key of a type, and of a radix pass. */
const CPU_COST = { stage: { int32: 1, float64: 2.6, int64: 3.6 } as Record<string, number>, pass: 60 };

export function planSort(plan: RoutinePlan, ordering: Ordering): void {
  const [{ shape, dtype }] = plan.inputs;
  const [, length] = shape;
  const records = recordsOf(plan, ordering);
  const passes = ordering.usedBytes ?? keyBytesOf(dtype).reduce((sum, bytes) => sum + bytes);
  if (plan.traits.schedule === "gpu") {
    const merges = mergesFor(plan, records, passes);
    if (merges) planMergeSort(plan, records, merges);
    else planRadixSort(plan, ordering);
    return;
  }
  const stageCost = records.types.reduce((sum, type) => sum + CPU_COST.stage[type], 0);
  const isQuicker = length <= longestOnCpu(records) && stagesFor(length) * stageCost < passes * CPU_COST.pass;
  if (length <= SHORT_ROW || isQuicker) planNetworkOnCpu(plan, records);
  else planRadixSort(plan, ordering);
}
