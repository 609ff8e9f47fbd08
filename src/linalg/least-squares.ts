// Least squares, by a QR factorisation of the tall system and then the SVD of its triangle.
import { defineAsOne } from "../array/as-one.js";
import { filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { type DType, type Promote, partOf, promote, type QuotientOf } from "../core/dtype.js";
import { where } from "../numpy/choosing.js";
import { conformed } from "../numpy/conformed.js";
import { div, gt, mul, sub } from "../numpy/elementwise.js";
import { get } from "../numpy/indexing.js";
import { concat } from "../numpy/joining.js";
import { matmul } from "../numpy/products.js";
import { max } from "../numpy/reductions.js";
import { broadcastTo, expandDims, reshape, transpose } from "../numpy/shapes.js";
import { factorised, triangleOf } from "./qr.js";
import { decompose } from "./spectra.js";
import { adjoint, largestOf, systemOf, unitScales } from "./stack.js";
import { type CheckOptions, ofFinite } from "./unchecked.js";

/** A tall matrix is cut into chunks of at least this many rows, which fit a cache and spread over a GPU. */
const CHUNK_ROWS = 1024;

const epsilonOf = (dtype: DType): number => (partOf(dtype) === "float32" ? 2 ** -23 : Number.EPSILON);

/** A square system with the same least-squares solution as a tall one. Both have `unknowns` columns and then the sides. */
function shortened(system: NDArray, unknowns: number): NDArray {
  const [batches, rows, columns] = system.shape;
  const height = Math.max(CHUNK_ROWS, 8 * unknowns);
  const chunks = Math.floor(rows / height);
  if (chunks < 2) return triangleOf(system, unknowns);
  const stacked = reshape(get(system, ":", `:${chunks * height}`), [batches * chunks, height, columns]);
  const r = reshape(triangleOf(stacked, unknowns), [batches, chunks * unknowns, columns]);
  return shortened(concat([r, get(system, ":", `${chunks * height}:`)], { axis: 1 }), unknowns);
}

/** The largest singular value, relative to the first, that rounding can make of a zero: in the data, or in the method. */
function noiseOf(given: DType, working: DType, rows: number, columns: number): number {
  const roundings = Math.min(Math.max(rows, columns), 16 + 2 * Math.min(rows, columns));
  return Math.max(2 * epsilonOf(given), roundings * epsilonOf(working));
}

/** `x` less its projection on the span of the `directions` that are not kept, which are the last columns. */
function projectedOff(x: NDArray, directions: NDArray, isKept: NDArray): NDArray {
  const { q } = factorised(get(directions, "...", "::-1"));
  return sub(x, matmul(q, where(get(isKept, ":", "::-1"), 0, matmul(adjoint(q), x))));
}

/** Options of `lstsq`. */
export interface LeastSquaresOptions extends CheckOptions {
  /** Singular values up to this times the largest count as zero. By default, only those that rounding could explain. */
  rcond?: number;
}

/** The `x` that brings `a x` nearest to `b`, and if there are several, the shortest. `b` is as for `solve`. */
export const lstsq = defineAsOne(
  "lstsq",
  ["array", "array", ["rcond", "check"]],
  <A extends DType, B extends DType>(
    a: NDArray<A>,
    b: NDArray<B>,
    options: LeastSquaresOptions = {},
  ): NDArray<Promote<QuotientOf<A>, QuotientOf<B>>> => {
    const { matrices, sides, batches, rows, columns, restore } = systemOf(a, b);
    const { rcond } = options;
    if (rcond !== undefined && (typeof rcond !== "number" || !(rcond >= 0)))
      throw new RangeError(named(`rcond must be a number, 0 or more; got ${String(rcond)}.`));
    const { dtype, placement } = matrices.node;
    if (matrices.size === 0) return restore(filled([batches, columns, sides.shape[2]], 0, dtype, placement));
    // As in NumPy, single precision is solved in double.
    const working = placement.device.traits.float64 ? promote(dtype, "float64") : dtype;
    const [left, right] = [matrices, sides].map((each) => conformed(each, working));

    // With every column at one size, their units have no say in the rank. A column that is no more than rounding beside
    // the largest stays that small.
    const balances = rcond === undefined && rows >= columns;
    const sizes = largestOf(left, [1]);
    const largest = broadcastTo(max(sizes, { axis: 2, keepDims: true }), sizes.shape);
    const isSignal = gt(sizes, mul(largest, noiseOf("float64", "float64", rows, columns)));
    const leftScales = unitScales(balances ? where(isSignal, sizes, largest) : largest);
    // Single precision can't leave the range of double.
    const rightScales = working === dtype ? unitScales(largestOf(right, [1])) : 1;
    const whole = concat([mul(left, leftScales), mul(right, rightScales)], { axis: 2 });
    const system = rows > columns ? shortened(whole, columns) : whole;

    const { u, s, vh } = ofFinite(options, get(system, "...", `:${columns}`), (finite) => decompose(finite, false));
    const values = expandDims(s, 2);
    const isKept = gt(values, mul(get(values, ":", ":1"), rcond ?? noiseOf(dtype, working, rows, columns)));
    const shares = where(isKept, div(matmul(adjoint(u), get(system, "...", `${columns}:`)), values), 0);
    // The scales are undone relative to the largest column's, since they may be out of range by themselves.
    const common = unitScales(get(largest, "...", ":1"));
    const directions = mul(adjoint(vh), transpose(div(leftScales, common), [0, 2, 1]));
    const x = matmul(directions, shares);
    // The shortest answer for balanced columns is not the shortest for the given ones.
    const shortest = balances ? projectedOff(x, directions, isKept) : x;
    return restore(conformed(mul(shortest, div(common, rightScales)), dtype));
  },
);
