// Half precision in kernels. An element is a uint16 in memory and a float32 in registers, so no device needs more than those.

import { type DType, type HalfDType, isHalf, partOf, storedTypeOf } from "../../core/dtype.js";
import type { Value } from "../value.js";
import { nextAfter } from "./real.js";

/** The float32 values that are known to be halves, with the way to their bits. These are never rounded again. */
const halves = new WeakMap<Value, { readonly dtype: HalfDType; bits(): Value }>();

const SIGN = -(2 ** 31);
const INFINITY = 0x7f800000;
/** float16's smallest normal number, 2^-14, as the bits of a float32. */
const LEAST_NORMAL = 113 << 23;
/** How much the two formats' exponent biases differ by, likewise. */
const REBIAS = 112 << 23;

/** `word` without its last `count` bits, rounded to the nearest with ties to even. */
const shiftedOut = (word: Value, count: number): Value =>
  word
    .add(word.shr(count).and(1))
    .add(2 ** (count - 1) - 1)
    .shr(count);

/** A NaN keeps its leading bits. If those are all 0 it would be an infinity, and takes `quiet`. */
const nanBits = (leading: Value, quiet: number): Value =>
  leading
    .and(2 * quiet - 1)
    .eq(0)
    .select(leading.or(quiet), leading);

/** For a float32 without its sign, as an int32. */
const SIZE_BITS: Record<HalfDType, (size: Value) => Value> = {
  float16(size) {
    // From 0.5 up, a float32's last digit is that of a subnormal float16.
    const subnormal = size.bitcast("float32").add(0.5).bitcast("int32").sub(0x3f000000);
    const number = size.lt(LEAST_NORMAL).select(subnormal, shiftedOut(size.sub(REBIAS), 13).min(0x7c00));
    return size.gt(INFINITY).select(nanBits(size.shr(13).and(0x7fff), 0x200), number);
  },
  bfloat16: (size) => size.gt(INFINITY).select(nanBits(size.shr(16), 0x40), shiftedOut(size, 16)),
};

/** The uint16 of the half that is nearest to a float32. */
function bitsOf(x: Value, dtype: HalfDType): Value {
  const known = halves.get(x);
  if (known?.dtype === dtype) return known.bits();
  const word = x.bitcast("int32");
  return SIZE_BITS[dtype](word.and(~SIGN)).or(word.shr(16).and(0x8000)).cast("uint16");
}

function floatOf(bits: Value, dtype: HalfDType): Value {
  if (dtype === "bfloat16") return bits.cast("int32").shl(16).bitcast("float32");
  const word = bits.bitcast("int16").cast("int32").shl(13);
  const size = word.and(0x7fff << 13);
  // Read as a subnormal, a normal number comes out no smaller, and the other way round larger. No float32 here is
  // subnormal itself, since some devices flush those and others are slow with them.
  const asSubnormal = size
    .add(LEAST_NORMAL)
    .bitcast("float32")
    .sub(2 ** -14);
  const finite = size.add(REBIAS).bitcast("float32").min(asSubnormal).bitcast("int32");
  return finite
    .or(size.ge(31 << 23).select(size.like(INFINITY), 0))
    .or(word.and(SIGN))
    .bitcast("float32");
}

/** The same as going through the bits, in fewer steps. */
const NEAREST: Record<HalfDType, (x: Value) => Value> = {
  float16(x) {
    const word = x.bitcast("int32");
    // The last digit of this sum is the last that float16 keeps, so the addition does the rounding.
    const shift = word
      .and(INFINITY)
      .max(LEAST_NORMAL)
      .min(143 << 23)
      .add(13 << 23)
      .bitcast("float32");
    const size = x.abs().add(shift).sub(shift);
    return size.gt(65504).select(Infinity, size).bitcast("int32").or(word.and(SIGN)).bitcast("float32");
  },
  bfloat16(x) {
    const word = x.bitcast("int32");
    return x.isNaN().select(x, shiftedOut(word, 16).shl(16).bitcast("float32"));
  },
};

/** The half that is nearest to a float32, with ties to even, as a float32. */
export function roundToHalf(x: Value, dtype: HalfDType): Value {
  if (halves.get(x)?.dtype === dtype) return x;
  const rounded = NEAREST[dtype](x);
  halves.set(rounded, { dtype, bits: () => bitsOf(x, dtype) });
  return rounded;
}

/**
 * A float32 that rounds to the same half as `x` does. Where digits are lost, it is the neighbour whose last bit is odd,
 * and so is never mistaken for a tie.
 */
export function towardHalf(x: Value): Value {
  const nearest = x.cast("float32");
  if (!/^(float64|u?int(32|64))$/.test(x.type)) return nearest;
  const [back, word] = [nearest.cast(x.type), nearest.bitcast("int32")];
  const truncated = back.gt(x).xor(word.lt(0)).select(word.sub(1), word);
  return back.lt(x).or(back.gt(x)).select(truncated.or(1), word).bitcast("float32");
}

/** One part of an element, from what memory holds for it. */
export function fromStored(stored: Value, dtype: DType): Value {
  if (!isHalf(dtype)) return stored.cast(partOf(dtype));
  const value = floatOf(stored, dtype);
  halves.set(value, { dtype, bits: () => stored });
  return value;
}

/** What memory holds for one part of an element. */
export const toStored = (part: Value, dtype: DType): Value =>
  isHalf(dtype) ? bitsOf(part, dtype) : part.cast(storedTypeOf(dtype));

/** The half after `x`, on the way to `y`. It lies on the side of `x` that the next float32 does. */
export function nextHalf(x: Value, y: Value, dtype: HalfDType): Value {
  const next = nextAfter(x, y);
  const bits = bitsOf(x.copySign(next), dtype);
  const stepped = floatOf(next.abs().lt(x.abs()).select(bits.sub(1), bits.add(1)), dtype);
  return x.lt(y).or(x.gt(y)).select(stepped, next);
}
