// Norms of vectors and matrices.
import { define } from "../array/define.js";
import { filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { REDUCE_OPTIONS, type ReduceOptions, reduced } from "../array/reduce.js";
import { named } from "../core/call.js";
import { checkAxes } from "../core/check.js";
import { type DType, type PartOf, partOf, type QuotientOf } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { range, showShape } from "../core/shape.js";
import { astype, where } from "../numpy/choosing.js";
import { conformed } from "../numpy/conformed.js";
import { abs, and, div, gt, lt, mul, ne, pow } from "../numpy/elementwise.js";
import { max, min, sum } from "../numpy/reductions.js";
import { expandDims, transpose } from "../numpy/shapes.js";
import { decompose } from "./spectra.js";
import { stackOf, workingDType } from "./stack.js";

type Order = number | "fro" | "nuc";

/** Options of `norm`. */
export interface NormOptions extends ReduceOptions {
  /** For vectors any number, and for matrices "fro", "nuc", ±1, ±2 or ±Infinity. By default the root of the squares' sum. */
  ord?: Order;
}

/** The greatest along the last axis for a positive order, which is 0 if there are none, and else the least. */
function extremeOf(sizes: NDArray, ord: number): NDArray {
  const { shape, dtype, placement } = sizes.node;
  if (ord > 0 && shape.at(-1) === 0) return filled(shape.slice(0, -1), 0, dtype, placement);
  return (ord > 0 ? max : min)(sizes, { axis: -1 });
}

function vectorNorm(a: NDArray, ord: Order): NDArray {
  if (typeof ord !== "number" || Number.isNaN(ord))
    throw new RangeError(named(`the ord of a vector is a number; got ${String(ord)}.`));
  if (Math.abs(ord) === Infinity) return extremeOf(abs(a), ord);
  if (ord === 0) return sum(astype(ne(a, 0), partOf(a.dtype)), { axis: -1 });
  if (ord === 2) return reduced("norm", a, { axis: -1 });
  const sizes = abs(a);
  const unscaled = (x: NDArray): NDArray => pow(sum(pow(x, ord), { axis: -1 }), 1 / ord);
  if (Math.abs(ord) <= 1 && ord !== -1) return unscaled(sizes);
  // Powers of the quotients by the dominant element are at most 1, and one of them is 1.
  const dominant = extremeOf(sizes, a.shape.at(-1) === 0 ? 1 : ord);
  const unit = where(and(gt(dominant, 0), lt(dominant, Infinity)), dominant, 1);
  return mul(unscaled(div(sizes, expandDims(unit, -1))), unit);
}

function matrixNorm(a: NDArray, ord: Order): NDArray {
  if (ord === "fro") return reduced("norm", a, { axis: [-2, -1] });
  if (ord === 1 || ord === -1) return extremeOf(sum(abs(a), { axis: -2 }), ord);
  if (ord === Infinity || ord === -Infinity) return extremeOf(sum(abs(a), { axis: -1 }), ord);
  if (ord !== "nuc" && ord !== 2 && ord !== -2) {
    throw new RangeError(named(`the ord of a matrix is "fro", "nuc", ±1, ±2 or ±Infinity; got ${String(ord)}.`));
  }
  const { matrices, restore } = stackOf(a);
  const { s } = decompose(matrices, false);
  return restore(ord === "nuc" ? sum(s, { axis: -1 }) : extremeOf(s, ord));
}

/** The norm of the vectors along one axis, or of the matrices along two. By default, that of all the elements. */
export const norm = define(
  "norm",
  ["array", ["ord", ...REDUCE_OPTIONS]],
  <D extends DType>(a: NDArray<D>, options: NormOptions = {}): NDArray<PartOf<QuotientOf<D>>> => {
    const { shape } = a.node;
    const { ord, ...reduction } = options;
    const axes = checkAxes(options.axis, shape.length);
    const x = conformed(a, workingDType(a));
    if (axes.length !== 1 && axes.length !== 2 && (ord !== undefined || options.axis !== undefined)) {
      throw new ShapeError(
        named(`give one axis for vectors or two for matrices, not ${showShape(axes)} of ${showShape(shape)}.`),
      );
    }
    if (ord === undefined) return reduced("norm", x, reduction) as NDArray<PartOf<QuotientOf<D>>>;
    const others = range(shape.length).filter((axis) => !axes.includes(axis));
    const result = (axes.length === 1 ? vectorNorm : matrixNorm)(transpose(x, [...others, ...axes]), ord);
    const kept = options.keepDims ? shape.map((length, axis) => (axes.includes(axis) ? 1 : length)) : undefined;
    return conformed(result, result.dtype, kept) as NDArray<PartOf<QuotientOf<D>>>;
  },
);
