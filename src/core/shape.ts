// Shapes and axes: checking, broadcasting and printing them.
import { ShapeError } from "./errors.js";

/** The length of each axis. */
export type Shape = readonly number[];

export const MAX_RANK = 32;
/** Keeps every byte offset a safe integer. */
const MAX_ELEMENTS = 2 ** 48;

export const showShape = (shape: Shape): string => `[${shape.join(", ")}]`;

/** 0, 1, ..., count - 1. */
export function range(count: number): number[] {
  const values: number[] = [];
  for (let i = 0; i < count; i++) values.push(i);
  return values;
}

export function sizeOf(shape: Shape): number {
  let size = 1;
  for (let axis = 0; axis < shape.length; axis++) size *= shape[axis];
  return size;
}

export function sameShape(a: Shape, b: Shape): boolean {
  if (a === b) return true;
  if (a.length !== b.length) return false;
  for (let axis = 0; axis < a.length; axis++) if (a[axis] !== b[axis]) return false;
  return true;
}

/** Row-major strides, in elements. */
export function stridesOf(shape: Shape): number[] {
  const strides: number[] = new Array(shape.length);
  for (let axis = shape.length - 1, stride = 1; axis >= 0; stride *= shape[axis--]) strides[axis] = stride;
  return strides;
}

/** A private copy of a shape, once it is known to be within the limits. */
export function checkShape(operation: string, given: number | Shape): Shape {
  const shape = typeof given === "number" ? [given] : given;
  if (!Array.isArray(shape)) throw new TypeError(`${operation}: a shape is an array of lengths, not ${String(given)}.`);
  if (shape.length > MAX_RANK) {
    throw new ShapeError(`${operation}: ${shape.length} axes are more than the limit of ${MAX_RANK}.`);
  }
  const copy = [...shape];
  if (!copy.every((length) => Number.isSafeInteger(length) && length >= 0)) {
    throw new ShapeError(`${operation}: the lengths in ${showShape(copy)} must be whole numbers, 0 or more.`);
  }
  if (sizeOf(copy.map((length) => length || 1)) > MAX_ELEMENTS) {
    throw new ShapeError(`${operation}: ${showShape(copy)} has more elements than the limit of 2^48.`);
  }
  return copy;
}

/** Lets a loop's steps share one shape object, by which later operations find what they worked out before. */
const lastBroadcast = new WeakMap<Shape, { readonly with: Shape; readonly shape: Shape }>();

/** The shape in which two operands meet. It is the first one's own object if that fits. */
export function broadcastShapes(operation: string, a: Shape, b: Shape): Shape {
  if (b.length === 0 || sameShape(a, b)) return a;
  if (a.length === 0) return b;
  const earlier = lastBroadcast.get(a);
  if (earlier?.with === b) return earlier.shape;
  const rank = Math.max(a.length, b.length);
  const shape: number[] = [];
  for (let back = rank; back > 0; back--) {
    const x = back <= a.length ? a[a.length - back] : 1;
    const y = back <= b.length ? b[b.length - back] : 1;
    if (x !== y && x !== 1 && y !== 1) {
      throw new ShapeError(
        `${operation}: shapes ${showShape(a)} and ${showShape(b)} don't broadcast. ` +
          "Counted from the last axis, lengths must be equal or 1.",
      );
    }
    shape.push(x === 1 ? y : x);
  }
  if (sizeOf(shape) > MAX_ELEMENTS) checkShape(operation, shape);
  const common = sameShape(shape, a) ? a : shape;
  lastBroadcast.set(a, { with: b, shape: common });
  return common;
}

export function checkAxis(operation: string, axis: number, rank: number): number {
  if (!Number.isInteger(axis) || axis < -rank || axis >= rank) {
    throw new ShapeError(`${operation}: axis ${String(axis)} is out of range for an array of ${rank} axes.`);
  }
  return axis < 0 ? axis + rank : axis;
}

/** One axis, several, or by default all, as non-negative numbers in the order given. */
export function checkAxes(operation: string, given: number | readonly number[] | undefined, rank: number): number[] {
  if (given === undefined || given === null) return range(rank);
  const axes = [given].flat().map((axis) => checkAxis(operation, axis, rank));
  if (new Set(axes).size < axes.length) throw new ShapeError(`${operation}: ${showShape(axes)} repeats an axis.`);
  return axes;
}

/** A shape for `size` elements, in which one length may be given as -1. */
export function resolveShape(operation: string, given: number | Shape, size: number): Shape {
  const lengths = typeof given === "number" ? [given] : given;
  const open = Array.isArray(lengths) ? lengths.indexOf(-1) : -1;
  const known = checkShape(operation, open < 0 ? lengths : lengths.with(open, 1));
  const shape = open < 0 ? known : known.with(open, size / sizeOf(known));
  if (sizeOf(shape) === size && shape.every(Number.isInteger)) return shape;
  throw new ShapeError(`${operation}: ${size} elements don't make the shape ${showShape(lengths)}.`);
}
