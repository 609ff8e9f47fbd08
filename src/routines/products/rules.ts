// The two ways to compute a matrix product: as a reduction for each element, or in tiles.
import type { DType } from "../../core/dtype.js";
import { type Shape, sizeOf } from "../../core/shape.js";
import type { RoutinePlan } from "../../graph/routine.js";
import { type Rule, type RuleDefinition, ruleFor } from "../../graph/rule.js";
import { broadcastCoords, type Coords, unflatten } from "../../graph/symbolic.js";
import { mul } from "../../ir/ops/complex.js";
import { arithmetic, logical, type Reducer } from "../../ir/ops/reducers.js";
import type { Run } from "../loops.js";
import { multiplier } from "./product.js";
import { ALIGNMENT, type Extent, type Layout } from "./tile.js";

/** A tile reads each element of a factor about once for this many rows or columns of the other. */
export const TILE_SIDE = 128;
/** Up to these sizes, tiles would be mostly empty or not worth a kernel that fuses less. */
const SMALL = { depth: 4, matrix: 8 ** 3, whole: 2 ** 12 };

/** Sums the products of two elements of `dtype`. For bools, that is whether any pair is true. */
function sumOfProducts(dtype: DType): Reducer {
  if (dtype === "bool") return { ...logical("any"), lift: ([[x], [y]]) => [x.and(y)] };
  return { ...arithmetic("sum", dtype), lift: ([x, y]) => mul(x, y) };
}

function byElement(dtype: DType, left: Shape, right: Shape, depth: number): RuleDefinition {
  return {
    kind: "reduce",
    name: "matmul",
    length: depth,
    reducer: sumOfProducts(dtype),
    reads: (at, step) => [
      { input: 0, at: broadcastCoords(at.with(-1, step), left) },
      { input: 1, at: broadcastCoords(at.with(-2, step), right) },
    ],
  };
}

/** `depthAxis` counts from the end. */
function layoutOf(plan: RoutinePlan, input: number, depthAxis: -1 | -2): Layout {
  const { shape } = plan.inputs[input];
  const [down, across] = [2, 1].map((back) => Math.abs(plan.strideOf(input, shape.length - back)) || Infinity);
  const axis = down < across ? -2 : -1;
  return { contiguous: axis === depthAxis ? "depth" : "outer", aligned: shape[shape.length + axis] % ALIGNMENT === 0 };
}

function byTile(dtype: DType, stack: Shape, extent: Extent, shapes: readonly Shape[]): RuleDefinition {
  const { batches, rows, columns, depth } = extent;
  const uses = (shape: Shape, others: number): number =>
    (Math.ceil(others / TILE_SIDE) * batches) / sizeOf(shape.slice(0, -2));
  return {
    kind: "routine",
    name: "matmul",
    readCounts: [uses(shapes[0], columns), uses(shapes[1], rows)],
    streams: true,
    plan(plan): void {
      multiplier(plan, {
        name: "matmul",
        dtype,
        left: layoutOf(plan, 0, -1),
        right: layoutOf(plan, 1, -2),
        aligned: columns % ALIGNMENT === 0,
        open(k, batch) {
          const matrix = unflatten(k.index(batch, batches), stack);
          const at = (row: Run, height: number, column: Run, width: number): Coords => [
            ...matrix,
            k.index(row.first, height, row.lanes),
            k.index(column.first, width, column.lanes),
          ];
          return {
            left: (row, step) => k.read(0, broadcastCoords(at(row, rows, step, depth), shapes[0])),
            right: (column, step) => k.read(1, broadcastCoords(at(step, depth, column, columns), shapes[1])),
            write: (row, column, element) => k.write(at(row, rows, column, columns), element),
          };
        },
      })(extent);
    },
  };
}

/** For stacks of matrices of one dtype, whose leading axes broadcast to `stack`. The depth is at least 1. */
export function matmulRule(dtype: DType, left: Shape, right: Shape, stack: Shape): Rule {
  return ruleFor(`matmul ${dtype} ${left} ${right}`, () => {
    const [[rows, depth], [, columns]] = [left.slice(-2), right.slice(-2)];
    const batches = sizeOf(stack);
    const work = rows * columns * depth;
    const small = depth <= SMALL.depth || work <= SMALL.matrix || batches * work <= SMALL.whole;
    if (small || rows === 1 || columns === 1) return byElement(dtype, left, right, depth);
    return byTile(dtype, stack, { batches, rows, columns, depth }, [left, right]);
  });
}
