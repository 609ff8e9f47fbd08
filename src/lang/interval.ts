// Arithmetic on sets of integers. Each function gives a set that holds every result for members of its operands.
import { gcd } from "../core/shape.js";

/** `lo`, `lo + step` and so on up to `hi`. One number has step 0. Past 2^53 the ends are rounded. */
export interface Interval {
  readonly lo: number;
  readonly hi: number;
  readonly step: number;
}

export const EMPTY: Interval = { lo: Infinity, hi: -Infinity, step: 1 };

export function between(lo: number, hi: number, step = 1): Interval {
  if (!(lo <= hi)) return EMPTY;
  if (Math.max(-lo, hi) > 2 ** 52) return { lo, hi, step: 1 };
  const last = step > 1 ? hi - ((hi - lo) % step) : hi;
  return { lo, hi: last, step: lo === last ? 0 : step || 1 };
}

export const point = (value: number): Interval => between(value, value);
export const INT32 = between(-(2 ** 31), 2 ** 31 - 1);
export const UINT32 = between(0, 2 ** 32 - 1);
export const SAFE = between(Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
export const NATURAL = between(0, Infinity);
export const POSITIVE = between(1, Infinity);

/** No work-item lives to run a loop this often: at a nanosecond for each iteration, it takes five hours. */
const MAX_TRIP_COUNT = 2 ** 44;

export const isEmpty = (a: Interval): boolean => a.lo > a.hi;
export const isWithin = (a: Interval, b: Interval): boolean => isEmpty(a) || (a.lo >= b.lo && a.hi <= b.hi);
const magnitude = (a: Interval): number => Math.max(-a.lo, a.hi);
const spanning = (values: number[], step = 1): Interval => between(Math.min(...values), Math.max(...values), step);

export function hull(a: Interval, b: Interval): Interval {
  if (isEmpty(a) || isEmpty(b)) return isEmpty(a) ? b : a;
  return spanning([a.lo, a.hi, b.lo, b.hi], gcd(gcd(a.step, b.step), Math.abs(a.lo - b.lo)));
}

/** The members of `a` between the ends of `b`. */
export function intersect(a: Interval, b: Interval): Interval {
  const lo = Math.max(a.lo, b.lo);
  return between(a.step > 1 ? a.lo + Math.ceil((lo - a.lo) / a.step) * a.step : lo, Math.min(a.hi, b.hi), a.step);
}

/** The members of `a` that compare in each way with some member of `b`. */
export const lessThan = (a: Interval, b: Interval): Interval => intersect(a, between(-Infinity, b.hi - 1));
export const atMost = (a: Interval, b: Interval): Interval => intersect(a, between(-Infinity, b.hi));
export const greaterThan = (a: Interval, b: Interval): Interval => intersect(a, between(b.lo + 1, Infinity));
export const atLeast = (a: Interval, b: Interval): Interval => intersect(a, between(b.lo, Infinity));
export function otherThan(a: Interval, b: Interval): Interval {
  if (b.lo !== b.hi) return a;
  return a.lo === b.lo ? greaterThan(a, b) : a.hi === b.lo ? lessThan(a, b) : a;
}

export const negate = (a: Interval): Interval => between(-a.hi, -a.lo, a.step);
export const add = (a: Interval, b: Interval): Interval => between(a.lo + b.lo, a.hi + b.hi, gcd(a.step, b.step));
export const subtract = (a: Interval, b: Interval): Interval => add(a, negate(b));
export const min = (a: Interval, b: Interval): Interval => between(Math.min(a.lo, b.lo), Math.min(a.hi, b.hi));
export const max = (a: Interval, b: Interval): Interval => between(Math.max(a.lo, b.lo), Math.max(a.hi, b.hi));
export const abs = (a: Interval): Interval => between(Math.max(0, a.lo, -a.hi), magnitude(a));

export function multiply(a: Interval, b: Interval): Interval {
  const step = a.step === 0 ? Math.abs(a.lo) * b.step : b.step === 0 ? Math.abs(b.lo) * a.step : 1;
  return spanning([a.lo * b.lo, a.lo * b.hi, a.hi * b.lo, a.hi * b.hi], step);
}

/** Clamped to the safe integers. */
export const saturate = (a: Interval): Interval =>
  isWithin(a, SAFE) ? a : min(max(a, point(SAFE.lo)), point(SAFE.hi));

/** A zero divisor counts as 1, here and in `remainder`. */
export function quotient(a: Interval, b: Interval, round: (x: number) => number): Interval {
  const divisors = [b.lo || 1, b.hi || 1];
  if (b.lo <= 0 && b.hi >= 0) divisors.push(1, b.lo < 0 ? -1 : 1);
  return spanning(divisors.flatMap((divisor) => [round(a.lo / divisor), round(a.hi / divisor)]));
}

export function remainder(a: Interval, b: Interval): Interval {
  const most = Math.max(0, magnitude(b) - 1);
  return between(Math.max(-most, Math.min(0, a.lo)), Math.min(most, Math.max(0, a.hi)));
}

export const toInt32 = (a: Interval): Interval => (isWithin(a, INT32) ? a : INT32);
export const toUint32 = (a: Interval): Interval => (isWithin(a, UINT32) ? a : UINT32);

export function and(a: Interval, b: Interval): Interval {
  const most = Math.min(a.lo < 0 ? Infinity : a.hi, b.lo < 0 ? Infinity : b.hi);
  return most < Infinity ? between(0, most) : or(a, b);
}

/** Also for `^`: no bit above the operands' highest is set, unless by the sign. */
export function or(a: Interval, b: Interval): Interval {
  const limit = 2 ** (32 - Math.clz32(Math.max(a.hi, b.hi, -1 - a.lo, -1 - b.lo)));
  return between(Math.min(a.lo, b.lo) < 0 ? -limit : 0, limit - 1);
}

/** The factors that a shift by `count` stands for. */
const scales = (count: Interval): Interval =>
  count.lo >= 0 && count.hi < 32 ? between(2 ** count.lo, 2 ** count.hi) : between(1, 2 ** 31);
export const shiftLeft = (a: Interval, count: Interval): Interval => toInt32(multiply(a, scales(count)));
export const shiftRight = (a: Interval, count: Interval): Interval => quotient(a, scales(count), Math.floor);

/** The offsets at which `count` elements lie inside an array of any length in `length`. */
export const offsetsInto = (length: Interval, count: Interval): Interval => between(0, length.lo - count.hi);

/** How many iterations a loop can make if each moves a variable by `delta`, from `start` to within `end`. */
export function tripCount(start: Interval, end: Interval, delta: Interval): Interval {
  let most = Infinity;
  if (delta.lo > 0) most = (end.hi - start.lo) / delta.lo;
  if (delta.hi < 0) most = (end.lo - start.hi) / delta.hi;
  return between(0, Math.min(Math.max(0, Math.ceil(most)), MAX_TRIP_COUNT));
}

/** The sum of up to `count` members of `delta`. */
export function accumulate(delta: Interval, count: Interval): Interval {
  const step = gcd(delta.step, Math.abs(delta.lo));
  return spanning([0, delta.lo * count.hi, delta.hi * count.hi], step);
}
