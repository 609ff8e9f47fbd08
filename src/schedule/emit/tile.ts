// The kernel of a chain of stencils. Each work-group takes a tile, computes the stages for it one after another into
// local memory (on a CPU, into its own), and then the outputs.

import { isSpecialised } from "../../codegen/launch.js";
import { partCount, partOf } from "../../core/dtype.js";
import { gcd, modulo, powerOfTwoBelow } from "../../core/rounding.js";
import { type Shape, sizeOf, stridesOf } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { Slot } from "../../graph/routine.js";
import type { Memory } from "../../ir/kernel.js";
import type { Value } from "../../ir/value.js";
import { type Survey, survey } from "../choose/stencil.js";
import { bufferShapeOf, buffersFor, extentsOf, tileFor } from "../choose/tile.js";
import { lanesOf, styleOf } from "../choose/tuning.js";
import type { Interval } from "../fuse/neighbours.js";
import { columnAxisOf, depthOf, type Layer, outputLayerOf, type Stage } from "../fuse/stage.js";
import type { FusionGroup } from "../group.js";
import type { ScheduleNode } from "../node.js";
import { flatLoop, type Scheduled, type WriterFactory } from "./domain.js";
import { Evaluator } from "./evaluate.js";
import { Box, type BoxAxis } from "./tile-box.js";
import { loadPlaced, type Placing, storePlaced } from "./tile-memory.js";
import type { Writer } from "./writer.js";

/** Bounds the code for a block of rows, in additions. */
const MAX_BLOCK_COST = 640;
/** With fewer reads of one array, a plain loop does as well. */
const MIN_STENCIL_READS = 5;
/** The interior has more than this share of the rows. */
const THIN_BORDERS = 0.99;

const interiorShare = (interior: readonly Interval[]): number =>
  sizeOf(interior.map(({ variable, start, end }) => (end - start) / (variable.max + 1)));

const readsSeveralAlong = ({ loads }: Survey, axis: number): boolean =>
  [...loads.values()].some((places) => places.some((at) => at[axis]?.key !== places[0][axis]?.key));

class TileWriter {
  readonly #writer: Writer;
  readonly #group: FusionGroup;
  readonly #sides: Shape;
  readonly #origin: readonly Value[];
  readonly #staged = new Map<ScheduleNode, Placing>();

  constructor(writer: Writer, group: FusionGroup, sides: Shape, origin: readonly Value[]) {
    this.#writer = writer;
    this.#group = group;
    this.#sides = sides;
    this.#origin = origin;
  }

  write(): void {
    const [writer, group] = [this.#writer, this.#group];
    const space = writer.traits.schedule === "gpu" ? "local" : "private";
    for (const { dtype, length, stages } of buffersFor(group.stages, this.#sides)) {
      const memory = writer.b.scratch(space, partOf(dtype), length * partCount(dtype));
      for (const stage of stages) this.#staged.set(stage.node, this.#placeStage(stage, memory));
    }
    for (const stage of group.stages.toReversed()) {
      this.#compute(stage, [stage.node], [this.#staged.get(stage.node) as Placing]);
      if (space === "local") writer.b.barrier();
    }
    const targets = group.outputs.map((output) => this.#placeBuffer(output, "write"));
    this.#compute(outputLayerOf(group), group.outputs, targets);
  }

  #placeStage(stage: Stage, memory: Memory): Placing {
    const { b, indexType } = this.#writer;
    const { shape, footprints, node } = stage;
    const [column, parts] = [columnAxisOf(shape), partCount(node.dtype)];
    const lengths = bufferShapeOf(stage, this.#sides);
    const steps = stridesOf(lengths)
      .with(column, depthOf(shape))
      .map((step) => step * parts);
    const base = steps.reduce(
      (sum, step, axis) => {
        const { along, scale, low } = footprints[axis];
        const start = this.#origin[along].times(scale).plus(axis < column ? low : 0);
        return sum.minus(start.times(step));
      },
      b.constant(indexType, 0),
    );
    return {
      memory,
      shape,
      dtype: node.dtype,
      strides: steps.slice(0, column).map((step) => b.constant(indexType, step)),
      base,
      constant: -footprints[column].low * steps[column],
      multipleOf: gcd(lengths[column], footprints[column].scale * this.#sides[footprints[column].along]),
    };
  }

  #placeBuffer({ slot, shape, dtype }: ScheduleNode, access: "read" | "write"): Placing {
    const writer = this.#writer;
    const strides = stridesOf(shape)
      .slice(0, columnAxisOf(shape))
      .map((stride) => stride * partCount(dtype));
    return {
      memory: writer.memory(slot as Slot, access),
      shape,
      dtype,
      strides: strides.map((stride) => writer.size(stride)),
      base: writer.b.constant(writer.indexType, 0),
      constant: 0,
      multipleOf: strides.at(-1) ?? 0,
    };
  }

  #compute(layer: Layer, results: readonly ScheduleNode[], targets: readonly Placing[]): void {
    const writer = this.#writer;
    const found = survey(this.#group, layer, results);
    const evaluator = new Evaluator(writer, this.#group);
    for (const node of found.loads.keys()) {
      const placing = this.#staged.get(node) ?? this.#placeBuffer(node, "read");
      evaluator.overrides.set(node, (at) => loadPlaced(writer, placing, at));
    }
    new Box(writer, layer.shape, this.#axesOf(layer, results, found)).forEach((at) => {
      const elements = results.map((node) => evaluator.element(node, at));
      for (const [k, target] of targets.entries()) storePlaced(writer, target, at, elements[k]);
    });
  }

  #axesOf(layer: Layer, results: readonly ScheduleNode[], found: Survey): BoxAxis[] {
    const { traits } = this.#writer;
    const { shape, footprints } = layer;
    const onGpu = traits.schedule === "gpu";
    const column = columnAxisOf(shape);
    const extents = extentsOf(layer, this.#sides);
    // A CPU deals with the borders of the other axes once a row, unless that takes a branch and they are thin anyway.
    const rimsAll = onGpu || (found.branches && interiorShare(found.interior.slice(0, column)) > THIN_BORDERS);
    // Rows can't share loads across branches.
    const blocksRows = onGpu || ((rimsAll || !found.branches) && readsSeveralAlong(found, column - 1));
    return footprints.slice(0, column + 1).map(({ along, scale, low }, axis) => {
      const depth = axis === column ? depthOf(shape) : 1;
      const [length, extent] = [shape[axis] * depth, extents[axis] * depth];
      const start = this.#origin[along].times(scale).plus(low).times(depth);
      const [before, after] = [found.interior[axis].start * depth, length - found.interior[axis].end * depth];
      if (axis < column) {
        // A GPU's registers hold half as many rows of 8-byte elements.
        const most = styleOf(traits).rows / (onGpu && lanesOf(traits, results) === 1 ? 2 : 1);
        const rows = Math.min(most, length / 2, extent / 2, MAX_BLOCK_COST / found.cost);
        const block = blocksRows && axis === column - 1 ? powerOfTwoBelow(rows) : 1;
        return { length, start, extent, block, margins: rimsAll ? [before, after] : [0, 0] };
      }
      const block = lanesOf(traits, results);
      if (!onGpu) return { length, start, extent, block, margins: [before, after] };
      const skew = modulo(low * depth, block);
      const margins = [before + modulo(skew - before, block), after + modulo(length - after - skew, block)] as const;
      return { length, start, extent, block, margins, skew };
    });
  }
}

/** Whether a kernel is better off in tiles: it has stages, or it is one large stencil. */
export function wantsTiles({ schedule }: Traits, group: FusionGroup): boolean {
  if (group.stages.length > 0) return true;
  if (!isSpecialised(sizeOf(group.shape)) || group.loads.length < MIN_STENCIL_READS) return false;
  const layer = outputLayerOf(group);
  const { loads, interior, branches } = survey(group, layer, group.outputs);
  // A border that is only copied costs a GPU's plain loop less than tiles would.
  if (schedule === "gpu" && branches) return false;
  return interiorShare(interior) < 1 && [...loads.values()].some((places) => places.length >= MIN_STENCIL_READS);
}

export function tiledKernel(traits: Traits, open: WriterFactory, group: FusionGroup): Scheduled {
  const sides = tileFor(traits, group);
  const tiles = group.shape.map((length, axis) => Math.ceil(length / sides[axis]));
  const writer = open(styleOf(traits).groupSize);
  const { variable, at } = flatLoop(tiles);
  writer.lowering.bind(variable, writer.b.groupId());
  const origin = at.map((index, axis) => writer.valueAt(index).times(sides[axis]));
  new TileWriter(writer, group, sides, origin).write();
  return { writer, groups: sizeOf(tiles) };
}
