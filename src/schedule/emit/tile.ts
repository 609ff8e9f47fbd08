// The kernel of a chain of stencils. Each work-group takes a tile, computes the stages for it one after another into
// local memory (on a CPU, into its own), and then the outputs.

import { partCount, storedTypeOf } from "../../core/dtype.js";
import { gcd, modulo, powerOfTwoBelow, type Shape, sizeOf, stridesOf } from "../../core/shape.js";
import type { Slot } from "../../graph/routine.js";
import type { Memory } from "../../ir/kernel.js";
import type { Value } from "../../ir/value.js";
import { columnAxisOf, depthOf, type Layer, outputLayerOf, type Stage } from "../choose/stage.js";
import { interiorShare, type Survey, survey } from "../choose/stencil.js";
import { bufferShapeOf, buffersFor, extentsOf, stencilLanes, tileFor } from "../choose/tile.js";
import { CPU, STENCIL, tileLimitsOf } from "../choose/tuning.js";
import type { FusionGroup } from "../group.js";
import type { ScheduleNode } from "../node.js";
import { Evaluator } from "./evaluate.js";
import { Box, type BoxAxis } from "./tile-box.js";
import { loadStrided, type StridedMemory, storeStrided } from "./tile-memory.js";
import { flatLoop, type Writer } from "./writer.js";

const readsSeveralAlong = ({ loads }: Survey, axis: number): boolean =>
  [...loads.values()].some((places) => places.some((at) => at[axis]?.key !== places[0][axis]?.key));

class TileWriter {
  readonly #writer: Writer;
  readonly #group: FusionGroup;
  readonly #sides: Shape;
  readonly #origin: readonly Value[];
  readonly #staged = new Map<ScheduleNode, StridedMemory>();

  constructor(writer: Writer, group: FusionGroup, sides: Shape, tiles: Shape) {
    this.#writer = writer;
    this.#group = group;
    this.#sides = sides;
    const { variable, at } = flatLoop(tiles);
    writer.lowering.bind(variable, writer.b.groupId());
    this.#origin = at.map((index, axis) => writer.valueAt(index).times(sides[axis]));
  }

  write(): void {
    const [writer, group] = [this.#writer, this.#group];
    const space = writer.traits.schedule === "gpu" ? "local" : "private";
    for (const { dtype, length, stages } of buffersFor(group.stages, this.#sides)) {
      const memory = writer.b.scratch(space, storedTypeOf(dtype), length * partCount(dtype));
      for (const stage of stages) this.#staged.set(stage.node, this.#placeStage(stage, memory));
    }
    for (const stage of group.stages.toReversed()) {
      this.#compute(stage, [stage.node], [this.#staged.get(stage.node) as StridedMemory]);
      if (space === "local") writer.b.barrier();
    }
    const targets = group.outputs.map((output) => this.#placeBuffer(output, "write"));
    this.#compute(outputLayerOf(group), group.outputs, targets);
  }

  #placeStage(stage: Stage, memory: Memory): StridedMemory {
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

  #placeBuffer({ slot, shape, dtype }: ScheduleNode, access: "read" | "write"): StridedMemory {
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

  #compute(layer: Layer, results: readonly ScheduleNode[], targets: readonly StridedMemory[]): void {
    const writer = this.#writer;
    const found = survey(this.#group, layer, results);
    const evaluator = new Evaluator(writer, this.#group);
    for (const node of found.loads.keys()) {
      const strided = this.#staged.get(node) ?? this.#placeBuffer(node, "read");
      evaluator.overrides.set(node, (at) => loadStrided(writer, strided, at));
    }
    new Box(writer, layer.shape, this.#axesOf(layer, results, found)).forEach((at) => {
      const elements = results.map((node) => evaluator.element(node, at));
      for (const [k, target] of targets.entries()) storeStrided(writer, target, at, elements[k]);
    });
  }

  #axesOf(layer: Layer, results: readonly ScheduleNode[], found: Survey): BoxAxis[] {
    const { traits } = this.#writer;
    const { shape, footprints } = layer;
    const onGpu = traits.schedule === "gpu";
    const column = columnAxisOf(shape);
    const extents = extentsOf(layer, this.#sides);
    // Borders at the top and bottom go to the rim on a GPU. A CPU clamps once a row, unless that takes a branch.
    const rimsAll = onGpu || (found.branches && interiorShare(found.interior.slice(0, column)) > CPU.thinBorders);
    // Rows can't share loads across branches.
    const blocksRows = onGpu || ((rimsAll || !found.branches) && readsSeveralAlong(found, column - 1));
    return footprints.slice(0, column + 1).map(({ along, scale, low }, axis) => {
      const depth = axis === column ? depthOf(shape) : 1;
      const [length, extent] = [shape[axis] * depth, extents[axis] * depth];
      const start = this.#origin[along].times(scale).plus(low).times(depth);
      const [before, after] = [found.interior[axis].start * depth, length - found.interior[axis].end * depth];
      if (axis < column) {
        // A GPU's registers hold half as many rows of 8-byte elements.
        const most = tileLimitsOf(traits).rows / (onGpu && stencilLanes(traits, results) === 1 ? 2 : 1);
        const rows = Math.min(most, length / 2, extent / 2, STENCIL.blockCost / found.cost);
        const block = blocksRows && axis === column - 1 ? powerOfTwoBelow(rows) : 1;
        return { length, start, extent, block, margins: rimsAll ? [before, after] : [0, 0] };
      }
      const block = stencilLanes(traits, results);
      if (!onGpu) return { length, start, extent, block, margins: [before, after] };
      const skew = modulo(low * depth, block);
      const margins = [before + modulo(skew - before, block), after + modulo(length - after - skew, block)] as const;
      return { length, start, extent, block, margins, skew };
    });
  }
}

export function tiledKernel(writer: Writer, group: FusionGroup): number {
  const sides = tileFor(writer.traits, group);
  const tiles = group.shape.map((length, axis) => Math.ceil(length / sides[axis]));
  new TileWriter(writer, group, sides, tiles).write();
  return sizeOf(tiles);
}
