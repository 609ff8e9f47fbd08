// Chooses a kernel's tile, lays its stages out in memory, and decides whether one more stage pays.

import { lanesFor } from "../../codegen/launch.js";
import { bytesOf, type DType } from "../../core/dtype.js";
import { type Shape, sizeOf } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import { type Access, type FusionGroup, plainAccess } from "../group.js";
import type { ScheduleNode } from "../node.js";
import { columnAxisOf, depthOf, type Layer, outputLayerOf, type Stage, stageFor } from "./stage.js";
import { GPU, tileLimitsOf } from "./tuning.js";

/** In elements. A buffer's rows start on whole vectors. */
const PITCH_MULTIPLE = 16;

export interface StageBuffer {
  readonly dtype: DType;
  length: number;
  /** Those that use it, one after another. */
  readonly stages: Stage[];
}

export const extentsOf = ({ footprints }: Layer, sides: Shape): Shape =>
  footprints.map(({ along, scale, extra }) => scale * sides[along] + extra);

/** The lengths of a stage's buffer, with its columns and the short axes after them as one. */
export function bufferShapeOf(stage: Stage, sides: Shape): Shape {
  const [extents, column] = [extentsOf(stage, sides), columnAxisOf(stage.shape)];
  const multiple = PITCH_MULTIPLE / Math.min(4, bytesOf(stage.node.dtype));
  // With an odd number of vectors in a row, rows fall into different cache sets and memory banks.
  return [...extents.slice(0, column), (Math.ceil(sizeOf(extents.slice(column)) / multiple) | 1) * multiple];
}

/** A stage takes over the buffer of one whose readers have all run. */
export function buffersFor(stages: readonly Stage[], sides: Shape): StageBuffer[] {
  const buffers: StageBuffer[] = [];
  for (const [place, stage] of [...stages.entries()].reverse()) {
    const { dtype } = stage.node;
    const buffer =
      buffers.find((each) => each.dtype === dtype && each.stages.every(({ lastReader }) => lastReader > place)) ??
      buffers[buffers.push({ dtype, length: 0, stages: [] }) - 1];
    buffer.length = Math.max(buffer.length, sizeOf(bufferShapeOf(stage, sides)));
    buffer.stages.push(stage);
  }
  return buffers;
}

/** How many elements of a layer all the tiles compute, with each row counted as `rowCost` longer. */
function workOf(group: FusionGroup, layer: Layer, sides: Shape, rowCost: number): number {
  const tiles = sizeOf(group.shape.map((length, axis) => Math.max(1, length / sides[axis])));
  const extents = extentsOf(layer, sides).map((extent, axis) => Math.min(extent, layer.shape[axis]));
  const column = columnAxisOf(layer.shape);
  return tiles * sizeOf(extents.slice(0, column)) * (sizeOf(extents.slice(column)) + rowCost);
}

/** Doubles whichever side saves the most work, for as long as the tile fits. Powers of two keep the variants few. */
function largestTile(traits: Traits, group: FusionGroup, stages: readonly Stage[], volume: number): Shape | undefined {
  const { bytes, width, rowCost, rows } = tileLimitsOf(traits);
  const { shape } = group;
  const column = columnAxisOf(shape);
  const fits = (sides: Shape): boolean =>
    buffersFor(stages, sides).reduce((sum, { dtype, length }) => sum + length * bytesOf(dtype), 0) <= bytes;
  const layers = [outputLayerOf(group), ...stages];
  const work = (sides: Shape): number => layers.reduce((sum, each) => sum + workOf(group, each, sides, rowCost), 0);

  const narrowest = depthOf(shape) > 1 ? width / 2 : width;
  let best: Shape = shape.map((length, axis) =>
    axis > column ? length : axis === column ? narrowest : axis === column - 1 ? rows : 1,
  );
  if (!fits(best)) return undefined;
  for (;;) {
    const larger = best
      .flatMap((side, axis) => (side < shape[axis] ? [best.with(axis, 2 * side)] : []))
      .filter((sides) => sizeOf(sides.map((side, axis) => Math.min(side, shape[axis]))) <= volume && fits(sides));
    if (larger.length === 0) return best;
    best = larger.reduce((least, sides) => (work(sides) <= work(least) ? sides : least));
  }
}

/** A small array gets smaller tiles than would fit, so that they fill the device. */
export function tileFor(traits: Traits, group: FusionGroup): Shape {
  const { volume, enoughTiles } = tileLimitsOf(traits);
  const share = Math.min(volume[1], Math.max(volume[0], sizeOf(group.shape) / enoughTiles));
  return largestTile(traits, group, group.stages, share) as Shape;
}

/** Makes a node a stage of the one kernel that reads it, if that beats a buffer. Gives the access that computes it. */
export function tryToStage(traits: Traits, node: ScheduleNode, accesses: readonly Access[]): Access | undefined {
  const { group } = accesses[0];
  const limits = tileLimitsOf(traits);
  const free = !group.rows && !group.routine && group.stages.length < limits.stages && group.hasRoomFor(node, 1);
  const steps = group.stages.filter((stage) => stage.node.rule === node.rule).length / group.outputs.length;
  if (!free || steps >= limits.steps || accesses.some((access) => access.group !== group)) return undefined;
  const stage = stageFor(node, accesses, traits.schedule === "gpu" ? stencilLanes(traits, [node]) : 1);
  if (!stage) return undefined;
  const stages = [...group.stages, stage];
  const sides = largestTile(traits, group, stages, limits.volume[1]);
  if (!sides || stages.some((each) => workOf(group, each, sides, 0) > limits.repeats * each.node.size))
    return undefined;
  group.stages.push(stage);
  return plainAccess(group, stage.at, node.size);
}

/** How many neighbours along a row are computed as one vector. */
export function stencilLanes(traits: Traits, nodes: readonly ScheduleNode[]): number {
  const dtypes = nodes.map(({ dtype }) => dtype);
  if (traits.schedule === "cpu") return lanesFor(traits, dtypes);
  return Math.max(1, Math.min(GPU.stencilVector.lanes, GPU.stencilVector.bytes / Math.max(...dtypes.map(bytesOf))));
}
