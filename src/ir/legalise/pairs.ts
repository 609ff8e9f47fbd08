// 64-bit integer arithmetic on pairs of uint32, the low half first.
import type { Builder } from "../builder.js";
import type { Primitive } from "../kernel.js";
import type { Value } from "../value.js";

export type Pair = readonly [low: Value, high: Value];

const bit = (condition: Value): Value => condition.cast("uint32");
const withSign = (half: Value, isSigned: boolean): Value => (isSigned ? half.cast("int32") : half);

/** The high half of a product of two uint32, from their 16-bit halves. */
export function mulhi(x: Value, y: Value): Value {
  if (x.known === 0 || y.known === 0) return x.like(0);
  const [[x0, x1], [y0, y1]] = [x, y].map((factor) => [factor.and(0xffff), factor.shr(16)]);
  const first = x1.mul(y0).add(x0.mul(y0).shr(16));
  const second = x0.mul(y1).add(first.and(0xffff));
  return x1.mul(y1).add(first.shr(16)).add(second.shr(16));
}

function add([x0, x1]: Pair, [y0, y1]: Pair): Pair {
  const low = x0.add(y0);
  return [low, x0.known === 0 || y0.known === 0 ? x1.add(y1) : x1.add(y1).add(bit(low.lt(x0)))];
}

const sub = ([x0, x1]: Pair, [y0, y1]: Pair): Pair => [x0.sub(y0), x1.sub(y1).sub(bit(x0.lt(y0)))];
const neg = (x: Pair): Pair => sub([x[0].like(0), x[0].like(0)], x);
const mul = ([x0, x1]: Pair, [y0, y1]: Pair): Pair => [x0.mul(y0), mulhi(x0, y0).add(x0.mul(y1)).add(x1.mul(y0))];

export const select = (condition: Value, x: Pair, y: Pair): Pair => [
  condition.select(x[0], y[0]),
  condition.select(x[1], y[1]),
];

function less([x0, x1]: Pair, [y0, y1]: Pair, isSigned: boolean): Value {
  const byHigh = withSign(x1, isSigned).lt(withSign(y1, isSigned));
  return y0.known === 0 ? byHigh : byHigh.or(x1.eq(y1).and(x0.lt(y0)));
}

export function compare(op: Primitive, x: Pair, y: Pair, isSigned: boolean): Value {
  if (op === "lt") return less(x, y, isSigned);
  if (op === "le") return less(y, x, isSigned).not();
  const isEqual = x[0].eq(y[0]).and(x[1].eq(y[1]));
  return op === "eq" ? isEqual : isEqual.not();
}

/** The bits that a shift by `count` moves from one half into the other. Two steps keep each count under 32. */
export function carried(half: Value, direction: "shl" | "shr", count: Value): Value {
  if (count.known === undefined) return half[direction](1)[direction](count.xor(31));
  return count.known === 0 || half.known === 0 ? half.like(0) : half[direction](32 - Number(count.known));
}

function shl([low, high]: Pair, count: Value): Pair {
  const [within, zero] = [count.and(31), low.like(0)];
  const shifted = low.shl(within);
  return select(count.lt(32), [shifted, high.shl(within).or(carried(low, "shr", within))], [zero, shifted]);
}

function shr([low, high]: Pair, count: Value, isSigned: boolean): Pair {
  const within = count.and(31);
  const shifted = withSign(high, isSigned).shr(withSign(within, isSigned)).cast("uint32");
  const fill = isSigned ? high.cast("int32").shr(31).cast("uint32") : high.like(0);
  return select(count.lt(32), [low.shr(within).or(carried(high, "shl", within)), shifted], [shifted, fill]);
}

/** Any operation that gives a pair, but for a quotient or remainder. */
export function arithmetic(op: Primitive, x: Pair, y: Pair, isSigned: boolean): Pair {
  const zero = x[0].like(0);
  switch (op) {
    case "add":
    case "plus":
      return add(x, y);
    case "sub":
    case "minus":
      return sub(x, y);
    case "mul":
    case "times":
      return mul(x, y);
    case "neg":
      return neg(x);
    case "abs":
      return isSigned ? select(x[1].cast("int32").lt(0), neg(x), x) : x;
    case "min":
      return select(less(y, x, isSigned), y, x);
    case "max":
      return select(less(x, y, isSigned), y, x);
    case "and":
    case "or":
    case "xor":
      return [x[0][op](y[0]), x[1][op](y[1])];
    case "not":
      return [x[0].not(), x[1].not()];
    case "shl":
      return shl(x, y[0]);
    case "shr":
      return shr(x, y[0], isSigned);
    case "clz":
      return [x[1].eq(0).select(x[0].clz().add(32), x[1].clz()), zero];
    case "popcount":
      return [x[0].popcount().add(x[1].popcount()), zero];
    default:
      throw new TypeError(`IR: ${op} of 64-bit integers`);
  }
}

/** A truncating quotient of 64-bit integers that needs only 32-bit division. Large ones go bit by bit. */
export function quotient(b: Builder, x: Value, y: Value): Value {
  const [dividend, divisor] = [x.abs().cast("uint64"), y.abs().cast("uint64")];
  const result = b.variable(dividend.cast("uint32").div(divisor.cast("uint32").max(1)).cast("uint64"));
  b.if(dividend.or(divisor).shr(32).ne(0), () => {
    const remainder = b.variable(dividend);
    const highest = divisor.clz().cast("int32").sub(dividend.clz().cast("int32")).min(63);
    b.set(result, 0);
    b.for(highest.neg(), 1, 1, (step) => {
      const part = divisor.shl(step.neg().cast("uint64"));
      const fits = b.get(remainder).ge(part);
      b.set(remainder, b.get(remainder).sub(fits.select(part, 0)));
      b.set(result, b.get(result).shl(1).or(fits.cast("uint64")));
    });
  });
  const magnitude = b.get(result).cast(x.type);
  return x.signBit().xor(y.signBit()).select(magnitude.neg(), magnitude);
}
