// Elements as signed integers that sort as NumPy sorts them: -0 equal to 0, and every NaN last.
import {
  bytesOf,
  type DType,
  integerRange,
  isComplex,
  isFloat,
  isUnsigned,
  type Precision,
  partOf,
  signedOfBytes,
} from "../../core/dtype.js";
import type { ScalarType } from "../../ir/kernel.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";

/** Keys, the most significant first. Each is an int32 or an int64. */
export type Keys = readonly Value[];

export interface Ordering {
  /** Whether the result is the positions that the sorted elements came from, rather than the elements. */
  readonly origins: boolean;
  readonly descending: boolean;
  /** For integers that are known not to be negative: how many of their low bytes are in use. */
  readonly usedBytes?: number;
}

export const INFINITY_BITS = { float32: 0x7f800000n, float64: 0x7ff0000000000000n };

/** A signed integer of the same width as `x`. */
export function keyOf(x: Value): Value {
  const { type } = x;
  const signed = signedOfBytes(bytesOf(type));
  const [least, greatest] = integerRange(signed);
  if (!isFloat(type)) return isUnsigned(type) ? x.cast(signed).xor(least) : x.cast(signed);
  const bits = x.bitcast(signed);
  const [magnitude, sign] = [bits.and(greatest), bits.shr(8 * bytesOf(type) - 1)];
  return magnitude.gt(INFINITY_BITS[type as Precision]).select(greatest, magnitude.xor(sign).sub(sign));
}

/** The inverse of `keyOf`. */
export function fromKey(key: Value, type: ScalarType): Value {
  const [least] = integerRange(key.type);
  if (!isFloat(type)) return (isUnsigned(type) ? key.xor(least) : key).cast(type);
  return key.lt(0).select(key.neg().or(least), key).bitcast(type);
}

/** Complex numbers go first by which of their parts are NaN. */
export function keysOf(element: Element, descending = false): Keys {
  const keys = element.map(keyOf).map((key) => (bytesOf(key.type) < 4 ? key.cast("int32") : key));
  if (element.length > 1) {
    const [re, im] = element.map((part) => part.isNaN().cast("int32"));
    keys.unshift(re.shl(1).or(im));
  }
  return descending ? keys.map((key) => key.not()) : keys;
}

/** For each key of a dtype, how many of its low bytes matter. */
export function keyBytesOf(dtype: DType): number[] {
  const bytes = bytesOf(partOf(dtype));
  return isComplex(dtype) ? [1, bytes, bytes] : [bytes];
}

/** Whether `x` sorts ahead of `y`, where `onTie` decides between equals. */
export const sortsAhead = (x: Keys, y: Keys, onTie: Value): Value =>
  x.reduceRight((after, key, position) => key.lt(y[position]).or(key.eq(y[position]).and(after)), onTie);
