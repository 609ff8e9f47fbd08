// The array API standard's forms of functions that NumPy has with other defaults. These take the last two axes for a matrix.

import { define, sameDType } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import { REDUCE_OPTIONS, type ReduceOptions } from "../array/reduce.js";
import type { Size } from "../array/sizes.js";
import { checkAxes } from "../core/check.js";
import type { DType, PartOf, QuotientOf, SumOf } from "../core/dtype.js";
import { range, sizeOf } from "../core/shape.js";
import { diagonal as diagonalAlong } from "../numpy/axes.js";
import type { DTypeOptions, Stated } from "../numpy/conformed.js";
import { sum } from "../numpy/reductions.js";
import { reshape, transpose } from "../numpy/shapes.js";
import { type NormOptions, norm } from "./norm.js";

/** The diagonal of each matrix of a stack, `offset` above the main one. */
export const diagonal = sameDType(
  "diagonal",
  [["offset"]],
  (a, options: { offset?: Size } = {}): NDArray => diagonalAlong(a, { ...options, axis1: -2, axis2: -1 }),
);

/** The sum of that diagonal. */
export const trace = define(
  "trace",
  ["array", ["offset", "dtype"]],
  <D extends DType, E extends DType = never>(
    a: NDArray<D>,
    options: { offset?: Size } & DTypeOptions<E> = {},
  ): NDArray<Stated<NoInfer<E>, SumOf<D>>> =>
    sum(diagonal(a, { offset: options.offset }), { axis: -1, dtype: options.dtype }),
);

/** The norm of each matrix of a stack, by default "fro". */
export const matrixNorm = define(
  "matrixNorm",
  ["array", ["ord", "keepDims"]],
  <D extends DType>(a: NDArray<D>, options: Omit<NormOptions, "axis"> = {}): NDArray<PartOf<QuotientOf<D>>> =>
    norm(a, { ...options, axis: [-2, -1] }),
);

/** The norm of the elements along any axes, or along all, taken as one vector. `ord` is 2 by default. */
export const vectorNorm = define(
  "vectorNorm",
  ["array", ["ord", ...REDUCE_OPTIONS]],
  <D extends DType>(a: NDArray<D>, options: ReduceOptions & { ord?: number } = {}): NDArray<PartOf<QuotientOf<D>>> => {
    const { shape } = a;
    const axes = checkAxes(options.axis, shape.length);
    const kept = range(shape.length).filter((axis) => !axes.includes(axis));
    const vectors = reshape(
      transpose(a, [...kept, ...axes]),
      [kept, axes].map((some) => sizeOf(some.map((axis) => shape[axis]))),
    );
    const resultShape = shape.flatMap((own, axis) => (axes.includes(axis) ? (options.keepDims ? 1 : []) : own));
    return reshape(norm(vectors, { ord: options.ord, axis: 1 }), resultShape);
  },
);
