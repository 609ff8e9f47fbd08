// Sorts on a GPU by a network for each tile, and then by rounds of merges.
import { roundUp } from "../../core/shape.js";
import type { RoutinePlan } from "../../graph/routine.js";
import { type Merge, othersIn, planMerge, SEARCHES_AT_ONCE } from "./merge.js";
import { SHORT_ROW, stagesFor } from "./network.js";
import { planNetworkOnGpu, type RecordWriter, tileFor } from "./network-gpu.js";
import { suitsGpuRadix } from "./radix-gpu.js";
import { MAX_RECORDS, type Records, recordBytesOf } from "./records.js";

/**
 * A GPU's costs, in steps of a bisection, which take an H100 about half a picosecond each. Those of a stage and of a
 * radix pass are for each four bytes of a record. A pass takes about four launches.
 */
const GPU_COST = { launch: 14e6, stage: 0.5, pass: 16 };
const WAYS = [4, 8, 16, 32];

function mergesFrom(run: number, ways: number, length: number): Merge[] {
  return run < length ? [{ run, ways }, ...mergesFrom(run * ways, ways, length)] : [];
}

/** The quickest merges, or undefined if radix passes would be quicker. */
export function mergesFor(plan: RoutinePlan, records: Records, passes: number): Merge[] | undefined {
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

export function planMergeSort(plan: RoutinePlan, records: Records, merges: readonly Merge[]): void {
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
