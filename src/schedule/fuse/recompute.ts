// Whether a node is better computed wherever it is read, or once into a buffer.
import { bytesOf } from "../../core/dtype.js";
import { sizeOf } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import { type Bound, Index, keyOf } from "../../graph/symbolic.js";
import { loadsBehind } from "../choose/loads.js";
import type { Access, FusionGroup } from "../group.js";
import { type ScheduleNode, variablesOf } from "../node.js";

/** Storing an element and loading it again costs about this many additions. */
export const ROUND_TRIP_COST = 12;
const GPU_ROUND_TRIP_COST = 48;
/** A load and an operation or two, which is worth repeating any number of times. */
const TRIVIAL_COST = 3;
/** Bounds the copies of one node's code. */
const MAX_COPIED_COST = 600;
/** A table of pairs is too large to store for the sake of less code, when a vector's components each read their own part. */
export const MAX_COMPONENTS = 4;
/** The passes over a row read it from the cache, so a few more of them beat a second kernel. */
const MAX_ROW_PASSES = 4;
/** What follows a reduction is done once a row, if it is no more than this. */
const MAX_ROW_RESULT_COST = 100;
/** An array this large that is made from next to nothing, as random numbers are, is made again rather than stored. */
const HUGE_BYTES = 2 ** 27;
const MAX_REMAKES = 4;
/** Reshapes of transposes of reshapes can grow an index without end. */
const MAX_INDEX_TEXT = 1500;

function copiesByGroup(accesses: readonly Access[]): Map<FusionGroup, number> {
  const copies = new Map<FusionGroup, number>();
  for (const { group } of accesses) copies.set(group, (copies.get(group) ?? 0) + 1);
  return copies;
}

/** About how often all the bounds hold, and how often they don't. */
export function sharesOf(bounds: readonly Bound[]): readonly [number, number] {
  const inside = bounds.reduce((share, { index: { min, max }, low, high }) => {
    return (share * Math.max(0, Math.min(high, max) - Math.max(low, min) + 1)) / (max - min + 1);
  }, 1);
  return [inside, 1 - inside];
}

/** How many times each element would be computed. Branches that read the same element exclude each other. */
function repeatsOf(node: ScheduleNode, accesses: readonly Access[]): number {
  const rarestFirst = accesses.toSorted((a, b) => a.count - b.count);
  const counts = new Map(rarestFirst.map(({ at, group, count }) => [`${keyOf(group.at)} ${keyOf(at)}`, count]));
  return [...counts.values()].reduce((sum, count) => sum + count, 0) / node.size;
}

const hasInnerAxes = ({ rows, shape }: FusionGroup): boolean =>
  rows !== undefined && sizeOf(rows.axes.map((axis) => shape[axis])) < sizeOf(shape);

/** A view passes the question on to its input, unless storing all of that would be far more work than its readers do. */
function leavesItToInput({ size, inputs: [input] }: ScheduleNode, accesses: readonly Access[]): boolean {
  if (!input.rule) return true;
  const reads = input.size <= input.sourceSize ? accesses.reduce((most, { count }) => Math.max(most, count), 0) : 0;
  return 2 * Math.max(size, reads) > input.size && accesses.length <= MAX_COPIED_COST;
}

/** Why a node needs a buffer, or undefined if it doesn't. */
export function reasonToStore(
  traits: Traits,
  node: ScheduleNode,
  accesses: readonly Access[],
  oncePerRow: () => boolean,
): string | undefined {
  const copies = copiesByGroup(accesses);
  if ([...copies].some(([group, count]) => !group.hasRoomFor(node, count))) return "the next kernel is full";
  if (accesses.some(({ at }) => keyOf(at).length > MAX_INDEX_TEXT)) return "its index is too involved";
  if (node.isView && leavesItToInput(node, accesses)) return undefined;
  const isBulky = accesses.length > 1 && accesses.length * node.cost > MAX_COPIED_COST;
  if (isBulky && !isSharedByPasses(node, accesses) && !isReadByComponents(node, accesses))
    return "it is read in many places";
  if (node.cost <= TRIVIAL_COST) return undefined;
  const repeats = repeatsOf(node, accesses);
  // A stored array fails as a whole, so a part of one that may fail is computed again instead.
  const mayKeep = node.computedBefore && (repeats >= 1 || !node.fallible);
  // One that is larger than its sources is a broadcast, which must not be built just because it might be read again.
  if (mayKeep && node.cost > ROUND_TRIP_COST && node.size <= node.sourceSize) {
    node.wanted = true;
    return "it was computed before";
  }
  if (node.size * bytesOf(node.dtype) >= HUGE_BYTES && node.sourceSize <= 1 && repeats <= MAX_REMAKES) return undefined;
  if (node.cost * (repeats - 1) <= ROUND_TRIP_COST || repeats <= 1.1 || isSharedByPasses(node, accesses))
    return undefined;
  if (traits.schedule === "gpu" && copies.size === accesses.length && isCheaperTwice(node, repeats)) return undefined;
  return node.cost <= MAX_ROW_RESULT_COST && oncePerRow() ? undefined : "it is read many times";
}

/** Whether two GPU kernels that each compute a node move less memory, and have the time to spare. */
function isCheaperTwice(node: ScheduleNode, repeats: number): boolean {
  if (Math.round(repeats) > 2 || node.cost > GPU_ROUND_TRIP_COST) return false;
  const loads = loadsBehind([{ node, at: variablesOf(node.shape).map(Index.of) }]);
  return loads.reduce((sum, { size }) => sum + size, 0) < 3 * node.size;
}

const isReadByComponents = (node: ScheduleNode, accesses: readonly Access[]): boolean =>
  node.isTableOfPairs && accesses.length <= MAX_COMPONENTS && repeatsOf(node, accesses) <= 1;

function isSharedByPasses(node: ScheduleNode, accesses: readonly Access[]): boolean {
  const { group } = accesses[0];
  if (!group.rows || accesses.length > MAX_ROW_PASSES) return false;
  const passes = group.rows.passes.length + Number(hasInnerAxes(group));
  return accesses.length <= passes && accesses.every((access) => access.group === group && access.count <= node.size);
}

/** Whether the first pass over a row should keep the node's elements for the later ones. */
export function worthRowCache(node: ScheduleNode, accesses: readonly Access[]): boolean {
  return (
    accesses.length > 1 &&
    !node.isView &&
    node.cost > ROUND_TRIP_COST &&
    bytesOf(node.dtype) <= 8 &&
    isSharedByPasses(node, accesses) &&
    accesses.every(({ branch, loops, behindRowCache }) => branch === "" && loops.length <= 1 && !behindRowCache)
  );
}
