// The ends of the chains that a loop carries beside its deepest, such as a running total or an array that each step writes
// to. They are shortened together with it. Left behind, they would have every step's values computed again, and stored.

import { whenJobEnds } from "../core/job.js";
import type { Node } from "../graph/node.js";
import { update } from "../ops/update.js";

/** Nodes this near the depth at which a loop is shortened are from its last few steps. */
const NEARLY = 64;
const MAX_TIPS = 256;
/** Only small work counts, since it may have been dropped. */
const MAX_SIZE = 2 ** 13;
/** A tip must have been recorded in this last share of the loop's work. That share is not run yet, so a dropped tip costs little. */
const LATEST_SHARE = 1 / 8;

let tips: Node[] = [];

function forget(): void {
  tips = [];
}

export function noteIfTip(node: Node, maxDepth: number): void {
  if (node.depth < maxDepth - NEARLY || (node.op === update ? node.inputs[1] : node).size > MAX_SIZE) return;
  if (tips.length === 0) whenJobEnds(forget);
  if (tips.push(node) > 2 * MAX_TIPS) tips = tips.slice(MAX_TIPS);
}

/** Those outside a walk in recorded order that has just been made. */
export function takeTipsBeside(walk: readonly Node[]): Node[] {
  const { visit, placement, serial } = walk[walk.length - 1];
  const since = serial - LATEST_SHARE * walk.length;
  const beside = tips.filter(
    (tip) => tip.op && tip.visit !== visit && tip.placement === placement && tip.serial > since,
  );
  forget();
  return beside;
}
