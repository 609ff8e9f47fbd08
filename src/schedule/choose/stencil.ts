// Finds the borders, loads and cost of a stencil by following its reads to memory, and decides whether it gets tiles.

import { isSpecialised } from "../../codegen/launch.js";
import { sizeOf } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import { type Bound, type Coords, Index, keyOf, newVariable } from "../../graph/symbolic.js";
import type { FusionGroup } from "../group.js";
import { readsOf, type ScheduleNode } from "../node.js";
import { type VariableSpan, whereHolds, whereUnclamped } from "./neighbours.js";
import { type Layer, outputLayerOf } from "./stage.js";
import { STENCIL } from "./tuning.js";

export interface Survey {
  /** For each axis, the stretch between its borders, in which every clamp and bound has one outcome. */
  readonly interior: readonly VariableSpan[];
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
  const spans: VariableSpan[] = [];
  let [cost, branches] = [0, false];
  const queue = results.map((node) => ({ node, at: layer.at }));
  for (const { node, at } of queue) {
    const places = seen.get(node) ?? new Map<string, Coords>();
    if (places.has(keyOf(at))) continue;
    seen.set(node, places.set(keyOf(at), at));
    spans.push(...at.flatMap(whereUnclamped));
    cost += isLoaded(node) ? 1 : node.ownCost;
    if (isLoaded(node)) continue;
    const { rule } = node;
    branches ||= rule?.kind === "choose";
    spans.push(...boundsOf(node, at).flatMap(whereHolds));
    const position = Index.of(newVariable(0, rule?.kind === "reduce" ? rule.length - 1 : 0));
    for (const read of readsOf(node, at, position).reads) queue.push({ node: node.inputs[read.input], at: read.at });
  }
  const interior = layer.variables.map((variable) => {
    const length = variable.max + 1;
    const border = Math.min(STENCIL.border, length / 4);
    const cuts = spans.flatMap((each) => (each.variable === variable ? [each.start, each.end] : []));
    const start = Math.max(0, ...cuts.filter((cut) => cut <= border));
    return { variable, start, end: Math.min(length, ...cuts.filter((cut) => cut >= length - border)) };
  });
  const loads = new Map([...seen].flatMap(([node, places]) => (isLoaded(node) ? [[node, [...places.values()]]] : [])));
  return { interior, cost, branches, loads };
}

export const interiorShare = (interior: readonly VariableSpan[]): number =>
  sizeOf(interior.map(({ variable, start, end }) => (end - start) / (variable.max + 1)));

/** Whether a kernel is better off in tiles: it has stages, or it is one large stencil. */
export function wantsTiles({ schedule }: Traits, group: FusionGroup): boolean {
  if (group.stages.length > 0) return true;
  if (!isSpecialised(sizeOf(group.shape)) || group.loads.length < STENCIL.fromReads) return false;
  const layer = outputLayerOf(group);
  const { loads, interior, branches } = survey(group, layer, group.outputs);
  // A border that is only copied costs a GPU's plain loop less than tiles would.
  if (schedule === "gpu" && branches) return false;
  return interiorShare(interior) < 1 && [...loads.values()].some((places) => places.length >= STENCIL.fromReads);
}
