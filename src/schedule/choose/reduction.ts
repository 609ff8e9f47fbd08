// Decides how a long reduction is spread over a device: which way its lanes run, and whether it is split in two.

import { CPU_CHAINS, SHORT_LENGTH } from "../../codegen/fixed-order.js";
import { MAX_TASKS, TASK_WORK } from "../../codegen/launch.js";
import { roundUp } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import { isSeenThrough, SHORT_FOLD } from "../../graph/grain.js";
import type { ReduceRule } from "../../graph/rule.js";
import { Index, type IndexVariable, newVariable } from "../../graph/symbolic.js";
import { MAX_LANES } from "../../ir/kernel.js";
import { isLargeAndRounds, readsTable, type ScheduleNode, variablesOf } from "../node.js";
import { type Load, loadsBehind } from "./loads.js";
import { needsOwnLanes, ownLanesOf } from "./order.js";
import { CACHED_ELEMENTS, CPU, GPU, gpuUnitsOf, REDUCTION } from "./tuning.js";

/** "along": lanes, and on a GPU several items, share one result. "across": each lane has a result of its own. */
export type Direction = "along" | "across";

export interface Spread {
  readonly direction: Direction;
  /** If there are too few results to keep the device busy: how many positions go into each partial result. */
  readonly chunk?: number;
  /** For the column sums of a narrow array: how many partial results, of which row `i` goes into `i % interleave`. */
  readonly interleave?: number;
  /** For "across": each lane adds its row in the order in which this many lanes along it would. */
  readonly chains?: number;
}

export const isSplit = ({ chunk, interleave }: Spread, { length }: ReduceRule): boolean =>
  interleave !== undefined || (chunk !== undefined && chunk < length);

/** Whether `rows` independent loops of `length` keep the device busy enough. */
export function fillsDevice(traits: Traits, direction: Direction, rows: number, length: number): boolean {
  if (traits.schedule === "cpu")
    return rows * length <= TASK_WORK || rows >= CPU.rows * (direction === "along" ? 1 : REDUCTION.acrossResults);
  return direction === "along"
    ? rows >= gpuUnitsOf(traits) * GPU.perUnit.groups || length <= GPU.shortRow.team
    : rows >= gpuUnitsOf(traits) * GPU.perUnit.items || length <= GPU.shortRow.alone;
}

/** Whether the bulk of the memory is contiguous along the folded positions, across the results, or both in one run. */
function layoutOf(node: ScheduleNode, rule: ReduceRule): { along: boolean; across: boolean; packed: boolean } {
  const [axes, position] = [variablesOf(node.shape), newVariable(0, rule.length - 1)];
  const reads = rule.reads(axes.map(Index.of), Index.of(position));
  const reader = readsTable(node) ? "table" : "rows";
  const bulkOf = (asIfStored: boolean): Load[] =>
    loadsBehind(
      reads.map(({ input, at }) => ({ node: node.inputs[input], at })),
      (each) => asIfStored && !each.isView && !isSeenThrough(each.grain, reader),
    ).filter(({ size }) => 4 * size >= node.size * rule.length);
  const own = bulkOf(isLargeAndRounds(rule));
  // With no memory to follow, it goes the way that a sum would, so that the two can share a kernel.
  const followsSums = own.length === 0 && !rule.fixedOrder && node.inputs.every(({ grain }) => grain === "rows");
  const bulk = followsSums ? bulkOf(true) : own;
  const runsWith = (variable: IndexVariable | undefined, longestStep: number): boolean =>
    bulk.some((load) => {
      const step = variable ? Math.abs(load.position.stride(variable)) : 0;
      return step >= 1 && step <= longestStep;
    });
  const lastAxis = axes.findLast(({ max }) => max > 0);
  const across = runsWith(lastAxis, 2) && node.size >= REDUCTION.acrossResults;
  const packed = runsWith(lastAxis, 1) && bulk.every((load) => load.position.stride(position) === node.size);
  return { along: runsWith(position, across ? 1 : 16), across, packed };
}

export function spreadOf(traits: Traits, node: ScheduleNode, rule: ReduceRule): Spread {
  const { length } = rule;
  const rows = node.size;
  const layout = layoutOf(node, rule);
  const fills = (direction: Direction): boolean => fillsDevice(traits, direction, rows, length);
  const cached = rows * length <= CACHED_ELEMENTS;
  const parts = (count: number, step: number): number => roundUp(length / count, step);

  if (rule.fixedOrder) {
    const alone =
      traits.schedule === "gpu"
        ? length <= SHORT_LENGTH
        : rows >= CPU_CHAINS && (layout.along ? length < CPU.alongLength : layout.across || fills("across"));
    return { direction: alone ? "across" : "along" };
  }
  const isBound = isLargeAndRounds(rule);
  // These may also be computed where they are read, and must add there as they do here.
  const isShortOverPairs = readsTable(node) && length <= SHORT_FOLD && !layout.along && !layout.across;
  if (isBound && (!node.isLongReduction || isShortOverPairs)) return { direction: "across" };
  const { belowColumns, fromElements, width } = REDUCTION.interleave;
  if (layout.packed && rows < belowColumns && rows % MAX_LANES !== 0 && rows * length >= fromElements) {
    return { direction: "across", interleave: roundUp(width / rows, MAX_LANES) };
  }
  // A reduction of reductions, as in a search for the nearest point, does best with one outer result in each lane.
  const inner = node.inputs[0].reduction;
  const nests =
    (!isBound || readsTable(node)) &&
    inner?.size === rows * length &&
    inner.isLongReduction &&
    inner.fitsRegisters &&
    fills("across");
  if (traits.schedule === "gpu") {
    const units = GPU.oversubscription * gpuUnitsOf(traits);
    const [items, groups] = [units * GPU.perUnit.items, units * GPU.perUnit.groups];
    const waitsForMemory = layout.across && !nests && rows < items && length > 2 * GPU.shortRow.alone;
    if ((!layout.along || nests) && !cached && !waitsForMemory && fills("across")) return { direction: "across" };
    if (!layout.along && layout.across && rows * length > GPU.splitAcrossFrom) {
      return { direction: "across", chunk: parts(Math.ceil(items / rows), GPU.chunk.across) };
    }
    if (fills("along")) return { direction: "along" };
    return { direction: "along", chunk: parts(Math.ceil(groups / rows), GPU.chunk.along) };
  }
  const acrossIsBetter = layout.along && !nests ? length < CPU.alongLength : layout.across || fills("across");
  if (rows >= REDUCTION.acrossResults && acrossIsBetter) {
    const streams = layout.across && !nests && !cached && length > 2 * CPU.prefetchedRows;
    return streams ? { direction: "across", chunk: CPU.prefetchedRows } : { direction: "across" };
  }
  if (!fills("along")) return { direction: "along", chunk: parts(MAX_TASKS / rows, CPU.chunk) };
  // Distances that are still to be computed do best with a point in each lane, and stored ones with lanes along the row.
  const chains = ownLanesOf(traits, node);
  const findsDistances = node.inputs[0].grain === "pairs" && inner?.size === rows * length;
  const keepsItsOrder = needsOwnLanes(node) && length < CPU.streams.fromVectors * chains;
  return findsDistances && keepsItsOrder && fills("across") && rows >= REDUCTION.acrossResults
    ? { direction: "across", chains }
    : { direction: "along" };
}
