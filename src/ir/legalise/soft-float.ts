// IEEE 754 arithmetic on the bits of float64 numbers, held in uint64. It rounds to the nearest, and keeps subnormals.
import { isSigned } from "../../core/dtype.js";
import type { Builder } from "../builder.js";
import type { Operand, Value } from "../value.js";

export const SIGN = 1n << 63n;
const INFINITY = 0x7ffn << 52n;
const QUIET = 1n << 51n;
const NAN = INFINITY | QUIET;
const HIDDEN = 1n << 52n;
const BIAS = 1023;
const ONE = BigInt(BIAS) << 52n;

const FORMATS = {
  float32: { fraction: 23, bias: 127 },
  float64: { fraction: 52, bias: BIAS },
} as const;

/** The number `significand × 2^exponent`: a uint64 and an int32. */
interface Scaled {
  readonly significand: Value;
  readonly exponent: Value;
}

const wide = (x: Value): Value => x.cast("uint64");
const signOf = (x: Value): Value => x.and(SIGN);
const fieldOf = (x: Value): Value => x.shr(52).cast("int32").and(0x7ff);
export const magnitudeOf = (x: Value): Value => x.and(SIGN - 1n);
export const isNotANumber = (x: Value): Value => magnitudeOf(x).gt(INFINITY);
const isSpecial = (x: Value): Value => fieldOf(x).eq(0x7ff);
const isZero = (x: Value): Value => magnitudeOf(x).eq(0);

function unpack(x: Value): Scaled {
  const [field, fraction] = [fieldOf(x), x.and(HIDDEN - 1n)];
  return { significand: field.eq(0).select(fraction, fraction.or(HIDDEN)), exponent: field.max(1).sub(BIAS + 52) };
}

/** Moves the leading bit up to `place`. Zero stays zero. */
function normalise({ significand, exponent }: Scaled, place: number): Scaled {
  const shift = significand
    .clz()
    .cast("int32")
    .sub(63 - place)
    .and(63);
  return { significand: significand.shl(wide(shift)), exponent: exponent.sub(shift) };
}

/** Sets the last bit if anything was lost, which is all that rounding needs to know of it. */
const sticky = (kept: Value, lost: Value): Value => kept.or(wide(lost.ne(0)));

function shiftOut(x: Value, count: Value): Value {
  const shift = wide(count.min(63));
  const kept = x.shr(shift);
  return sticky(kept, x.xor(kept.shl(shift)));
}

/** The bits of the nearest float, with no sign. The significand is below 2^63. */
function nearest(number: Scaled, format: keyof typeof FORMATS = "float64"): Value {
  const { fraction, bias } = FORMATS[format];
  const { significand, exponent } = normalise(number, 62);
  // One less than the exponent's field, since the leading bit is added to that.
  const field = exponent.add(62 + bias - 1);
  const aligned = shiftOut(significand, field.neg().max(0));
  const dropped = 62 - fraction;
  const rounded = aligned
    .add((1n << BigInt(dropped - 1)) - 1n)
    .add(aligned.shr(dropped).and(1))
    .shr(dropped);
  const bits = wide(field.max(0)).shl(fraction).add(rounded);
  const infinity = BigInt(2 * bias + 1) << BigInt(fraction);
  return significand.eq(0).select(0, field.ge(2 * bias).select(infinity, bits));
}

/** A NaN among the operands comes first, and then the first of the cases that holds. */
function withSpecials(usual: Value, operands: readonly Value[], cases: readonly (readonly [Value, Operand])[]): Value {
  const nans = operands.map((x) => [isNotANumber(x), x.or(QUIET)] as const);
  return [...nans, ...cases].reduceRight((otherwise, [holds, result]) => holds.select(result, otherwise), usual);
}

export function add(_: Builder, x: Value, y: Value): Value {
  const swaps = magnitudeOf(x).lt(magnitudeOf(y));
  const [larger, smaller] = [swaps.select(y, x), swaps.select(x, y)];
  const [big, small] = [unpack(larger), unpack(smaller)];
  const term = shiftOut(small.significand.shl(9), big.exponent.sub(small.exponent));
  const subtracts = signOf(x.xor(y)).ne(0);
  const significand = big.significand.shl(9).add(subtracts.select(term.neg(), term));
  const sum = nearest({ significand, exponent: big.exponent.sub(9) });
  const sign = signOf(significand.eq(0).select(x.and(y), larger));
  const special = isNotANumber(larger).or(isSpecial(smaller).and(subtracts)).select(larger.or(QUIET), larger);
  return isSpecial(larger).select(special, sum.or(sign));
}

export function mul(_: Builder, x: Value, y: Value): Value {
  const [left, right] = [normalise(unpack(x), 62), normalise(unpack(y), 62)];
  const [[x0, x1], [y0, y1]] = [left, right].map(({ significand: m }) => [m.and(0xffffffff), m.shr(32)]);
  const low = x0.mul(y0);
  // Neither factor has its top bit set, so this can't overflow.
  const middle = x0.mul(y1).add(x1.mul(y0)).add(low.shr(32));
  const significand = sticky(x1.mul(y1).add(middle.shr(32)), low.or(middle).cast("uint32"));
  const product = nearest({ significand, exponent: left.exponent.add(right.exponent).add(64) });
  const special = isZero(x).or(isZero(y)).select(x.like(NAN), INFINITY);
  return withSpecials(product, [x, y], [[isSpecial(x).or(isSpecial(y)), special]]).xor(signOf(x.xor(y)));
}

/** Long division with digits of 14 bits. Each is guessed from the divisor's top, never too high, and the next makes up for it. */
export function div(_: Builder, x: Value, y: Value): Value {
  const [left, right] = [normalise(unpack(x), 52), normalise(unpack(y), 52)];
  const divisor = right.significand;
  const top = divisor.shr(36).cast("uint32").add(1);
  let [quotient, remainder] = [x.like(0), left.significand];
  for (let step = 0; step < 4; step++) {
    const digit = wide(remainder.shr(22).cast("uint32").div(top));
    remainder = remainder.shl(14).sub(digit.mul(divisor));
    quotient = quotient.shl(14).add(digit);
  }
  const isShort = remainder.ge(divisor);
  const significand = sticky(quotient.add(wide(isShort)), isShort.select(remainder.sub(divisor), remainder));
  const result = nearest({ significand, exponent: left.exponent.sub(right.exponent).sub(56) });
  const isUndefined = isZero(x)
    .and(isZero(y))
    .or(isSpecial(x).and(isSpecial(y)));
  const cases = [
    [isUndefined, NAN],
    [isSpecial(x).or(isZero(y)), INFINITY],
    [isSpecial(y), 0],
  ] as const;
  return withSpecials(result, [x, y], cases).xor(signOf(x.xor(y)));
}

/** The root of a uint32, rounded down. */
function wholeRoot(x: Value): Value {
  let root = x.like(0);
  for (let bit = 1 << 15; bit > 0; bit >>= 1) {
    const tried = root.or(bit);
    root = tried.mul(tried).le(x).select(tried, root);
  }
  return root;
}

/** The first 16 bits of the root are exact, and three digits of 13 bits follow as in a division. */
export function sqrt(_: Builder, x: Value): Value {
  const { significand, exponent } = normalise(unpack(x), 52);
  const square = significand.shl(wide(exponent.and(1)));
  const top = wholeRoot(square.shr(22).cast("uint32"));
  let root = wide(top).shl(39);
  let remainder = square.sub(wide(top.mul(top)).shl(22)).shl(17);
  for (const place of [26, 13, 0]) {
    const digit = wide(remainder.shr(27).cast("uint32").div(top.add(1)));
    const next = root.add(digit.shl(place));
    remainder = remainder.shl(13).sub(digit.mul(root.add(next)));
    root = next;
  }
  const gap = root.shl(1).add(1);
  const isShort = remainder.ge(gap);
  const whole = sticky(root.add(wide(isShort)), isShort.select(remainder.sub(gap), remainder));
  const result = nearest({ significand: whole, exponent: exponent.shr(1).sub(28) });
  const cases = [
    [isZero(x).or(x.eq(INFINITY)), x],
    [signOf(x).ne(0), NAN],
  ] as const;
  return withSpecials(result, [x], cases);
}

/** An int64 that orders numbers as their values do, with both zeros equal. */
export function orderOf(x: Value): Value {
  const magnitude = magnitudeOf(x).cast("int64");
  return x.cast("int64").lt(0).select(magnitude.neg(), magnitude);
}

export function toWhole(x: Value, mode: "floor" | "ceil" | "trunc" | "rint"): Value {
  const [field, magnitude] = [fieldOf(x), magnitudeOf(x)];
  const places = wide(
    field
      .like(BIAS + 52)
      .sub(field)
      .max(0)
      .min(52),
  );
  const fractionBits = x.like(1).shl(places).sub(1);
  const goesOut = { floor: signOf(x).ne(0), ceil: signOf(x).eq(0), trunc: x.emitter.constant("bool", 0) };
  const nudge = mode === "rint" ? fractionBits.shr(1).add(x.shr(places).and(1)) : goesOut[mode].select(fractionBits, 0);
  const reachesOne = mode === "rint" ? magnitude.gt(ONE - HIDDEN) : goesOut[mode].and(magnitude.ne(0));
  const small = signOf(x).or(reachesOne.select(x.like(ONE), 0));
  return field.lt(BIAS).select(small, places.eq(0).select(x, x.add(nudge).and(fractionBits.not())));
}

/** Truncates and saturates, and NaN gives 0. */
export function toInteger(x: Value, type: "int64" | "uint64"): Value {
  const { significand, exponent } = unpack(x);
  const whole = significand.shl(wide(exponent.max(0).min(11))).shr(wide(exponent.neg().max(0).min(63)));
  const isNegative = signOf(x).ne(0);
  const result =
    type === "uint64"
      ? isNegative.select(0, exponent.gt(11).select(-1, whole))
      : exponent.gt(10).select(wide(isNegative).add(SIGN - 1n), isNegative.select(whole.neg(), whole));
  return isNotANumber(x).select(0, result).cast(type);
}

/** The bits of the float that is nearest to a 64-bit integer, in a uint64. */
export function fromInteger(x: Value, format: keyof typeof FORMATS): Value {
  const magnitude = wide(isSigned(x.type) ? x.abs() : x);
  const exponent = magnitude.shr(63).cast("int32");
  const sign = wide(x.signBit()).shl(format === "float32" ? 31 : 63);
  return nearest({ significand: shiftOut(magnitude, exponent), exponent }, format).or(sign);
}

export function fromFloat32(_: Builder, x: Value): Value {
  const bits = x.bitcast("uint32");
  const [field, fraction] = [bits.shr(23).and(0xff).cast("int32"), bits.and(0x7fffff)];
  const { significand, exponent } = normalise(
    { significand: wide(field.eq(0).select(fraction, fraction.or(1 << 23))), exponent: field.max(1).sub(127 + 23) },
    52,
  );
  const finite = significand.eq(0).select(
    0,
    wide(exponent.add(BIAS + 51))
      .shl(52)
      .add(significand),
  );
  return field
    .eq(0xff)
    .select(wide(fraction).shl(29).or(INFINITY), finite)
    .or(wide(bits.shr(31)).shl(63));
}

export function toFloat32(_: Builder, x: Value): Value {
  const magnitude = isNotANumber(x).select(0x7fc00000, nearest(unpack(x), "float32").cast("uint32"));
  return magnitude.or(signOf(x).shr(32).cast("uint32")).bitcast("float32");
}
