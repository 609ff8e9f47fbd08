// Complex arithmetic on pairs of real values, so that no printer knows of complex numbers.
// The inverse functions follow W. Kahan, "Branch Cuts for Complex Elementary Functions" (1987).
// Infinities and NaN give what Annex G of the C standard says, as in NumPy.

import type { Builder } from "../builder.js";
import { formatOf, unless } from "../maths/floats.js";
import { allOf, anyOf, type Value } from "../value.js";
import { frexp, ldexp, type Scaled } from "./exponents.js";
import { compare } from "./real.js";

/** One array element: a real value, or the real and imaginary part of a complex one. */
export type Element = readonly Value[];

/** Adding 1 to a number this large changes nothing, and its square still fits a float32. */
const FAR = 2 ** 60;
/** `e^x` is taken in two halves beyond this, since it may overflow where its product with a sine doesn't. */
const STEEP = 64;
/** Below the exponent of any product that is not zero. */
const ZERO_EXPONENT = -4096;
/** NumPy multiplies out whole powers below this. */
const WHOLE_POWER_LIMIT = 100;

export const select = (condition: Value, z: Element, w: Element): Element =>
  z.map((part, k) => condition.select(part, w[k]));

export const add = (z: Element, w: Element): Element => z.map((part, k) => part.add(w[k]));
export const sub = (z: Element, w: Element): Element => z.map((part, k) => part.sub(w[k]));
export const neg = (z: Element): Element => z.map((part) => part.neg());
export const scale = (z: Element, factor: Value | number): Element => z.map((part) => part.mul(factor));
export const hasNaN = (z: Element): Value => anyOf(z.map((part) => part.isNaN()));
export const isNonZero = (z: Element): Value => anyOf(z.map((part) => part.cast("bool")));
export const equal = (z: Element, w: Element): Value => allOf(z.map((part, k) => compare("eq", part, w[k])));
export const largestPart = (z: Element): Value => z.map((part) => part.abs()).reduce((x, y) => x.max(y));
export const squaredLength = (z: Element): Value => z.map((part) => part.mul(part)).reduce((x, y) => x.add(y));

/** NumPy's order: by real part, then by imaginary part. Anything with a NaN is unordered. */
export function precedes(op: "lt" | "le", z: Element, w: Element): Value {
  if (z.length === 1) return compare(op, z[0], w[0]);
  const ordered = z[1].isNaN().or(w[1].isNaN()).not();
  return compare("lt", z[0], w[0])
    .and(ordered)
    .or(compare("eq", z[0], w[0]).and(z[1][op](w[1])));
}

export function mul([a, b]: Element, [c, d]: Element): Element {
  return b ? [a.mul(c).sub(b.mul(d)), a.mul(d).add(b.mul(c))] : [a.mul(c)];
}

/** `x * y + u * v`, for real numbers with separate exponents. */
function sumOfProducts(...factors: [x: Scaled, y: Scaled, u: Scaled, v: Scaled]): Scaled {
  const [first, second] = [factors.slice(0, 2), factors.slice(2)].map(([x, y]) => {
    const mantissa = mul(x.mantissa, y.mantissa);
    return { mantissa, exponent: mantissa[0].eq(0).select(ZERO_EXPONENT, x.exponent.add(y.exponent)) };
  });
  const exponent = first.exponent.max(second.exponent);
  const aligned = (term: Scaled): Element => ldexp({ ...term, exponent: term.exponent.sub(exponent) });
  return { mantissa: add(aligned(first), aligned(second)), exponent };
}

/** The school formula, with separate exponents so that no step overflows or underflows. */
function wideDiv(z: Element, w: Element): Element {
  const [a, b, c, d, minusD] = [...z, ...w, w[1].neg()].map((part) => frexp([part]));
  const divisor = sumOfProducts(c, c, d, d);
  return [sumOfProducts(a, c, b, d), sumOfProducts(b, c, a, minusD)].flatMap(({ mantissa, exponent }) =>
    ldexp({ mantissa: [mantissa[0].div(divisor.mantissa[0])], exponent: exponent.sub(divisor.exponent) }),
  );
}

/**
 * Real or complex division. Smith's method divides through by the divisor's larger part, and is right unless one of its
 * terms is near the end of the range.
 */
export function div(z: Element, w: Element): Element {
  const [[a, b], [c, d]] = [z, w];
  if (!b) return [a.div(c)];
  const realLeads = c.abs().ge(d.abs());
  const [large, small] = select(realLeads, [c, d], [d, c]);
  const ratio = small.div(large);
  const denominator = large.add(small.mul(ratio));
  const numerator = select(
    realLeads,
    [a.add(b.mul(ratio)), b.sub(a.mul(ratio))],
    [a.mul(ratio).add(b), b.mul(ratio).sub(a)],
  );
  const smith = numerator.map((part) => part.div(denominator));

  const builder = a.emitter as Builder;
  const limit = 2 ** Math.floor(formatOf(a).bias / 3);
  const [x, y, size] = [...numerator, denominator].map((term) => term.abs());
  const isPlain = size
    .min(x)
    .min(y)
    .gt(1 / limit)
    .and(size.max(x).max(y).lt(limit));
  return unless(builder, isPlain.not(), smith, () => {
    // A term is usually tiny only because a part is exactly zero, which needs no slow path.
    const parts = [...z, ...w].map((part) => part.abs());
    const extremes = parts.map((part) => part.gt(limit).or(part.lt(1 / limit).and(part.gt(0))));
    const isWide = parts.reduce((all, part) => all.and(part.isFinite()), anyOf(extremes));
    const quotient = unless(builder, isWide, smith, () => wideDiv(z, w));
    return select(isNonZero(w), quotient, scale(z, Infinity));
  });
}

export const conj = ([x, y]: Element): Element => (y ? [x, y.neg()] : [x]);
export const abs = ([x, y]: Element): Value => x.maths("hypot", y);
export const angle = ([x, y]: Element): Value => y.maths("atan2", x);
export const timesI = ([x, y]: Element): Element => [y.neg(), x];
const overI = ([x, y]: Element): Element => [y, x.neg()];

/** Makes a circular function of its hyperbolic twin, or the other way round. */
export const rotated =
  (twin: (z: Element) => Element) =>
  (z: Element): Element =>
    overI(twin(timesI(z)));

const isInfinite = (x: Value): Value => x.abs().eq(Infinity);

/** A product in which a zero wins over an infinity or a NaN. */
const timesOrZero = (x: Value, y: Value): Value =>
  x
    .eq(0)
    .or(y.eq(0))
    .select(x.like(0).copySign(x).mul(x.like(1).copySign(y)), x.mul(y));

/** `z` times a power of two, such that its magnitude neither overflows nor is subnormal; and the factor's logarithm. */
function rescaled(z: Element): { scaled: Element; logFactor: Value } {
  const size = largestPart(z);
  const pick = (ifTiny: number, ifHuge: number, usually: number): Value =>
    size.lt(2 ** -120).select(ifTiny, size.gt(2 ** 120).select(size.like(ifHuge), usually));
  return { scaled: scale(z, pick(2 ** 56, 2 ** -56, 1)), logFactor: pick(56 * Math.LN2, -56 * Math.LN2, 0) };
}

export function sign(z: Element): Element {
  const { scaled } = rescaled(z);
  const magnitude = abs(scaled);
  const unit = scaled.map((part) => magnitude.eq(0).select(0, part.div(magnitude)));
  const axis = z.map((part) => isInfinite(part).select(part.like(1).copySign(part), 0));
  return select(isInfinite(z[0]).xor(isInfinite(z[1])), axis, unit);
}

export function sqrt([x, y]: Element): Element {
  // An even power of two keeps the sum below from overflowing, and subnormal parts from losing digits.
  const huge = x.abs().max(y.abs()).gt(1);
  const scaled = scale([x, y], huge.select(x.like(2 ** -4), 2 ** 56));
  const larger = scaled[0]
    .abs()
    .add(abs(scaled))
    .mul(0.5)
    .sqrt()
    .mul(huge.select(x.like(4), 2 ** -28));
  const smaller = larger.eq(0).select(0, y.abs().div(larger.mul(2)));
  const root = select(x.lt(0), [smaller, larger.copySign(y)], [larger, smaller.copySign(y)]);
  return select(isInfinite(y), [y.abs(), y], root);
}

/** The cosine of `y`, or 1 where it has none but an infinite `x` makes the result infinite or zero anyway. */
const cosineFor = ([x, y]: Element): Value => isInfinite(x).and(y.isFinite().not()).select(1, y.maths("cos"));

export function exp([x, y]: Element): Element {
  const steep = x.gt(STEEP);
  const growth = steep.select(x.mul(0.5), x).maths("exp");
  const sine = x.eq(-Infinity).and(y.isFinite().not()).select(0, y.maths("sin"));
  const rest = steep.select(growth, 1);
  return [growth.mul(cosineFor([x, y])).mul(rest), sine.eq(0).select(sine, growth.mul(sine).mul(rest))];
}

export function expm1([x, y]: Element): Element {
  const [real, imaginary] = exp([x, y]);
  const halfSine = y.mul(0.5).maths("sin");
  const nearZero = x.maths("expm1").mul(y.maths("cos")).sub(halfSine.mul(halfSine).mul(2));
  return [x.abs().lt(1).select(nearZero, real.sub(1)), imaginary];
}

export function log(z: Element): Element {
  const [large, small] = [z[0].abs().max(z[1].abs()), z[0].abs().min(z[1].abs())];
  const { scaled, logFactor } = rescaled(z);
  const magnitude = abs(scaled);
  // Near the unit circle the magnitude has lost the digits that its logarithm needs.
  const nearOne = large.sub(1).mul(large.add(1)).add(small.mul(small)).maths("log1p").mul(0.5);
  return [magnitude.sub(1).abs().lt(0.3).select(nearOne, magnitude.maths("log").sub(logFactor)), angle(z)];
}

export function log1p([x, y]: Element): Element {
  const [real, imaginary] = log([x.add(1), y]);
  const nearZero = x.mul(x.add(2)).add(y.mul(y)).maths("log1p").mul(0.5);
  return [x.abs().max(y.abs()).lt(0.25).select(nearZero, real), imaginary];
}

/** By squaring, for a whole `n` that is not 0 and is within the limit. */
function wholePower(z: Element, n: Value): Element {
  const bits = n.abs().cast("int32");
  let [power, square] = [z, z];
  for (let bit = 2; bit < WHOLE_POWER_LIMIT; bit *= 2) {
    square = mul(square, square);
    // The first factor is taken as it is, since even 1 times an infinity has a NaN in it.
    power = select(bits.and(bit - 1).eq(0), square, select(bits.and(bit).eq(0), power, mul(power, square)));
  }
  return select(n.lt(0), div([n.like(1), n.like(0)], power), power);
}

export function pow(z: Element, w: Element, b: Builder): Element {
  const [zero, one, nan] = [0, 1, NaN].map((value) => z[0].like(value));
  const isWhole = w[1].eq(0).and(w[0].trunc().eq(w[0])).and(w[0].abs().lt(WHOLE_POWER_LIMIT));
  const general = exp(mul(w, log(z)));
  const parts = general.map((part) => b.variable(part));
  b.if(isWhole.anyLane(), () => {
    for (const [k, part] of select(isWhole, wholePower(z, w[0]), general).entries()) b.set(parts[k], part);
  });
  const power = parts.map((part) => b.get(part));
  const ofZero = select(w[0].gt(0), [zero, zero], [nan, nan]);
  return select(isNonZero(w), select(isNonZero(z), power, ofZero), [one, zero]);
}

/** `f(x) cos y + i g(x) sin y`, where one of the two is sinh and the other cosh. */
const hyperbolic =
  (f: "sinh" | "cosh", g: "sinh" | "cosh") =>
  ([x, y]: Element): Element => {
    const steep = x.abs().gt(STEEP);
    const reduced = steep.select(x.mul(0.5), x);
    const rest = steep.select(reduced.maths("cosh").mul(2), 1);
    const parts = [timesOrZero(reduced.maths(f), cosineFor([x, y])), timesOrZero(reduced.maths(g), y.maths("sin"))];
    return parts.map((part) => part.eq(0).select(part, part.mul(rest)));
  };

export const sinh = hyperbolic("sinh", "cosh");
export const cosh = hyperbolic("cosh", "sinh");

export function tanh([x, y]: Element): Element {
  const [t, s] = [y.maths("tan"), x.maths("sinh")];
  const secantSquared = t.mul(t).add(1);
  const denominator = secantSquared.mul(s).mul(s).add(1);
  const near = [secantSquared.mul(s.mul(s).add(1).sqrt()).mul(s).div(denominator), t.div(denominator)];
  const far = [x.like(1).copySign(x), t.div(secantSquared).mul(4).mul(x.abs().mul(-2).maths("exp"))];
  const [real, imaginary] = select(x.abs().gt(20).and(y.isFinite()), far, near);
  const limit = [far[0], y.like(0).copySign(y)];
  return select(isInfinite(x), limit, [x.eq(0).select(x, real), y.eq(0).select(y, imaginary)]);
}

/** For `z = sin(u + iv)`: `v`, and the number that is to `cos u` as the real part of `z` is to `sin u`. */
function invertSine([x, y]: Element): { cosine: Value; height: Value } {
  const [minus, plus] = [sqrt([x.like(1).sub(x), y.neg()]), sqrt([x.add(1), y])];
  const quarter = abs(scale([x, y], 0.25));
  const near = quarter.lt(FAR);
  const height = near.select(mul(conj(minus), plus)[1], quarter).maths("asinh");
  return {
    cosine: near.select(mul(minus, plus)[0], x.eq(0).select(1, y.abs())),
    height: near.select(height, height.add(2 * Math.LN2).copySign(y)),
  };
}

export function asin(z: Element): Element {
  const { cosine, height } = invertSine(z);
  return [z[0].maths("atan2", cosine), height];
}

export function acos(z: Element): Element {
  const { cosine, height } = invertSine(z);
  return [cosine.maths("atan2", z[0]), height.neg()];
}

export function acosh(z: Element): Element {
  const [real, imaginary] = acos(z);
  return [imaginary.abs(), real.copySign(z[1])];
}

/** The real part is half the logarithm of the ratio of the distances to -1 and to 1. */
export function atanh([x, y]: Element): Element {
  const size = x.abs();
  const [gap, sum] = [x.like(1).sub(size), size.add(1)];
  const [longer, shorter] = [abs([sum, y]), abs([gap, y])];
  const difference = size.div(longer.add(shorter)).mul(4);
  const { scaled, logFactor } = rescaled([gap, y]);
  const far = longer.gt(FAR);
  const logRatio = difference
    .div(far.select(shorter, abs(scaled)))
    .maths("log1p")
    .add(far.select(0, logFactor));
  const real = isInfinite(longer).or(x.eq(0)).select(0, logRatio.mul(0.5));
  const turn = y.mul(2).maths("atan2", gap.mul(sum).sub(y.mul(y)));
  return [real.copySign(x), far.and(y.isNaN().not()).select(y.like(Math.PI).copySign(y), turn).mul(0.5)];
}
