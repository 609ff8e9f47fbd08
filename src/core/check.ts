// Checks of the arguments that users give. Each returns the value in the form in which it is used.
import { named } from "./call.js";
import { ALL_DTYPES, DTYPES, type DType } from "./dtype.js";
import { DTypeError, ShapeError } from "./errors.js";
import { MAX_RANK, range, type Shape, sameShape, showShape, sizeOf } from "./shape.js";

/** Keeps every byte offset a safe integer. */
const MAX_ELEMENTS = 2 ** 48;

/** Refuses a misplaced or misspelt option, which would otherwise give a wrong result in silence. */
export function checkOptions(options: unknown, known: readonly string[]): void {
  const isObject = typeof options === "object" && options !== null;
  // An NDArray, as in max(a, b), which would be computed in order to be shown.
  const isArray = isObject && Symbol.toPrimitive in options;
  if (!isObject || isArray || Array.isArray(options)) {
    const given = isArray ? "an array" : String(options);
    throw new TypeError(named(`options go in one object, as in { ${known[0]}: ... }; got ${given}.`));
  }
  for (const name in options) {
    if (known.includes(name)) continue;
    throw new TypeError(named(`there is no option "${name}". The options are ${known.join(", ")}.`));
  }
}

/** Refuses a value that is not one of a few words. */
export function checkChoice<T extends string>(name: string, value: T, choices: readonly T[]): T {
  if (choices.includes(value)) return value;
  throw new RangeError(named(`${name} must be one of ${choices.join(", ")}; got ${String(value)}.`));
}

/** An NDArray would print as the number that is wanted. */
const showNumber = (value: unknown): string =>
  typeof value === "object" && value !== null && Symbol.toPrimitive in value
    ? "an array. Read it with item()"
    : String(value);

/** Refuses anything but a whole number of at least `least`. */
export function checkWhole(name: string, value: number, least = Number.MIN_SAFE_INTEGER): number {
  if (Number.isSafeInteger(value) && value >= least) return value;
  const bound = least > Number.MIN_SAFE_INTEGER ? `, ${least} or more` : "";
  throw new RangeError(named(`${name} must be a whole number${bound}; got ${showNumber(value)}.`));
}

export function checkFinite(name: string, value: number): number {
  if (Number.isFinite(value)) return value;
  throw new RangeError(named(`${name} must be a finite number; got ${showNumber(value)}.`));
}

/** Refuses anything but a function for each of these options that is given. */
export function checkFunctions<T>(options: T, names: readonly (keyof T & string)[]): void {
  for (const name of names) {
    if (options[name] === undefined || typeof options[name] === "function") continue;
    throw new TypeError(named(`${name} must be a function; got ${String(options[name])}.`));
  }
}

export function checkDType(dtype: unknown): DType {
  if (typeof dtype === "string" && Object.hasOwn(DTYPES, dtype)) return dtype as DType;
  throw new DTypeError(named(`${String(dtype)} is not a dtype. Use one of ${ALL_DTYPES.join(", ")}.`));
}

/** A private copy of a shape, once it is known to be within the limits. */
export function checkShape(given: number | Shape): Shape {
  const shape = typeof given === "number" ? [given] : given;
  if (!Array.isArray(shape)) {
    const shown = typeof given === "object" && given !== null ? "an object" : String(given);
    throw new TypeError(named(`a shape is an array of lengths, not ${shown}.`));
  }
  if (shape.length > MAX_RANK)
    throw new ShapeError(named(`${shape.length} axes are more than the limit of ${MAX_RANK}.`));
  const copy: number[] = [];
  let size = 1;
  for (let axis = 0; axis < shape.length; axis++) {
    const length = shape[axis];
    if (!Number.isSafeInteger(length) || length < 0)
      throw new ShapeError(named(`the lengths in ${showShape(shape)} must be whole numbers, 0 or more.`));
    copy.push(length < 2 ** 31 ? length | 0 : length);
    size *= length || 1;
  }
  if (size > MAX_ELEMENTS) throw new ShapeError(named(`${showShape(copy)} has more elements than the limit of 2^48.`));
  return copy;
}

/** The shape in which two operands meet. */
export function broadcastShapes(a: Shape, b: Shape): Shape {
  if (b.length === 0 || sameShape(a, b)) return a;
  if (a.length === 0) return b;
  const shape: number[] = [];
  for (let back = Math.max(a.length, b.length); back > 0; back--) {
    const x = back <= a.length ? a[a.length - back] : 1;
    const y = back <= b.length ? b[b.length - back] : 1;
    if (x !== y && x !== 1 && y !== 1) {
      const rule = "Counted from the last axis, lengths must be equal or 1.";
      throw new ShapeError(named(`shapes ${showShape(a)} and ${showShape(b)} don't broadcast. ${rule}`));
    }
    shape.push(x === 1 ? y : x);
  }
  return sizeOf(shape) > MAX_ELEMENTS ? checkShape(shape) : shape;
}

export const broadcastsTo = (from: Shape, to: Shape): boolean =>
  from.length <= to.length &&
  from.every((length, axis) => length === 1 || length === to[axis + to.length - from.length]);

export function checkAxis(axis: number, rank: number): number {
  if (!Number.isInteger(axis) || axis < -rank || axis >= rank)
    throw new ShapeError(named(`axis ${String(axis)} is out of range for an array of ${rank} axes.`));
  return axis < 0 ? axis + rank : axis;
}

/** One axis, several, or by default all, as non-negative numbers in the order given. */
export function checkAxes(given: number | readonly number[] | undefined, rank: number): number[] {
  if (given === undefined || given === null) return range(rank);
  if (!Array.isArray(given)) return [checkAxis(given as number, rank)];
  const axes = given.map((axis) => checkAxis(axis, rank));
  if (axes.some((axis, k) => axes.indexOf(axis) < k))
    throw new ShapeError(named(`${showShape(axes)} repeats an axis.`));
  return axes;
}

/** A shape for `size` elements, in which one length may be given as -1. */
export function resolveShape(given: number | Shape, size: number): Shape {
  const lengths = typeof given === "number" ? [given] : given;
  const open = Array.isArray(lengths) ? lengths.indexOf(-1) : -1;
  const known = checkShape(open < 0 ? lengths : lengths.with(open, 1));
  if (open < 0 && sizeOf(known) === size) return known;
  const rest = size / sizeOf(known);
  if (open >= 0 && Number.isInteger(rest)) return checkShape(known.with(open, rest));
  throw new ShapeError(named(`${size} elements don't make the shape ${showShape(lengths)}.`));
}
