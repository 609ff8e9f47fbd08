// Eigenvalues of Hermitian matrices, and singular values. Both come down to a tridiagonal matrix.
import { asOne, defineAsOne } from "../array/as-one.js";
import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import { filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { call } from "../core/call.js";
import { type DType, type PartOf, partOf, type QuotientOf } from "../core/dtype.js";
import { where } from "../numpy/choosing.js";
import { conformed } from "../numpy/conformed.js";
import { add, div, lt, maximum, mul, neg, real } from "../numpy/elementwise.js";
import { get } from "../numpy/indexing.js";
import { concat } from "../numpy/joining.js";
import { tril, triu } from "../numpy/padding.js";
import { matmul } from "../numpy/products.js";
import { expandDims, reshape } from "../numpy/shapes.js";
import { mapAxes } from "../ops/map-axes.js";
import { isSmall } from "./ops/small.js";
import { SMALL } from "./ops/small-jobs.js";
import { factorised, lengthened, timesQ, triangularise } from "./qr.js";
import { adjoint, identityLike, ifSmall, largestOf, run, sideOf, stackOf, unitScales } from "./stack.js";
import { type CheckOptions, ofFinite } from "./unchecked.js";

/** The matrices with their largest elements brought near 1, and for each the power of two that it was multiplied by. */
export function normalise(matrices: NDArray): [NDArray, NDArray] {
  const scales = unitScales(largestOf(matrices, [1, 2]));
  return [mul(matrices, scales), reshape(scales, [-1, 1])];
}

const noValues = ({ node }: NDArray, length: number): NDArray =>
  filled([node.shape[0], length], 0, partOf(node.dtype), node.placement);

/** What `eigh` gives. */
export interface Eigensystem<D extends DType> {
  /** In rising order. */
  values: NDArray<PartOf<D>>;
  /** Orthonormal columns, one for each value. */
  vectors: NDArray<D>;
}

/** The eigenvalues and eigenvectors of symmetric or Hermitian matrices, from their lower triangles. */
export const eigh = defineAsOne("eigh", ["array"], <D extends DType>(a: NDArray<D>): Eigensystem<QuotientOf<D>> => {
  const side = sideOf(a);
  const both = ifSmall<QuotientOf<D>>(SMALL.eigh, a);
  if (both)
    return { values: real(get(both, "...", side, ":")), vectors: get(both, "...", `:${side}`, ":") } as Eigensystem<
      QuotientOf<D>
    >;
  const { matrices, rows, restore } = stackOf(a);
  if (a.size === 0) return { values: restore(noValues(matrices, rows)), vectors: restore(matrices) };
  const below = tril(matrices, { k: -1 });
  const [scaled, scales] = normalise(add(add(below, adjoint(below)), real(triu(tril(matrices)))));
  const [diagonal, beside, ...q] = run("tridiagonalise", [scaled]);
  const [values, vectors] = run("eigen", [diagonal, beside], rows);
  return { values: restore(div(values, scales)), vectors: restore(timesQ(q, conformed(vectors, matrices.dtype))) };
});

/** The factors that `svd` gives. */
export interface SVD<D extends DType> {
  /** Has orthonormal columns. */
  u: NDArray<D>;
  /** In falling order. */
  s: NDArray<PartOf<D>>;
  /** Has orthonormal rows. */
  vh: NDArray<D>;
}

type Factors = Record<keyof SVD<DType>, NDArray>;

/** The nearest orthonormal columns, each made from itself and those before it. */
function orthonormalised(columns: NDArray): NDArray {
  const { q, r } = factorised(columns);
  const diagonals = bind(mapAxes, { shape: r.shape.slice(0, 2), follows: [0, 1, 1] }, [r.node]);
  return where(lt(expandDims(diagonals, 1), 0), neg(q), q);
}

/** The same as `squareSVD`, if the matrices are small enough for rotations. */
function smallSVD(matrices: NDArray): Factors | undefined {
  const all = ifSmall(SMALL.svd(call.name), matrices);
  if (!all) return undefined;
  const side = matrices.shape[1];
  const [first, rest] = [`:${side}`, `${side}:`];
  const u = orthonormalised(get(all, ":", first, first));
  return { u, s: real(get(all, ":", side, rest)), vh: adjoint(get(all, ":", first, rest)) };
}

/**
 * A bidiagonal matrix's elements, laid beside a diagonal of zeros, make a tridiagonal one whose eigenvalues are plus and
 * minus the singular values. Its eigenvectors interleave the right and left singular vectors. Those of values near zero
 * mix with their opposites, so they are made orthonormal again, which moves them no more than rounding does the product.
 */
function squareSVD(matrices: NDArray): Factors {
  const [batches, side] = matrices.shape;
  const [diagonal, beside, ...alternating] = run("tridiagonalise", [
    concat([matrices, adjoint(matrices)], { axis: 2 }),
  ]);
  const [values, vectors] = run("eigen", [diagonal, beside], side);
  // Both halves go through one QR factorisation, as a stack.
  const halves = orthonormalised(concat(["1::2", "0::2"].map((half) => get(vectors, ":", half, "::-1"))));
  const [u, v] = [`:${batches}`, `${batches}:`].map((half, which) =>
    timesQ(
      alternating.map((both) => get(both, "...", `${which}::2`)),
      conformed(get(halves, half), matrices.dtype),
    ),
  );
  return { u, s: maximum(get(values, ":", `:${side - 1}:-1`), 0), vh: adjoint(v) };
}

/** Of a stack of three axes. With `full`, both `u` and `vh` are square. */
export const decompose = asOne("svd", (matrices: NDArray, full: boolean): Factors => {
  const [, rows, columns] = matrices.shape;
  if (rows < columns) {
    const { u, s, vh } = decompose(adjoint(matrices), full);
    return { u: adjoint(vh), s, vh: adjoint(u) };
  }
  const square = rows === columns && smallSVD(matrices);
  if (square) return square;
  const identity = identityLike(matrices, full ? rows : columns);
  if (matrices.size === 0)
    return { u: identity, s: noValues(matrices, columns), vh: get(matrices, ":", `:${columns}`) };
  const [scaled, scales] = normalise(matrices);
  if (rows > columns && !full && isSmall(matrices.device.traits, SMALL.reducedQR, rows, columns)) {
    const { q, r } = factorised(scaled);
    const { u, s, vh } = decompose(r, false);
    return { u: matmul(q, u), s: div(s, scales), vh };
  }
  const { r, q } = rows > columns ? triangularise(scaled, columns) : { r: scaled, q: [] };
  const { u, s, vh } = smallSVD(r) ?? squareSVD(r);
  const completed = concat([lengthened(u, rows), get(identity, "...", `${columns}:`)], { axis: 2 });
  return { u: timesQ(q, completed), s: div(s, scales), vh };
});

/** Options of `svd`. */
export interface SVDOptions extends CheckOptions {
  /** By default `u` and `vh` are square. If this is false, they have one column and one row for each singular value. */
  fullMatrices?: boolean;
}

/** The singular value decomposition `a = u diag(s) vh`. Reading only `s` spares forming `u` and `vh`. */
export const svd = define(
  "svd",
  ["array", ["fullMatrices", "check"]],
  <D extends DType>(a: NDArray<D>, options: SVDOptions = {}): SVD<QuotientOf<D>> => {
    const { matrices, restore } = stackOf(a);
    const { u, s, vh } = ofFinite(options, matrices, (finite) =>
      decompose(finite, Boolean(options.fullMatrices ?? true)),
    );
    return { u: restore(u), s: restore(s), vh: restore(vh) };
  },
);
