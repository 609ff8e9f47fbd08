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
  const height = vectorBytes > 16 ? 6 : 4;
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
  into: {
    zero: Element;
    unit: number;
    lanes: number;
    along: Axis;
    put(outer: Value, step: Value, element: Element): void;
  },
): void {
  const { unit, lanes, put } = into;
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
    each("outer", (outer, i) => each("depth", (step, j) => put(i, j, factor.read(outer, step))));
  else each("depth", (step, j) => each("outer", (outer, i) => put(i, j, factor.read(outer, step))));
  const padded = count.plus(unit - 1).div(unit);
  b.for(count, padded.times(unit), 1, (outer) => b.for(zero, steps, 1, (step) => put(outer, step, into.zero)));
}

/** A complex step is packed as two real ones: `re` times `[re, im]` of the right factor, and `im` times `[-im, re]`. */
function buildTile(b: Builder, tile: Tile, blocking: Blocking): void {
  const { type, parts, lanes, height, width, line } = blocking;
  const [rows, columns] = [tile.left, tile.right].map(({ start, end }) => end.minus(start));
  const zero = rows.like(0);
  const pitch = line + PADDING;
  const left = b.scratch("private", type, (BLOCK.rows + PADDING) * pitch * parts);
  const right = b.scratch("private", type, line * pitch * parts * parts);
  const totals = new Scratch(b, "private", Array(parts).fill(type), BLOCK.rows * pitch);
  // The left block keeps its factor's orientation, since its elements are loaded singly. The right is cut into panels.
  const isAlongDepth = tile.left.contiguous === "depth";
  const [rowStride, stepStride] = isAlongDepth ? [pitch * parts, 1] : [1, BLOCK.rows + PADDING];
  const leftAt = (row: Value, step: Value): Value => row.times(rowStride).plus(step.times(stepStride));
  const rightAt = (column: Value, step: Value): Value =>
    column
      .and(-width)
      .times((line * parts + 1) * parts)
      .plus(column.and(width - 1))
      .plus(step.times(2 * lanes));
  const putLeft = (row: Value, step: Value, element: Element): void => {
    const [at, [re, im]] = [leftAt(row, step.times(parts)), element];
    if (im && isAlongDepth && re.lanes > 1)
      b.store(
        left,
        at,
        re.shuffle(
          range(2 * re.lanes).map((k) => (k >> 1) + (k & 1) * re.lanes),
          im,
        ),
      );
    else for (const [k, part] of element.entries()) b.store(left, at.plus(k * stepStride), part);
  };
  const putRight = (column: Value, step: Value, [re, im]: Element): void => {
    const at = rightAt(column, step.times(parts));
    for (const [k, part] of (im ? [re, im, im.neg(), re] : [re]).entries()) b.store(right, at.plus(k * lanes), part);
  };

  const multiply = (top: Value, first: Value, steps: Value, isFirstBlock: Value): void => {
    const sums = range(height).map(() => range(2).map(() => new Register(b, [b.constant(type, 0, lanes)])));
    const count = steps.times(parts);
    // Two steps share their addresses. Without the exit between them, V8 would make all loads first and run out of registers.
    b.for(zero, count, 2, (step, done) => {
      const [x, y] = [leftAt(top, step), rightAt(first, step)];
      for (const turn of range(2)) {
        if (turn > 0) b.breakIf(step.ge(count.minus(turn)), done);
        const others = range(2).map((vector) => b.load(right, y.plus((2 * turn + vector) * lanes), { lanes }));
        for (const [row, pair] of sums.entries()) {
          const factor = b.load(left, x.plus(row * rowStride + turn * stepStride));
          for (const [vector, sum] of pair.entries()) sum.set(multiplyAdd([factor], [others[vector]], sum.get()));
        }
      }
    });
    const corner = top.times(pitch).plus(first);
    const keep = (combine: (sum: Element, at: Value) => Element) => (): void => {
      for (const [row, pair] of sums.entries()) {
        const vectors = pair.map((sum) => sum.get());
        for (const [k, sum] of (parts > 1 ? [vectors.flat()] : vectors).entries()) {
          const at = corner.plus(row * pitch + k * lanes);
          totals.store(at, combine(sum, at));
        }
      }
    };
    b.if(
      isFirstBlock,
      keep((sum) => sum),
      keep((sum, at) => totals.load(at, lanes).map((total, part) => total.add(sum[part]))),
    );
  };

  const lead = tile.right.start.minus(tile.left.start);
  b.for(tile.from, tile.to, line, (from) => {
    const steps = tile.to.minus(from).min(line);
    pack(b, tile.left, [from, steps], {
      zero: totals.zero,
      unit: height,
      lanes,
      along: tile.left.contiguous,
      put: putLeft,
    });
    pack(b, tile.right, [from, steps], { zero: totals.zero, unit: width, lanes, along: "outer", put: putRight });
    b.for(zero, columns, width, (first) => {
      b.for(zero, tile.isUpper ? rows.min(first.plus(width).plus(lead)) : rows, height, (top) =>
        multiply(top, first, steps, from.eq(tile.from)),
      );
    });
  });
  b.for(zero, rows, 1, (row) => {
    inRuns(b, tile.isUpper ? row.minus(lead).max(0).and(-width) : zero, columns, lanes, (run) => {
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
