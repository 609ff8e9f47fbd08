// Which results to store besides those that were asked for. JavaScript doesn't tell which arrays a program still holds,
// so that shows only when new work reads a node that an earlier kernel computed in passing. Such a node is stored once
// computing it again has cost as much as storing it. From then on, so is the latest node from the same place in the
// program, as a loop's next step will want it too.
import { bytesOf } from "../core/dtype.js";
import { counters } from "../device/counters.js";
import type { Node } from "../graph/node.js";
import { GIANT, isPartial, MAY_FAIL, NEEDS_FUSING, type Survey, VIEW } from "./survey.js";
import { GROUPS } from "./tape/encoder.js";
import { STORE_COST } from "./tuning.js";

/** New work may read every step of an earlier loop. Past both of these, the steps are computed again and not kept. */
const MAX_KEPT = { count: 8, bytes: 2 ** 26 };
/** After this many results from one place were kept and never read, no more are. */
const CREDIT = 4;
const MAX_PLACES = 4096;
/** For work whose cost its primitive doesn't state. */
const UNKNOWN_COST = 2 * STORE_COST;

/** By `Node.place`. */
const credits = new Map<number, number>();

function learn(place: number): void {
  if (credits.size >= MAX_PLACES) credits.clear();
  credits.set(place, CREDIT);
}

/** For each position, what its chain has cost for each element in all its runs, and whether it is a loop's state: each read of that computes all earlier steps again. */
function spending({ nodes, start, flags }: Survey): { spent: number[]; isState: boolean[] } {
  const spent: number[] = new Array(nodes.length).fill(0);
  const isState: boolean[] = new Array(nodes.length).fill(false);
  for (let k = start; k < nodes.length; k++) {
    const node = nodes[k];
    if (node.runs === 0) continue;
    for (const { position, runs, size } of node.inputs) {
      spent[k] = Math.max(spent[k], spent[position]);
      isState[k] ||=
        position >= start &&
        size >= node.size &&
        (isState[position] || (runs > node.runs && !(flags[position] & VIEW)));
    }
    if (flags[k] & VIEW) continue;
    counters.recomputed++;
    spent[k] +=
      node.runs *
      (node.op?.kind === "reduction"
        ? UNKNOWN_COST
        : (node.op?.cost?.(node) ?? (node.op?.interpret ? 2 : UNKNOWN_COST)));
  }
  return { spent, isState };
}

/** The nodes that have run before and that new work reads, as far as they are worth storing. */
function rereadNodes(survey: Survey, roots: readonly Node[]): Node[] {
  const { nodes, start, flags, device, largestSource } = survey;
  const { spent, isState } = spending(survey);
  const [UNREAD, IN_PART, WHOLE] = [0, 1, 2];
  const reads: number[] = new Array(nodes.length).fill(UNREAD);
  for (const { position } of roots) reads[position] = WHOLE;
  const kept: Node[] = [];
  for (let [k, bytes] = [nodes.length - 1, 0]; k >= start; k--) {
    const node = nodes[k];
    if (node.runs === 0 || ((flags[k] & VIEW || node.staysPending) && reads[k] !== UNREAD)) {
      const how = isPartial(node) || (flags[k] & VIEW && reads[k] === IN_PART) ? IN_PART : WHOLE;
      for (const [i, { position }] of node.inputs.entries())
        reads[position] = Math.max(reads[position], i === 0 ? how : WHOLE);
      continue;
    }
    // A stored array fails as a whole, so a part of one that may fail is computed again instead.
    if (
      reads[k] === UNREAD ||
      node.inputs.length === 0 ||
      flags[k] & GIANT ||
      (flags[k] & MAY_FAIL && reads[k] === IN_PART)
    )
      continue;
    const price = node.size > 2 * largestSource ? 2 * STORE_COST : STORE_COST;
    const isWorthIt = spent[k] > price || isState[k] || node.size <= GROUPS[device.traits.schedule].alone;
    if (!isWorthIt || (kept.length >= MAX_KEPT.count && bytes >= MAX_KEPT.bytes)) continue;
    learn(node.place);
    // A loop's first step has other operations ahead of it than the rest have, and so another place.
    const isAlike = ({ op, params, size, runs }: Node): boolean =>
      runs === 0 && op === node.op && params === node.params && size === node.size;
    if (kept.length === 0) learn((nodes.findLast(isAlike) ?? node).place);
    kept.push(node);
    bytes += node.size * bytesOf(node.dtype);
  }
  return kept;
}

/** With `guesses`, also the nodes that later work will likely read. It flags those that must not be stored. */
export function worthKeeping(survey: Survey, roots: readonly Node[], guesses: boolean): Node[] {
  const { nodes, start, flags } = survey;
  let anyHasRun = false;
  for (let k = 0; k < nodes.length; k++) {
    const node = nodes[k];
    if (k >= start) anyHasRun ||= node.runs > 0 && !(flags[k] & VIEW) && node.inputs.length > 0;
    else if (node.isGuess) learn(node.place);
    node.isGuess = false;
    // A tape would store it.
    if (node.staysPending) flags[k] |= NEEDS_FUSING;
  }
  const kept = anyHasRun ? rereadNodes(survey, roots) : [];
  if (!guesses || credits.size === 0) return kept;
  const seen = new Set<number>();
  for (let k = nodes.length - 1; k >= start; k--) {
    const node = nodes[k];
    const credit = node.runs === 0 && !(flags[k] & (VIEW | GIANT | MAY_FAIL)) ? credits.get(node.place) : undefined;
    if (!credit || node.staysPending || seen.has(node.place)) continue;
    seen.add(node.place);
    if (roots.includes(node)) continue;
    credits.set(node.place, credit - 1);
    node.isGuess = true;
    kept.push(node);
  }
  return kept;
}
