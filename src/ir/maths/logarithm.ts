// Logarithms and the inverse hyperbolic functions. Each writes its argument as 2^e (1 + f), with 1 + f within √2 of 1,
// and takes log(1 + f) from the series of 2 atanh(s) in s = f / (2 + f).
import type { Builder } from "../builder.js";
import type { Value } from "../value.js";
import {
  bitsOf,
  constantBits,
  exactSum,
  formatOf,
  isSingle,
  leadingBits,
  mantissaMask,
  polynomial,
  type Sum,
  smallestNormal,
  timesSign,
  unless,
} from "./floats.js";

/** Where the logarithm is infinite or NaN, `e` is that too and `f` is finite. */
function decompose(b: Builder, x: Value): { e: Value; f: Value } {
  const { mantissa, bias } = formatOf(x);
  const wholeNumbers = 2 ** mantissa;
  // One signed comparison does it, once the bits of the positive normal numbers have been moved to the very bottom.
  const [first, last] = [constantBits(x, smallestNormal(x)), constantBits(x, Infinity) - 1n];
  const toBottom = constantBits(x, -0) - first;
  const isRare = x
    .bitcast(isSingle(x) ? "int32" : "int64")
    .add(toBottom)
    .gt(last + toBottom);
  const [normal, offset] = unless(b, isRare, [x, x.like(wholeNumbers + bias)], () => {
    const ofPositive = x.lt(Infinity).select(x.like(wholeNumbers + bias + mantissa), -Infinity);
    return [x.mul(wholeNumbers), x.gt(0).select(ofPositive, x.eq(0).select(x.like(Infinity), NaN))];
  });
  const rootHalf = constantBits(x, Math.SQRT1_2);
  const carried = bitsOf(normal).add(constantBits(x, 1) - rootHalf);
  return {
    e: carried.shr(mantissa).or(constantBits(x, wholeNumbers)).bitcast(x.type).sub(offset),
    f: carried.and(mantissaMask(x)).add(rootHalf).bitcast(x.type).sub(1),
  };
}

/** f - log(1 + f), which is small enough that its rounding errors hardly count. */
function shortfall(f: Value): Value {
  const s = f.div(f.add(2));
  const square = s.mul(s);
  return s.mul(f.sub(polynomial(square, formatOf(f).log).mul(square)));
}

export function log(b: Builder, x: Value): Value {
  const { e, f } = decompose(b, x);
  return e.mad(Math.LN2, f.sub(shortfall(f)));
}

/** In another base, with enough care that powers of the base give whole numbers. The constants are split in two. */
function logInBase(b: Builder, x: Value, ofTwo: readonly number[], [ofEHigh, ofELow]: readonly number[]): Value {
  const { e, f } = decompose(b, x);
  const head = leadingBits(f);
  const [high, low] = exactSum(e.mul(ofTwo[0]), head.mul(ofEHigh));
  const rest = f
    .sub(head)
    .sub(shortfall(f))
    .mad(ofEHigh + ofELow, head.mul(ofELow));
  return e.isFinite().select(high.add(e.mad(ofTwo[1], rest).add(low)), e);
}

export const log2 = (b: Builder, x: Value): Value => logInBase(b, x, [1, 0], formatOf(x).log2e);
export const log10 = (b: Builder, x: Value): Value => logInBase(b, x, formatOf(x).log10of2, formatOf(x).log10e);

export function log1p(b: Builder, x: Value): Value {
  const sum = x.add(1);
  const { e, f } = decompose(b, sum);
  const lost = e.isFinite().select(x.sub(sum.sub(1)).div(sum), 0);
  const [ln2High, ln2Low] = formatOf(x).ln2;
  return x.eq(0).select(x, e.mad(ln2High, f.add(e.mad(ln2Low, lost).sub(shortfall(f)))));
}

/** Enough bits of log(x), for a positive finite x, that an exponential of any multiple of it is still accurate. */
export function preciseLog(b: Builder, x: Value): Sum {
  const format = formatOf(x);
  const { e, f } = decompose(b, x);
  const reciprocal = x.like(1).div(f.add(2));
  const s = f.mul(reciprocal);
  // With 13 bits, a float64's cube is exact and has room for one more short factor.
  const [head, fHead] = [leadingBits(s, isSingle(x) ? 12 : 13), leadingBits(f)];
  const tail = f
    .sub(head.mul(2))
    .sub(head.mul(fHead))
    .sub(head.mul(f.sub(fHead)))
    .mul(reciprocal);
  const [high, low] = exactSum(e.mul(format.ln2[0]), head.mul(2));
  const small = e.mad(format.ln2[1], tail.mad(2, low));
  const square = s.mul(s);
  const series = polynomial(square, format.preciseLog).mul(square.mul(s));
  if (isSingle(x)) return [high, small.add(series)];

  const shortTwoThirds = Math.floor(2 ** 14 / 1.5) / 2 ** 14;
  const cube = head.mul(head).mul(head);
  const restOfCube = tail.mul(s.add(head).mad(head, square)).mad(2 / 3, cube.mul((2 - 3 * shortTwoThirds) / 3));
  const [total, lost] = exactSum(high, cube.mul(shortTwoThirds));
  return [total, series.mad(square, restOfCube).add(small.add(lost))];
}

/** `log1p(near)`, or `log(2x)` where x is so large that 1 is lost beside its square, which might overflow. */
function log1pOrLogOfTwice(b: Builder, x: Value, near: Value): Value {
  const large = x.gt(2 ** (formatOf(x).mantissa + 1));
  return log1p(b, large.select(x, near)).add(large.select(x.like(Math.LN2), 0));
}

export function asinh(b: Builder, x: Value): Value {
  const [size, square] = [x.abs(), x.mul(x)];
  return timesSign(log1pOrLogOfTwice(b, size, size.add(square.div(square.add(1).sqrt().add(1)))), x);
}

export function acosh(b: Builder, x: Value): Value {
  const excess = x.sub(1);
  return log1pOrLogOfTwice(b, x, excess.add(excess.mad(excess, excess.add(excess)).sqrt())).add(
    x.lt(1).select(x.like(NaN), 0),
  );
}

export function atanh(b: Builder, x: Value): Value {
  const size = x.abs();
  return timesSign(log1p(b, size.add(size).div(x.like(1).sub(size))).mul(0.5), x);
}
