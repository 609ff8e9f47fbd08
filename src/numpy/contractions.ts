// Products and sums over chosen axes, made of `matmul` and reductions.

import { define } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import type { AxisOptions } from "../array/reduce.js";
import { named } from "../core/call.js";
import { checkAxes, checkAxis, checkWhole } from "../core/check.js";
import { type DType, type Promote, promote, type SumOf } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { range, sameShape, showShape, sizeOf } from "../core/shape.js";
import { conjugated } from "./arguments.js";
import { type DiagonalsOptions, diagonal, moveaxis } from "./axes.js";
import type { DTypeOptions, Stated } from "./conformed.js";
import { conformed } from "./conformed.js";
import { mul, sub } from "./elementwise.js";
import { type ConvolveOptions, convolve, matmul } from "./products.js";
import { sum } from "./reductions.js";
import { flatten, flip, reshape, roll, transpose } from "./shapes.js";

type Product<Rest extends unknown[] = []> = <A extends DType, B extends DType>(
  a: NDArray<A>,
  b: NDArray<B>,
  ...rest: Rest
) => NDArray<Promote<A, B>>;

type Axes = number | readonly number[];

/** Options of `tensordot`. */
export interface TensordotOptions {
  /** How many of the last axes of `a` meet the first of `b`, 2 by default, or the axes of each. */
  axes?: number | readonly [Axes, Axes];
}

/** Sums the products over pairs of axes. The result has the other axes of `a`, and then those of `b`. */
export const tensordot = define(
  "tensordot",
  ["array", "array", ["axes"]],
  (a: NDArray, b: NDArray, options: TensordotOptions = {}): NDArray => {
    const { axes = 2 } = options;
    const pair = Array.isArray(axes)
      ? axes
      : [range(checkWhole("axes", axes as number, 0)).map((k, _, all) => k - all.length), range(axes as number)];
    if (pair.length !== 2) throw new TypeError(named("axes is a number, or a pair with the axes of each array."));
    const [left, right] = [a, b].map((x, k) => {
      const summed = checkAxes([pair[k]].flat(), x.ndim);
      const kept = range(x.ndim).filter((axis) => !summed.includes(axis));
      const [depths, lengths] = [summed, kept].map((some) => some.map((axis) => x.shape[axis]));
      return { summed, kept, depths, lengths };
    });
    if (!sameShape(left.depths, right.depths))
      throw new ShapeError(
        named(`the axes to sum over have the lengths ${showShape(left.depths)} and ${showShape(right.depths)}.`),
      );
    const depth = sizeOf(left.depths);
    const rows = reshape(transpose(a, [...left.kept, ...left.summed]), [sizeOf(left.lengths), depth]);
    const columns = reshape(transpose(b, [...right.summed, ...right.kept]), [depth, sizeOf(right.lengths)]);
    return reshape(matmul(rows, columns), [...left.lengths, ...right.lengths]);
  },
) as Product<[options?: TensordotOptions]>;

/** Sums the products over the last axis of both. A 0-d operand scales the other. */
export const inner = define(
  "inner",
  ["array", "array"],
  (a: NDArray, b: NDArray): NDArray => (a.ndim === 0 || b.ndim === 0 ? mul(a, b) : tensordot(a, b, { axes: [-1, -1] })),
) as Product;

/** The dot product of the flattened arrays, with the first conjugated. */
export const vdot = define(
  "vdot",
  ["array", "array"],
  (a: NDArray, b: NDArray): NDArray => vecdot(flatten(a), flatten(b)),
) as Product;

/** Both arrays with their vectors, which must be equally long, along the last axis. */
function vectorsOf(a: NDArray, b: NDArray, axis = -1): NDArray[] {
  const [x, y] = [a, b].map((each) => moveaxis(each, checkAxis(axis, each.ndim), -1));
  if (x.shape.at(-1) === y.shape.at(-1)) return [x, y];
  throw new ShapeError(named(`the vectors have the lengths ${x.shape.at(-1)} and ${y.shape.at(-1)}.`));
}

/** The dot products of the vectors along an axis, by default the last, with the first conjugated. Other axes broadcast. */
export const vecdot = define(
  "vecdot",
  ["array", "array", ["axis"]],
  (a: NDArray, b: NDArray, options: AxisOptions = {}): NDArray => {
    const [x, y] = vectorsOf(a, b, options.axis);
    return conformed(sum(mul(conjugated(x), y), { axis: -1 }), promote(a.dtype, b.dtype));
  },
) as Product<[options?: AxisOptions]>;

/** The cross products of the vectors of three elements along an axis, by default the last. Other axes broadcast. */
export const cross = define(
  "cross",
  ["array", "array", ["axis"]],
  (a: NDArray, b: NDArray, options: AxisOptions = {}): NDArray => {
    const [x, y] = vectorsOf(a, b, options.axis);
    if (x.shape.at(-1) !== 3) throw new ShapeError(named(`the vectors must have 3 elements, not ${x.shape.at(-1)}.`));
    const ahead = (v: NDArray, by: number): NDArray => roll(v, -by, { axis: -1 });
    return moveaxis(sub(mul(ahead(x, 1), ahead(y, 2)), mul(ahead(x, 2), ahead(y, 1))), -1, options.axis ?? -1);
  },
) as Product<[options?: AxisOptions]>;

/** The Kronecker product: a copy of `b` for each element of `a`, times that element. */
export const kron = define("kron", ["array", "array"], (a: NDArray, b: NDArray): NDArray => {
  const rank = Math.max(a.ndim, b.ndim);
  const [outer, inner] = [a, b].map(({ shape }) => range(rank).map((axis) => shape.at(axis - rank) ?? 1));
  const blocks = mul(
    reshape(
      a,
      outer.flatMap((length) => [length, 1]),
    ),
    reshape(
      b,
      inner.flatMap((length) => [1, length]),
    ),
  );
  return reshape(
    blocks,
    outer.map((length, axis) => length * inner[axis]),
  );
}) as Product;

/** The sum of each diagonal that `diagonal` gives. */
export const trace = define(
  "trace",
  ["array", ["offset", "axis1", "axis2", "dtype"]],
  <D extends DType, E extends DType = never>(
    a: NDArray<D>,
    options: DiagonalsOptions & DTypeOptions<E> = {},
  ): NDArray<Stated<NoInfer<E>, SumOf<D>>> => {
    const { dtype, ...which } = options;
    return sum(diagonal(a, which), { axis: -1, dtype });
  },
);

/** The cross-correlation of two vectors, with the second conjugated. Unlike `convolve`'s, its `mode` is "valid" by default. */
export const correlate = define(
  "correlate",
  ["array", "array", ["mode"]],
  (a: NDArray, v: NDArray, options: ConvolveOptions = {}): NDArray => {
    const { mode = "valid" } = options;
    // NumPy centres "same" as if the longer vector came first.
    if (v.size > a.size) return flip(convolve(conjugated(v), flip(a), { mode }));
    return convolve(a, conjugated(flip(v)), { mode });
  },
) as Product<[options?: ConvolveOptions]>;
