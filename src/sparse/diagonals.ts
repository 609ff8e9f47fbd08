// Makes sparse matrices from their diagonals.
import { reshaped } from "../array/bind.js";
import { define } from "../array/define.js";
import { filled, MAKE_OPTIONS, type MakeOptions, positions } from "../array/fill.js";
import { describeValue, NDArray } from "../array/ndarray.js";
import { isScalar } from "../array/scalar.js";
import { readSizes, type Size } from "../array/sizes.js";
import type { Values } from "../array/values.js";
import { named } from "../core/call.js";
import { checkDType, checkWhole } from "../core/check.js";
import { type DType, isFloat, isInexact, positionTypeFor, promote } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { range, showShape } from "../core/shape.js";
import { type Placement, place } from "../device/registry.js";
import { along, arrayOf, eyeArguments, placementOf, wholeNumbers } from "../numpy/arguments.js";
import { conformed } from "../numpy/conformed.js";
import { add, neg, sub } from "../numpy/elementwise.js";
import { concat } from "../numpy/joining.js";
import { broadcastTo } from "../numpy/shapes.js";
import { searchsorted } from "../numpy/sort.js";
import { checkSides } from "./checks.js";
import { at, boundsOf, type Compressed, compressed, ranges, type Sides, stored } from "./compressed.js";
import type { DTypeOfData } from "./make.js";
import { SparseMatrix, type Stored } from "./matrix.js";

export interface Diagonal {
  /** How far above the main one it is. */
  readonly offset: number;
  /** As many as the diagonal is long. */
  readonly values: NDArray;
}

export const lengthOfDiagonal = ([rows, columns]: Sides, offset: number): number =>
  Math.max(0, Math.min(rows + Math.min(0, offset), columns - Math.max(0, offset)));

/** There is at least one. A row has an entry from each of a run of them, once they are sorted. */
export function fromDiagonals(given: readonly Diagonal[], shape: Sides): Compressed {
  const diagonals = given.toSorted((a, b) => a.offset - b.offset);
  const values = concat(diagonals.map((each) => each.values));
  const { placement } = values.node;
  const dtype = positionTypeFor(Math.max(values.size + shape[0], shape[0] + shape[1]));
  const table = (list: number[]): NDArray => stored(conformed(wholeNumbers(list, placement), dtype));
  const offsets = table(diagonals.map((each) => each.offset));
  // Where each diagonal's element for row 0 is among the values, or would be.
  let start = 0;
  const origins = table(
    diagonals.map(({ offset, values: { size } }) => {
      start += size;
      return start - size + Math.min(0, offset);
    }),
  );
  const minusRow = neg(conformed(positions([shape[0]], placement), dtype));
  const [first, end] = [minusRow, add(minusRow, shape[1])].map((edge) => conformed(searchsorted(offsets, edge), dtype));
  const indptr = boundsOf(sub(end, first), dtype);
  const { runs: rows, values: diagonal } = ranges(first, indptr, values.size);
  const data = at(values, add(rows, at(origins, diagonal)));
  return compressed({ data, indices: add(rows, at(offsets, diagonal)), indptr, shape });
}

/** Options of `diags`. */
export interface DiagsOptions<D extends DType = DType> extends MakeOptions<D> {
  /** How far above the main diagonal each one is. With one number, 0 by default, there is one diagonal and no list. */
  offsets?: number | readonly number[];
  /** By default, the square that the first diagonal fills. */
  shape?: readonly Size[];
}

function listOf(diagonals: unknown, count: number): Values[] {
  const list = diagonals instanceof NDArray && diagonals.ndim > 0 ? [...diagonals] : diagonals;
  if (!Array.isArray(list) && !ArrayBuffer.isView(list))
    throw new TypeError(named(`a list of offsets needs a list of diagonals; got ${describeValue(diagonals)}.`));
  const all = Array.from(list as Values[]);
  if (all.length === count && count > 0) return all;
  throw new ShapeError(named(`it needs one offset for each diagonal, and got ${count} for ${all.length}.`));
}

/** A number takes the dtype of the arrays beside it. */
function vectorsOf(list: readonly Values[], { dtype }: DiagsOptions, placement: Placement): NDArray[] {
  const arrays = list.map((each) => arrayOf(each, placement));
  const typed = arrays.filter(({ dtype }, k) => !isScalar(list[k]) || !isFloat(dtype));
  const common = typed.some((each) => isInexact(each.dtype)) ? typed : arrays;
  const wanted = checkDType(dtype ?? common.map((each) => each.dtype).reduce(promote));
  return arrays.map((each) => conformed(reshaped(each, each.node.shape, placement), wanted));
}

function fittedTo(shape: Sides, offset: number, values: NDArray): NDArray {
  const length = lengthOfDiagonal(shape, offset);
  if (offset < -shape[0] || offset > shape[1])
    throw new ShapeError(named(`the offset ${offset} is outside a matrix of shape ${showShape(shape)}.`));
  if (values.ndim > 1 || (values.size !== 1 && values.size < length))
    throw new ShapeError(
      named(`the diagonal at offset ${offset} needs ${length} elements, and has the shape ${showShape(values.shape)}.`),
    );
  return values.size === 1 ? broadcastTo(values, [length]) : along(values, 0, `:${length}`);
}

/**
 * A matrix with these diagonals, as SciPy's `diags_array`. Each is a vector, which is cut if it is too long, or one number.
 *
 * @example const laplacian = cl.sparse.diags([-1, 2, -1], { offsets: [-1, 0, 1], shape: [100, 100] });
 */
export const diags = define(
  "diags",
  ["value", ["offsets", "shape", ...MAKE_OPTIONS]],
  <Data extends Values | readonly Values[], D extends DType = DTypeOfData<Data>>(
    diagonals: Data,
    options: DiagsOptions<D> = {},
  ): SparseMatrix<Stored<D>> => {
    const offsets = [options.offsets ?? 0].flat().map((offset) => checkWhole("an offset", offset));
    const isWrapped = Array.isArray(diagonals) && diagonals.length === 1 && !isScalar(diagonals[0]);
    const list =
      Array.isArray(options.offsets) || isWrapped ? listOf(diagonals, offsets.length) : [diagonals as Values];
    const repeated = offsets.find((offset, k) => offsets.indexOf(offset) < k);
    if (repeated !== undefined) throw new RangeError(named(`the offset ${repeated} comes twice.`));
    const vectors = vectorsOf(list, options, options.device ? place(options.device) : placementOf(...list));
    if (!options.shape && vectors[0].ndim === 0 && offsets.length > 1)
      throw new TypeError(named("with a number for the first diagonal, it needs { shape }."));
    const shape = checkSides(readSizes(options.shape) ?? range(2).map(() => vectors[0].size + Math.abs(offsets[0])));
    const fitted = offsets.map((offset, k) => ({ offset, values: fittedTo(shape, offset, vectors[k]) }));
    return new SparseMatrix(fromDiagonals(fitted, shape));
  },
);

/** The identity matrix of side `n`, or of shape `[rows, columns]`. `k` moves the ones above the main diagonal. */
export const eye = define(
  "eye",
  ["value", [...MAKE_OPTIONS, "k"]],
  <D extends DType = "float64">(
    n: Size | readonly [Size, Size],
    options: MakeOptions<D> & { k?: Size } = {},
  ): SparseMatrix<Stored<D>> => {
    const { sides, offset, dtype, placement } = eyeArguments(n, options);
    const shape = checkSides(sides);
    const values = filled([lengthOfDiagonal(shape, offset)], 1, dtype, placement);
    return new SparseMatrix(fromDiagonals([{ offset, values }], shape));
  },
);
