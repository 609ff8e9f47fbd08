// The public entry point `cl.linalg`.

export { matrixTranspose } from "../numpy/axes.js";
export { cross, tensordot, vecdot } from "../numpy/contractions.js";
export { matmul, outer } from "../numpy/products.js";
export { eig, eigvals, type GeneralEigensystem } from "./eig.js";
export {
  cholesky,
  choSolve,
  type LUFactors,
  luFactor,
  luSolve,
  slogdet,
  solveTriangular,
  type TriangularOptions,
} from "./factors.js";
export { type EighOptions, eigh, eigvalsh } from "./generalised.js";
export { type LeastSquaresOptions, lstsq } from "./least-squares.js";
export { type NormOptions, norm } from "./norm.js";
export { expm, matrixPower, multiDot } from "./powers.js";
export { type QR, type QROptions, qr } from "./qr.js";
export { type CutoffOptions, cond, matrixRank, pinv, svdvals } from "./rank.js";
export { det, inv, type LU, lu, solve } from "./solve.js";
export { type Eigensystem, type SVD, type SVDOptions, svd } from "./spectra.js";
export { diagonal, matrixNorm, trace, vectorNorm } from "./standard.js";
export { solveTridiagonal } from "./tridiagonal.js";
export type { CheckOptions } from "./unchecked.js";
