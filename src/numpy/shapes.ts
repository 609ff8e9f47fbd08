// The same elements under another shape, or in another order.

import { bind, reshaped } from "../array/bind.js";
import { define, sameDType } from "../array/define.js";
import { NDArray, nodeOf } from "../array/ndarray.js";
import type { AxesOptions } from "../array/reduce.js";
import { sliceOf } from "../array/selection.js";
import { readSizes, type Sizes } from "../array/sizes.js";
import { isRecord } from "../array/tree.js";
import { named } from "../core/call.js";
import {
  broadcastsTo,
  checkAxes,
  checkAxis,
  checkChoice,
  checkOptions,
  checkShape,
  checkWhole,
  resolveShape,
} from "../core/check.js";
import type { DType } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { modulo, range, showShape } from "../core/shape.js";
import { mapAxes } from "../ops/map-axes.js";
import { roll as rollOp } from "../ops/roll.js";

/** A new array of the same elements. Nothing is copied until one of the two is changed. */
export const copy = sameDType("copy", [], (a) => reshaped(a, a.node.shape));

/** The same elements in row-major order under a new shape. One length may be -1. */
export const reshape = sameDType("reshape", ["value"], (a, shape: Sizes) =>
  reshaped(a, resolveShape(readSizes(shape), a.size)),
);

/** All elements along one axis. */
export const flatten = sameDType("flatten", [], (a) => (a.ndim === 1 ? copy(a) : reshaped(a, [a.size])));

/** Drops axes of length 1: the given ones, or all. */
export const squeeze = sameDType("squeeze", [["axis"]], (a, options: AxesOptions = {}) => {
  const { shape } = a;
  const axes = checkAxes(options.axis, shape.length);
  if ((options.axis ?? null) !== null && axes.some((axis) => shape[axis] !== 1))
    throw new ShapeError(named(`axis ${options.axis} of ${showShape(shape)} doesn't have length 1.`));
  const kept = shape.filter((length, axis) => length !== 1 || !axes.includes(axis));
  return reshaped(a, kept);
});

/** Adds an axis of length 1 at each given position of the result. */
export const expandDims = sameDType("expandDims", ["value"], (a, axis: number | readonly number[]) => {
  const added = [axis].flat();
  const axes = checkAxes(added, a.ndim + added.length).sort((x, y) => x - y);
  return reshaped(a, checkShape(axes.reduce((lengths, at) => lengths.toSpliced(at, 0, 1), a.shape)));
});

/** Puts the axes in the given order, or by default reverses them. */
export const transpose = sameDType("transpose", ["value"], (a, axes?: readonly number[]) => {
  const { shape } = a.node;
  const order = axes === undefined ? range(shape.length).reverse() : checkAxes(axes, shape.length);
  if (order.length !== shape.length)
    throw new ShapeError(named(`${showShape(order)} must name each axis of ${showShape(shape)} once.`));
  const turned: number[] = new Array(shape.length);
  const follows: number[] = new Array(shape.length);
  for (let place = 0; place < order.length; place++) {
    turned[place] = shape[order[place]];
    follows[order[place]] = place;
  }
  return bind(mapAxes, { shape: turned, follows }, [a.node]);
});

/** Repeats the array along new leading axes and axes of length 1. */
export const broadcastTo = sameDType("broadcastTo", ["value"], (a, shape: Sizes) => {
  const [from, to] = [a.node.shape, checkShape(readSizes(shape))];
  if (!broadcastsTo(from, to)) throw new ShapeError(named(`${showShape(from)} doesn't broadcast to ${showShape(to)}.`));
  return bind(mapAxes, { shape: to, follows: from.map((_, axis) => axis + to.length - from.length) }, [a.node]);
});

/** Reverses the order along the given axes, or along all. */
export const flip = sameDType("flip", [["axis"]], (a, options: AxesOptions = {}) => {
  const axes = checkAxes(options.axis, a.ndim);
  const slices = range(a.ndim).map((axis) => (axes.includes(axis) ? "::-1" : ":"));
  return sliceOf(a, slices);
});

/** Moves elements on by `shift`, round the ends. Without an axis, it rolls the flattened array. */
export const roll = sameDType("roll", ["value", ["axis"]], (a, shift: Sizes, options: AxesOptions = {}) => {
  const [shifts, axes] = [[readSizes(shift)].flat(), [options.axis ?? 0].flat()];
  if (shifts.length !== axes.length && shifts.length !== 1 && axes.length !== 1)
    throw new ShapeError(named(`there are ${shifts.length} shifts for ${axes.length} axes.`));
  let rolled = options.axis === undefined ? flatten(a) : copy(a);
  for (const k of range(Math.max(shifts.length, axes.length))) {
    const axis = checkAxis(axes[k] ?? axes[0], rolled.ndim);
    const ahead = modulo(-checkWhole("shift", shifts[k] ?? shifts[0]), rolled.node.shape[axis]);
    rolled = bind(rollOp, axis, [rolled.node], [ahead]);
  }
  return reshaped(rolled, a.node.shape);
});

type Indexing = "xy" | "ij";

interface Grids {
  <const T extends readonly NDArray[]>(...vectors: T): { -readonly [K in keyof T]: T[K] };
  <const T extends readonly NDArray[]>(...args: [...T, { indexing?: Indexing }]): { -readonly [K in keyof T]: T[K] };
  /** The type of the method. */
  method?: <D extends DType>(this: NDArray<D>, ...others: NDArray<D>[]) => NDArray<D>[];
}

/** The last argument may be `{ indexing }`. With "xy", the first two vectors exchange their axes. */
const grids = (name: string, usual: Indexing): Grids =>
  define(name, ["array", "rest"], (...vectors: NDArray[]): unknown => {
    const last = vectors.at(-1);
    const options = (isRecord(last) && !(last instanceof NDArray) ? vectors.pop() : {}) as { indexing?: Indexing };
    checkOptions(options, ["indexing"]);
    const isExchanged = checkChoice("indexing", options.indexing ?? usual, ["xy", "ij"]) === "xy" && vectors.length > 1;
    const axisOf = (position: number): number => (isExchanged && position < 2 ? 1 - position : position);
    const shape = checkShape(vectors.map((_, axis) => nodeOf(vectors[axisOf(axis)]).size));
    return vectors.map((vector, k) => bind(mapAxes, { shape, follows: [axisOf(k)] }, [flatten(vector).node]));
  }) as Grids;

/** Coordinate grids, in which each vector runs along the axis of its own position. */
export const ndgrid = grids("ndgrid", "ij");

/** Coordinate grids as for a picture: the first vector runs along the columns and the second along the rows. */
export const meshgrid = grids("meshgrid", "xy");
