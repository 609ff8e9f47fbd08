// Whether an item is better computed wherever it is read, or once into a buffer.
import { bytesOf } from "../../core/dtype.js";
import { sizeOf } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import { type Bound, Index, keyOf } from "../../graph/symbolic.js";
import type { Access, Group } from "../group.js";
import { type Item, variablesOf } from "../item.js";
import { loadsBehind } from "../probe.js";

/** Storing an element and loading it again costs about this many additions. */
export const ROUND_TRIP_COST = 12;
const GPU_ROUND_TRIP_COST = 48;
/** A load and an operation or two, which is worth repeating any number of times. */
const TRIVIAL_COST = 3;
/** Bounds the copies of one item's code. */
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

function copiesByGroup(accesses: readonly Access[]): Map<Group, number> {
  const copies = new Map<Group, number>();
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
function repeatsOf(item: Item, accesses: readonly Access[]): number {
  const rarestFirst = accesses.toSorted((a, b) => a.count - b.count);
  const counts = new Map(rarestFirst.map(({ at, group, count }) => [`${keyOf(group.at)} ${keyOf(at)}`, count]));
  return [...counts.values()].reduce((sum, count) => sum + count, 0) / item.size;
}

const hasInnerAxes = ({ rows, shape }: Group): boolean =>
  rows !== undefined && sizeOf(rows.axes.map((axis) => shape[axis])) < sizeOf(shape);

/** A view passes the question on to its input, unless storing all of that would be far more work than its readers do. */
function leavesItToInput({ size, inputs: [input] }: Item, accesses: readonly Access[]): boolean {
  if (!input.rule) return true;
  const reads = input.size <= input.sourceSize ? accesses.reduce((most, { count }) => Math.max(most, count), 0) : 0;
  return 2 * Math.max(size, reads) > input.size && accesses.length <= MAX_COPIED_COST;
}

/** Why an item needs a buffer, or undefined if it doesn't. */
export function reasonToStore(
  traits: Traits,
  item: Item,
  accesses: readonly Access[],
  oncePerRow: () => boolean,
): string | undefined {
  const copies = copiesByGroup(accesses);
  if ([...copies].some(([group, count]) => !group.hasRoomFor(item, count))) return "the next kernel is full";
  if (accesses.some(({ at }) => keyOf(at).length > MAX_INDEX_TEXT)) return "its index is too involved";
  if (item.isView && leavesItToInput(item, accesses)) return undefined;
  const isBulky = accesses.length > 1 && accesses.length * item.cost > MAX_COPIED_COST;
  if (isBulky && !isSharedByPasses(item, accesses) && !isReadByComponents(item, accesses))
    return "it is read in many places";
  if (item.cost <= TRIVIAL_COST) return undefined;
  const repeats = repeatsOf(item, accesses);
  // A stored array fails as a whole, so a part of one that may fail is computed again instead.
  const mayKeep = item.computedBefore && (repeats >= 1 || !item.fallible);
  // One that is larger than its sources is a broadcast, which must not be built just because it might be read again.
  if (mayKeep && item.cost > ROUND_TRIP_COST && item.size <= item.sourceSize) {
    item.wanted = true;
    return "it was computed before";
  }
  if (item.size * bytesOf(item.dtype) >= HUGE_BYTES && item.sourceSize <= 1 && repeats <= MAX_REMAKES) return undefined;
  if (item.cost * (repeats - 1) <= ROUND_TRIP_COST || repeats <= 1.1 || isSharedByPasses(item, accesses))
    return undefined;
  if (traits.schedule === "gpu" && copies.size === accesses.length && isCheaperTwice(item, repeats)) return undefined;
  return item.cost <= MAX_ROW_RESULT_COST && oncePerRow() ? undefined : "it is read many times";
}

/** Whether two GPU kernels that each compute an item move less memory, and have the time to spare. */
function isCheaperTwice(item: Item, repeats: number): boolean {
  if (Math.round(repeats) > 2 || item.cost > GPU_ROUND_TRIP_COST) return false;
  const loads = loadsBehind([{ item, at: variablesOf(item.shape).map(Index.of) }]);
  return loads.reduce((sum, { size }) => sum + size, 0) < 3 * item.size;
}

const isReadByComponents = (item: Item, accesses: readonly Access[]): boolean =>
  item.isTableOfPairs && accesses.length <= MAX_COMPONENTS && repeatsOf(item, accesses) <= 1;

function isSharedByPasses(item: Item, accesses: readonly Access[]): boolean {
  const { group } = accesses[0];
  if (!group.rows || accesses.length > MAX_ROW_PASSES) return false;
  const passes = group.rows.passes.length + Number(hasInnerAxes(group));
  return accesses.length <= passes && accesses.every((access) => access.group === group && access.count <= item.size);
}

/** Whether the first pass over a row should keep the item's elements for the later ones. */
export function worthRowCache(item: Item, accesses: readonly Access[]): boolean {
  return (
    accesses.length > 1 &&
    !item.isView &&
    item.cost > ROUND_TRIP_COST &&
    bytesOf(item.dtype) <= 8 &&
    isSharedByPasses(item, accesses) &&
    accesses.every(({ branch, loops, behindRowCache }) => branch === "" && loops.length <= 1 && !behindRowCache)
  );
}
