// Sparse matrices for tests, and their products in plain JavaScript.
import * as cl from "../../src/index.js";
import { seeded } from "./common.js";
import { expectElements, wholeNumbers } from "./routines.js";

/** Rows of these lengths, with whole entries in columns that come in any order and repeat. */
export function withRows(lengths, columns, dtype = "float64") {
  const indptr = [0];
  for (const length of lengths) indptr.push(indptr.at(-1) + length);
  const next = seeded(columns);
  const indices = Int32Array.from({ length: indptr.at(-1) }, () => next(columns));
  const data = wholeNumbers([indices.length], dtype, 9);
  const matrix = cl.sparse.csr({ data: cl.array(data), indices, indptr, shape: [lengths.length, columns] });
  return { matrix, indptr, indices, data: data.data };
}

/** Runs of empty rows, short ones, and rows that span several tiles of this size. */
export function unevenRows(tile) {
  const next = seeded(tile);
  const short = (count) => Array.from({ length: count }, () => next(4) ** 2);
  return [tile - 1, tile, 0, ...short(tile >> 2), 3 * tile + 5, ...Array(tile + 9).fill(0), ...short(50), tile, 0];
}

/** `rest` is empty for a vector, and else has the number of columns. Whole numbers make the sums exact in any order. */
export function checkProduct(lengths, rest = [], dtype = "float64") {
  const { matrix, indptr, indices, data } = withRows(lengths, 37, dtype);
  const x = wholeNumbers([37, ...rest], dtype, 7, 3);
  const [width = 1] = rest;
  const wanted = new x.data.constructor(lengths.length * width);
  for (let row = 0; row < lengths.length; row++)
    for (let k = indptr[row]; k < indptr[row + 1]; k++)
      for (let column = 0; column < width; column++)
        wanted[row * width + column] += data[k] * x.data[indices[k] * width + column];
  expectElements(matrix.matmul(cl.array(x)), wanted, `${dtype} by [${rest}]`);
}

/** The five-point Laplacian on a square grid. */
export function poisson(side, dtype = "float64") {
  const line = cl.sparse.diags([-1, 2, -1], { offsets: [-1, 0, 1], shape: [side, side], dtype });
  const identity = cl.sparse.eye(side, { dtype });
  return cl.sparse.kron(line, identity).add(cl.sparse.kron(identity, line));
}
