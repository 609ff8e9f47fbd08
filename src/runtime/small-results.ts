// Sums and slices that nobody has asked for yet, such as a loop's log of losses. Each keeps all of its source alive, and
// reading it late may mean running the loop again. So they are computed ahead where that is cheap. Some will have been
// dropped: their work is bounded, and its errors reach nobody.

import { ClarrayError } from "../core/errors.js";
import { whenJobEnds } from "../core/job.js";
import { counters } from "../device/counters.js";
import { beforeFullCollection } from "../device/dropped.js";
import { type Node, nodesBehind } from "../graph/node.js";
import { realize } from "./realize.js";

/** Smaller sources count by their number, and not by their bytes. */
const MIN_SOURCE_KIB = 16;
/** An expression may well have fewer large sources than this, and should still be fused. */
const MIN_SOURCES = 8;
/** Even a few sources are let go if they take this share of the device's memory. */
const CROWDING_SHARE = 1 / 4;
const MAX_HELD_KIB = 128 * 1024;
const MAX_WAITING = 2048;
/** Work is cheap if it has this few operations, and goes through no more than a few times its source's elements in each. */
const CHEAP = { operations: 256, growth: 4 };

/** They are held weakly from the end of the job on, since a `WeakRef` is too slow for the steps of a loop. */
let recent: Node[] = [];
let earlier: WeakRef<Node>[] = [];
/** Those that a full collection has left, and that are therefore still wanted, whatever they cost. */
let proven = new WeakSet<WeakRef<Node>>();
let newest = 0;
let addedKiB = 0;
/** As things stood after the last `prune`. */
const pruned = { count: 0, launches: 0 };

const isWaiting = (node: Node | undefined): node is Node => node?.op !== undefined && node.runs === 0;

function loosen(): void {
  earlier = [
    ...earlier.filter((each) => isWaiting(each.deref())),
    ...recent.filter(isWaiting).map((node) => new WeakRef(node)),
  ].slice(-MAX_WAITING);
  recent = [];
  pruned.count = 0;
}

beforeFullCollection.add(() => {
  loosen();
  proven = new WeakSet(earlier);
});

/** One that a kernel has computed in passing is still pending, and holds all that it was computed from. */
function prune(): void {
  recent = recent.filter(isWaiting);
  pruned.count = recent.length;
  pruned.launches = counters.launches;
}

function waiting(): Node[] {
  prune();
  return earlier.length > 0 ? [...earlier.map((each) => each.deref()).filter(isWaiting), ...recent] : recent;
}

const workOf = (node: Node): number =>
  node.op?.kind === "view" ? 0 : node.op?.interpret ? (node.op.positions?.(node) ?? node.size) : Infinity;

function isCheap(root: Node): boolean {
  const nodes = nodesBehind([root]);
  const source = nodes.reduce((most, { op, size }) => (op ? most : Math.max(most, size)), 0);
  return nodes.length <= CHEAP.operations && nodes.every((node) => !node.op || workOf(node) <= CHEAP.growth * source);
}

/** Computes those that hold on to earlier sources, if enough of them do. */
function releaseSources(latest: Node, isFull: boolean): void {
  const bySource = new Map<number, Node[]>();
  for (const node of waiting())
    if (node.sourceSerial < latest.sourceSerial && !bySource.get(node.sourceSerial)?.push(node))
      bySource.set(node.sourceSerial, [node]);
  const batches = [...bySource.values()];
  const heldKiB = batches.reduce((sum, [node]) => sum + node.sourceKiB, 0);
  const crowds = 1024 * heldKiB >= CROWDING_SHARE * latest.placement.device.memoryBytes;
  if (!crowds && (batches.length < MIN_SOURCES || (heldKiB < MAX_HELD_KIB && !isFull))) return;
  const wanted = new Set(earlier.filter((each) => proven.has(each)).map((each) => each.deref()));
  for (const batch of batches) {
    try {
      realize(batch.filter((node) => wanted.has(node) || isCheap(node)));
    } catch (error) {
      if (!(error instanceof ClarrayError)) throw error;
      for (const node of batch) node.runs++;
    }
  }
}

export function noteIfSmallResult(node: Node): void {
  const { op, size, inputs, sourceKiB } = node;
  const hasLargeSource = sourceKiB >= MIN_SOURCE_KIB;
  if (op?.kind !== "reduction" && !(sourceKiB > 0 && 4 * size <= inputs[0].size)) return;
  if (inputs[0].size <= size && (inputs[1]?.size ?? 0) <= size) return;
  if (recent.length === 0) whenJobEnds(loosen);
  if (hasLargeSource && node.sourceSerial > newest) [newest, addedKiB] = [node.sourceSerial, addedKiB + sourceKiB];
  const count = recent.push(node);
  if (count >= MAX_WAITING || (counters.launches > pruned.launches && count > 2 * pruned.count + MIN_SOURCES)) prune();
  const isFull = recent.length + earlier.length >= MAX_WAITING;
  if (!isFull && addedKiB < MAX_HELD_KIB / MIN_SOURCES) return;
  addedKiB = 0;
  releaseSources(node, isFull);
  if (isFull) [earlier, recent] = [[], waiting().slice(-MAX_WAITING / 2)];
}

/** Those that branch off the pending work of a walk that has just been made, by a few operations no larger than its own. */
export function smallResultsBeside(walk: readonly Node[]): Node[] {
  const { visit, placement } = walk[walk.length - 1];
  const outside = waiting().filter((root) => root.visit !== visit && root.placement === placement);
  if (outside.length === 0) return outside;
  const largest = walk.reduce((most, { size }) => Math.max(most, size), 0);
  const earliest = walk.reduce((least, { op, serial }) => (op ? Math.min(least, serial) : least), Infinity);
  let [budget, joins] = [0, false];
  const isCheapBranch = (node: Node): boolean => {
    if (budget-- === 0 || workOf(node) > CHEAP.growth * largest) return false;
    for (let i = 0; i < node.inputs.length; i++) {
      const input = node.inputs[i];
      if (input.op && input.visit === visit) joins = true;
      else if (input.op && !isCheapBranch(input)) return false;
    }
    return true;
  };
  return outside.filter((root) => {
    budget = CHEAP.operations;
    joins = false;
    return root.serial >= earliest && isCheapBranch(root) && joins;
  });
}
