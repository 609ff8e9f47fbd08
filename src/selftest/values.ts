// Elements as plain JavaScript values, their conversion between dtypes, and how near two have to be.

import {
  bytesOf,
  type DType,
  type HalfDType,
  type HostArray,
  hostArrayOf,
  integerRange,
  isComplex,
  isFloat,
  isHalf,
  isInexact,
  isSigned,
  partOf,
} from "../core/dtype.js";
import { nearestHalf } from "../core/half.js";
import { range, sizeOf } from "../core/shape.js";

export type Pair = readonly [re: number, im: number];
/** Booleans and integers are bigints. */
export type Value = bigint | number | Pair;
/** Rounds a double to the float type in use. */
export type Round = (x: number) => number;

const FLOAT32 = { round: Math.fround, epsilon: 2 ** -23, smallest: 2 ** -126, largest: 2 ** 128 - 2 ** 104 };
const FLOAT64 = { round: Number, epsilon: Number.EPSILON, smallest: Number.MIN_VALUE, largest: Number.MAX_VALUE };

const halfFormat = (dtype: HalfDType, epsilon: number, smallest: number, largest: number): typeof FLOAT32 => ({
  round: (x) => nearestHalf(x, dtype),
  epsilon,
  smallest,
  largest,
});
const HALVES = {
  float16: halfFormat("float16", 2 ** -10, 2 ** -24, 65504),
  bfloat16: halfFormat("bfloat16", 2 ** -7, 2 ** -126, 2 ** 128 - 2 ** 120),
};

/** `smallest` is the least number that every device keeps: OpenCL may flush float32's subnormals to zero. */
export const formatOf = (dtype: DType): typeof FLOAT32 =>
  isHalf(dtype) ? HALVES[dtype] : partOf(dtype) === "float32" ? FLOAT32 : FLOAT64;

/** The dtype of a magnitude. */
export const realOf = (dtype: DType): DType => (isComplex(dtype) ? partOf(dtype) : dtype);

export const asPair = (x: Value): Pair => (typeof x === "object" ? x : [Number(x), 0]);
export const isNonZero = (x: Value): boolean => asPair(x).some((part) => part !== 0);
export const hasNaN = (x: Value): boolean => asPair(x).some(Number.isNaN);

/** What `astype` gives. */
export function convert(x: Value, dtype: DType): Value {
  if (dtype === "bool") return BigInt(isNonZero(x));
  if (isInexact(dtype)) {
    const [re, im] = asPair(x).map(formatOf(dtype).round);
    return isFloat(dtype) ? re : [re, im];
  }
  if (typeof x === "bigint") return (isSigned(dtype) ? BigInt.asIntN : BigInt.asUintN)(8 * bytesOf(dtype), x);
  const [[re], [least, greatest]] = [asPair(x), integerRange(dtype)];
  return re <= least ? least : re >= greatest ? greatest : BigInt(Math.trunc(re) || 0);
}

export function toHost(values: readonly Value[], dtype: DType, shape: number[]): HostArray {
  const data = hostArrayOf(dtype, values.length);
  const asElement = typeof data[0] === "bigint" ? BigInt : Number;
  for (const [k, part] of values.flat().entries()) data[k] = asElement(part);
  return { data, shape, dtype };
}

export function fromHost({ data, shape, dtype }: HostArray): Value[] {
  return range(sizeOf(shape)).map((k) =>
    isComplex(dtype) ? [Number(data[2 * k]), Number(data[2 * k + 1])] : isFloat(dtype) ? data[k] : BigInt(data[k]),
  );
}

export function show(x: Value): string {
  if (typeof x === "object") return `(${x.map(show).join(", ")})`;
  return Object.is(x, -0) ? "-0" : String(x);
}

export interface Tolerance {
  /** The error allowed, in units of the last place. There is none by default. */
  readonly ulps?: number;
  /** The size of the terms that went into a result, if they may have cancelled. */
  readonly scale?: number;
  /** Whether the sign of a zero is left open. It always is in a complex number. */
  readonly eitherZero?: boolean;
}

/** Complex numbers are compared relative to their larger part. */
export function agrees(found: Value, expected: Value, dtype: DType, tolerance: Tolerance): boolean {
  if (!isInexact(dtype)) return found === expected;
  const { ulps = 0, scale = 0, eitherZero = isComplex(dtype) } = tolerance;
  const { epsilon, smallest } = formatOf(dtype);
  const wanted = asPair(expected);
  const allowed = ulps * Math.max(smallest, epsilon * Math.max(scale, ...wanted.filter(Number.isFinite).map(Math.abs)));
  return asPair(found).every((part, k) => {
    const want = wanted[k];
    if (Object.is(part, want)) return true;
    // C leaves open the sign of an infinity beside a NaN.
    if (!Number.isFinite(want)) return hasNaN(wanted) && part === -want;
    if (part === 0 && want === 0) return eitherZero;
    return Math.abs(part - want) <= allowed || (part === 0 && Math.abs(want) < smallest);
  });
}
