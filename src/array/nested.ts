// Converts between JavaScript's nested arrays and flat typed arrays.

import { named } from "../core/call.js";
import { checkShape } from "../core/check.js";
import {
  type DType,
  dtypeOfTypedArray,
  type HostArray,
  hostArrayOf,
  is64BitInteger,
  isComplex,
  isFloat,
  isHalf,
  isInteger,
  partCount,
  promote,
  type TypedArray,
} from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { MAX_RANK, range, showShape, sizeOf, stridesOf } from "../core/shape.js";
import { adviceOn, describeValue, NDArray } from "./ndarray.js";
import { type Complex, dtypeOfScalar, fitsInteger, isScalar, numbersOf, type Scalar } from "./scalar.js";

/** A value, or arrays of them to any depth. */
export type Nested<T> = T | readonly Nested<T>[];

/** Arrays of `T` to a depth, where that is known. */
export type NestedTo<T, Depth extends number> = Depth extends 0 | 1 | 2 | 3 | 4
  ? [T, T[], T[][], T[][][], T[][][][]][Depth]
  : Nested<T>;

type Row = ArrayLike<unknown>;
const isRow = (value: unknown): value is Row => Array.isArray(value) || dtypeOfTypedArray(value) !== undefined;

/** A row-major position as it is written in JavaScript. */
const pathTo = (position: number, shape: readonly number[]): string =>
  `data${stridesOf(shape)
    .map((stride, k) => `[${Math.floor(position / stride) % shape[k]}]`)
    .join("")}`;

function notAnElement(value: unknown, path: string): Error {
  const isIterable = typeof value === "object" && value !== null && Symbol.iterator in value;
  const advice =
    value instanceof NDArray || value instanceof Promise
      ? adviceOn(value)
      : isIterable
        ? " Spread it into an array."
        : "";
  return new TypeError(
    named(`expected a number, a bigint or a boolean, got ${describeValue(value)} at ${path}.${advice}`),
  );
}

/** The innermost rows, in order, after checking that the nesting is regular. */
function rowsOf(data: unknown, shape: readonly number[]): Row[] {
  let rows: Row[] = [[data]];
  for (const [axis, length] of shape.entries()) {
    rows = rows.flatMap((outer) => Array.from(outer) as Row[]);
    const odd = rows.findIndex((row) => !isRow(row) || row.length !== length);
    if (odd < 0) continue;
    const found = isRow(rows[odd]) ? `has ${rows[odd].length} elements` : "is not an array";
    throw new ShapeError(
      `array: the data is ragged. Its start has the shape ${showShape(shape)}, but ${pathTo(odd, shape.slice(0, axis))} ${found}.`,
    );
  }
  return rows;
}

function dtypeOfRow(row: Row, pathOf: (i: number) => string): DType {
  const typed = dtypeOfTypedArray(row);
  if (typed) return typed;
  let dtype: DType = "bool";
  for (let i = 0; i < row.length; i++) {
    if (dtype === "float64" && typeof row[i] === "number") continue;
    if (isRow(row[i]))
      throw new ShapeError(`array: the data is ragged. Numbers and arrays stand side by side at ${pathOf(i)}.`);
    if (!isScalar(row[i])) throw notAnElement(row[i], pathOf(i));
    dtype = promote(dtype, dtypeOfScalar(row[i]));
  }
  return dtype;
}

function writeRow(data: TypedArray, start: number, row: Row, dtype: DType, pathOf: (i: number) => string): void {
  const parts = partCount(dtype);
  for (let i = 0; i < row.length; i++) {
    let value = row[i] as Scalar;
    if (isInteger(dtype) && typeof value !== "object") {
      value = typeof value === "bigint" ? value : Math.trunc(Number(value));
      if (!fitsInteger(value, dtype))
        throw new DTypeError(`array: ${row[i]} doesn't fit ${dtype}, at ${pathOf(i)}. Use a wider dtype.`);
    }
    if (typeof value === "object" && !isComplex(dtype))
      throw new DTypeError(`array: a complex number doesn't fit ${dtype}, at ${pathOf(i)}. Use a complex dtype.`);
    for (const [part, number] of numbersOf(value, dtype).entries()) {
      data[start + i * parts + part] = is64BitInteger(dtype) ? BigInt(number) : Number(number);
    }
  }
}

/** Without `wanted`, the dtype is the one in which all the elements meet. */
export function fromNested(nested: unknown, wanted: DType | undefined): HostArray {
  const lengths: number[] = [];
  for (let first = nested; isRow(first) && lengths.length <= MAX_RANK; first = first[0]) lengths.push(first.length);
  const shape = [...checkShape(lengths)];
  const rows = rowsOf(nested, shape);
  const pathsIn = (k: number) => (i: number) => pathTo(k * rows[k].length + i, shape);
  const own = rows.map((row, k) => dtypeOfRow(row, pathsIn(k)));
  const showsDType = sizeOf(shape) > 0 || rows.some(dtypeOfTypedArray);
  const dtype = wanted ?? (showsDType ? own.reduce(promote) : "float64");
  const data = hostArrayOf(dtype, sizeOf(shape));
  for (const [k, row] of rows.entries()) {
    const start = k * row.length * partCount(dtype);
    const plainFloats = isFloat(dtype) && !isHalf(dtype) && dtypeOfTypedArray(row) === undefined && row.length > 0;
    if (plainFloats && Array.prototype.every.call(row, (value) => typeof value === "number")) {
      (data as Float64Array).set(row as number[], start);
    } else writeRow(data, start, row, dtype, pathsIn(k));
  }
  return { data, shape, dtype };
}

/** One element as users get it. A 64-bit integer is a number unless `bigint` is set. */
export function elementAt({ data, dtype }: HostArray, position: number, bigint: boolean): Scalar {
  if (isComplex(dtype)) return { re: data[2 * position], im: data[2 * position + 1] } as Complex;
  const value = data[position];
  if (dtype === "bool") return value !== 0;
  if (bigint && isInteger(dtype)) return BigInt(value);
  if (typeof value === "number" || (value >= -(2 ** 53) && value <= 2 ** 53)) return Number(value);
  throw new RangeError(`${value} is past 2^53, where a number would lose digits. Pass { bigint: true }.`);
}

export function toNested(host: HostArray, bigint: boolean): Nested<Scalar> {
  let position = 0;
  const build = (axis: number): Nested<Scalar> =>
    axis === host.shape.length
      ? elementAt(host, position++, bigint)
      : range(host.shape[axis]).map(() => build(axis + 1));
  return build(0);
}
