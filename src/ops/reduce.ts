// Folds some axes away, by one of a table of reductions.

import { type DType, isInexact, isUnsigned, partOf, positionTypeFor, quotientOf } from "../core/dtype.js";
import { memo } from "../core/memo.js";
import { type Shape, sizeOf, stridesOf } from "../core/shape.js";
import { primitive } from "../graph/primitive.js";
import { unflatten } from "../graph/symbolic.js";
import { denseOn, instruction, type Strided, viewOf } from "../graph/tape.js";
import type { ScalarType } from "../ir/kernel.js";
import {
  arithmetic,
  extreme,
  extremeNumber,
  extremePosition,
  logical,
  nonZeroPosition,
  type Reducer,
} from "../ir/ops/reducers.js";
import { average, product, squares } from "../ir/ops/wide-reducers.js";
import { stridesAs } from "./reshape.js";

interface Reduction {
  dtype(input: DType): DType;
  reducer(input: DType, position: ScalarType, divisor: number, ddof: number): Reducer;
  /** The result for no elements, if there is one. */
  readonly empty?: number;
}

/** The dtype of a sum or product. */
export const sumOf = (dtype: DType): DType => (isInexact(dtype) ? dtype : isUnsigned(dtype) ? "uint64" : "int64");

const ofSquares = (root: boolean, divides: boolean): Reduction => ({
  dtype: (dtype) => partOf(quotientOf(dtype)),
  reducer: (dtype, _, divisor) => squares(quotientOf(dtype), root, divides ? divisor : undefined),
  empty: divides ? NaN : 0,
});

/** It takes deviations from the mean. */
const ofSpread = (root: boolean): Reduction => ({
  ...ofSquares(root, true),
  reducer: (dtype, _, divisor, ddof) => squares(quotientOf(dtype), root, divisor, ddof),
});

const TABLE = {
  sum: { dtype: sumOf, reducer: (dtype) => arithmetic("sum", sumOf(dtype)), empty: 0 },
  prod: { dtype: sumOf, reducer: (dtype) => product(sumOf(dtype)), empty: 1 },
  mean: { dtype: quotientOf, reducer: (dtype, _, count) => average(dtype, quotientOf(dtype), count), empty: NaN },
  meansq: ofSquares(false, true),
  var: ofSpread(false),
  std: ofSpread(true),
  norm: ofSquares(true, false),
  min: { dtype: (dtype) => dtype, reducer: (dtype) => extreme("min", dtype) },
  max: { dtype: (dtype) => dtype, reducer: (dtype) => extreme("max", dtype) },
  nanmin: { dtype: (dtype) => dtype, reducer: (dtype) => extremeNumber("min", dtype) },
  nanmax: { dtype: (dtype) => dtype, reducer: (dtype) => extremeNumber("max", dtype) },
  argmin: { dtype: () => "int64", reducer: (dtype, position) => extremePosition("min", dtype, position) },
  argmax: { dtype: () => "int64", reducer: (dtype, position) => extremePosition("max", dtype, position) },
  any: { dtype: () => "bool", reducer: () => logical("any"), empty: 0 },
  all: { dtype: () => "bool", reducer: () => logical("all"), empty: 1 },
  findFirst: { dtype: () => "int64", reducer: (_, position) => nonZeroPosition("first", position), empty: -1 },
  findLast: { dtype: () => "int64", reducer: (_, position) => nonZeroPosition("last", position), empty: -1 },
} satisfies Record<string, Reduction>;

export type ReductionName = keyof typeof TABLE;

export const REDUCTIONS: Readonly<Record<ReductionName, Reduction>> = TABLE;

export interface ReduceParams {
  readonly name: ReductionName;
  /** In rising order. None is empty. */
  readonly axes: readonly number[];
  readonly keepDims: boolean;
  /** A mean divides by its count less this whole number. */
  readonly ddof: number;
}

export function reducedShape(from: Shape, { axes, keepDims }: ReduceParams): Shape {
  const shape: number[] = [];
  for (let axis = 0, next = 0; axis < from.length; axis++) {
    const isFolded = next < axes.length && axes[next] === axis;
    if (isFolded) next++;
    if (!isFolded || keepDims) shape.push(isFolded ? 1 : from[axis]);
  }
  return shape;
}

/** The same elements, with `axes` moved to the end. */
function withAxesLast(array: Strided, axes: readonly number[]): Strided {
  const rank = array.shape.length;
  if (axes.length === 0 || axes[0] === rank - axes.length) return array;
  const shape: number[] = new Array(rank);
  const strides: number[] = new Array(rank);
  for (let axis = 0, next = 0; axis < rank; axis++) {
    const to = next < axes.length && axes[next] === axis ? rank - axes.length + next++ : axis - next;
    shape[to] = array.shape[axis];
    strides[to] = array.strides[axis];
  }
  return viewOf(array, shape, strides);
}

const folding = memo((name: ReductionName, dtype: DType, ddof: number) =>
  instruction({
    name,
    dtypes: [REDUCTIONS[name].dtype(dtype), dtype],
    scalarTypes: ["int32"],
    reducer: REDUCTIONS[name].reducer(dtype, "int32", 1, ddof),
  }),
);

export const reduce = primitive<ReduceParams>({
  name: "reduce",
  kind: "reduction",
  type: (inputs, params) => ({
    shape: reducedShape(inputs[0].shape, params),
    dtype: REDUCTIONS[params.name].dtype(inputs[0].dtype),
  }),
  lower([{ shape: from, dtype }], { name, axes, keepDims, ddof }) {
    const folded = axes.map((axis) => from[axis]);
    const length = sizeOf(folded);
    return {
      kind: "reduce",
      name,
      length,
      reducer: REDUCTIONS[name].reducer(dtype, positionTypeFor(length), Math.max(length - ddof, 0), ddof),
      reads(at, position) {
        const inner = unflatten(position, folded);
        const outer = at.filter((_, axis) => !keepDims || !axes.includes(axis));
        return [{ input: 0, at: from.map((_, axis) => inner[axes.indexOf(axis)] ?? outer.shift()) }];
      },
    };
  },
  positions: ({ inputs }) => inputs[0].size,
  interpret(tape, { size, inputs, params: { name, axes, ddof } }) {
    const result = tape.result();
    const source = tape.input(0);
    const length = inputs[0].size / size;
    const moved = withAxesLast(source, axes);
    const kept = moved.shape.slice(0, moved.shape.length - axes.length);
    const shape = kept.slice();
    shape.push(length);
    const strides = axes.length === 1 ? moved.strides : stridesAs(moved, shape);
    const rows = strides ? viewOf(moved, shape, strides) : viewOf(denseOn(tape, moved), shape, stridesOf(shape));
    const operands = [viewOf(result, kept, stridesOf(kept)), rows];
    tape.emit(folding(name, source.dtype, ddof), shape, operands, [Math.max(length - ddof, 0)]);
    return result;
  },
});
