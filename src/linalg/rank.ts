// What the singular values tell: rank, condition and the pseudo-inverse.
import { defineAsOne } from "../array/as-one.js";
import { define } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { checkFinite } from "../core/check.js";
import type { DType, PartOf, QuotientOf } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { diagonal } from "../numpy/axes.js";
import { astype, where } from "../numpy/choosing.js";
import { finfo } from "../numpy/dtypes.js";
import { div, eq, gt, mul } from "../numpy/elementwise.js";
import { get } from "../numpy/indexing.js";
import { matmul } from "../numpy/products.js";
import { any, sum } from "../numpy/reductions.js";
import { expandDims } from "../numpy/shapes.js";
import { adjointOf, luFactor, luSolve, nearOne, onDiagonal } from "./factors.js";
import { type NormOptions, norm } from "./norm.js";
import { svd } from "./spectra.js";
import { workingDType } from "./stack.js";
import type { CheckOptions } from "./unchecked.js";

type Sizes<D extends DType> = NDArray<PartOf<QuotientOf<D>>>;

/** The singular values, in falling order. */
export const svdvals = define(
  "svdvals",
  ["array", ["check"]],
  <D extends DType>(a: NDArray<D>, options?: CheckOptions): Sizes<D> => svd(a, { ...options, fullMatrices: false }).s,
);

/** Which singular values count as zero. */
export interface CutoffOptions {
  /** Those up to this times the largest. By default, the dtype's epsilon times the longer side. */
  rtol?: number;
}

const cutoffOf = (a: NDArray, s: NDArray, rtol = finfo(s).eps * Math.max(...a.shape.slice(-2))): NDArray =>
  mul(get(s, "...", ":1"), checkFinite("rtol", rtol));

/** How many singular values are not zero. `tol` is a cut-off that is not relative to the largest. */
export const matrixRank = define(
  "matrixRank",
  ["array", ["tol", "rtol"]],
  (a: NDArray, options: CutoffOptions & { tol?: number } = {}): NDArray<"int64"> => {
    const { tol, rtol } = options;
    if (tol !== undefined && rtol !== undefined) throw new TypeError(named("give tol or rtol, not both."));
    if (a.ndim < 2) return astype(any(a), "int64");
    const s = svdvals(a);
    return sum(gt(s, tol === undefined ? cutoffOf(a, s, rtol) : checkFinite("tol", tol)), { axis: -1 });
  },
);

/** The Moore-Penrose pseudo-inverse. `rcond` is NumPy's other name for `rtol`. */
export const pinv = defineAsOne(
  "pinv",
  ["array", ["rtol", "rcond", "check"]],
  <D extends DType>(
    a: NDArray<D>,
    options: CutoffOptions & CheckOptions & { rcond?: number } = {},
  ): NDArray<QuotientOf<D>> => {
    const { u, s, vh } = svd<DType>(a, { fullMatrices: false, check: options.check });
    const isKept = gt(s, cutoffOf(a, s, options.rtol ?? options.rcond));
    const scaled = div(adjointOf(u), expandDims(where(isKept, s, Infinity), -1));
    return matmul(adjointOf(vh), scaled) as NDArray<QuotientOf<D>>;
  },
);

/** The condition number in the norm `p`, which is as `ord` of `norm` and 2 by default. That of a singular matrix is infinite or huge. */
export const cond = define(
  "cond",
  ["array", ["p"]],
  <D extends DType>(a: NDArray<D>, options: { p?: NormOptions["ord"] } = {}): Sizes<D> => {
    const { p = 2 } = options;
    if (a.ndim < 2 || a.shape.slice(-2).includes(0))
      throw new ShapeError(named("it needs matrices with some elements."));
    // Scaling changes no condition, and keeps the inverse in range.
    const x = nearOne(astype(a, workingDType(a)), [-2, -1]).scaled;
    if (p === 2 || p === -2) {
      const s = svdvals(x);
      const [largest, least] = [0, -1].map((end) => get(s, "...", end));
      return where(eq(largest, 0), Infinity, p === 2 ? div(largest, least) : div(least, largest)) as Sizes<D>;
    }
    const factors = luFactor(x);
    const isSingular = any(eq(diagonal(factors.lu, { axis1: -2, axis2: -1 }), 0), { axis: -1 });
    const identity = astype(onDiagonal(x), x.dtype);
    const inverse = luSolve(
      { ...factors, lu: where(expandDims(isSingular, [-2, -1]), identity, factors.lu) },
      identity,
    );
    const [size, inverseSize] = [x, inverse].map((each) => norm(each, { ord: p, axis: [-2, -1] }));
    return where(isSingular, Infinity, mul(size, inverseSize)) as Sizes<D>;
  },
);
