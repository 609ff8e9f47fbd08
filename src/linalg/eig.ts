// Eigenvalues and eigenvectors of any square matrix, through its Schur form.
import { asOne } from "../array/as-one.js";
import { define } from "../array/define.js";
import { filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { type ComplexOf, complexOf, type DType, isComplex, type QuotientOf } from "../core/dtype.js";
import { byParts } from "../numpy/arguments.js";
import { where } from "../numpy/choosing.js";
import { conformed } from "../numpy/conformed.js";
import { abs, add, conj, div, eq, imag, lt, mul, real } from "../numpy/elementwise.js";
import { takeAlongAxis } from "../numpy/indexing.js";
import { triu } from "../numpy/padding.js";
import { matmul } from "../numpy/products.js";
import { argmax } from "../numpy/reductions.js";
import { expandDims } from "../numpy/shapes.js";
import { norm } from "./norm.js";
import { timesQ } from "./qr.js";
import { normalise } from "./spectra.js";
import { adjoint, identityLike, run, squareStackOf } from "./stack.js";
import { type CheckOptions, ofFinite } from "./unchecked.js";

/** What `eig` gives. Both are complex, also for a real matrix. */
export interface GeneralEigensystem<D extends DType> {
  /** In no particular order. A real matrix has real ones and exact pairs of conjugates, the upper one first. */
  values: NDArray<ComplexOf<D>>;
  /** A column of length 1 for each value, whose largest element is real and positive. */
  vectors: NDArray<ComplexOf<D>>;
}

/** Of each column of some vectors, the element in the row where the same column of `sizes` is largest. */
export const atLargest = (vectors: NDArray, sizes: NDArray): NDArray =>
  takeAlongAxis(vectors, argmax(abs(sizes), { axis: -2, keepDims: true }), { axis: -2 });

const columnsAt = (matrices: NDArray, places: NDArray): NDArray =>
  takeAlongAxis(matrices, expandDims(places, 1), { axis: 2 });

/** The eigenvalues, and if asked for, the eigenvectors, of a stack of three axes. */
function spectrumOf(matrices: NDArray, withVectors: boolean): NDArray[] {
  const { shape, dtype, placement } = matrices.node;
  if (matrices.size === 0) return [shape.slice(0, 2), shape].map((own) => filled(own, 0, complexOf(dtype), placement));
  const [balanced, rowScales, places] = run("balance", [matrices]);
  const [scaled, scales] = normalise(balanced);
  const [reduced, ...q] = shape[1] > 1 ? run("hessenberg", [scaled]) : [scaled];
  const start = withVectors ? [timesQ(q, identityLike(matrices), "reflectIdentity")] : [];
  const [schur, basis] = run("schur", [triu(reduced, { k: -1 }), ...start]);
  const [diagonal, own, other, partners] = run("blocks", [schur]);
  const values = byParts(diagonal, (part) => div(part, scales));
  if (!withVectors) return [values];

  const rotated = (a: NDArray): NDArray =>
    add(mul(a, expandDims(own, 1)), mul(columnsAt(a, partners), expandDims(other, 1)));
  const [inTriangle] = run("eigenvectors", [adjoint(rotated(adjoint(rotated(schur)))), diagonal]);
  const unscaled = mul(matmul(rotated(basis), inTriangle), expandDims(rowScales, 2));
  const directions = takeAlongAxis(unscaled, expandDims(places, 2), { axis: 1 });
  let vectors: NDArray = div(directions, atLargest(directions, directions));
  if (!isComplex(dtype)) {
    const height = expandDims(imag(diagonal), 1);
    vectors = where(eq(height, 0), real(vectors), where(lt(height, 0), conj(columnsAt(vectors, partners)), vectors));
  }
  return [values, conformed(div(vectors, norm(vectors, { axis: 1, keepDims: true })), values.dtype)];
}

export const eigensystemOf = asOne("eig", (a: NDArray): GeneralEigensystem<DType> => {
  const { matrices, restore } = squareStackOf(a);
  const [values, vectors] = spectrumOf(matrices, true);
  return { values: restore(values), vectors: restore(vectors) };
});

const eigenvaluesOf = asOne("eigvals", (a: NDArray): NDArray => {
  const { matrices, restore } = squareStackOf(a);
  return restore(spectrumOf(matrices, false)[0]);
});

/** The eigenvalues and right eigenvectors of square matrices. For Hermitian ones, `eigh` is faster. */
export const eig = define(
  "eig",
  ["array", ["check"]],
  <D extends DType>(a: NDArray<D>, options?: CheckOptions): GeneralEigensystem<QuotientOf<D>> =>
    ofFinite(options, a, eigensystemOf) as never,
);

/** The values that `eig` gives, for less than half of its work. */
export const eigvals = define(
  "eigvals",
  ["array", ["check"]],
  <D extends DType>(a: NDArray<D>, options?: CheckOptions): NDArray<ComplexOf<QuotientOf<D>>> =>
    ofFinite(options, a, eigenvaluesOf) as never,
);
