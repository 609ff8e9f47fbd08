// The Hermitian eigenproblem `a v = λ b v`, which Cholesky's factor of `b` turns into the standard one.
import { define } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import type { DType, PartOf, Promote, QuotientOf } from "../core/dtype.js";
import { where } from "../numpy/choosing.js";
import { add, real } from "../numpy/elementwise.js";
import { tril } from "../numpy/padding.js";
import { adjointOf, cholesky, onDiagonal, solveTriangular } from "./factors.js";
import { type Eigensystem, eigh as standardEigh } from "./spectra.js";
import { sideOf } from "./stack.js";
import { type CheckOptions, isChecked, ofFinite } from "./unchecked.js";

/** Options of `eigh` and `eigvalsh`. */
export interface EighOptions<B extends DType> extends CheckOptions {
  /** A positive definite matrix, for the problem `a v = λ b v`. The vectors then have `vᴴ b v = 1`. */
  b?: NDArray<B>;
}

type Working<A extends DType, B extends DType> = [B] extends [never]
  ? QuotientOf<A>
  : Promote<QuotientOf<A>, QuotientOf<B>>;

/** Only the lower triangle is read, so only that has to be finite. */
function standard(a: NDArray, options?: CheckOptions): Eigensystem<DType> {
  sideOf(a);
  return isChecked(options) ? standardEigh(a) : ofFinite(options, tril(a), standardEigh);
}

function generalised(a: NDArray, b: NDArray, options: CheckOptions): Eigensystem<DType> {
  sideOf(a);
  const factor = cholesky(b, options);
  const whole = where(onDiagonal(a), real(a), add(tril(a), adjointOf(tril(a))));
  const divided = (x: NDArray): NDArray => solveTriangular(factor, x, { lower: true });
  const { values, vectors } = standard(divided(adjointOf(divided(whole))), options);
  return { values, vectors: solveTriangular(factor, vectors, { lower: true, trans: "C" }) };
}

/** The eigenvalues and eigenvectors of symmetric or Hermitian matrices, from their lower triangles. */
export const eigh = define(
  "eigh",
  ["array", ["b", "check"]],
  <A extends DType, B extends DType = never>(a: NDArray<A>, options?: EighOptions<B>): Eigensystem<Working<A, B>> =>
    (options?.b === undefined ? standard(a, options) : generalised(a, options.b, { check: options.check })) as never,
);

/** The values that `eigh` gives, in rising order. */
export const eigvalsh = define(
  "eigvalsh",
  ["array", ["b", "check"]],
  <A extends DType, B extends DType = never>(a: NDArray<A>, options?: EighOptions<B>): NDArray<PartOf<Working<A, B>>> =>
    eigh(a, options).values,
);
