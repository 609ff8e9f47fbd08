// Weighted means, ranges, covariances, and counts in two dimensions.

import { define, sameDType } from "../array/define.js";
import { type NDArray, nodeOf } from "../array/ndarray.js";
import { REDUCE_OPTIONS, type ReduceOptions, reduced } from "../array/reduce.js";
import { readSizes, type Size, type Sizes } from "../array/sizes.js";
import type { Values } from "../array/values.js";
import { named } from "../core/call.js";
import { checkAxes, checkDType, checkFinite } from "../core/check.js";
import {
  type ComplexDType,
  type DType,
  type FloatDType,
  isInexact,
  type Promote,
  promote,
  type QuotientOf,
} from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { range, sameShape, showShape } from "../core/shape.js";
import { along, arrayOf, byParts, checkVector, conjugated } from "./arguments.js";
import { atleast2d, moveaxis } from "./axes.js";
import { astype, clip, where } from "./choosing.js";
import { add, and, div, isFinite as finite, ge, le, mul, sub } from "./elementwise.js";
import { bincount, type Histogram, histogram } from "./histogram.js";
import { concat } from "./joining.js";
import { matmul } from "./products.js";
import { max, mean, min, sum } from "./reductions.js";
import { reshape, squeeze, transpose } from "./shapes.js";
import { searchsorted } from "./sort.js";

/** The greatest element less the least. Integers wrap. */
export const ptp = sameDType("ptp", [REDUCE_OPTIONS], (a, options: ReduceOptions = {}) =>
  sub(max(a, options), min(a, options)),
);

/** Options of `average`. */
export interface AverageOptions<W = Values> extends ReduceOptions {
  /** Of the array's shape, or of that of the axes which are averaged. */
  weights?: W;
}

type Averaged<D extends DType, W> = QuotientOf<
  W extends NDArray<infer E> ? Promote<D, E> : W extends undefined ? D : Promote<D, "float64">
>;

/** The weighted mean. It is not finite where the weights add up to 0. */
export const average = define(
  "average",
  ["array", [...REDUCE_OPTIONS, "weights"]],
  <D extends DType, W extends Values | undefined = undefined>(
    a: NDArray<D>,
    options: AverageOptions<W> = {},
  ): NDArray<Averaged<D, W>> => {
    const { weights, ...reduction } = options;
    if (weights === undefined) return mean(a, reduction) as NDArray as NDArray<Averaged<D, W>>;
    const { shape, placement } = a.node;
    const given = arrayOf(weights, placement);
    const dtype = isInexact(a.dtype) ? promote(a.dtype, given.dtype) : promote(given.dtype, "float64");
    const axes = checkAxes(options.axis, shape.length);
    let w: NDArray = astype(given, dtype);
    if (!sameShape(w.shape, shape)) {
      if (
        !sameShape(
          w.shape,
          axes.map((axis) => shape[axis]),
        )
      )
        throw new ShapeError(
          named(`weights of shape ${showShape(w.shape)} don't fit axes ${showShape(axes)} of ${showShape(shape)}.`),
        );
      w = moveaxis(reshape(w, [...w.shape, ...Array(shape.length - axes.length).fill(1)]), range(axes.length), axes);
    }
    const [total, weight] = [sum(mul(a, w), reduction), sum(w, reduction)];
    // Where a sum overflows, weights that add up to 1 keep it in range.
    const relative = div(w, mean(w, { ...reduction, keepDims: true }));
    const safe = sum(mul(a, div(relative, sum(relative, { ...reduction, keepDims: true }))), reduction);
    return where(and(finite(total), finite(weight)), div(total, weight), safe) as NDArray<Averaged<D, W>>;
  },
);

/** Which variables `cov` and `corrcoef` relate. */
export interface CorrelationOptions<E extends DType> {
  /** More variables, with as many observations. */
  y?: NDArray;
  /** Whether each row is a variable, which is the default, or each column. */
  rowvar?: boolean;
  /** To compute in. By default float64, or complex128. */
  dtype?: E;
}

/** Options of `cov`. */
export interface CovarianceOptions<E extends DType> extends CorrelationOptions<E> {
  /** The divisor is the number of observations less this: 1 by default. */
  ddof?: Size;
  /** Makes the default of `ddof` 0. */
  bias?: boolean;
}

/** One row for each variable, less its mean. */
function deviationsOf(a: NDArray, { y, rowvar = true, dtype }: CorrelationOptions<DType>): NDArray {
  const parts = (y === undefined ? [a] : [a, y]).map((x) => {
    if (nodeOf(x).shape.length > 2)
      throw new ShapeError(named(`expected a vector or a matrix, got the shape ${showShape(x.shape)}.`));
    return rowvar || x.ndim < 2 ? atleast2d(x) : transpose(x);
  });
  const rows = concat(parts);
  const working = checkDType(dtype ?? promote(rows.dtype, "float64"));
  if (!isInexact(working)) throw new DTypeError(named(`the dtype must be a float or complex one, not ${working}.`));
  const x = astype(rows, working);
  return sub(x, mean(x, { axis: 1, keepDims: true }));
}

const gramOf = (rows: NDArray): NDArray => squeeze(matmul(rows, conjugated(transpose(rows))));

type Inexact = FloatDType | ComplexDType;

/** The covariance matrix of some variables, or the variance of a single one. */
export const cov = define(
  "cov",
  ["array", ["y", "rowvar", "ddof", "bias", "dtype"]],
  <D extends DType, E extends Inexact = QuotientOf<Promote<D, "float64">>>(
    a: NDArray<D>,
    options: CovarianceOptions<E> = {},
  ): NDArray<E> => {
    const rows = deviationsOf(a, options);
    const freedom = Math.max(0, rows.shape[1] - checkFinite("ddof", readSizes(options.ddof) ?? (options.bias ? 0 : 1)));
    // Part of the division comes first, so that no sum overflows where the result fits. A power of two rounds nothing.
    const scale = 2 ** -Math.ceil(Math.log2(Math.max(1, freedom)) / 2);
    return div(gramOf(mul(rows, scale)), freedom * scale * scale) as NDArray<E>;
  },
);

/** The matrix of Pearson's correlation coefficients of some variables. */
export const corrcoef = define(
  "corrcoef",
  ["array", ["y", "rowvar", "dtype"]],
  <D extends DType, E extends Inexact = QuotientOf<Promote<D, "float64">>>(
    a: NDArray<D>,
    options: CorrelationOptions<E> = {},
  ): NDArray<E> => {
    const rows = deviationsOf(a, options);
    const standard = div(rows, reduced("std", rows, { axis: 1, keepDims: true }));
    return byParts(div(gramOf(standard), rows.shape[1]), (part) => clip(part, -1, 1)) as NDArray<E>;
  },
);

type Bins = number | readonly number[];

/** The bins and weights of `histogram2d`. */
export interface Histogram2dOptions<W> {
  /** As for `histogram`, for both axes, or a pair with one for each. */
  bins?: Sizes | readonly [Sizes, Sizes];
  /** The outer edges of equal bins, for each axis. */
  range?: readonly [readonly [Size, Size], readonly [Size, Size]];
  /** One for each point, to be summed in place of ones. */
  weights?: W;
}

/** What `histogram2d` gives. */
export interface Histogram2d<Counts extends DType, X extends DType, Y extends DType> {
  /** A row for each bin of `x`, and a column for each of `y`. */
  counts: NDArray<Counts>;
  xEdges: Histogram<Counts, X>["edges"];
  yEdges: Histogram<Counts, Y>["edges"];
}

/** How many of the points `(x, y)` fall into each cell of a grid. The bins along each axis are those of `histogram`. */
export const histogram2d = define(
  "histogram2d",
  ["array", "array", ["bins", "range", "weights"]],
  <X extends DType, Y extends DType, W extends NDArray | undefined = undefined>(
    x: NDArray<X>,
    y: NDArray<Y>,
    options: Histogram2dOptions<W> = {},
  ): Histogram2d<W extends NDArray ? "float64" : "int64", X, Y> => {
    const { bins: given = 10, weights } = options;
    const bins = readSizes(given);
    const pair = (Array.isArray(bins) && bins.length === 2 ? bins : [bins, bins]) as Bins[];
    const [rows, columns] = [checkVector("x", x), checkVector("y", y, x.size)].map((values, k) => {
      const { edges } = histogram(values, { bins: pair[k], range: options.range?.[k] });
      // Listed edges are compared as they were given, and not as float32 holds them.
      const exact = typeof pair[k] === "number" ? edges : arrayOf(pair[k], values.node.placement);
      const bin = sub(searchsorted(along(exact, 0, ":-1"), values, { side: "right" }), 1);
      return { edges, bin, count: edges.size - 1, isInside: and(ge(bin, 0), le(values, along(exact, 0, -1))) };
    });
    const cells = rows.count * columns.count;
    // Points outside the grid go into one more cell, which is dropped.
    const cell = where(and(rows.isInside, columns.isInside), add(mul(rows.bin, columns.count), columns.bin), cells);
    const counts = along(bincount(cell, { length: cells + 1, weights }), 0, ":-1");
    return { counts: reshape(counts, [rows.count, columns.count]), xEdges: rows.edges, yEdges: columns.edges } as never;
  },
);
