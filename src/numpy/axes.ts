// Moving, adding and broadcasting axes, and diagonals and windows along them.
import { bind } from "../array/bind.js";
import { define, sameDType } from "../array/define.js";
import { type NDArray, nodeOf } from "../array/ndarray.js";
import type { AxesOptions } from "../array/reduce.js";
import { readSizes, type Size, type Sizes } from "../array/sizes.js";
import { named } from "../core/call.js";
import { checkAxes, checkAxis, checkShape, checkWhole, broadcastShapes as meetingOf } from "../core/check.js";
import type { DType } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { modulo, range, type Shape, showShape } from "../core/shape.js";
import { mapAxes } from "../ops/map-axes.js";
import { along } from "./arguments.js";
import { broadcastTo, copy, flip, reshape, transpose } from "./shapes.js";
import { windowsAlong } from "./windows.js";

/** Exchanges two axes. */
export const swapaxes = sameDType("swapaxes", ["value", "value"], (a, axis1: number, axis2: number) => {
  const [first, second] = [checkAxis(axis1, a.ndim), checkAxis(axis2, a.ndim)];
  return transpose(a, range(a.ndim).with(first, second).with(second, first));
});

/** Moves one axis or several to new places. The others keep their order. */
export const moveaxis = sameDType(
  "moveaxis",
  ["value", "value"],
  (a, source: number | readonly number[], destination: number | readonly number[]) => {
    const [from, to] = [source, destination].map((axes) => checkAxes([axes].flat(), a.ndim));
    if (from.length !== to.length)
      throw new ShapeError(named(`there are ${to.length} places for ${from.length} axes.`));
    const others = range(a.ndim).filter((axis) => !from.includes(axis));
    const order = range(a.ndim).map((axis) => from[to.indexOf(axis)] ?? others.shift());
    return order.every((axis, k) => axis === k) ? copy(a) : transpose(a, order);
  },
);

/** Transposes each matrix of a stack, by exchanging the last two axes. */
export const matrixTranspose = sameDType("matrixTranspose", [], (a) => swapaxes(a, -2, -1));

/** The shape to which all these shapes broadcast. */
export const broadcastShapes = define("broadcastShapes", ["rest"], (...shapes: (number | Shape)[]): number[] => [
  ...shapes.reduce<Shape>((common, shape) => meetingOf(common, checkShape(shape)), []),
]);

interface BroadcastArrays {
  <const T extends readonly NDArray[]>(...arrays: T): { -readonly [K in keyof T]: T[K] };
  /** The type of the method. */
  method?: <D extends DType, const T extends readonly NDArray[]>(this: NDArray<D>, ...others: T) => [NDArray<D>, ...T];
}

/** The arrays, each broadcast to the shape in which they all meet. */
export const broadcastArrays = define("broadcastArrays", ["operand", "rest"], (...arrays: NDArray[]): unknown => {
  const shape = arrays.reduce<Shape>((common, a) => meetingOf(common, nodeOf(a).shape), []);
  return arrays.map((a) => broadcastTo(a, shape));
}) as BroadcastArrays;

/** Makes a vector of a 0-d array, and leaves any other as it is. */
export const atleast1d = sameDType("atleast1d", [], (a) => (a.ndim < 1 ? reshape(a, [1]) : copy(a)));

/** Makes a matrix of one row of a 0-d array or a vector, and leaves any other as it is. */
export const atleast2d = sameDType("atleast2d", [], (a) => (a.ndim < 2 ? reshape(a, [1, a.size]) : copy(a)));

/** Turns by `k` quarter turns, 1 by default, from the first of two axes toward the second: anticlockwise for a matrix. */
export const rot90 = sameDType(
  "rot90",
  [["k", "axes"]],
  (a, options: { k?: Size; axes?: readonly [number, number] } = {}) => {
    const axes = checkAxes(options.axes ?? [0, 1], a.ndim);
    if (axes.length !== 2) throw new ShapeError(named(`axes must be two axes; got ${showShape(axes)}.`));
    const turns = modulo(checkWhole("k", readSizes(options.k) ?? 1), 4);
    const flipped = flip(a, { axis: [[], axes[1], axes, axes[0]][turns] });
    return turns % 2 === 0 ? flipped : swapaxes(flipped, axes[0], axes[1]);
  },
);

/** Which diagonals `diagonal` and `trace` take. */
export interface DiagonalsOptions {
  /** How far above the main diagonal; negative is below. */
  offset?: Size;
  /** The axis of the rows, 0 by default. */
  axis1?: number;
  /** The axis of the columns, 1 by default. */
  axis2?: number;
}

/** The diagonals of the matrices along two axes, as a new last axis in place of those. */
export const diagonal = sameDType("diagonal", [["offset", "axis1", "axis2"]], (a, options: DiagonalsOptions = {}) => {
  const axes = checkAxes([options.axis1 ?? 0, options.axis2 ?? 1], a.ndim);
  const offset = checkWhole("offset", readSizes(options.offset) ?? 0);
  const { node } = along(moveaxis(a, axes, [-2, -1]), a.ndim - (offset < 0 ? 2 : 1), `${Math.abs(offset)}:`);
  const shape = [...node.shape.slice(0, -2), Math.min(...node.shape.slice(-2))];
  return bind(mapAxes, { shape, follows: [...range(shape.length), shape.length - 1] }, [node]);
});

/** Options of `slidingWindowView`. */
export interface WindowViewOptions extends AxesOptions {
  /** The distance between windows, for all the axes or for each. 1 by default. */
  step?: Sizes;
}

/**
 * Every whole window of a shape, along the given axes or along all. The window's axes come last.
 *
 * @example prices.slidingWindowView(20).mean({ axis: -1 })
 */
export const slidingWindowView = sameDType(
  "slidingWindowView",
  ["value", ["axis", "step"]],
  (a, windowShape: Sizes, options: WindowViewOptions = {}) => {
    const widths = checkShape(readSizes(windowShape));
    const axes = [options.axis ?? range(a.ndim)].flat().map((axis) => checkAxis(axis, a.ndim));
    const steps = [readSizes(options.step) ?? 1].flat().map((step) => checkWhole("step", step, 1));
    if (widths.length !== axes.length || (steps.length !== 1 && steps.length !== axes.length))
      throw new ShapeError(named(`give a width and a step for each of the axes ${showShape(axes)}, or name the axis.`));
    return axes.reduce<NDArray>((source, axis, k) => {
      const [length, width, step] = [source.shape[axis], widths[k], steps[k] ?? steps[0]];
      if (width > length) throw new ShapeError(named(`a window of ${width} doesn't fit an axis of length ${length}.`));
      return moveaxis(windowsAlong(source, axis, width, step), axis + 1, -1);
    }, copy(a));
  },
);
