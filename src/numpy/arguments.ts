// Turns the arguments of composed functions into arrays, and takes arrays apart along an axis.
import { filled, type MakeOptions, makeOptions } from "../array/fill.js";
import { describeValue, NDArray, nodeOf } from "../array/ndarray.js";
import { fromNested } from "../array/nested.js";
import { commonDType, type Operand } from "../array/operands.js";
import { type IndexItem, sliceOf } from "../array/selection.js";
import { readSizes, type Size } from "../array/sizes.js";
import { upload } from "../array/storage.js";
import type { Values } from "../array/values.js";
import { named } from "../core/call.js";
import { checkWhole } from "../core/check.js";
import { type DType, inexactOf, isComplex, isInteger, promote } from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { range, showShape } from "../core/shape.js";
import { type Placement, place } from "../device/registry.js";
import { complex } from "./choosing.js";
import { conformed } from "./conformed.js";
import { conj, imag, real } from "./elementwise.js";
import { reshape } from "./shapes.js";

/** That of the first array among the values, or else the default. */
export const placementOf = (...values: unknown[]): Placement =>
  values.find((value) => value instanceof NDArray)?.node.placement ?? place();

/** An array as it is, and host data as an array of its own dtype. */
export const arrayOf = (values: Values, placement: Placement): NDArray =>
  values instanceof NDArray ? values : upload(fromNested(values, undefined), placement);

/** An integer array as it is, and whole numbers from the host as int64. */
export function wholeNumbers(values: Values, placement: Placement): NDArray {
  if (values instanceof NDArray) {
    if (isInteger(values.dtype)) return values;
    throw new DTypeError(named(`expected integers, not ${values.dtype}. Convert the array with astype("int32").`));
  }
  const { data, shape } = fromNested(values, "float64");
  const whole = BigInt64Array.from(data as Float64Array, (value) => BigInt(checkWhole("a position", value)));
  return upload({ data: whole, shape, dtype: "int64" }, placement);
}

/** The operands as arrays of one dtype. */
export function arraysOf(operands: readonly Operand[], dtype: DType): NDArray[] {
  const placement = placementOf(...operands);
  return operands.map((x) => (x instanceof NDArray ? conformed(x, dtype) : filled([], x, dtype, placement)));
}

/** The dtype of an operand that stands alone. */
export const dtypeOf = (x: Operand): DType => commonDType(x, x);

export function checkReal(dtype: DType): DType {
  if (!isComplex(dtype)) return dtype;
  throw new DTypeError(named(`it is not defined for ${dtype}. Take abs or real first.`));
}

export const realFloat = (dtype: DType): DType => checkReal(inexactOf(dtype));

/** As in the op table, each array takes its own float type first. */
export const commonFloat = (a: Operand, b: Operand): DType =>
  a instanceof NDArray && b instanceof NDArray
    ? promote(realFloat(a.dtype), realFloat(b.dtype))
    : realFloat(commonDType(a, b));

export function checkList<T>(list: readonly T[]): readonly T[] {
  if (!Array.isArray(list)) throw new TypeError(named(`expected a list of arrays, got ${describeValue(list)}.`));
  if (list.length === 0) throw new ShapeError(named("the list of arrays is empty."));
  return list;
}

export function checkVector(name: string, a: NDArray, length = nodeOf(a).size): NDArray {
  if (a.ndim === 1 && a.size === length) return a;
  throw new ShapeError(named(`${name} must be a vector of ${length} elements, not of shape ${showShape(a.shape)}.`));
}

/** What the dense `eye` and the sparse one are asked for. Each has its own limits for the sides. */
export function eyeArguments<D extends DType>(
  n: Size | readonly [Size, Size],
  options: MakeOptions<D> & { k?: Size },
): { sides: number[]; offset: number; dtype: D; placement: Placement } {
  const given = readSizes(n);
  const sides = (Array.isArray(given) ? given : [given, given]) as number[];
  if (sides.length !== 2) throw new TypeError(named(`expected a side or [rows, columns], got [${sides.join(", ")}].`));
  return { sides, offset: checkWhole("k", readSizes(options.k) ?? 0), ...makeOptions(options) };
}

/** A slice or a position along one axis. */
export const along = (a: NDArray, axis: number, item: IndexItem): NDArray =>
  sliceOf(a, [...Array(axis).fill(":"), item]);

/** A vector that runs along one of `rank` axes, for broadcasting. */
export const lyingAlong = (vector: NDArray, axis: number, rank: number): NDArray =>
  reshape(
    vector,
    range(rank).map((k) => (k === axis ? vector.size : 1)),
  );

/** Unlike `conj`, it leaves bools as they are. */
export const conjugated = (a: NDArray): NDArray => (isComplex(a.dtype) ? conj(a) : a);

/** Applies a function of real arrays to an array, or to both parts of a complex one. */
export const byParts = (a: NDArray, fn: (part: NDArray) => NDArray): NDArray =>
  isComplex(a.dtype) ? complex(fn(real(a)), fn(imag(a))) : fn(a);
