// The symmetric square root of a covariance. Unlike its eigenvectors, that is unique, and smooth where values repeat.
import { asOne } from "../array/as-one.js";
import type { NDArray } from "../array/ndarray.js";
import { eigh } from "../linalg/generalised.js";
import { matrixTranspose } from "../numpy/axes.js";
import { where } from "../numpy/choosing.js";
import { finfo } from "../numpy/dtypes.js";
import { abs, add, div, ge, le, maximum, mul, sqrt } from "../numpy/elementwise.js";
import { matmul } from "../numpy/products.js";
import { sum } from "../numpy/reductions.js";
import { expandDims } from "../numpy/shapes.js";

const sizeOf = (values: NDArray): NDArray => sum(abs(values), { axis: -1, keepDims: true });

/** It reads the lower triangle, and gives NaN for a matrix with a negative eigenvalue. */
export const matrixRoot = /* @__PURE__ */ asOne("matrixRoot", (cov: NDArray): NDArray => {
  const { values, vectors } = eigh(cov);
  // Rounding may take an eigenvalue a little below 0. One that is further below is no variance.
  const noise = mul(sizeOf(values), -Math.sqrt(finfo(cov).eps));
  const deviations = where(ge(values, noise), sqrt(maximum(values, 0)), NaN);
  return matmul(mul(vectors, expandDims(deviations, -2)), matrixTranspose(vectors));
});

/** The `x` with `root x + x root = b`, which is the root's derivative. It is 0 within the null space of a singular root. */
export const solveLyapunov = /* @__PURE__ */ asOne("solveLyapunov", (root: NDArray, b: NDArray): NDArray => {
  const { values, vectors } = eigh(root, { check: false });
  const inverse = matrixTranspose(vectors);
  const sums = add(expandDims(values, -1), expandDims(values, -2));
  const isNull = le(sums, expandDims(mul(sizeOf(values), 4 * finfo(root).eps), -1));
  const inner = where(isNull, 0, div(matmul(matmul(inverse, b), vectors), sums));
  return matmul(matmul(vectors, inner), inverse);
});
