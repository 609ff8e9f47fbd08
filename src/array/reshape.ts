// The same elements under another shape, or in another order.
import type { DType } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { checkOptions, checkWhole } from "../core/options.js";
import { checkAxes, checkShape, range, resolveShape, type Shape, showShape } from "../core/shape.js";
import { broadcastRule, rollRule, transposeRule } from "../graph/views.js";
import { addMethods, type Method, type NDArray, nodeOf } from "./ndarray.js";
import { record, recordReshape } from "./record.js";
import { sliceOf } from "./selection.js";

/** The axes that an operation works along. */
export interface AxesOptions {
  /** One axis or several. Negative ones count from the last. */
  axis?: number | readonly number[];
}

/** The same elements in row-major order under a new shape. One length may be -1. */
export function reshape<D extends DType>(a: NDArray<D>, shape: number | Shape, ...stray: never[]): NDArray<D> {
  const node = nodeOf("reshape", a);
  if (stray.length > 0)
    throw new TypeError(`reshape: the shape is one array, as in reshape([${[shape, ...stray].join(", ")}]).`);
  return recordReshape(node, resolveShape("reshape", shape, node.size));
}

/** All elements along one axis. */
export function flatten<D extends DType>(a: NDArray<D>): NDArray<D> {
  const node = nodeOf("flatten", a);
  return recordReshape(node, [node.size]);
}

/** Drops axes of length 1: the given ones, or all. */
export function squeeze<D extends DType>(a: NDArray<D>, options: AxesOptions = {}): NDArray<D> {
  checkOptions("squeeze", options, ["axis"]);
  const node = nodeOf("squeeze", a);
  const axes = checkAxes("squeeze", options.axis, node.shape.length);
  if ((options.axis ?? null) !== null && axes.some((axis) => node.shape[axis] !== 1)) {
    throw new ShapeError(`squeeze: axis ${options.axis} of ${showShape(node.shape)} doesn't have length 1.`);
  }
  return recordReshape(
    node,
    node.shape.filter((length, axis) => length !== 1 || !axes.includes(axis)),
  );
}

/** Adds an axis of length 1 at each given position of the result. */
export function expandDims<D extends DType>(a: NDArray<D>, axis: number | readonly number[]): NDArray<D> {
  const node = nodeOf("expandDims", a);
  const added = [axis].flat();
  const axes = checkAxes("expandDims", added, node.shape.length + added.length);
  const shape = axes.sort((x, y) => x - y).reduce<Shape>((lengths, at) => lengths.toSpliced(at, 0, 1), node.shape);
  return recordReshape(node, checkShape("expandDims", shape));
}

/** Puts the axes in the given order, or by default reverses them. */
export function transpose<D extends DType>(a: NDArray<D>, axes?: readonly number[]): NDArray<D> {
  const node = nodeOf("transpose", a);
  const { shape } = node;
  const order = axes === undefined ? range(shape.length).reverse() : checkAxes("transpose", axes, shape.length);
  if (order.length !== shape.length) {
    throw new ShapeError(`transpose: ${showShape(order)} must name each axis of ${showShape(shape)} once.`);
  }
  return record(
    transposeRule(order),
    [node],
    order.map((axis) => shape[axis]),
    a.dtype,
  );
}

export const broadcastsTo = (from: Shape, to: Shape): boolean =>
  from.length <= to.length &&
  from.every((length, axis) => length === 1 || length === to[axis + to.length - from.length]);

/** Repeats the array along new leading axes and axes of length 1. */
export function broadcastTo<D extends DType>(a: NDArray<D>, shape: number | Shape): NDArray<D> {
  const node = nodeOf("broadcastTo", a);
  const wanted = checkShape("broadcastTo", shape);
  if (!broadcastsTo(node.shape, wanted)) {
    throw new ShapeError(`broadcastTo: ${showShape(node.shape)} doesn't broadcast to ${showShape(wanted)}.`);
  }
  return record(broadcastRule(node.shape), [node], wanted, a.dtype);
}

/** Reverses the order along the given axes, or along all. */
export function flip<D extends DType>(a: NDArray<D>, options: AxesOptions = {}): NDArray<D> {
  checkOptions("flip", options, ["axis"]);
  const { shape } = nodeOf("flip", a);
  const axes = checkAxes("flip", options.axis, shape.length);
  return sliceOf(
    a,
    shape.map((_, axis) => (axes.includes(axis) ? "::-1" : ":")),
  );
}

/** Moves elements on by `shift`, round the ends. Without an axis, it rolls the flattened array. */
export function roll<D extends DType>(
  a: NDArray<D>,
  shift: number | readonly number[],
  options: AxesOptions = {},
): NDArray<D> {
  checkOptions("roll", options, ["axis"]);
  const node = nodeOf("roll", a);
  const { shape } = node;
  if (options.axis === undefined) return reshape(roll(flatten(a), shift, { axis: 0 }), shape);
  const [shifts, given] = [[shift].flat(), [options.axis].flat()];
  if (shifts.length !== given.length && shifts.length !== 1 && given.length !== 1) {
    throw new ShapeError(`roll: there are ${shifts.length} shifts for ${given.length} axes.`);
  }
  const ahead = new Map<number, number>();
  for (const k of range(Math.max(shifts.length, given.length))) {
    const [axis] = checkAxes("roll", given[k] ?? given[0], shape.length);
    const back = checkWhole("roll", "shift", shifts[k] ?? shifts[0]) % shape[axis];
    ahead.set(axis, ((ahead.get(axis) ?? 0) + shape[axis] - back) % shape[axis]);
  }
  return record(rollRule(shape, [...ahead.keys()]), [node], shape, a.dtype, [...ahead.values()]);
}

function grid(operation: string, vectors: readonly NDArray[], axisOf: (position: number) => number): NDArray[] {
  const sizes = vectors.map((vector) => nodeOf(operation, vector).size);
  const shape = sizes.map((_, axis) => sizes[axisOf(axis)]);
  return vectors.map((vector, k) =>
    broadcastTo(
      reshape(
        vector,
        shape.map((length, axis) => (axis === axisOf(k) ? length : 1)),
      ),
      shape,
    ),
  );
}

/** Coordinate grids, in which each vector runs along the axis of its own position. */
export function ndgrid<const T extends readonly NDArray[]>(...vectors: T): { -readonly [K in keyof T]: T[K] } {
  return grid("ndgrid", vectors, (position) => position) as { -readonly [K in keyof T]: T[K] };
}

/** Coordinate grids as for a picture: the first vector runs along the columns and the second along the rows. */
export function meshgrid<const T extends readonly NDArray[]>(...vectors: T): { -readonly [K in keyof T]: T[K] } {
  const swapped = (position: number): number => (position < 2 && vectors.length > 1 ? 1 - position : position);
  return grid("meshgrid", vectors, swapped) as { -readonly [K in keyof T]: T[K] };
}

declare module "./ndarray.js" {
  interface NDArray<D> {
    reshape: Method<typeof reshape<D>>;
    flatten: Method<typeof flatten<D>>;
    squeeze: Method<typeof squeeze<D>>;
    expandDims: Method<typeof expandDims<D>>;
    transpose: Method<typeof transpose<D>>;
    broadcastTo: Method<typeof broadcastTo<D>>;
    flip: Method<typeof flip<D>>;
    roll: Method<typeof roll<D>>;
    ndgrid(...others: NDArray<D>[]): NDArray<D>[];
    meshgrid(...others: NDArray<D>[]): NDArray<D>[];
  }
}
addMethods({ reshape, flatten, squeeze, expandDims, transpose, broadcastTo, flip, roll, ndgrid, meshgrid });
