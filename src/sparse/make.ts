// Makes sparse matrices from entries, from compressed rows, from dense arrays and from other sparse ones.
import { reshaped } from "../array/bind.js";
import { define } from "../array/define.js";
import { describeValue, NDArray, nodeOf } from "../array/ndarray.js";
import { readSizes, type Size } from "../array/sizes.js";
import type { AnyTyped } from "../array/storage.js";
import type { Values } from "../array/values.js";
import { named } from "../core/call.js";
import type { DType, DTypeOfTyped, Promote } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { showShape } from "../core/shape.js";
import { arrayOf, checkVector, placementOf, wholeNumbers } from "../numpy/arguments.js";
import { floorDiv, mod } from "../numpy/elementwise.js";
import { max } from "../numpy/reductions.js";
import { broadcastTo, flatten } from "../numpy/shapes.js";
import { truePositions } from "../numpy/true-positions.js";
import { kronecker } from "./arithmetic.js";
import { checkCompressed, checkSides, checkWithin } from "./checks.js";
import { at, type Compressed, compressed, fromEntries, fromSorted } from "./compressed.js";
import { SparseMatrix, type Stored } from "./matrix.js";

type DTypeOfFlat<V> =
  V extends NDArray<infer D>
    ? Stored<D>
    : V extends AnyTyped
      ? DTypeOfTyped<V>
      : V extends number | readonly number[]
        ? "float64"
        : DType;

/** The dtype of a matrix that is made from this data, or from a list of such. */
export type DTypeOfData<V> = V extends readonly (infer E)[] ? DTypeOfFlat<E> : DTypeOfFlat<V>;

/** What `coo` takes. The three vectors have one length, and may be host data. */
export interface Entries<Data extends Values = Values> {
  rows: Values;
  columns: Values;
  /** One number stands for all entries. */
  data: Data;
  /** By default, just large enough. */
  shape?: readonly Size[];
}

/** What `csr` takes: the arrays of a `SparseMatrix`, which may be host data. */
export interface CompressedRows<Data extends Values = Values> {
  data: Data;
  indices: Values;
  indptr: Values;
  /** By default, with just enough columns. */
  shape?: readonly Size[];
}

/** The data, and then two arrays of integers on its device. */
function arraysIn<Name extends string>(given: Record<"data" | Name, Values>, names: readonly Name[]): NDArray[] {
  const missing = [...names, "data" as const].find((name) => given?.[name] === undefined);
  if (missing) throw new TypeError(named(`it needs { ${names.join(", ")}, data }, and got no ${missing}.`));
  const placement = placementOf(given.data, ...names.map((name) => given[name]));
  const integers = names.map((name) => checkVector(name, wholeNumbers(given[name], placement)));
  return [arrayOf(given.data, placement), ...integers.map((each) => reshaped(each, each.node.shape, placement))];
}

const lengthFor = (indices: NDArray): number => (indices.size === 0 ? 0 : Math.max(0, readSizes(max(indices)) + 1));

/**
 * A matrix from its entries in any order. Those at one place add up. It blocks, to check and count the places.
 *
 * @example const a = cl.sparse.coo({ rows: [0, 1, 1], columns: [2, 0, 0], data: [5, 1, 2], shape: [2, 3] });
 */
export const coo = define(
  "coo",
  [["rows", "columns", "data", "shape"]],
  <Data extends Values>(entries: Entries<Data>): SparseMatrix<DTypeOfData<Data>> => {
    const [given, rows, columns] = arraysIn(entries, ["rows", "columns"]);
    const data = given.ndim === 0 ? broadcastTo(given, rows.shape) : checkVector("data", given, rows.size);
    checkVector("columns", columns, rows.size);
    const shape = checkSides(readSizes(entries.shape) ?? [rows, columns].map(lengthFor));
    checkWithin("rows", rows, shape[0], "rows");
    checkWithin("columns", columns, shape[1], "columns");
    return new SparseMatrix(fromEntries({ rows, columns }, data, shape));
  },
);

/** A matrix from compressed rows. A row's columns may come in any order, and repeat. It blocks, to check the indices. */
export const csr = define(
  "csr",
  [["data", "indices", "indptr", "shape"]],
  <Data extends Values>(parts: CompressedRows<Data>): SparseMatrix<DTypeOfData<Data>> => {
    const [data, indices, indptr] = arraysIn(parts, ["indices", "indptr"]);
    const shape = checkSides(readSizes(parts.shape) ?? [Math.max(0, indptr.size - 1), lengthFor(indices)]);
    checkCompressed({ data, indices, indptr, shape });
    return new SparseMatrix(compressed({ data, indices, indptr, shape }));
  },
);

function nonZerosOf(a: NDArray): Compressed {
  const { shape } = nodeOf(a);
  if (shape.length !== 2) throw new ShapeError(named(`expected a matrix, not the shape ${showShape(shape)}.`));
  const found = truePositions(a);
  const width = a.size && shape[1];
  return fromSorted(
    { rows: floorDiv(found, width), columns: mod(found, width) },
    at(flatten(a), found),
    checkSides(shape),
  );
}

/** The elements of a dense matrix that are not zero. It blocks, since their number depends on the data. */
export const fromDense = define(
  "fromDense",
  ["array"],
  <D extends DType>(a: NDArray<D>): SparseMatrix<Stored<D>> => new SparseMatrix(nonZerosOf(a)),
);

function partsOf(a: SparseMatrix | NDArray): Compressed {
  if (a instanceof SparseMatrix) return a.parts;
  if (a instanceof NDArray) return nonZerosOf(a);
  throw new TypeError(named(`expected a sparse or a dense matrix, got ${describeValue(a)}.`));
}

/** The Kronecker product: a copy of `b` for each entry of `a`, times that entry. A dense operand makes it block. */
export const kron = define(
  "kron",
  ["operand", "operand"],
  <A extends DType, B extends DType>(
    a: SparseMatrix<A> | NDArray<A>,
    b: SparseMatrix<B> | NDArray<B>,
  ): SparseMatrix<Promote<Stored<A>, Stored<B>>> => new SparseMatrix(kronecker(partsOf(a), partsOf(b))),
);
