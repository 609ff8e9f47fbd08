// Chooses how to sort the rows of a matrix: by a network, which a GPU may follow with merges, or by radix passes.
import { powerOfTwoAbove, roundUp } from "../../core/shape.js";
import type { RoutinePlan } from "../../graph/routine.js";
import { keyBytesOf, type Ordering } from "./keys.js";
import { type Merge, othersIn, planMerge, SEARCHES_AT_ONCE } from "./merge.js";
import { longestOnCpu, planNetworkOnCpu } from "./network-cpu.js";
import { planNetworkOnGpu, type RecordWriter, tileFor } from "./network-gpu.js";
import { planRadixSort } from "./radix.js";
import { suitsGpuRadix } from "./radix-gpu.js";
import { MAX_RECORDS, type Records, recordBytesOf, recordsOf } from "./records.js";

/** Rows up to this length always go through a network, which reads and writes each element once. */
export const SHORT_ROW = 1024;

/** A CPU's costs for each element: of a network's stage for each key of a type, and of a radix pass. */
const CPU_COST = { stage: { int32: 1, float64: 2.6, int64: 3.6 } as Record<string, number>, pass: 60 };
/**
 * A GPU's costs, in steps of a bisection, which take an H100 about half a picosecond each. Those of a stage and of a
 * radix pass are for each four bytes of a record. A pass takes about four launches.
 */
const GPU_COST = { launch: 14e6, stage: 0.5, pass: 16 };
const WAYS = [4, 8, 16, 32];

function stagesFor(length: number): number {
  const bits = Math.log2(powerOfTwoAbove(length));
  return (bits * (bits + 1)) / 2;
}

function mergesFrom(run: number, ways: number, length: number): Merge[] {
  return run < length ? [{ run, ways }, ...mergesFrom(run * ways, ways, length)] : [];
}

/** The quickest merges, or undefined if radix passes would be quicker. */
function mergesFor(plan: RoutinePlan, records: Records, passes: number): Merge[] | undefined {
  const [rows, length] = plan.inputs[0].shape;
  const [tile, words] = [tileFor(plan, records), (rows * length * recordBytesOf(records)) / 4];
  const stepsOf = (merge: Merge): number => {
    const others = othersIn(merge, length);
    return (others > 1 ? roundUp(others, SEARCHES_AT_ONCE) : 1) * (Math.log2(merge.run) + 1);
  };
  const costOf = (merges: Merge[]): number =>
    merges.reduce(
      (sum, merge) => sum + GPU_COST.launch + words * stepsOf(merge),
      GPU_COST.launch + words * GPU_COST.stage * stagesFor(tile),
    );
  const [best] = WAYS.map((ways) => mergesFrom(tile, ways, length)).sort((x, y) => costOf(x) - costOf(y));
  const isQuicker =
    !suitsGpuRadix(plan.traits) || costOf(best) < passes * (4 * GPU_COST.launch + words * GPU_COST.pass);
  return length <= Math.max(tile, SHORT_ROW) || (isQuicker && length <= MAX_RECORDS) ? best : undefined;
}

function planMergeSort(plan: RoutinePlan, records: Records, merges: readonly Merge[]): void {
  const [{ shape }] = plan.inputs;
  const runs = merges.map(() => records.types.map((dtype) => plan.temporary({ shape, dtype })));
  const writerOf =
    (round: number): RecordWriter =>
    (k, row, position, record) => {
      if (round === merges.length) k.write([row, position], records.result(k, row, record));
      else for (const [key, slot] of runs[round].entries()) k.store(slot, [row, position], [record[key]]);
    };
  planNetworkOnGpu(plan, records, writerOf(0));
  for (const [round, merge] of merges.entries()) planMerge(plan, runs[round], merge, writerOf(round + 1));
}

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
