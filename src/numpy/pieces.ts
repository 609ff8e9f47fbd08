// Cutting arrays into pieces, putting pieces side by side, and adding or removing some.

import { define, sameDType } from "../array/define.js";
import { filled, positions } from "../array/fill.js";
import { NDArray, nodeOf } from "../array/ndarray.js";
import { fromNested } from "../array/nested.js";
import type { With } from "../array/operand-types.js";
import { commonDType } from "../array/operands.js";
import type { AxisOptions } from "../array/reduce.js";
import { isScalar, type Scalar } from "../array/scalar.js";
import { checkPosition, type IndexArray, Slice } from "../array/selection.js";
import { readSizes, type Size, type Sizes } from "../array/sizes.js";
import { fitted, type Values, valuesFor } from "../array/values.js";
import { named } from "../core/call.js";
import { checkAxis, checkWhole } from "../core/check.js";
import type { DType, Promote } from "../core/dtype.js";
import { IndexError, ShapeError } from "../core/errors.js";
import { range, showShape } from "../core/shape.js";
import { along, arrayOf, checkList, wholeNumbers } from "./arguments.js";
import { set } from "./assign.js";
import { atleast1d, atleast2d, moveaxis } from "./axes.js";
import { astype, where } from "./choosing.js";
import { add, lt, sub } from "./elementwise.js";
import { gatherAlong, positionsIn } from "./index-arrays.js";
import { get } from "./indexing.js";
import { concat } from "./joining.js";
import { broadcastTo, flatten, reshape } from "./shapes.js";
import { argsort, searchsorted, sort } from "./sort.js";

/** The slices along an axis, by default the first, each without that axis. */
export const unstack = define(
  "unstack",
  ["array", ["axis"]],
  <D extends DType>(a: NDArray<D>, options: AxisOptions = {}): NDArray<D>[] => {
    const axis = checkAxis(options.axis ?? 0, a.ndim);
    return range(a.shape[axis]).map((k) => along(a, axis, k) as NDArray<D>);
  },
);

type Splitting = <D extends DType>(a: NDArray<D>, sections: Sizes, options?: AxisOptions) => NDArray<D>[];

const splitting = (name: string, isEven: boolean): Splitting =>
  define(name, ["array", "value", ["axis"]], (a: NDArray, sections: Sizes, options: AxisOptions = {}) => {
    const axis = checkAxis(options.axis ?? 0, a.ndim);
    const length = a.shape[axis];
    const cutsFor = (count: number): number[] => {
      const spare = length % checkWhole("the number of pieces", count, 1);
      if (isEven && spare > 0)
        throw new ShapeError(named(`${length} elements don't make ${count} equal pieces. Use arraySplit.`));
      return range(count - 1).map((k) => (k + 1) * Math.floor(length / count) + Math.min(k + 1, spare));
    };
    const given = sections instanceof NDArray && sections.ndim === 1 ? sections.toArray() : readSizes(sections);
    const cuts = Array.isArray(given) ? (given as number[]) : cutsFor(given as number);
    return [0, ...cuts].map((start, k) => along(a, axis, new Slice(start, cuts[k])));
  }) as Splitting;

/** Cuts along an axis, by default the first: into a number of equal pieces, or ahead of each of a list of positions. */
export const split = splitting("split", true);
/** As `split`, but if the pieces can't be equal, the first ones are longer by one. */
export const arraySplit = splitting("arraySplit", false);

type Stacking = <D extends DType>(arrays: readonly NDArray<D>[]) => NDArray<Promote<D, D>>;

const stacking = (name: string, shaped: (a: NDArray) => NDArray, axis: number): Stacking =>
  define(name, ["value"], (arrays: readonly NDArray[]): NDArray => {
    const parts = checkList(arrays).map((a) => shaped(a));
    return concat(parts, { axis: Math.min(axis, parts[0].ndim - 1) });
  }) as Stacking;

/** Joins vectors end to end, and other arrays along their second axis. */
export const hstack = stacking("hstack", atleast1d, 1);
/** Joins arrays along their first axis. A vector counts as a row. */
export const vstack = stacking("vstack", atleast2d, 0);
/** Joins arrays along their second axis. A vector counts as a column. */
export const columnStack = stacking(
  "columnStack",
  (a) => (nodeOf(a).shape.length < 2 ? reshape(a, [a.size, 1]) : a),
  1,
);

/** Without an axis, an edit is made to the flattened array. */
const editedAlong = (a: NDArray, { axis }: AxisOptions): [NDArray, number] =>
  axis === undefined ? [flatten(a), 0] : [a, checkAxis(axis, a.ndim)];

type Appended<D extends DType, V> = V extends NDArray | Scalar ? With<D, V> : DType;

/** A new array with `values` after the end of an axis. Without an axis, both are flattened first. */
export const append = define(
  "append",
  ["array", "operand", ["axis"]],
  <D extends DType, V extends Values>(a: NDArray<D>, values: V, options: AxisOptions = {}): NDArray<Appended<D, V>> => {
    const { placement } = a.node;
    const added = isScalar(values) ? filled([], values, commonDType(a, values), placement) : arrayOf(values, placement);
    const [source, axis] = editedAlong(a, options);
    return concat([source, editedAlong(added, options)[0]], { axis }) as NDArray<Appended<D, V>>;
  },
);

/** A new array with `values` ahead of a position, or of each of several. Without an axis, `a` is flattened first. */
export const insert = sameDType(
  "insert",
  ["operand", "operand", ["axis"]],
  (a, index: Size | IndexArray, values: Values, options: AxisOptions = {}) => {
    const [source, axis] = editedAlong(a, options);
    const { shape, placement } = source.node;
    const length = shape[axis];
    const given = valuesFor(source.node, values);
    const block = reshape(given, [...Array(Math.max(0, shape.length - given.ndim)).fill(1), ...given.shape]);
    const spread = (added: NDArray, count: number): NDArray =>
      broadcastTo(fitted(added, shape.with(axis, count)), shape.with(axis, count));
    if (typeof index === "number") {
      const at = index === length ? length : checkPosition(index, length);
      const added = spread(moveaxis(block, 0, axis), block.shape[0]);
      return concat([along(source, axis, `:${at}`), added, along(source, axis, `${at}:`)], { axis });
    }
    const listed = wholeNumbers(index as Values, placement);
    if (listed.ndim > 1)
      throw new ShapeError(named(`the positions have the shape ${showShape(listed.shape)}. Flatten them.`));
    // The end is a position too, but a negative one still counts from the last element.
    const signed = astype(flatten(listed), "int64");
    const places = positionsIn(where(lt(signed, 0), sub(signed, 1), signed), length + 1, placement);
    const added = listed.ndim === 0 ? moveaxis(block, 0, axis) : block;
    const count = places.size === 1 ? added.shape[axis] : places.size;
    // A stable sort puts each new element ahead of the old one at its position.
    const order = argsort(concat([broadcastTo(places, [count]), positions([length], placement)]));
    return gatherAlong(concat([spread(added, count), source], { axis }), order, axis);
  },
);

/** Each element that stays moves up by the number of gaps ahead of it. `gone` rises. */
function without(a: NDArray, axis: number, gone: NDArray): NDArray {
  const { shape, placement } = a.node;
  const kept = positions([shape[axis] - gone.size], placement);
  const gaps = sub(gone, positions([gone.size], placement));
  return gatherAlong(a, add(kept, searchsorted(gaps, kept, { side: "right" })), axis);
}

/** The distinct positions that a list or a mask on the host selects, in rising order. */
function listedIn(index: unknown, length: number): Float64Array {
  const { data, dtype } = fromNested(index, undefined);
  if (dtype === "bool" && data.length !== length)
    throw new IndexError(named(`a mask of ${data.length} elements doesn't match an axis of length ${length}.`));
  const listed =
    dtype === "bool"
      ? range(length).filter((k) => data[k])
      : Array.from<number | bigint, number>(data, (each) => checkPosition(each, length));
  return Float64Array.from(new Set(listed)).sort();
}

/**
 * A new array without the elements that a position, a slice, a list or a mask selects along an axis. Without an axis, `a`
 * is flattened first. It blocks for an `NDArray`, since the shape then depends on the data.
 */
const remove = sameDType(
  "delete",
  ["operand", ["axis"]],
  (a, index: number | string | Slice | IndexArray, options: AxisOptions = {}): NDArray => {
    const [source, axis] = editedAlong(a, options);
    const { shape, placement } = source.node;
    if (typeof index === "string" || index instanceof Slice)
      return without(source, axis, sort(along(positions([shape[axis]], placement), 0, index)));
    if (!(index instanceof NDArray))
      return without(source, axis, wholeNumbers(listedIn(index, shape[axis]), placement));
    const stays = filled([shape[axis]], true, "bool", placement);
    set(stays, [index], false);
    return get(source, ...Array(axis).fill(":"), stays);
  },
);

export { remove as delete };
