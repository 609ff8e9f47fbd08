// What one element of a layer involves, found by following its reads as far as memory.
import { type Bound, type Coords, Index, keyOf, newVariable } from "../../graph/symbolic.js";
import { type Interval, MAX_BORDER, whereHolds, whereUnclamped } from "../fuse/neighbours.js";
import type { Layer } from "../fuse/stage.js";
import type { FusionGroup } from "../group.js";
import { readsOf, type ScheduleNode } from "../node.js";

export interface Survey {
  /** For each axis, the stretch between its borders, in which no clamp or bound changes its mind. */
  readonly interior: readonly Interval[];
  /** In additions. */
  readonly cost: number;
  readonly branches: boolean;
  /** The nodes that are loaded, from a buffer or a stage, and where. */
  readonly loads: ReadonlyMap<ScheduleNode, readonly Coords[]>;
}

function boundsOf({ rule, offsets }: ScheduleNode, at: Coords): readonly Bound[] {
  if (rule?.kind === "choose") return rule.choose(at, offsets).bounds;
  return (rule?.kind === "map" && rule.bounds?.(at, offsets)) || [];
}

export function survey(group: FusionGroup, layer: Layer, results: readonly ScheduleNode[]): Survey {
  const isLoaded = (node: ScheduleNode): boolean =>
    !group.members.has(node) || (!results.includes(node) && group.stages.some((stage) => stage.node === node));
  const seen = new Map<ScheduleNode, Map<string, Coords>>();
  const intervals: Interval[] = [];
  let [cost, branches] = [0, false];
  const queue = results.map((node) => ({ node, at: layer.at }));
  for (const { node, at } of queue) {
    const places = seen.get(node) ?? new Map<string, Coords>();
    if (places.has(keyOf(at))) continue;
    seen.set(node, places.set(keyOf(at), at));
    intervals.push(...at.flatMap(whereUnclamped));
    cost += isLoaded(node) ? 1 : node.ownCost;
    if (isLoaded(node)) continue;
    const { rule } = node;
    branches ||= rule?.kind === "choose";
    intervals.push(...boundsOf(node, at).flatMap(whereHolds));
    const position = Index.of(newVariable(0, rule?.kind === "reduce" ? rule.length - 1 : 0));
    for (const read of readsOf(node, at, position).reads) queue.push({ node: node.inputs[read.input], at: read.at });
  }
  const interior = layer.variables.map((variable) => {
    const length = variable.max + 1;
    const border = Math.min(MAX_BORDER, length / 4);
    const cuts = intervals.flatMap((each) => (each.variable === variable ? [each.start, each.end] : []));
    const start = Math.max(0, ...cuts.filter((cut) => cut <= border));
    return { variable, start, end: Math.min(length, ...cuts.filter((cut) => cut >= length - border)) };
  });
  const loads = new Map([...seen].flatMap(([node, places]) => (isLoaded(node) ? [[node, [...places.values()]]] : [])));
  return { interior, cost, branches, loads };
}
