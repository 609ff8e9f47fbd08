// The product on a GPU: a group stages slices of both factors in local memory, and keeps its tile in registers.

import { Register } from "../../codegen/variables.js";
import { bytesOf, type DType, partCount } from "../../core/dtype.js";
import { DeviceError } from "../../core/errors.js";
import { range } from "../../core/shape.js";
import { localBudget, type Traits } from "../../device/backend.js";
import type { Builder } from "../../ir/builder.js";
import type { Value } from "../../ir/value.js";
import { type Engine, type Multiply, multiplyPlainly, plainEngines, type Share, type Turn } from "./engine.js";
import { matrixEngines } from "./matrix-engines.js";
import { StagingBuffer, type StagingShape, stageBytes } from "./stage.js";
import { accumulatorOf, type Extent, type Tile, type Tiling, tileCount } from "./tile.js";

/** A large GPU's compute units, and the items that keep one busy. Fixed, since a result's bits depend on the tiling. */
const UNITS = 128;
const ITEMS_PER_UNIT = 256;
/** In cycles: a second launch, and a slice's trip from memory. */
const LAUNCH_CYCLES = 8000;
const SLICE_CYCLES = 700;
const MAX_PARTS = 512;

type Elements = Pick<StagingShape, "type" | "parts" | "side">;

const stagesOf = (elements: Elements, { rows, columns, depth, skew }: Engine): StagingShape[] =>
  [rows, columns].map((outer) => ({ ...elements, outer, depth, skew }));

/** Whether `condition` holds for any item of the group. All of them must get here. */
function anyInGroup(b: Builder, condition: Value): Value {
  const flag = b.scratch("local", "int32", 1);
  b.if(b.localId().eq(0), () => b.store(flag, 0, 0));
  b.barrier();
  b.if(condition, () => b.atomic("or", flag, 0, 1));
  b.barrier();
  return b.load(flag, 0).ne(0);
}

/** A loop that writes the first row and moves the others up, so that fused consumers are compiled for one row only. */
function writeShare(b: Builder, tile: Tile, { tops, lefts }: Share, sums: readonly Register[][], side: number): void {
  const { left, right } = tile;
  const count = tile.aligned ? side : 1;
  const spacing = tops.at(1)?.minus(tops[0]) ?? b.int(0);
  b.for(0, sums.length, 1, (turn) => {
    const offset = tops[0].plus(turn.shr(Math.log2(side)).times(spacing)).plus(turn.and(side - 1));
    const row = left.start.plus(offset.cast(left.start.type));
    for (let j = 0; j < sums[0].length; j += count) {
      const first = right.start.plus(lefts[Math.floor(j / side)].plus(j % side).cast(row.type));
      b.if(row.lt(left.end).and(first.lt(right.end)), () => {
        const lanes = sums[0].slice(j, j + count).map((sum) => sum.get());
        const sum = lanes[0].map((_, part) => b.pack(lanes.map((lane) => lane[part])));
        tile.write(row, { first, lanes: { count, multipleOf: count } }, sum);
      });
    }
    for (const [i, below] of sums.slice(1).entries()) for (const [j, sum] of below.entries()) sums[i][j].set(sum.get());
  });
}

/** Loops over the depth, a slice of each factor at a time. The last slice may be short: it goes first, so the loop needs no bounds test. */
function forEachSlice(
  b: Builder,
  tile: Tile,
  stages: readonly StagingBuffer[],
  { depth }: Engine,
  begin: () => (turn: Turn) => void,
): void {
  const last = tile.from.plus(tile.to.minus(tile.from).minus(1).and(-depth));
  const short = stages.map((stage) => stage.fetch(last, tile.to));
  const pending = short.map((lines) => lines.map((element) => new Register(b, element)));
  const fetch = (from: Value): void =>
    b.if(from.lt(last), () => {
      for (const [which, stage] of stages.entries())
        for (const [line, element] of stage.fetch(from).entries()) pending[which][line].set(element);
    });
  const fill = (copy: Value): void => {
    for (const [which, stage] of stages.entries())
      stage.fill(
        copy,
        pending[which].map((held) => held.get()),
      );
  };

  fill(b.int(0));
  fetch(tile.from);
  b.barrier();
  const multiply = begin();
  const current = b.variable(b.int(0));
  b.for(tile.from, last.plus(1), depth, (from) => {
    const copy = b.get(current);
    multiply({
      copy,
      refill(): void {
        fill(copy.xor(1));
        fetch(from.plus(depth));
      },
      handOver(): Value {
        b.barrier();
        return copy.xor(1);
      },
    });
    b.set(current, copy.xor(1));
  });
}

function buildTile(b: Builder, tile: Tile, elements: Elements, engine: Engine): void {
  const { side } = elements;
  const stages = stagesOf(elements, engine).map(
    (shape, which) => new StagingBuffer(b, which ? tile.right : tile.left, shape),
  );
  const share = engine.shareOf(b.localId());
  const zero = range(elements.parts).map(() => b.constant(elements.type, 0));
  const sums = range(share.tops.length * side).map(() =>
    range(share.lefts.length * side).map(() => new Register(b, zero)),
  );
  const slices = { depth: engine.depth, side, left: stages[0], right: stages[1] };
  const addUp = (multiply: Multiply): void =>
    forEachSlice(b, tile, stages, engine, () => multiply(b, slices, share, sums));

  addUp(engine.multiply);
  if (engine.finiteOnly) {
    // Zero times a sum is NaN unless the sum is finite.
    const probe = sums
      .flat()
      .flatMap((sum) => sum.get())
      .reduce((total, part) => part.mad(0, total), zero[0]);
    b.if(anyInGroup(b, probe.isNaN()), () => {
      for (const sum of sums.flat()) sum.set(zero);
      addUp(multiplyPlainly);
    });
  }
  writeShare(b, tile, share, sums, side);
}

/** A rough time: the busiest unit's multiplications, or its waits for memory if it has too few items to hide them. */
function cyclesFor(engine: Engine, extent: Extent, parts: number): number {
  const { rows, columns, groupSize, speed } = engine;
  const groups = Math.ceil((tileCount(extent, rows, columns) * parts) / UNITS);
  const slices = Math.ceil(extent.depth / parts / engine.depth) + (engine.idleSlices ?? 0);
  const busy = Math.min(1, (groups * groupSize) / ITEMS_PER_UNIT) ** 0.5;
  const slice = Math.max(SLICE_CYCLES, (groups * rows * columns * engine.depth) / (speed * busy));
  const merging = LAUNCH_CYCLES + parts * (50 + (extent.batches * extent.rows * extent.columns) / UNITS);
  return slices * slice + (parts > 1 ? merging : 0);
}

export function gpuTiling(traits: Traits, dtype: DType, extent: Extent): Tiling {
  const type = accumulatorOf(dtype);
  const elements = { type, parts: partCount(dtype), side: 16 / bytesOf(type) };
  const fits = (engine: Engine): boolean =>
    engine.groupSize <= traits.maxGroupSize &&
    stagesOf(elements, engine).reduce((sum, shape) => sum + stageBytes(shape), 0) <=
      localBudget(traits.provenLocalBytes ?? traits.localMemoryBytes);
  const engines = [
    ...matrixEngines(traits, type, elements.parts, extent.depth),
    ...plainEngines(elements.side, elements.parts),
  ].filter(fits);
  if (engines.length === 0)
    throw new DeviceError(`Groups of ${traits.maxGroupSize} items are too small for a product of ${dtype}.`);
  const { engine, parts } = engines
    .flatMap((engine) => range(Math.log2(MAX_PARTS) + 1).map((power) => ({ engine, parts: 2 ** power })))
    .map((choice) => ({ ...choice, cycles: cyclesFor(choice.engine, extent, choice.parts) }))
    .reduce((best, choice) => (choice.cycles < best.cycles ? choice : best));
  return { ...engine, parts, build: (b, tile) => buildTile(b, tile, elements, engine) };
}
