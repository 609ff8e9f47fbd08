// Whether a node is better computed wherever it is read, or once into a buffer.
import { bytesOf } from "../../core/dtype.js";
import { sizeOf } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import { type Bound, Index, keyOf } from "../../graph/symbolic.js";
import { loadsBehind } from "../choose/loads.js";
import { FUSION, GPU } from "../choose/tuning.js";
import { type Access, type FusionGroup, lengthsOf } from "../group.js";
import { type ScheduleNode, variablesOf } from "../node.js";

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
  rows !== undefined && sizeOf(lengthsOf(shape, rows.axes)) < sizeOf(shape);

/** A view is not stored, since its input can be. The exception is a view of a small part of an input not yet computed. */
function storesInputInstead({ size, inputs: [input] }: ScheduleNode, accesses: readonly Access[]): boolean {
  if (!input.rule) return true;
  const reads = input.size <= input.sourceSize ? accesses.reduce((most, { count }) => Math.max(most, count), 0) : 0;
  return 2 * Math.max(size, reads) > input.size && accesses.length <= FUSION.copiedCost;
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
  if (node.isView && storesInputInstead(node, accesses)) return undefined;
  const isBulky = accesses.length > 1 && accesses.length * node.cost > FUSION.copiedCost;
  if (isBulky && !isSharedByPasses(node, accesses) && !isReadByComponents(node, accesses))
    return "it is read in many places";
  if (node.cost <= FUSION.trivialCost) return undefined;
  const repeats = repeatsOf(node, accesses);
  if (
    node.size * bytesOf(node.dtype) >= FUSION.remake.fromBytes &&
    node.sourceSize <= 1 &&
    repeats <= FUSION.remake.times
  )
    return undefined;
  if (node.cost * (repeats - 1) <= FUSION.roundTripCost || repeats <= 1.1 || isSharedByPasses(node, accesses))
    return undefined;
  if (traits.schedule === "gpu" && copies.size === accesses.length && isCheaperTwice(node, repeats)) return undefined;
  return node.cost <= FUSION.rowResultCost && oncePerRow() ? undefined : "it is read many times";
}

/** Whether a node is cheap, and computing it in two GPU kernels moves less memory than storing it once. */
function isCheaperTwice(node: ScheduleNode, repeats: number): boolean {
  if (Math.round(repeats) > 2 || node.cost > GPU.roundTripCost) return false;
  const loads = loadsBehind([{ node, at: variablesOf(node.shape).map(Index.of) }]);
  return loads.reduce((sum, { size }) => sum + size, 0) < 3 * node.size;
}

/** Each component of a vector reads its own part of such a table, so only code is repeated, and no work. */
const isReadByComponents = (node: ScheduleNode, accesses: readonly Access[]): boolean =>
  node.isTableOfPairs && accesses.length <= FUSION.components.most && repeatsOf(node, accesses) <= 1;

function isSharedByPasses(node: ScheduleNode, accesses: readonly Access[]): boolean {
  const { group } = accesses[0];
  if (!group.rows || accesses.length > FUSION.rowPasses) return false;
  const passes = group.rows.passes.length + Number(hasInnerAxes(group));
  return accesses.length <= passes && accesses.every((access) => access.group === group && access.count <= node.size);
}

/** Whether the first pass over a row should keep the node's elements for the later ones. */
export function worthRowCache(node: ScheduleNode, accesses: readonly Access[]): boolean {
  return (
    accesses.length > 1 &&
    !node.isView &&
    node.cost > FUSION.roundTripCost &&
    bytesOf(node.dtype) <= 8 &&
    isSharedByPasses(node, accesses) &&
    accesses.every(({ branch, loops, behindRowCache }) => branch === "" && loops.length <= 1 && !behindRowCache)
  );
}
