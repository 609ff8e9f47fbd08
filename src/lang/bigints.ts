// Bigints. Sums, products and bit operations keep their low 64 bits, which is all that a store or `asUintN` needs.
// Anything that needs the whole number fails the item if that has outgrown them.
import type { FloatDType } from "../core/dtype.js";
import type { Value } from "../ir/value.js";
import type { Context } from "./context.js";
import { int, RANGE_OF_TYPE, type Test } from "./integers.js";
import {
  BEYOND_64_BITS,
  floatInBothTypes,
  requireWhole,
  toFloat,
  toNumeric,
  typeForTest,
  withAllDigits,
} from "./numbers.js";
import { ANY_INTEGER } from "./precision.js";
import { refuse } from "./source.js";
import { type AbstractValue, type BigIntValue, type Bool, bool, type Float, type Int } from "./values.js";

/** -2^64 has no magnitude in 64 bits, so it is not exact. */
const big = (bits: Value, negative: Value, exact: Value): BigIntValue => ({
  kind: "bigint",
  bits,
  negative,
  exact: exact.and(negative.and(bits.eq(0)).not()),
});

/** From any integer value. */
export const bigOf = (cx: Context, value: Value): BigIntValue => ({
  kind: "bigint",
  bits: value.cast("uint64"),
  negative: value.signBit(),
  exact: cx.b.constant("bool", 1),
});

export function bigConstant({ b }: Context, value: bigint): BigIntValue {
  const exact = value > -(2n ** 64n) && value < 2n ** 64n;
  return big(b.constant("uint64", value), b.constant("bool", Number(value < 0)), b.constant("bool", Number(exact)));
}

const magnitude = ({ bits, negative }: BigIntValue): Value => negative.select(bits.neg(), bits);
const signed = (size: Value, negative: Value, exact: Value): BigIntValue =>
  big(negative.select(size.neg(), size), negative.and(size.ne(0)), exact);

function demandExact(cx: Context, x: BigIntValue, y = x): void {
  cx.checks.demand(x.exact.and(y.exact), BEYOND_64_BITS);
}

/** `high` is the result's multiple of 2^64. */
const carried = (bits: Value, high: Value, x: BigIntValue, y: BigIntValue): BigIntValue =>
  big(bits, high.lt(0), x.exact.and(y.exact).and(high.add(1).cast("uint32").le(1)));
const one = (flag: Value): Value => flag.cast("int32");

function shiftCount(cx: Context, count: BigIntValue): Value {
  cx.checks.demand(count.exact.and(count.negative.not()), "a bigint is shifted by a negative or huge count.");
  return count.bits;
}

function divisorOf(cx: Context, x: BigIntValue, y: BigIntValue): Value {
  demandExact(cx, x, y);
  cx.checks.demand(y.bits.ne(0), "a bigint is divided by zero.");
  return magnitude(y).max(1);
}

const OPERATORS: Readonly<Record<string, (cx: Context, x: BigIntValue, y: BigIntValue) => BigIntValue>> = {
  "+": (_, x, y) => {
    const bits = x.bits.add(y.bits);
    return carried(bits, one(bits.lt(x.bits)).sub(one(x.negative)).sub(one(y.negative)), x, y);
  },
  "-": (_, x, y) => {
    const borrow = one(x.bits.lt(y.bits));
    return carried(x.bits.sub(y.bits), one(y.negative).sub(one(x.negative)).sub(borrow), x, y);
  },
  "*": (_, x, y) => {
    const bits = x.bits.mul(y.bits);
    const fits = magnitude(x).clz().add(magnitude(y).clz()).ge(64);
    return big(bits, x.negative.xor(y.negative).and(bits.ne(0)), x.exact.and(y.exact).and(fits));
  },
  "/": (cx, x, y) => signed(magnitude(x).div(divisorOf(cx, x, y)), x.negative.xor(y.negative), x.exact),
  "%": (cx, x, y) => signed(magnitude(x).rem(divisorOf(cx, x, y)), x.negative, x.exact),
  "&": (_, x, y) => {
    const [xMasks, yMasks] = [x, y].map(({ exact, negative }) => exact.and(negative.not()));
    return big(x.bits.and(y.bits), x.negative.and(y.negative), x.exact.and(y.exact).or(xMasks).or(yMasks));
  },
  "|": (_, x, y) => big(x.bits.or(y.bits), x.negative.or(y.negative), x.exact.and(y.exact)),
  "^": (_, x, y) => big(x.bits.xor(y.bits), x.negative.xor(y.negative), x.exact.and(y.exact)),
  "<<": (cx, x, y) => {
    const count = shiftCount(cx, y);
    const fits = magnitude(x).clz().ge(count).or(x.bits.eq(0));
    return big(count.lt(64).select(x.bits.shl(count.and(63)), 0), x.negative, x.exact.and(fits));
  },
  ">>": (cx, x, y) => {
    demandExact(cx, x);
    const count = shiftCount(cx, y);
    const fill = x.negative.cast("uint64").neg();
    const shifted = count.lt(64).select(x.bits.xor(fill).shr(count.and(63)), 0);
    return big(shifted.xor(fill), x.negative, x.exact);
  },
};

export function bigArithmetic(cx: Context, operator: string, x: BigIntValue, y: BigIntValue): BigIntValue {
  return OPERATORS[operator]?.(cx, x, y) ?? refuse(`Bigints have no ${operator} in a kernel. Use *, << or >>.`);
}

function compareExact(test: Test, x: BigIntValue, y: BigIntValue): Value {
  const sameSign = x.negative.xor(y.negative).not();
  return sameSign.select(x.bits[test](y.bits), test === "eq" ? sameSign : x.negative);
}

export function compareBigs(cx: Context, test: Test, x: BigIntValue, y: BigIntValue): Bool {
  demandExact(cx, x, y);
  return bool(compareExact(test, x, y));
}

/** `Number(x)`, which rounds past 2^53. */
export function bigToNumber(cx: Context, x: BigIntValue): Float {
  demandExact(cx, x);
  const convert = (type: FloatDType): Value =>
    x.negative.select(magnitude(x).cast(type).neg(), magnitude(x).cast(type));
  return { ...floatInBothTypes(ANY_INTEGER, convert), bigint: x };
}

/** Whether its set bits span more than a number's 53. */
export function losesDigits(x: BigIntValue): Value {
  const size = magnitude(x);
  return size.shr(53).ge(size.and(size.like(0).sub(size)).max(1));
}

/** No array has 2^53 elements, so an index past that is out of range. */
export function bigToIndex(cx: Context, x: BigIntValue, what: string): Int {
  const ok = magnitude(x).le(Number.MAX_SAFE_INTEGER);
  requireWhole(cx, ok, what, toFloat(cx, bigToNumber(cx, x)));
  return int(cx, cx.checks.checked(ok, x.bits.cast("int64"), 0), RANGE_OF_TYPE.int64);
}

function bigOfFloat(whole: Value): BigIntValue {
  const size = whole.abs();
  const high = size.mul(2 ** -64).floor();
  const low = size.sub(high.mul(2 ** 64));
  return signed(low.cast("uint64"), whole.lt(0), size.lt(2 ** 64));
}

/** `BigInt(x)`. A number that is not whole fails the work-item. */
export function toBigInt(cx: Context, value: AbstractValue | undefined, what: string): BigIntValue {
  if (value?.kind === "bigint") return value;
  const x = toNumeric(cx, value);
  if (x.kind === "int") return bigOf(cx, x.value);
  const exact = withAllDigits(cx, x);
  requireWhole(cx, exact.isFinite().and(exact.eq(exact.trunc())), what, exact);
  return bigOfFloat(exact);
}

/** Exact, as in JavaScript: the bigint is rounded to a float, and a tie is settled between bigints. */
export function compareBigWithFloat(
  cx: Context,
  test: Test,
  ...sides: [Float | BigIntValue, Float | BigIntValue]
): Bool {
  const [number] = sides.filter((side) => side.kind === "float");
  const type = number.asFloat32 ? "float64" : typeForTest(cx, number);
  const [p, q] = sides.map((side) => toFloat(cx, side.kind === "float" ? side : bigToNumber(cx, side), type));
  const [x, y] = sides.map((side) => (side.kind === "float" ? bigOfFloat(p) : side));
  // A bigint can round to ±2^64, which lies beyond every bigint.
  const beyond = test === "eq" ? cx.b.constant("bool", 0) : sides[0] === number ? p.lt(0) : p.gt(0);
  const tie = x.exact.and(y.exact).select(compareExact(test, x, y), beyond);
  return bool(p.eq(q).select(tie, p[test](q)));
}

/** `BigInt.asIntN` and `BigInt.asUintN`. */
export function bigWrapped(cx: Context, type: "int64" | "uint64", width: number, x: BigIntValue): BigIntValue {
  if (width < 1 || width > 64) refuse(`A bigint can be wrapped to 1 to 64 bits in a kernel, not to ${width}.`);
  const top = x.bits.shl(64 - width);
  return bigOf(cx, top.cast(type).shr(64 - width));
}
