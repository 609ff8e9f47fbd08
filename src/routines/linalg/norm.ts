// Norms of vectors and matrices.
import { filled } from "../../array/make.js";
import { type NDArray, nodeOf } from "../../array/ndarray.js";
import { abs, and, astype, div, gt, lt, mul, ne, pow, where } from "../../array/operators.js";
import { max, min, type ReduceOptions, reduce, sum } from "../../array/reduce.js";
import { expandDims, transpose } from "../../array/reshape.js";
import { type DType, partOf } from "../../core/dtype.js";
import type { PartOf, QuotientOf } from "../../core/dtype-types.js";
import { ShapeError } from "../../core/errors.js";
import { checkOptions } from "../../core/options.js";
import { checkAxes, range, showShape } from "../../core/shape.js";
import { conformed } from "../conformed.js";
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
  if (ord > 0 && shape.at(-1) === 0) return filled("norm", shape.slice(0, -1), 0, dtype, placement);
  return (ord > 0 ? max : min)(sizes, { axis: -1 });
}

function vectorNorm(a: NDArray, ord: Order): NDArray {
  if (typeof ord !== "number" || Number.isNaN(ord))
    throw new RangeError(`norm: the ord of a vector is a number; got ${String(ord)}.`);
  if (Math.abs(ord) === Infinity) return extremeOf(abs(a), ord);
  if (ord === 0) return sum(astype(ne(a, 0), partOf(a.dtype)), { axis: -1 });
  if (ord === 2) return reduce("norm", a, { axis: -1 });
  const sizes = abs(a);
  const unscaled = (x: NDArray): NDArray => pow(sum(pow(x, ord), { axis: -1 }), 1 / ord);
  if (Math.abs(ord) <= 1 && ord !== -1) return unscaled(sizes);
  // Powers of the quotients by the dominant element are at most 1, and one of them is 1.
  const dominant = extremeOf(sizes, a.shape.at(-1) === 0 ? 1 : ord);
  const unit = where(and(gt(dominant, 0), lt(dominant, Infinity)), dominant, 1);
  return mul(unscaled(div(sizes, expandDims(unit, -1))), unit);
}

function matrixNorm(a: NDArray, ord: Order): NDArray {
  if (ord === "fro") return reduce("norm", a, { axis: [-2, -1] });
  if (ord === 1 || ord === -1) return extremeOf(sum(abs(a), { axis: -2 }), ord);
  if (ord === Infinity || ord === -Infinity) return extremeOf(sum(abs(a), { axis: -1 }), ord);
  if (ord !== "nuc" && ord !== 2 && ord !== -2) {
    throw new RangeError(`norm: the ord of a matrix is "fro", "nuc", ±1, ±2 or ±Infinity; got ${String(ord)}.`);
  }
  const { matrices, restore } = stackOf("norm", a);
  const { s } = decompose("norm", matrices, false);
  return restore(ord === "nuc" ? sum(s, { axis: -1 }) : extremeOf(s, ord));
}

/** The norm of the vectors along one axis, or of the matrices along two. By default, that of all the elements. */
export function norm<D extends DType>(a: NDArray<D>, options: NormOptions = {}): NDArray<PartOf<QuotientOf<D>>> {
  checkOptions("norm", options, ["ord", "axis", "keepDims"]);
  const { shape } = nodeOf("norm", a);
  const { ord, ...reduction } = options;
  const axes = checkAxes("norm", options.axis, shape.length);
  const x = conformed(a, workingDType("norm", a));
  if (axes.length !== 1 && axes.length !== 2 && (ord !== undefined || options.axis !== undefined)) {
    throw new ShapeError(
      `norm: give one axis for vectors or two for matrices, not ${showShape(axes)} of ${showShape(shape)}.`,
    );
  }
  if (ord === undefined) return reduce("norm", x, reduction) as NDArray<PartOf<QuotientOf<D>>>;
  const others = range(shape.length).filter((axis) => !axes.includes(axis));
  const result = (axes.length === 1 ? vectorNorm : matrixNorm)(transpose(x, [...others, ...axes]), ord);
  const kept = options.keepDims ? shape.map((length, axis) => (axes.includes(axis) ? 1 : length)) : undefined;
  return conformed(result, result.dtype, kept) as NDArray<PartOf<QuotientOf<D>>>;
}
