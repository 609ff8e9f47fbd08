// Launches matrix products for any routine: it says where the elements are, and this picks and shares the kernels.

import { foldOver } from "../../codegen/variables.js";
import type { Run } from "../../codegen/vector-loops.js";
import { type DType, partCount } from "../../core/dtype.js";
import { range, roundUp } from "../../core/shape.js";
import type { Launcher, RoutineKernel, RoutinePlan, Slot } from "../../graph/routine.js";
import type { Coords } from "../../graph/symbolic.js";
import { add, type Element } from "../../ir/ops/complex.js";
import { convert } from "../../ir/ops/typing.js";
import type { Value } from "../../ir/value.js";
import { cpuTiling } from "./cpu-tiles.js";
import { gpuTiling } from "./gpu-tiles.js";
import type { Place } from "./segments.js";
import { accumulatorOf, type Extent, type Factor, type Layout, type Tile, type Tiling, tileCount } from "./tile.js";

/** Parts of a split depth start on whole slices. */
const DEPTH_UNIT = 32;
const MERGED_COLUMNS = 64;

/** One product of a batch, inside a kernel. At most one of two runs has lanes. */
export interface Operands {
  left(row: Place, depth: Place): Element;
  right(column: Place, depth: Place): Element;
  write(row: Run, column: Run, element: Element): void;
}

export interface Product {
  readonly name: string;
  readonly dtype: DType;
  readonly left: Layout;
  readonly right: Layout;
  /** Whether the number of columns is a multiple of `ALIGNMENT`. */
  readonly aligned: boolean;
  /**
   * Spares most of the work below the diagonal. With "upper" anything or nothing is written there, and with "mirrored" the
   * elements from above it.
   */
  readonly triangle?: "upper" | "mirrored" | undefined;
  /** It may take `varying` parameters of its own. */
  open(k: RoutineKernel, batch: Value): Operands;
}

/** Queues the product for one extent, with the numbers for its own `varying` parameters. */
export type Multiplier = (extent: Extent, varying?: readonly number[]) => void;

/** The digits of a number, lowest first. The last one has no base. */
function digitsOf(number: Value, bases: readonly Value[]): Value[] {
  if (bases.length === 0) return [number];
  return [number.rem(bases[0]), ...digitsOf(number.div(bases[0]), bases.slice(1))];
}

/** Where a part's sum goes in the flat buffer of a split product, whose rows count on through batches and parts. */
const partialAt = (k: RoutineKernel, partials: Slot, row: Value, columns: Value, { first, lanes }: Run): Coords => [
  k.index(row.times(columns).plus(first), partials.shape[0], lanes),
];

const writeSum = (operands: Operands, dtype: DType, row: Value, column: Run, sum: Element): void =>
  operands.write({ first: row }, column, convert(sum, dtype));

function buildTiles(k: RoutineKernel, product: Product, tiling: Tiling, partials?: Slot): void {
  const { b } = k;
  const [batches, rows, columns, depth, height, width, chunk] = range(7).map(() => k.varying());
  const counts = [columns.plus(width).minus(1).div(width), rows.plus(height).minus(1).div(height), batches];
  const [across, down, batch, part] = digitsOf(b.groupId().cast(k.indexType), counts);
  const operands = product.open(k, batch);
  const factor = (which: "left" | "right", start: Value, size: Value, length: Value): Factor => ({
    ...product[which],
    segment: product[which].segment === undefined ? undefined : k.size(product[which].segment),
    start,
    end: start.plus(size).min(length),
    read(outer, step): Element {
      const lanes = Math.max(outer.lanes?.count ?? 1, step.lanes?.count ?? 1);
      return operands[which](outer, step).map((each) => each.cast(accumulatorOf(product.dtype)).splat(lanes));
    },
  });
  const from = part.times(chunk);
  const tile: Tile = {
    left: factor("left", down.times(height), height, rows),
    right: factor("right", across.times(width), width, columns),
    from,
    to: from.plus(chunk).min(depth),
    aligned: product.aligned,
    isUpper: product.triangle !== undefined,
    write(row, column, sum): void {
      const line = part.times(batches).plus(batch).times(rows).plus(row);
      if (partials) k.store(partials, partialAt(k, partials, line, columns, column), sum);
      else writeSum(operands, product.dtype, row, column, sum);
    },
  };
  if (tile.isUpper) b.if(tile.left.start.lt(tile.right.end), () => tiling.build(b, tile));
  else tiling.build(b, tile);
}

/** A group adds up the parts of a piece of one row. */
function buildMerge(k: RoutineKernel, product: Product, partials: Slot): void {
  const { b } = k;
  const [pieces, lines, rows, columns, parts] = range(5).map(() => k.varying());
  const [piece, line] = digitsOf(b.groupId().cast(k.indexType), [pieces]);
  const [row, batch] = digitsOf(line, [rows]);
  const operands = product.open(k, batch);
  const start = piece.times(MERGED_COLUMNS);
  b.for(start.plus(b.localId().cast(k.indexType)), start.plus(MERGED_COLUMNS).min(columns), b.groupSize[0], (first) => {
    const [down, across] = product.triangle ? [row.min(first), row.max(first)] : [row, first];
    const load = (part: Value): Element =>
      k.load(
        partials,
        partialAt(k, partials, part.times(lines).plus(line.minus(row).plus(down)), columns, { first: across }),
      );
    const sum = foldOver(b, parts.like(1), parts, load(parts.like(0)), (part, total) => add(total, load(part)));
    writeSum(operands, product.dtype, row, { first }, sum);
  });
}

/** No extent may be empty. */
export function multiplier(plan: RoutinePlan, product: Product): Multiplier {
  const { traits } = plan;
  const { name, dtype } = product;
  const kernels = new Map<string, { launch: Launcher; partials?: Slot }>();
  /** A kernel is built once, and later launches swap their own buffer of partial sums in. */
  const launcher = (key: string, size: number, build: (k: RoutineKernel) => void, partials?: Slot): Launcher => {
    const kernel = kernels.get(key) ?? { launch: plan.kernel(`${name}_${key}`, size, build), partials };
    kernels.set(key, kernel);
    const swap = kernel.partials && partials && new Map([[kernel.partials, partials]]);
    return (groups, varying) => kernel.launch(groups, varying, swap);
  };

  return (extent, varying = []) => {
    const { batches, rows, columns, depth } = extent;
    const tiling = (traits.schedule === "gpu" ? gpuTiling : cpuTiling)(traits, dtype, extent);
    const chunk = roundUp(depth / tiling.parts, DEPTH_UNIT);
    const parts = Math.ceil(depth / chunk);
    const summed = partCount(dtype) > 1 ? dtype : accumulatorOf(dtype);
    const partials =
      parts > 1 || product.triangle === "mirrored"
        ? plan.temporary({ shape: [parts * batches * rows * columns], dtype: summed })
        : undefined;
    const key = partials ? `${tiling.name}_parts` : tiling.name;
    const tiles = launcher(key, tiling.groupSize, (k) => buildTiles(k, product, tiling, partials), partials);
    const sizes = [batches, rows, columns, depth, tiling.rows, tiling.columns, chunk];
    tiles(parts * tileCount(extent, tiling.rows, tiling.columns), [...sizes, ...varying]);
    if (!partials) return;
    const size = traits.schedule === "gpu" ? MERGED_COLUMNS : 1;
    const merge = launcher("merge", size, (k) => buildMerge(k, product, partials), partials);
    const [pieces, lines] = [Math.ceil(columns / MERGED_COLUMNS), batches * rows];
    merge(pieces * lines, [pieces, lines, rows, columns, parts, ...varying]);
  };
}
