// Bigints. Sums, products and bit operations keep their low 64 bits, which is all that a store or `asUintN` needs.
// Anything that needs the whole number fails the item if that has outgrown them.
import type { Value } from "../ir/value.js";
import type { Context } from "./context.js";
import { checkSafe, int, RANGE_OF_TYPE } from "./integers.js";
import { BEYOND_64_BITS } from "./numbers.js";
import { refuse } from "./source.js";
import { type Big, type Bool, bool, type Int } from "./things.js";

/** -2^64 has no magnitude in 64 bits, so it is not exact. */
const big = (bits: Value, negative: Value, exact: Value): Big => ({
  kind: "bigint",
  bits,
  negative,
  exact: exact.and(negative.and(bits.eq(0)).not()),
});

/** From any integer value. */
export const bigOf = (cx: Context, value: Value): Big => ({
  kind: "bigint",
  bits: value.cast("uint64"),
  negative: value.signBit(),
  exact: cx.b.constant("bool", 1),
});

export function bigConstant({ b }: Context, value: bigint): Big {
  const exact = value > -(2n ** 64n) && value < 2n ** 64n;
  return big(b.constant("uint64", value), b.constant("bool", Number(value < 0)), b.constant("bool", Number(exact)));
}

const magnitude = ({ bits, negative }: Big): Value => negative.select(bits.neg(), bits);
const signed = (size: Value, negative: Value, exact: Value): Big =>
  big(negative.select(size.neg(), size), negative.and(size.ne(0)), exact);

function demandExact(cx: Context, x: Big, y = x): void {
  cx.checks.demand(x.exact.and(y.exact), BEYOND_64_BITS);
}

/** `high` is the result's multiple of 2^64. */
const carried = (bits: Value, high: Value, x: Big, y: Big): Big =>
  big(bits, high.lt(0), x.exact.and(y.exact).and(high.add(1).cast("uint32").le(1)));
const one = (flag: Value): Value => flag.cast("int32");

function shiftCount(cx: Context, count: Big): Value {
  cx.checks.demand(count.exact.and(count.negative.not()), "a bigint is shifted by a negative or huge count.");
  return count.bits;
}

function divisorOf(cx: Context, x: Big, y: Big): Value {
  demandExact(cx, x, y);
  cx.checks.demand(y.bits.ne(0), "a bigint is divided by zero.");
  return magnitude(y).max(1);
}

const OPERATORS: Readonly<Record<string, (cx: Context, x: Big, y: Big) => Big>> = {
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

export function bigArithmetic(cx: Context, operator: string, x: Big, y: Big): Big {
  return OPERATORS[operator]?.(cx, x, y) ?? refuse(`Bigints have no ${operator} in a kernel. Use *, << or >>.`);
}

export function compareBigs(cx: Context, test: "lt" | "le" | "eq", x: Big, y: Big): Bool {
  demandExact(cx, x, y);
  const sameSign = x.negative.xor(y.negative).not();
  return bool(sameSign.select(x.bits[test](y.bits), test === "eq" ? sameSign : x.negative));
}

export function bigToInt(cx: Context, x: Big): Int {
  const value = x.bits.cast("int64");
  const inRange = x.exact.and(value.lt(0).xor(x.negative).not());
  return int(cx, checkSafe(cx, value, inRange, x.negative), RANGE_OF_TYPE.int64);
}

/** `BigInt.asIntN` and `BigInt.asUintN`. */
export function bigWrapped(cx: Context, type: "int64" | "uint64", width: number, x: Big): Big {
  if (width < 1 || width > 64) refuse(`A bigint can be wrapped to 1 to 64 bits in a kernel, not to ${width}.`);
  const top = x.bits.shl(64 - width);
  return bigOf(cx, top.cast(type).shr(64 - width));
}
