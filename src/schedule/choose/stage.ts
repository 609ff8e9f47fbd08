// A stage is a node that a kernel computes once for each tile and its halo (the neighbours that the tile reads),
// and keeps in scratch memory.
import { roundUp, type Shape, sizeOf } from "../../core/shape.js";
import { type Coords, Index, type IndexVariable } from "../../graph/symbolic.js";
import type { Access, FusionGroup } from "../group.js";
import { type ScheduleNode, variablesOf } from "../node.js";
import { asNeighbour } from "./neighbours.js";
import { STENCIL } from "./tuning.js";

/**
 * What a tile needs along one axis of an array. For a tile that covers `side` positions from `origin` along its own
 * axis `along`, that is `scale * side + extra` positions from `scale * origin + low`. A whole axis has the scale 0.
 */
export interface Footprint {
  readonly along: number;
  readonly scale: number;
  readonly low: number;
  readonly extra: number;
}

/** Something that is computed over a box for each tile: a stage, or the kernel's outputs. */
export interface Layer {
  readonly shape: Shape;
  readonly variables: readonly IndexVariable[];
  readonly at: Coords;
  readonly footprints: readonly Footprint[];
}

export interface Stage extends Layer {
  readonly node: ScheduleNode;
  /** The stages run from the last to the first. This is the place of the last to read this one, or -1 for the outputs. */
  readonly lastReader: number;
}

/** The axis that vectors run along, together with the short ones after it. */
export const columnAxisOf = (shape: Shape): number =>
  Math.max(
    shape.findLastIndex((length) => length > STENCIL.shortAxis),
    0,
  );

/** The elements in one column. */
export const depthOf = (shape: Shape): number => sizeOf(shape.slice(columnAxisOf(shape) + 1));

export function outputLayerOf({ shape, variables, at }: FusionGroup): Layer {
  return { shape, variables, at, footprints: shape.map((_, along) => ({ along, scale: 1, low: 0, extra: 0 })) };
}

/** The footprint that `index` reaches, as its variable runs over a footprint of one of the layers. */
function reachOf(index: Index, layers: readonly Layer[]): Footprint | undefined {
  const neighbour = asNeighbour(index);
  const reader = neighbour && layers.find(({ variables }) => variables.includes(neighbour.variable));
  if (!neighbour || !reader) return undefined;
  const { along, scale, low, extra } = reader.footprints[reader.variables.indexOf(neighbour.variable)];
  const { slope, least, most } = neighbour;
  return { along, scale: slope * scale, low: slope * low + least, extra: slope * (extra - 1) + most - least + 1 };
}

function unionOf(footprints: readonly (Footprint | undefined)[]): Footprint | undefined {
  const [first] = footprints;
  const isAlike = (other: Footprint | undefined): other is Footprint =>
    other?.along === first?.along && other?.scale === first?.scale;
  if (!first?.scale || !footprints.every(isAlike)) return undefined;
  const low = Math.min(...footprints.map((footprint) => footprint.low));
  return { ...first, low, extra: Math.max(...footprints.map((footprint) => footprint.low + footprint.extra)) - low };
}

/** The stage that would serve these accesses of one group, if they are a stencil. Its rows are whole multiples of `vector`. */
export function stageFor(node: ScheduleNode, accesses: readonly Access[], vector: number): Stage | undefined {
  const { group } = accesses[0];
  const { shape } = node;
  const layers = [outputLayerOf(group), ...group.stages];
  const [column, tileColumn] = [columnAxisOf(shape), columnAxisOf(group.shape)];
  const footprints: Footprint[] = [];
  for (const [axis, length] of shape.entries()) {
    const footprint = axis > column ? undefined : unionOf(accesses.map(({ at }) => reachOf(at[axis], layers)));
    if (footprint && (axis === column) === (footprint.along === tileColumn)) {
      footprints.push(axis === column ? { ...footprint, extra: roundUp(footprint.extra, vector) } : footprint);
    } else if (length <= STENCIL.shortAxis) footprints.push({ along: 0, scale: 0, low: 0, extra: length });
    else return undefined;
  }
  const hasHalo = ({ scale }: Footprint, axis: number): boolean =>
    scale > 0 && accesses.some(({ at }) => at[axis].key !== accesses[0].at[axis].key);
  if (!footprints.some(hasHalo)) return undefined;
  const variables = variablesOf(shape);
  const used = new Set(accesses.flatMap(({ at }) => at.flatMap((index) => [...index.variables()])));
  const lastReader = layers.findIndex((layer) => layer.variables.some((variable) => used.has(variable))) - 1;
  return { node, shape, variables, at: variables.map(Index.of), footprints, lastReader };
}
