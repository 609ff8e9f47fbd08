// The product on a CPU: a task packs blocks of both factors into its cache, and sweeps a tile of registers over them.

import { foldOver, Register, Scratch } from "../../codegen/variables.js";
import { inRuns } from "../../codegen/vector-loops.js";
import { bytesOf, type DType, partCount, partTypesOf } from "../../core/dtype.js";
import { range, roundUp } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { Builder } from "../../ir/builder.js";
import type { ScalarType } from "../../ir/kernel.js";
import { add, type Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { inSegments, type Place } from "./segments.js";
import {
  type Axis,
  accumulatorOf,
  type Extent,
  type Factor,
  multiplyAdd,
  type Tile,
  type Tiling,
  tileCount,
} from "./tile.js";

/** A block of the left factor stays in the second-level cache, and a panel of the right in the first. */
const BLOCK = { rows: 264, lineBytes: 1024 };
/** Keeps the lines of a block out of each other's cache sets. */
const PADDING = 16;
/** Tiles shrink until there are this many tasks, or a task has this few multiplications. */
const TASKS = 16;
const TASK_WORK = 2 ** 20;
const SMALLEST_SIDE = 64;

interface Blocking {
  readonly type: ScalarType;
  readonly parts: number;
  readonly lanes: number;
  /** The tile of registers is `height` rows of `width` elements. */
  readonly height: number;
  readonly width: number;
  /** The most columns, and the most depth, of a block. */
  readonly line: number;
}

const lineOf = (dtype: DType): number => BLOCK.lineBytes / (partCount(dtype) * bytesOf(accumulatorOf(dtype)));

/** Sixteen registers hold the sums, a row of the right factor, an element of the left and, if not fused, a product. */
function blockingFor({ vectorBytes }: Traits, dtype: DType): Blocking {
  const [type, parts] = [accumulatorOf(dtype), partCount(dtype)];
  const lanes = Math.min(vectorBytes / bytesOf(type), 16 / parts);
  const height = vectorBytes > 16 && parts === 1 ? 6 : 4;
  return { type, parts, lanes, height, width: (2 / parts) * lanes, line: lineOf(dtype) };
}

/** Adds one element's products, or a vector's, in the order of a tile whose depth is not split, and so gives its bits. */
export function sumLikeTile(b: Builder, dtype: DType, depth: Value, factorsAt: (step: Value) => Element[]): Element {
  const lanes = Math.max(...factorsAt(depth.like(0)).map(([part]) => part.lanes));
  // WebAssembly fuses a multiplication and an addition only in vectors.
  const spread = (element: Element): Element => element.map((part) => part.splat(Math.max(2, lanes)));
  const zeros = (zero: number): Element => spread(partTypesOf(dtype).map((type) => b.constant(type, zero)));
  const total = new Register(b, zeros(-0));
  b.for(0, depth, lineOf(dtype), (from) => {
    const sum = foldOver(b, from, from.plus(lineOf(dtype)).min(depth), zeros(0), (step, running) => {
      const [x, y] = factorsAt(step).map(spread);
      return multiplyAdd(x, y, running);
    });
    total.set(add(total.get(), sum));
  });
  return total.get().map((part) => (lanes > 1 ? part : part.lane(0)));
}

/** Copies `steps` of a factor's depth from `from` on, and fills its outer axis with zeros up to a multiple of `unit`. */
function pack(
  b: Builder,
  factor: Factor,
  [from, steps]: readonly Value[],
  into: { block: Scratch; unit: number; lanes: number; along: Axis; at(outer: Value, step: Value): Value },
): void {
  const { block, unit, lanes, at } = into;
  const [zero, count] = [steps.like(0), factor.end.minus(factor.start)];
  const spans = { outer: [factor.start, count], depth: [from, steps] };
  const each = (axis: Axis, body: (place: Place, distance: Value) => void): void =>
    inSegments(
      b,
      spans[axis],
      axis === factor.contiguous ? factor.segment : undefined,
      axis === into.along ? lanes : 1,
      body,
    );
  if (factor.contiguous === "depth")
    each("outer", (outer, i) => each("depth", (step, j) => block.store(at(i, j), factor.read(outer, step))));
  else each("depth", (step, j) => each("outer", (outer, i) => block.store(at(i, j), factor.read(outer, step))));
  const padded = count.plus(unit - 1).div(unit);
  b.for(count, padded.times(unit), 1, (outer) =>
    b.for(zero, steps, 1, (step) => block.store(at(outer, step), block.zero)),
  );
}

function buildTile(b: Builder, tile: Tile, blocking: Blocking): void {
  const { lanes, height, width, line } = blocking;
  const [rows, columns] = [tile.left, tile.right].map(({ start, end }) => end.minus(start));
  const zero = rows.like(0);
  const pitch = line + PADDING;
  const types = Array(blocking.parts).fill(blocking.type);
  const left = new Scratch(b, "private", types, (BLOCK.rows + PADDING) * pitch);
  const right = new Scratch(b, "private", types, line * pitch);
  const totals = new Scratch(b, "private", types, BLOCK.rows * pitch);
  // The left block keeps its factor's orientation, since its elements are loaded singly. The right is cut into panels.
  const [rowStride, stepStride] = tile.left.contiguous === "depth" ? [pitch, 1] : [1, BLOCK.rows + PADDING];
  const leftAt = (row: Value, step: Value): Value => row.times(rowStride).plus(step.times(stepStride));
  const rightAt = (column: Value, step: Value): Value =>
    column
      .and(-width)
      .times(line + 1)
      .plus(column.and(width - 1))
      .plus(step.times(width));

  const multiply = (top: Value, first: Value, steps: Value, isFirstBlock: Value): void => {
    const cells = range(height).flatMap((row) => range(width / lanes).map((vector) => [row, vector * lanes]));
    const zeros = left.zero.map((part) => part.splat(lanes));
    const sums = cells.map(() => new Register(b, zeros));
    // Not unrolled, since V8 would make all the loads first and run out of registers.
    b.for(zero, steps, 1, (step) => {
      const [x, y] = [leftAt(top, step), rightAt(first, step)];
      const others = range(width / lanes).map((vector) => right.load(y.plus(vector * lanes), lanes));
      for (const row of range(height)) {
        const factor = left.load(x.plus(row * rowStride));
        for (const [vector, other] of others.entries()) {
          const sum = sums[row * others.length + vector];
          sum.set(multiplyAdd(factor, other, sum.get()));
        }
      }
    });
    const corner = top.times(pitch).plus(first);
    const keep = (combine: (sum: Element, at: Value) => Element) => (): void => {
      for (const [cell, [row, column]] of cells.entries()) {
        const at = corner.plus(row * pitch + column);
        totals.store(at, combine(sums[cell].get(), at));
      }
    };
    b.if(
      isFirstBlock,
      keep((sum) => sum),
      keep((sum, at) => totals.load(at, lanes).map((total, part) => total.add(sum[part]))),
    );
  };

  b.for(tile.from, tile.to, line, (from) => {
    const steps = tile.to.minus(from).min(line);
    pack(b, tile.left, [from, steps], { block: left, unit: height, lanes, along: tile.left.contiguous, at: leftAt });
    pack(b, tile.right, [from, steps], { block: right, unit: width, lanes, along: "outer", at: rightAt });
    b.for(zero, columns, width, (first) => {
      b.for(zero, rows, height, (top) => multiply(top, first, steps, from.eq(tile.from)));
    });
  });
  b.for(zero, rows, 1, (row) => {
    inRuns(b, zero, columns, lanes, (run) => {
      const sum = totals.load(row.times(pitch).plus(run.first), run.lanes?.count);
      tile.write(tile.left.start.plus(row), { ...run, first: tile.right.start.plus(run.first) }, sum);
    });
  });
}

export function cpuTiling(traits: Traits, dtype: DType, extent: Extent): Tiling {
  const blocking = blockingFor(traits, dtype);
  const evenly = (length: number, most: number, unit: number): number =>
    roundUp(length / Math.ceil(length / most), unit);
  let [rows, columns] = [
    evenly(extent.rows, BLOCK.rows, blocking.height),
    evenly(extent.columns, blocking.line, blocking.width),
  ];
  const wantsMore = (parts: number): boolean =>
    parts * tileCount(extent, rows, columns) < TASKS && rows * columns * extent.depth > parts * TASK_WORK;
  while (wantsMore(1) && Math.max(rows, columns) >= 2 * SMALLEST_SIDE) {
    if (rows > columns) rows = roundUp(rows / 2, blocking.height);
    else columns = roundUp(columns / 2, blocking.width);
  }
  let parts = 1;
  while (wantsMore(parts) && extent.depth >= 4 * parts * blocking.line) parts *= 2;
  return { name: "blocks", groupSize: 1, rows, columns, parts, build: (b, tile) => buildTile(b, tile, blocking) };
}
