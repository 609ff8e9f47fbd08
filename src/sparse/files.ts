// Sparse matrices in the .npz files of SciPy's `save_npz`.
import { define } from "../array/define.js";
import { filled, positions } from "../array/fill.js";
import { describeValue, NDArray } from "../array/ndarray.js";
import { leavesOf } from "../array/tree.js";
import { named } from "../core/call.js";
import type { RawBytes } from "../core/dtype.js";
import { DTypeError, FormatError, IndexError, ShapeError } from "../core/errors.js";
import { showShape } from "../core/shape.js";
import type { DeviceSelector } from "../device/registry.js";
import { load, saveDraft } from "../io/arrays.js";
import { checkNumPyHas } from "../io/npy.js";
import { draftNpz } from "../io/npz.js";
import { checkPath } from "../io/source.js";
import { checkVector, wholeNumbers } from "../numpy/arguments.js";
import { conformed } from "../numpy/conformed.js";
import { toArray } from "../numpy/download.js";
import { add, mul } from "../numpy/elementwise.js";
import { get } from "../numpy/indexing.js";
import { pad } from "../numpy/padding.js";
import { broadcastTo, flatten } from "../numpy/shapes.js";
import { checkSides } from "./checks.js";
import { placesOf, type Sides, transposed } from "./compressed.js";
import { fromDiagonals, lengthOfDiagonal } from "./diagonals.js";
import { coo, csr } from "./make.js";
import { SparseMatrix } from "./matrix.js";

/** Gives the file's array of a name. */
type Members = (name: string) => NDArray;

const numbersIn = (name: string, a: NDArray): number[] =>
  toArray(checkVector(name, wholeNumbers(a, a.node.placement))) as number[];

function dataOf(member: Members, rank: number): NDArray {
  const data = member("data");
  if (data.ndim === rank) return data;
  throw new ShapeError(`data must have ${rank} axes, not the shape ${showShape(data.shape)}.`);
}

const fromRows = (member: Members, shape: Sides, data = member("data")): SparseMatrix =>
  csr({ data, indices: member("indices"), indptr: member("indptr"), shape });

/** A diagonal's element stands at its column. Those outside the matrix are ignored, and those past the end are zero. */
function fromDia(member: Members, shape: Sides): SparseMatrix {
  const data = dataOf(member, 2);
  const offsets = numbersIn("offsets", checkVector("offsets", member("offsets"), data.shape[0]));
  if (new Set(offsets).size < offsets.length) throw new IndexError("an offset comes twice.");
  const diagonals = offsets.map((offset, k) => {
    const [first, length] = [Math.max(0, offset), lengthOfDiagonal(shape, offset)];
    const given = get(data, k, `${first}:${first + length}`);
    return { offset, values: pad(given, [0, length - given.size]) };
  });
  const none = { offset: shape[1], values: flatten(data) };
  return new SparseMatrix(fromDiagonals(diagonals.length > 0 ? diagonals : [none], shape));
}

/** Compressed rows whose entries are dense blocks. */
function fromBsr(member: Members, shape: Sides): SparseMatrix {
  const data = dataOf(member, 3);
  const { placement } = data.node;
  const [count, ...block] = data.shape;
  if (block.some((side, axis) => shape[axis] % side !== 0))
    throw new ShapeError(`blocks of ${showShape(block)} don't fill the shape ${showShape(shape)}.`);
  const pattern = fromRows(
    member,
    [shape[0] / block[0], shape[1] / block[1]],
    filled([count], true, "bool", placement),
  );
  const [rows, columns] = Object.values(placesOf(pattern.parts)).map((places, axis) => {
    const within = positions([1, 1].with(axis, block[axis]), placement);
    return flatten(broadcastTo(add(mul(conformed(places, "int64", [count, 1, 1]), block[axis]), within), data.shape));
  });
  return coo({ rows, columns, data: flatten(data), shape });
}

const READERS: Record<string, (member: Members, shape: Sides) => SparseMatrix> = {
  csr: fromRows,
  csc: (member, [rows, columns]) => new SparseMatrix(transposed(fromRows(member, [columns, rows]).parts)),
  coo: (member, shape) => coo({ rows: member("row"), columns: member("col"), data: member("data"), shape }),
  dia: fromDia,
  bsr: fromBsr,
};

const matrixFrom = define("", ["value"], (arrays: Record<string, unknown>): SparseMatrix => {
  const member: Members = (name) => {
    if (arrays[name] instanceof NDArray) return arrays[name];
    throw new IndexError(`it has no array "${name}". cl.load reads dense arrays.`);
  };
  const format = String.fromCharCode(...numbersIn("format", member("format")).slice(0, 16));
  if (!Object.hasOwn(READERS, format))
    throw new DTypeError(`its format is ${JSON.stringify(format)}, and none of ${Object.keys(READERS).join(", ")}.`);
  return READERS[format](member, checkSides(numbersIn("shape", member("shape"))));
});

/** The checks of arguments find these in a file's arrays too. */
const isRefusal = (error: unknown): error is Error =>
  [IndexError, ShapeError, DTypeError, RangeError].some((kind) => error instanceof kind);

/**
 * Reads a file of SciPy's `save_npz`, in any of its formats, from a path or from its bytes. One that holds no sound sparse
 * matrix is a `FormatError`.
 */
export const loadNpz = define(
  "loadNpz",
  ["value", ["device"]],
  async (from: string | URL | RawBytes, options: { device?: DeviceSelector } = {}): Promise<SparseMatrix> => {
    const label = named(typeof from === "string" || from instanceof URL ? String(from) : "the data");
    const arrays = await load<Record<string, NDArray>>(from, options);
    try {
      return matrixFrom(arrays);
    } catch (cause) {
      throw isRefusal(cause) ? new FormatError(`${label} holds no sparse matrix: ${cause.message}`, { cause }) : cause;
    } finally {
      for (const array of leavesOf(arrays)) array.dispose();
    }
  },
);

/** Writes a file for SciPy's `load_npz`, in compressed rows. As there, the file is compressed by default. */
export const saveNpz = define(
  "saveNpz",
  ["value", "operand", ["compress"]],
  async (path: string | URL, a: SparseMatrix, options: { compress?: boolean } = {}): Promise<void> => {
    checkPath(path);
    if (!(a instanceof SparseMatrix))
      throw new TypeError(named(`expected a sparse matrix, got ${describeValue(a)}. cl.save writes dense arrays.`));
    const { shape, ...arrays } = a.parts;
    const { placement } = a.data.node;
    checkNumPyHas(a.data);
    const facts = { shape: wholeNumbers([...shape], placement), _is_array: filled([], true, "bool", placement) };
    await saveDraft(path, draftNpz({ ...arrays, ...facts }, options.compress ?? true, { format: "csr" }));
  },
);
