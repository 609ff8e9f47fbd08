// Larger arrays from smaller ones, and the parts of a matrix.
import { type DType, promote } from "../core/dtype.js";
import type { Promote } from "../core/dtype-types.js";
import { ShapeError } from "../core/errors.js";
import { checkChoice, checkOptions, checkWhole } from "../core/options.js";
import { checkAxis, checkShape, sameShape, showShape } from "../core/shape.js";
import { type Rule, ruleFor } from "../graph/rule.js";
import { concatRule, diagonalRule, PAD_MODES, type PadMode, padRule, repeatRule, tileRule } from "../graph/views.js";
import { set } from "./assign.js";
import { type AxisOptions, take } from "./indexing.js";
import { filled } from "./make.js";
import { addMethods, describeValue, type Method, type NDArray, nodeOf } from "./ndarray.js";
import { astype } from "./operators.js";
import { record } from "./record.js";
import { broadcastTo, expandDims, flatten } from "./reshape.js";
import type { Scalar } from "./scalar.js";
import { slice } from "./selection.js";

/** What `pad` puts around an array. */
export interface PadOptions {
  /** "constant" by default. "reflect" mirrors about the edge element, and "symmetric" repeats it. */
  mode?: PadMode;
  /** For "constant". 0 by default. */
  value?: Scalar;
}

/** Extends each axis. `widths` is one number, one `[before, after]` pair, or a pair for each axis. */
export function pad<D extends DType>(
  a: NDArray<D>,
  widths: number | readonly number[] | readonly (readonly number[])[],
  options: PadOptions = {},
): NDArray<D> {
  checkOptions("pad", options, ["mode", "value"]);
  const node = nodeOf("pad", a);
  const mode = checkChoice("pad", "mode", options.mode ?? "constant", PAD_MODES);
  const pairs = (Array.isArray(widths) && Array.isArray(widths[0]) ? widths : [[widths].flat()]) as number[][];
  if (
    (pairs.length !== 1 && pairs.length !== node.shape.length) ||
    pairs.some(({ length }) => length !== 1 && length !== 2)
  ) {
    throw new ShapeError(
      `pad: ${JSON.stringify(widths)} is not one [before, after] pair for each axis of ${showShape(node.shape)}.`,
    );
  }
  const [before, after] = [0, -1].map((side) =>
    node.shape.map((_, axis) => checkWhole("pad", "a width", (pairs[axis] ?? pairs[0]).at(side) as number, 0)),
  );
  const shape = checkShape(
    "pad",
    node.shape.map((length, axis) => before[axis] + length + after[axis]),
  );
  if (mode !== "constant") {
    if (node.shape.some((length, axis) => length === 0 && shape[axis] > 0)) {
      throw new ShapeError(
        `pad: an empty axis of ${showShape(node.shape)} has no elements to extend with mode "${mode}".`,
      );
    }
    return record(padRule(node.shape, before, mode), [node], shape, a.dtype);
  }
  const value = filled("pad", node.size === 0 ? shape : [], options.value ?? 0, a.dtype, node.placement);
  return node.size === 0 ? value : record(padRule(node.shape, before, mode), [node, value.node], shape, a.dtype);
}

/** Lays copies of the whole array side by side, `counts` of them along the last axes. */
export function tile<D extends DType>(a: NDArray<D>, counts: number | readonly number[]): NDArray<D> {
  const node = nodeOf("tile", a);
  const given = [counts].flat().map((count) => checkWhole("tile", "a count", count, 0));
  const rank = Math.max(given.length, node.shape.length);
  const shape = Array.from(
    { length: rank },
    (_, axis) => (node.shape.at(axis - rank) ?? 1) * (given.at(axis - rank) ?? 1),
  );
  return record(tileRule(node.shape), [node], checkShape("tile", shape), a.dtype);
}

/** Repeats each element `count` times, or each as often as a list says. Without an axis, the array is flattened first. */
export function repeat<D extends DType>(
  a: NDArray<D>,
  count: number | readonly number[],
  options: AxisOptions = {},
): NDArray<D> {
  checkOptions("repeat", options, ["axis"]);
  nodeOf("repeat", a);
  const { node } = options.axis === undefined ? flatten(a) : a;
  const axis = checkAxis("repeat", options.axis ?? 0, node.shape.length);
  const counts = [count].flat().map((each) => checkWhole("repeat", "count", each, 0));
  if (counts.length === 1) {
    const shape = checkShape("repeat", node.shape.with(axis, node.shape[axis] * counts[0]));
    return record(repeatRule(axis, counts[0]), [node], shape, a.dtype);
  }
  if (counts.length !== node.shape[axis]) {
    throw new ShapeError(`repeat: there are ${counts.length} counts for an axis of length ${node.shape[axis]}.`);
  }
  return take(
    a,
    counts.flatMap((each, position) => Array(each).fill(position)),
    options,
  );
}

function checkList(operation: string, arrays: readonly NDArray[]): void {
  if (!Array.isArray(arrays))
    throw new TypeError(`${operation}: expected a list of arrays, got ${describeValue(arrays)}.`);
  if (arrays.length === 0) throw new ShapeError(`${operation}: the list of arrays is empty.`);
  for (const a of arrays) nodeOf(operation, a);
}

/** As a balanced tree, so that an element of many arrays is found in few steps. */
function join(arrays: readonly NDArray[], axis: number): NDArray {
  if (arrays.length === 1) return arrays[0];
  const [first, second] = [arrays.slice(0, arrays.length >> 1), arrays.slice(arrays.length >> 1)].map(
    (half) => join(half, axis).node,
  );
  const shape = checkShape("concat", first.shape.with(axis, first.shape[axis] + second.shape[axis]));
  return record(concatRule(axis, first.shape[axis]), [first, second], shape, first.dtype);
}

/** A tree has code for each array, so from this many on it takes far longer to compile than they take to copy. */
const MANY_ARRAYS = 128;

/** One small write for each array. They all use the same few kernels. */
function joinByWriting(arrays: readonly NDArray[], axis: number): NDArray {
  const { shape, dtype, placement } = arrays[0].node;
  const length = arrays.reduce((total, a) => total + a.shape[axis], 0);
  const whole = filled("concat", checkShape("concat", shape.with(axis, length)), false, dtype, placement);
  let start = 0;
  for (const a of arrays) {
    set(whole, [...Array(axis).fill(":"), slice(start, start + a.shape[axis])], a);
    start += a.shape[axis];
  }
  return whole;
}

/** Joins arrays along an axis, by default the first. */
export function concat<D extends DType>(
  arrays: readonly NDArray<D>[],
  options: AxisOptions = {},
): NDArray<Promote<D, D>> {
  checkOptions("concat", options, ["axis"]);
  checkList("concat", arrays);
  const { shape } = arrays[0];
  const axis = checkAxis("concat", options.axis ?? 0, shape.length);
  const misfit = arrays.find((a) => a.ndim !== shape.length || !sameShape(a.shape.with(axis, 0), shape.with(axis, 0)));
  if (misfit) {
    throw new ShapeError(
      `concat: shapes ${showShape(shape)} and ${showShape(misfit.shape)} must agree on all axes but ${axis}.`,
    );
  }
  const dtype = arrays.reduce<DType>((common, a) => promote(common, a.dtype), "bool");
  const parts = arrays.filter((a) => a.shape[axis] > 0);
  if (parts.length < 2) return astype(parts[0] ?? arrays[0], dtype) as NDArray<Promote<D, D>>;
  return (parts.length < MANY_ARRAYS ? join : joinByWriting)(
    parts.map((a) => (a.dtype === dtype ? a : astype(a, dtype))),
    axis,
  ) as NDArray<Promote<D, D>>;
}

/** Joins arrays of one shape along a new axis, by default the first. */
export function stack<D extends DType>(
  arrays: readonly NDArray<D>[],
  options: AxisOptions = {},
): NDArray<Promote<D, D>> {
  checkOptions("stack", options, ["axis"]);
  checkList("stack", arrays);
  const misfit = arrays.find(({ shape }) => !sameShape(shape, arrays[0].shape));
  if (misfit)
    throw new ShapeError(`stack: shapes ${showShape(arrays[0].shape)} and ${showShape(misfit.shape)} differ.`);
  const axis = checkAxis("stack", options.axis ?? 0, arrays[0].ndim + 1);
  return concat(
    arrays.map((a) => expandDims(a, axis)),
    { axis },
  );
}

/** Which diagonal `diag`, `tril` and `triu` go by. */
export interface DiagonalOptions {
  /** How far above the main diagonal; negative is below. */
  k?: number;
}

function diagonalOf(operation: string, options: DiagonalOptions): number {
  checkOptions(operation, options, ["k"]);
  return checkWhole(operation, "k", options.k ?? 0);
}

/** Keeps the diagonals from `low` to `high` of the last two axes. */
const bandRule = (low: number, high: number): Rule =>
  ruleFor(`band ${low} ${high}`, () => ({
    kind: "map",
    name: "band",
    cost: 2,
    bounds: (at) => [{ index: at[at.length - 1].minus(at[at.length - 2]), low, high }],
    emit: ({ inside, args }) => args[0].map((part) => inside.select(part, 0)),
  }));

function band<D extends DType>(operation: string, a: NDArray<D>, low: number, high: number): NDArray<D> {
  const { shape } = nodeOf(operation, a);
  if (shape.length === 0) throw new ShapeError(`${operation}: a 0-d array has no diagonal.`);
  const { node } = shape.length === 1 ? broadcastTo(a, [shape[0], shape[0]]) : a;
  return record(bandRule(low, high), [node], node.shape, a.dtype);
}

/** Zeros what is above the diagonal of the last two axes. */
export function tril<D extends DType>(a: NDArray<D>, options: DiagonalOptions = {}): NDArray<D> {
  return band("tril", a, -Infinity, diagonalOf("tril", options));
}

/** Zeros what is below the diagonal of the last two axes. */
export function triu<D extends DType>(a: NDArray<D>, options: DiagonalOptions = {}): NDArray<D> {
  return band("triu", a, diagonalOf("triu", options), Infinity);
}

/** The diagonal of a matrix, or the matrix with a vector on its diagonal. */
export function diag<D extends DType>(a: NDArray<D>, options: DiagonalOptions = {}): NDArray<D> {
  const node = nodeOf("diag", a);
  const k = diagonalOf("diag", options);
  const [row, column] = [Math.max(0, -k), Math.max(0, k)];
  if (node.shape.length === 1) return band("diag", k === 0 ? a : pad(a, [column, row]), k, k);
  if (node.shape.length !== 2)
    throw new ShapeError(`diag: expected a vector or a matrix, got the shape ${showShape(node.shape)}.`);
  const length = Math.max(0, Math.min(node.shape[0] - row, node.shape[1] - column));
  return record(diagonalRule(row, column), [node], [length], a.dtype);
}

declare module "./ndarray.js" {
  interface NDArray<D> {
    pad: Method<typeof pad<D>>;
    tile: Method<typeof tile<D>>;
    repmat: Method<typeof tile<D>>;
    repeat: Method<typeof repeat<D>>;
    tril: Method<typeof tril<D>>;
    triu: Method<typeof triu<D>>;
    diag: Method<typeof diag<D>>;
  }
}
addMethods({ pad, tile, repmat: tile, repeat, tril, triu, diag });
