// The public entry point `cl.linalg`.

export { type LeastSquaresOptions, lstsq } from "./least-squares.js";
export { type NormOptions, norm } from "./norm.js";
export { type QR, type QROptions, qr } from "./qr.js";
export { cholesky, det, inv, type LU, lu, solve } from "./solve.js";
export { type Eigensystem, eigh, type SVD, type SVDOptions, svd } from "./spectra.js";
