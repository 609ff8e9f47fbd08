// A pending sum or slice keeps all of its source alive. A loop that collects one from each of many arrays would keep
// every array, so once enough of them wait, they are computed.
import type { Node } from "../graph/node.js";

const MIN_SOURCE_KIB = 16;
/** An expression may well have a few large sources, and should still be fused. */
const MIN_SOURCES = 8;
const MAX_HELD_KIB = 128 * 1024;
const MAX_WAITING = 1024;

/** Those that no kernel has computed yet, not even in passing. */
export const remnants = new Set<Node>();

export const isRemnant = ({ size, inputs, newestKiB }: Node): boolean =>
  newestKiB >= MIN_SOURCE_KIB && 4 * size <= inputs[0].size;

/** Notes a remnant, and gives the earlier ones that are now due, in a batch for each source. */
export function addRemnant(latest: Node): Node[][] {
  let due: Node[][] = [];
  if (remnants.size > 0 && remnants.size % MIN_SOURCES === 0) {
    const bySource = new Map<number, Node[]>();
    for (const node of remnants) {
      if (!node.op || node.newest === latest.newest) continue;
      if (!bySource.get(node.newest)?.push(node)) bySource.set(node.newest, [node]);
    }
    const batches = [...bySource.values()];
    const heldKiB = batches.reduce((sum, [node]) => sum + node.newestKiB, 0);
    const full = remnants.size >= MAX_WAITING;
    if (batches.length >= MIN_SOURCES && (full || heldKiB >= MAX_HELD_KIB)) due = batches;
    if (full) remnants.clear();
  }
  remnants.add(latest);
  return due;
}
