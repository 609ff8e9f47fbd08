// Larger arrays from smaller ones.

import { bind, reshaped } from "../array/bind.js";
import { define, sameDType } from "../array/define.js";
import { filled, positions } from "../array/fill.js";
import { describeValue, NDArray, nodeOf } from "../array/ndarray.js";
import { type AxisOptions, reduced } from "../array/reduce.js";
import { Slice, sliceOf } from "../array/selection.js";
import { readSizes, type Sizes } from "../array/sizes.js";
import { upload } from "../array/storage.js";
import { named } from "../core/call.js";
import { checkAxis, checkShape, checkWhole } from "../core/check.js";
import { type DType, isInexact, type Promote, positionTypeFor, promote } from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { powerOfTwoAbove, range, sameShape, showShape } from "../core/shape.js";
import type { Placement } from "../device/registry.js";
import { concat as concatOp } from "../ops/concat.js";
import { mapAxes } from "../ops/map-axes.js";
import { scan } from "../ops/scan.js";
import { set } from "./assign.js";
import { astype } from "./choosing.js";
import { add, le, mul } from "./elementwise.js";
import { gatherAlong } from "./index-arrays.js";
import { addRows } from "./scatter-add.js";
import { expandDims, flatten } from "./shapes.js";

/** Lays copies of the whole array side by side, `counts` of them along the last axes. */
export const tile = sameDType("tile", ["value"], (a, counts: Sizes) => {
  const given = [readSizes(counts)].flat().map((count) => checkWhole("a count", count, 0));
  const rank = Math.max(given.length, a.ndim);
  const pairs = range(rank).map((axis) => [given.at(axis - rank) ?? 1, a.node.shape.at(axis - rank) ?? 1]);
  const shape = checkShape(pairs.map(([count, length]) => count * length));
  const follows = range(a.ndim).map((axis) => 2 * (axis + rank - a.ndim) + 1);
  return reshaped(bind(mapAxes, { shape: pairs.flat(), follows }, [a.node]), shape);
});
export { tile as repmat };

/** For each element of the result, which of the counts it belongs to. It bisects, so that nothing is as large as the result. */
function sourcesOf(counts: readonly number[], total: number, placement: Placement): NDArray {
  const starts = new BigInt64Array(powerOfTwoAbove(counts.length)).fill(BigInt(total));
  for (let [k, start] = [0, 0]; k < counts.length; start += counts[k++]) starts[k] = BigInt(start);
  const position = positions([total], placement);
  const wide = upload({ data: starts, shape: [starts.length], dtype: "int64" }, placement);
  const table = astype(wide, total < 2 ** 31 ? "int32" : "int64");
  let source: NDArray = filled([total], 0, "int32", placement);
  for (let step = starts.length / 2; step >= 1; step /= 2)
    source = add(source, mul(astype(le(gatherAlong(table, add(source, step), 0), position), "int32"), step));
  return source;
}

/** The same for counts on the device. It blocks to find their total. */
function sourcesIn(counts: NDArray, length: number): NDArray {
  const { shape, dtype, placement } = counts.node;
  if (isInexact(dtype))
    throw new DTypeError(named(`the counts must be integers, not ${dtype}. Convert them with astype.`));
  if (!sameShape(shape, [length]))
    throw new ShapeError(named(`the counts have the shape ${showShape(shape)}, for an axis of length ${length}.`));
  if (length === 0) return positions([0], placement);
  const wide = astype(counts, "int64");
  const [least, total] = readSizes([reduced("min", wide), reduced("sum", wide)]);
  checkWhole("count", least, 0);
  // An element's source is the number of runs that have ended ahead of it.
  const running = ({ node }: NDArray): NDArray => bind(scan, { name: "cumsum", axis: 0 }, [node]);
  const [none, ones] = [checkShape([total + 1, 1]), [length, 1]].map((own, value) =>
    filled(own, value, positionTypeFor(length), placement),
  );
  const endings = addRows({ name: "repeat", skips: false }, none, running(wide), ones);
  return running(sliceOf(endings, [":-1", 0]));
}

/**
 * Repeats each element `count` times, or each as often as a list or a vector says. Without an axis, the array is
 * flattened first. Counts in an `NDArray` make the call block.
 */
export const repeat = sameDType(
  "repeat",
  ["value", ["axis"]],
  (a, count: Sizes, options: AxisOptions = {}): NDArray => {
    const source = options.axis === undefined ? flatten(a) : a;
    const { shape, placement } = source.node;
    const axis = checkAxis(options.axis ?? 0, shape.length);
    if (count instanceof NDArray && count.size !== 1) return gatherAlong(source, sourcesIn(count, shape[axis]), axis);
    const counts = [readSizes(count instanceof NDArray ? reshaped(count, []) : count)]
      .flat()
      .map((each) => checkWhole("count", each, 0));
    if (counts.length === 1) {
      const follows = shape.map((_, k) => (k > axis ? k + 1 : k));
      const whole = checkShape(shape.with(axis, shape[axis] * counts[0]));
      return reshaped(bind(mapAxes, { shape: shape.toSpliced(axis + 1, 0, counts[0]), follows }, [source.node]), whole);
    }
    if (counts.length !== shape[axis])
      throw new ShapeError(named(`there are ${counts.length} counts for an axis of length ${shape[axis]}.`));
    const [total] = checkShape(counts.reduce((sum, each) => sum + each, 0));
    return gatherAlong(source, sourcesOf(counts, total, placement), axis);
  },
);

type Joining = <D extends DType>(
  arrays: readonly NDArray<D>[],
  options?: { axis?: number | null },
) => NDArray<Promote<D, D>>;

const joining = (name: string, body: (arrays: readonly NDArray[], axis: number) => NDArray): Joining =>
  define(name, ["value", ["axis"]], (arrays: readonly NDArray[], options: { axis?: number | null } = {}) => {
    if (!Array.isArray(arrays)) throw new TypeError(named(`expected a list of arrays, got ${describeValue(arrays)}.`));
    if (arrays.length === 0) throw new ShapeError(named("the list of arrays is empty."));
    for (const a of arrays) nodeOf(a);
    return body(name === "concat" && options.axis === null ? arrays.map((a) => flatten(a)) : arrays, options.axis ?? 0);
  }) as Joining;

/** As a balanced tree, so that an element of many arrays is found in few steps. */
function join(arrays: readonly NDArray[], axis: number): NDArray {
  if (arrays.length === 1) return arrays[0];
  const halves = [arrays.slice(0, arrays.length >> 1), arrays.slice(arrays.length >> 1)];
  const inputs = halves.map((half) => join(half, axis).node);
  return bind(concatOp, axis, inputs);
}

/** A tree has code for each array, so from this many on it takes far longer to compile than they take to copy. */
const MANY_ARRAYS = 128;

/** One small write for each array. They all use the same few kernels. */
function joinByWriting(arrays: readonly NDArray[], axis: number): NDArray {
  const { shape, dtype, placement } = arrays[0].node;
  const length = arrays.reduce((total, a) => total + a.shape[axis], 0);
  const whole = filled(checkShape(shape.with(axis, length)), false, dtype, placement);
  let start = 0;
  for (const a of arrays) {
    set(whole, [...Array(axis).fill(":"), new Slice(start, start + a.shape[axis])], a);
    start += a.shape[axis];
  }
  return whole;
}

/** Joins arrays along an axis, by default the first. With an axis of null, they are flattened. */
export const concat = joining("concat", (arrays, givenAxis) => {
  const { shape } = arrays[0];
  const axis = checkAxis(givenAxis, shape.length);
  const misfit = arrays.find((a) => a.ndim !== shape.length || !sameShape(a.shape.with(axis, 0), shape.with(axis, 0)));
  if (misfit)
    throw new ShapeError(
      named(`shapes ${showShape(shape)} and ${showShape(misfit.shape)} must agree on all axes but ${axis}.`),
    );
  const dtype = arrays.reduce<DType>((common, a) => promote(common, a.dtype), "bool");
  const nonEmpty = arrays.filter((a) => a.shape[axis] > 0);
  const parts = (nonEmpty.length > 0 ? nonEmpty : [arrays[0]]).map((a) => astype(a, dtype));
  return (parts.length < MANY_ARRAYS ? join : joinByWriting)(parts, axis);
});

/** Joins arrays of one shape along a new axis, by default the first. */
export const stack = joining("stack", (arrays, givenAxis) => {
  const misfit = arrays.find(({ shape }) => !sameShape(shape, arrays[0].shape));
  if (misfit)
    throw new ShapeError(named(`shapes ${showShape(arrays[0].shape)} and ${showShape(misfit.shape)} differ.`));
  const axis = checkAxis(givenAxis, arrays[0].ndim + 1);
  const layers = arrays.map((a) => expandDims(a, axis));
  return concat(layers, { axis });
});
