// What one element of a layer involves, found by following its reads as far as memory.
import { type Bound, type Coords, Index, keyOf, newVariable } from "../../graph/symbolic.js";
import type { Group } from "../group.js";
import { type Item, stepOf } from "../item.js";
import { type Interval, MAX_BORDER, whereHolds, whereUnclamped } from "./neighbours.js";
import type { Layer } from "./stage.js";

export interface Survey {
  /** For each axis, the stretch between its borders, in which no clamp or bound changes its mind. */
  readonly interior: readonly Interval[];
  /** In additions. */
  readonly cost: number;
  readonly branches: boolean;
  /** The items that are loaded, from a buffer or a stage, and where. */
  readonly loads: ReadonlyMap<Item, readonly Coords[]>;
}

function boundsOf({ rule, offsets }: Item, at: Coords): readonly Bound[] {
  if (rule?.kind === "choose") return rule.choose(at, offsets).bounds;
  return (rule?.kind === "map" && rule.bounds?.(at, offsets)) || [];
}

export function survey(group: Group, layer: Layer, results: readonly Item[]): Survey {
  const isLoaded = (item: Item): boolean =>
    !group.members.has(item) || (!results.includes(item) && group.stages.some((stage) => stage.item === item));
  const seen = new Map<Item, Map<string, Coords>>();
  const intervals: Interval[] = [];
  let [cost, branches] = [0, false];
  const queue = results.map((item) => ({ item, at: layer.at }));
  for (const { item, at } of queue) {
    const places = seen.get(item) ?? new Map<string, Coords>();
    if (places.has(keyOf(at))) continue;
    seen.set(item, places.set(keyOf(at), at));
    intervals.push(...at.flatMap(whereUnclamped));
    cost += isLoaded(item) ? 1 : item.ownCost;
    if (isLoaded(item)) continue;
    const { rule } = item;
    branches ||= rule?.kind === "choose";
    intervals.push(...boundsOf(item, at).flatMap(whereHolds));
    const position = Index.of(newVariable(0, rule?.kind === "reduce" ? rule.length - 1 : 0));
    for (const read of stepOf(item, at, position).reads) queue.push({ item: item.inputs[read.input], at: read.at });
  }
  const interior = layer.variables.map((variable) => {
    const length = variable.max + 1;
    const border = Math.min(MAX_BORDER, length / 4);
    const cuts = intervals.flatMap((each) => (each.variable === variable ? [each.start, each.end] : []));
    const start = Math.max(0, ...cuts.filter((cut) => cut <= border));
    return { variable, start, end: Math.min(length, ...cuts.filter((cut) => cut >= length - border)) };
  });
  const loads = new Map([...seen].flatMap(([item, places]) => (isLoaded(item) ? [[item, [...places.values()]]] : [])));
  return { interior, cost, branches, loads };
}
