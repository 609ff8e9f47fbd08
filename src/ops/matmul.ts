// The product of two vectors, matrices or stacks of them, computed as a reduction for each element, or in tiles.

import type { Run } from "../codegen/vector-loops.js";
import { broadcastShapes, checkShape } from "../core/check.js";
import { bytesOf, type DType, isComplex } from "../core/dtype.js";
import { memo } from "../core/memo.js";
import { type Shape, sizeOf } from "../core/shape.js";
import type { Traits } from "../device/backend.js";
import type { Node } from "../graph/node.js";
import { primitive } from "../graph/primitive.js";
import type { RoutinePlan } from "../graph/routine.js";
import type { Rule } from "../graph/rule.js";
import { broadcastCoords, type Coords, unflatten } from "../graph/symbolic.js";
import { denseOn, instruction, partOf, viewOf } from "../graph/tape.js";
import { mul } from "../ir/ops/complex.js";
import { arithmetic, logical, type Reducer } from "../ir/ops/reducers.js";
import { sumLikeTile } from "../routines/products/cpu-tiles.js";
import { multiplier } from "../routines/products/product.js";
import { ALIGNMENT, type Extent, type Layout } from "../routines/products/tile.js";
import { type MapAxesParams, mapAxes } from "./map-axes.js";

/** A tile reads each element of a factor about once for this many rows or columns of the other. */
export const TILE_SIDE = 128;
/** Up to these sizes, tiles would be mostly empty or not worth a kernel that fuses less. */
const SMALL = { depth: 4, matrix: 8 ** 3, whole: { cpu: 2 ** 14, gpu: 2 ** 18 } };
/** From these sizes on, half a symmetric product saves more than copying it costs. */
const MIRRORED = { rows: 16, depth: 256 };

/** Sums the products of two elements of `dtype`. For bools, that is whether any pair is true. */
function sumOfProducts(dtype: DType): Reducer {
  if (dtype === "bool") return { ...logical("any"), lift: ([[x], [y]]) => [x.and(y)] };
  return { ...arithmetic("sum", dtype), lift: ([x, y]) => mul(x, y) };
}

function byElement(dtype: DType, left: Shape, right: Shape): Rule {
  return {
    kind: "reduce",
    name: "matmul",
    length: left[left.length - 1],
    reducer: sumOfProducts(dtype),
    reads(at, step) {
      const [stack, column] = right.length > 1 ? [at.slice(0, -1), at.slice(-1)] : [[...at], []];
      const row = left.length > 1 ? stack.splice(-1) : [];
      return [
        { input: 0, at: broadcastCoords([...stack, ...row, step], left) },
        { input: 1, at: broadcastCoords([...stack, step, ...column], right) },
      ];
    },
  };
}

/** `depthAxis` counts from the end. */
function layoutOf(plan: RoutinePlan, input: number, depthAxis: -1 | -2): Layout {
  const { shape } = plan.inputs[input];
  const [down, across] = [2, 1].map((back) => Math.abs(plan.strideOf(input, shape.length - back)) || Infinity);
  const axis = down < across ? -2 : -1;
  return { contiguous: axis === depthAxis ? "depth" : "outer", aligned: shape[shape.length + axis] % ALIGNMENT === 0 };
}

function byTile(dtype: DType, stack: Shape, extent: Extent, shapes: readonly Shape[], isSymmetric: boolean): Rule {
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
        triangle: isSymmetric ? "mirrored" : undefined,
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

const shapeOf = (left: Shape, right: Shape): Shape => {
  const shape = left.length > 2 || right.length > 2 ? [...broadcastShapes(left.slice(0, -2), right.slice(0, -2))] : [];
  if (left.length > 1) shape.push(left[left.length - 2]);
  if (right.length > 1) shape.push(right[right.length - 1]);
  return shape;
};

/** Whether a product is worth tiles. They round otherwise, so only shapes decide. */
function isTiled({ schedule }: Traits, left: Shape, right: Shape): boolean {
  if (left.length === 1 || right.length === 1) return false;
  const rows = left[left.length - 2];
  const columns = right[right.length - 1];
  const depth = left[left.length - 1];
  const isSmall =
    depth <= SMALL.depth ||
    rows * columns * depth <= SMALL.matrix ||
    sizeOf(shapeOf(left, right)) * depth <= SMALL.whole[schedule];
  return !isSmall && rows > 1 && columns > 1;
}

/** "symmetric" is for a matrix and its own transpose. It has the bits of "tiles", for half the multiplications. */
export type Method = "elements" | "tiles" | "symmetric";

/** Whether `turned` is still to be made from `source`, by exchanging the last two axes. */
function isTransposeOf(turned: Node, source: Node): boolean {
  if (turned.op !== mapAxes || turned.inputs[0] !== source) return false;
  const { follows, shape } = turned.params as MapAxesParams;
  const last = shape.length - 1;
  return follows.length === shape.length && follows.every((axis, k) => axis === (k < last - 1 ? k : 2 * last - 1 - k));
}

export function methodFor(traits: Traits, left: Node, right: Node): Method {
  if (!isTiled(traits, left.shape, right.shape)) return "elements";
  const [rows, depth] = left.shape.slice(-2);
  // Complex terms, and those of a GPU's matrix units, are added in another order when the factors change places.
  const gains = traits.schedule === "cpu" && !isComplex(left.dtype) && rows >= MIRRORED.rows && depth >= MIRRORED.depth;
  return gains && (isTransposeOf(left, right) || isTransposeOf(right, left)) ? "symmetric" : "tiles";
}

const folding = memo((dtype: DType) =>
  instruction({ name: "matmul", dtypes: [dtype, dtype, dtype], cost: 2, reducer: sumOfProducts(dtype) }),
);

/** For a CPU. The scalars are the depth, and both factors' strides along it. */
const likeTiles = memo((dtype: DType) =>
  instruction({
    name: "matmul_blocks",
    dtypes: [dtype, dtype, dtype],
    scalarTypes: ["int32", "int64", "int64"],
    cost: 64,
    run: ({ b, read, write, scalars: [depth, ...strides] }) =>
      write(
        sumLikeTile(b, dtype, depth, (step) => strides.map((stride, k) => read(k + 1, step.cast("int64").mul(stride)))),
      ),
  }),
);

// These take a factor's shape or strides. They avoid `concat` and `toSpliced`, which take longer than a small product.

function withColumns(values: readonly number[]): number[] {
  const all = values.slice();
  all.push(all[all.length - 1]);
  all[all.length - 2] = 1;
  return all;
}

function withRows(values: readonly number[], hasRows: boolean): number[] {
  const all = values.slice(0, -2);
  if (hasRows) all.push(1);
  all.push(values[values.length - 1], values[values.length - 2]);
  return all;
}

/** Leading axes broadcast. A vector on the left is a row, and on the right a column. The depth is at least 1. The params are from `methodFor`. */
export const matmul = primitive<Method>({
  name: "matmul",
  kind: "reduction",
  type(inputs) {
    const { dtype } = inputs[0];
    const shape = shapeOf(inputs[0].shape, inputs[1].shape);
    return { shape: shape.length > 1 ? checkShape(shape) : shape, dtype };
  },
  lower([{ shape: left }, { shape: right }], method, { shape, dtype }) {
    if (method === "elements") return byElement(dtype, left, right);
    const stack = shape.slice(0, -2);
    const [rows, columns] = shape.slice(-2);
    return byTile(
      dtype,
      stack,
      { batches: sizeOf(stack), rows, columns, depth: left[left.length - 1] },
      [left, right],
      method === "symmetric",
    );
  },
  positions({ size, dtype, inputs, params: method, placement }) {
    const left = inputs[0].shape;
    const needsPlan = method !== "elements" && (placement.device.traits.schedule === "gpu" || bytesOf(dtype) < 4);
    return needsPlan ? Infinity : size * left[left.length - 1];
  },
  interpret(tape, { shape, dtype, params: method }) {
    const result = tape.result();
    const left = tape.input(0);
    const right = tape.input(1);
    const rank = right.shape.length;
    if (method !== "elements") {
      const rows = right.strides[rank - 1] === 1 ? right : denseOn(tape, right);
      const depthAxis = left.shape.length - 1;
      const operands = [result, partOf(left, depthAxis, 0, 1), partOf(rows, rank - 2, 0, 1)];
      const numbers = [left.shape[depthAxis], left.strides[depthAxis], rows.strides[rank - 2]];
      tape.emit(likeTiles(dtype), shape, operands, numbers);
      return result;
    }
    // The axes become those of the stack, the rows, the columns and the depth, as far as there are any.
    const hasRows = left.shape.length > 1;
    const operands =
      rank > 1
        ? [
            result,
            viewOf(left, withColumns(left.shape), withColumns(left.strides)),
            viewOf(right, withRows(right.shape, hasRows), withRows(right.strides, hasRows)),
          ]
        : [result, left, right];
    const positions = shape.slice();
    positions.push(left.shape[left.shape.length - 1]);
    tape.emit(folding(dtype), positions, operands);
    return result;
  },
});
