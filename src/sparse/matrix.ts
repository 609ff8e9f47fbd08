// The sparse matrix that users hold.

import { defineMethods } from "../array/define.js";
import { exempt } from "../array/lifetime.js";
import { describeValue, NDArray } from "../array/ndarray.js";
import type { With } from "../array/operand-types.js";
import type { Operand } from "../array/operands.js";
import type { AxisOptions } from "../array/reduce.js";
import { isScalar } from "../array/scalar.js";
import { readSizes, type Size } from "../array/sizes.js";
import { tracing } from "../array/tracing.js";
import { transforming } from "../array/transforming.js";
import { named } from "../core/call.js";
import { checkAxis, checkWhole } from "../core/check.js";
import { type DType, type HalfDType, type Promote, promote, type SumOf } from "../core/dtype.js";
import { showShape } from "../core/shape.js";
import type { Device } from "../device/device.js";
import type { Node } from "../graph/node.js";
import { checkVector } from "../numpy/arguments.js";
import { astype } from "../numpy/choosing.js";
import { add, mul, neg, sub } from "../numpy/elementwise.js";
import { sum } from "../numpy/reductions.js";
import { sumSegments } from "../numpy/segments.js";
import { reshape } from "../numpy/shapes.js";
import { addedUp, atEntries, denseOf, diagonalOf, timesDense, timesSparse } from "./arithmetic.js";
import { checkCompressed } from "./checks.js";
import { type Compressed, placesOf, type Sides, transposed } from "./compressed.js";
import { eachTimesSparse, plusSparse } from "./entrywise.js";

/** The dtype of a matrix that is made from arrays of `D`. */
export type Stored<D extends DType> = D extends HalfDType ? "float32" : D;

const arraysOf = ({ data, indices, indptr }: Compressed): NDArray[] => [data, indices, indptr];

/** The same values, in arrays that can be changed and freed apart from these. */
function copied(parts: Compressed): Compressed {
  const [data, indices, indptr] = arraysOf(parts).map(({ node }) => new NDArray(node));
  return { data, indices, indptr, shape: parts.shape };
}

function checkDense(operand: unknown): NDArray {
  if (operand instanceof NDArray) return operand;
  throw new TypeError(named(`expected a sparse matrix or an NDArray, got ${describeValue(operand)}.`));
}

/**
 * A matrix in compressed sparse rows, as SciPy's `csr_array`. It is a tree of its three arrays, so `cl.submit`, `cl.keep`
 * and `cl.scope` take it.
 */
export class SparseMatrix<out D extends DType = DType> {
  static {
    // Bundlers rename a class that mentions its own name, and errors show it.
    Object.defineProperty(this, "name", { value: "SparseMatrix" });
    defineMethods(this, {
      matmul: ["operand"],
      transpose: [],
      add: ["operand"],
      sub: ["operand"],
      mul: ["operand"],
      sum: [["axis"]],
      diagonal: [["k"]],
      astype: ["value"],
      withData: ["array"],
      toCoo: [],
      toDense: [],
      dispose: [],
      toString: [],
    });
  }

  /** The stored entries, row by row. */
  readonly data: NDArray<D>;
  /** The column of each entry. */
  readonly indices: NDArray<"int32" | "int64">;
  /** Row `i` has the entries from `indptr[i]` up to `indptr[i + 1]`. */
  readonly indptr: NDArray<"int32" | "int64">;
  readonly #shape: Sides;
  /** The values of the three arrays when they were last seen, since `set` can give them others. */
  #known: readonly Node[];
  #transposed: Compressed | undefined;

  /** @internal */
  constructor(parts: Compressed) {
    const own = copied(parts);
    this.data = own.data as NDArray<D>;
    this.indices = own.indices as NDArray<"int32" | "int64">;
    this.indptr = own.indptr as NDArray<"int32" | "int64">;
    this.#shape = own.shape;
    this.#known = arraysOf(own).map(({ node }) => node);
  }

  /** @internal Checked again, if the indices have been changed. */
  get parts(): Compressed {
    const parts = { data: this.data, indices: this.indices, indptr: this.indptr, shape: this.#shape };
    const nodes = arraysOf(parts).map(({ node }) => node);
    const changed = nodes.findLastIndex((node, k) => node !== this.#known[k]);
    if (changed >= 0) this.#forgetTransposed();
    if (changed > 0) checkCompressed(parts);
    this.#known = nodes;
    return parts;
  }

  #forgetTransposed(): void {
    if (this.#transposed) for (const array of arraysOf(this.#transposed)) array.dispose();
    this.#transposed = undefined;
  }

  /** The numbers of rows and of columns. */
  get shape(): [number, number] {
    return [...this.#shape];
  }

  /** The number of stored entries. Some may be zero. */
  get nnz(): number {
    return this.data.size;
  }

  /** The type of the entries. */
  get dtype(): D {
    return this.data.dtype;
  }

  /** Where the entries are. */
  get device(): Device {
    return this.data.device;
  }

  /** The same as `transpose()`. */
  get T(): SparseMatrix<D> {
    return this.transpose();
  }

  /** The matrix product: dense with a dense vector, matrix or stack, and sparse with a sparse matrix, which blocks. */
  matmul<A extends DType, E extends DType>(this: SparseMatrix<A>, other: SparseMatrix<E>): SparseMatrix<Promote<A, E>>;
  matmul<A extends DType, E extends DType>(this: SparseMatrix<A>, other: NDArray<E>): NDArray<Promote<A, E>>;
  matmul(other: NDArray | SparseMatrix): NDArray | SparseMatrix {
    if (other instanceof SparseMatrix) return new SparseMatrix(timesSparse(this.parts, other.parts));
    return timesDense(this.parts, checkDense(other));
  }

  /** Rows and columns exchanged. That takes a sort, so the matrix remembers the result. */
  transpose(): SparseMatrix<D> {
    const { parts } = this;
    // What a transform has made must not outlive it.
    if (transforming.current || tracing.current) return new SparseMatrix(this.#transposed ?? transposed(parts));
    if (!this.#transposed) {
      this.#transposed = copied(transposed(parts));
      for (const array of arraysOf(this.#transposed)) exempt(array);
    }
    return new SparseMatrix(this.#transposed);
  }

  /** The sum: sparse with a sparse matrix, which blocks, and dense with a dense array. */
  add<A extends DType, E extends DType>(this: SparseMatrix<A>, other: SparseMatrix<E>): SparseMatrix<Promote<A, E>>;
  add<A extends DType, E extends DType>(this: SparseMatrix<A>, other: NDArray<E>): NDArray<Promote<A, E>>;
  add(other: NDArray | SparseMatrix): NDArray | SparseMatrix {
    if (other instanceof SparseMatrix) return new SparseMatrix(plusSparse(this.parts, other.parts));
    return add(checkDense(other), this.toDense());
  }

  /** The difference, in the way of `add`. */
  sub<A extends DType, E extends DType>(this: SparseMatrix<A>, other: SparseMatrix<E>): SparseMatrix<Promote<A, E>>;
  sub<A extends DType, E extends DType>(this: SparseMatrix<A>, other: NDArray<E>): NDArray<Promote<A, E>>;
  sub(other: NDArray | SparseMatrix): NDArray | SparseMatrix {
    if (!(other instanceof SparseMatrix)) return sub(this.toDense(), checkDense(other));
    return this.add(other.withData(neg(astype(other.data, promote(this.dtype, other.dtype)))));
  }

  /** Each entry times a number, the element of a dense array that broadcasts to it, or that of a sparse matrix, which blocks. */
  mul<A extends DType, B extends Operand | SparseMatrix>(this: SparseMatrix<A>, other: B): SparseMatrix<With<A, B>>;
  mul(other: Operand | SparseMatrix): SparseMatrix {
    if (other instanceof SparseMatrix) return new SparseMatrix(eachTimesSparse(this.parts, other.parts));
    return this.withData(mul(this.data, isScalar(other) ? other : atEntries(this.parts, checkDense(other))));
  }

  /** The sum of all entries, or a dense vector of the sums along an axis. Integers are added in 64 bits. */
  sum<A extends DType>(this: SparseMatrix<A>, options?: AxisOptions): NDArray<SumOf<A>>;
  sum(options: AxisOptions = {}): NDArray {
    if (options.axis === undefined) return sum(this.data);
    const { data, indices, indptr, shape } = this.parts;
    const terms = sum(reshape(data, [data.size, 1]), { axis: 1 });
    return checkAxis(options.axis, 2) === 1 ? sumSegments(terms, indptr) : addedUp(shape[1], indices, terms);
  }

  /** The main diagonal as a dense vector, or the one that is `k` above it. */
  diagonal(options: { k?: Size } = {}): NDArray<D> {
    return diagonalOf(this.parts, checkWhole("k", readSizes(options.k) ?? 0)) as NDArray<D>;
  }

  /** The matrix with its entries converted. */
  astype<E extends DType>(dtype: E): SparseMatrix<Stored<E>> {
    return this.withData(astype(this.data, dtype));
  }

  /** A matrix with other entries at the same places. It neither checks nor blocks, so it suits `grad` and loops. */
  withData<E extends DType>(data: NDArray<E>): SparseMatrix<Stored<E>> {
    return new SparseMatrix({ ...this.parts, data: checkVector("data", data, this.nnz) });
  }

  /** The entries with their places, as `cl.sparse.coo` takes them. */
  toCoo(): { rows: NDArray; columns: NDArray; data: NDArray<D>; shape: [number, number] } {
    const parts = copied(this.parts);
    return { ...placesOf(parts), data: parts.data as NDArray<D>, shape: this.shape };
  }

  /** The matrix as a dense array. */
  toDense(): NDArray<D> {
    return denseOf(this.parts) as NDArray<D>;
  }

  /** Frees the three arrays now. Matrices and arrays that were made from them stay whole. */
  dispose(): void {
    this.#forgetTransposed();
    for (const array of [this.data, this.indices, this.indptr]) array.dispose();
  }

  /** The shape, the dtype and the number of entries. */
  toString(): string {
    const entries = this.data.disposed ? "<disposed>" : `nnz=${this.nnz}`;
    return `SparseMatrix(shape=${showShape(this.#shape)}, ${entries}, dtype=${this.dtype})`;
  }

  /** @internal What `csr` takes. */
  toJSON(): unknown {
    return this.parts;
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }
}
