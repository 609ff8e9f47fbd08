// The public entry point `cl.sparse`.

export { type DiagsOptions, diags, eye } from "./diagonals.js";
export { type EigshOptions, eigsh } from "./eigsh.js";
export { loadNpz, saveNpz } from "./files.js";
export { type CompressedRows, coo, csr, type Entries, fromDense, kron } from "./make.js";
export { SparseMatrix } from "./matrix.js";
export type { LinearOperator } from "./operator.js";
export { bicgstab, cg, gmres, type Solution, type SolveOptions } from "./solvers.js";
