// Complex arithmetic on pairs of real values, so that no printer knows of complex numbers.
// The inverse functions follow W. Kahan, "Branch Cuts for Complex Elementary Functions" (1987).
import type { Value } from "../value.js";

/** One array element: a real value, or the real and imaginary part of a complex one. */
export type Element = readonly Value[];

export const select = (condition: Value, z: Element, w: Element): Element =>
  z.map((part, k) => condition.select(part, w[k]));

export const add = (z: Element, w: Element): Element => z.map((part, k) => part.add(w[k]));
export const sub = (z: Element, w: Element): Element => z.map((part, k) => part.sub(w[k]));
export const neg = (z: Element): Element => z.map((part) => part.neg());
export const scale = (z: Element, factor: Value | number): Element => z.map((part) => part.mul(factor));
export const hasNaN = (z: Element): Value => z.map((part) => part.isNaN()).reduce((x, y) => x.or(y));
export const isNonZero = (z: Element): Value => z.map((part) => part.cast("bool")).reduce((x, y) => x.or(y));
export const equal = (z: Element, w: Element): Value => z.map((part, k) => part.eq(w[k])).reduce((x, y) => x.and(y));

/** NumPy's order: by real part, then by imaginary part. Anything with a NaN is unordered. */
export function precedes(op: "lt" | "le", z: Element, w: Element): Value {
  if (z.length === 1) return z[0][op](w[0]);
  const ordered = z[1].isNaN().or(w[1].isNaN()).not();
  return z[0]
    .lt(w[0])
    .and(ordered)
    .or(z[0].eq(w[0]).and(z[1][op](w[1])));
}

export function mul([a, b]: Element, [c, d]: Element): Element {
  return b ? [a.mul(c).sub(b.mul(d)), a.mul(d).add(b.mul(c))] : [a.mul(c)];
}

/** Smith's method, which scales by the divisor's larger part so that nothing overflows early. */
export function div([a, b]: Element, [c, d]: Element): Element {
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
  const byZero = c.eq(0).and(d.eq(0));
  return select(byZero, [a, b], numerator).map((part) => part.div(byZero.select(0, denominator)));
}

export const conj = ([x, y]: Element): Element => [x, y.neg()];
export const abs = ([x, y]: Element): Value => x.maths("hypot", y);
export const angle = ([x, y]: Element): Value => y.maths("atan2", x);
export const timesI = ([x, y]: Element): Element => [y.neg(), x];
const overI = ([x, y]: Element): Element => [y, x.neg()];

/** Makes a circular function of its hyperbolic twin, or the other way round. */
export const rotated =
  (twin: (z: Element) => Element) =>
  (z: Element): Element =>
    overI(twin(timesI(z)));

/** `large * factor`, where a factor of zero wins over an infinity. */
const timesOrZero = (large: Value, factor: Value): Value => factor.eq(0).select(factor, large.mul(factor));

export function sign(z: Element): Element {
  const magnitude = abs(z);
  return z.map((part) => magnitude.eq(0).select(0, part.div(magnitude)));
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
  return select(y.abs().eq(Infinity), [y.abs(), y], root);
}

export function exp([x, y]: Element): Element {
  const magnitude = x.maths("exp");
  return [magnitude.mul(y.maths("cos")), timesOrZero(magnitude, y.maths("sin"))];
}

export function expm1([x, y]: Element): Element {
  const halfSine = y.mul(0.5).maths("sin");
  return [x.maths("expm1").mul(y.maths("cos")).sub(halfSine.mul(halfSine).mul(2)), exp([x, y])[1]];
}

export function log(z: Element): Element {
  const [large, small] = [z[0].abs().max(z[1].abs()), z[0].abs().min(z[1].abs())];
  const magnitude = abs(z);
  // Near the unit circle the magnitude has lost the digits that its logarithm needs.
  const nearOne = large.sub(1).mul(large.add(1)).add(small.mul(small)).maths("log1p").mul(0.5);
  return [magnitude.sub(1).abs().lt(0.3).select(nearOne, magnitude.maths("log")), angle(z)];
}

export function log1p([x, y]: Element): Element {
  const [real, imaginary] = log([x.add(1), y]);
  const nearZero = x.mul(x.add(2)).add(y.mul(y)).maths("log1p").mul(0.5);
  return [x.abs().max(y.abs()).lt(0.25).select(nearZero, real), imaginary];
}

export function pow(z: Element, w: Element): Element {
  const [zero, one, nan] = [0, 1, NaN].map((value) => z[0].like(value));
  const ofZero = select(w[0].gt(0), [zero, zero], [nan, nan]);
  return select(isNonZero(w), select(isNonZero(z), exp(mul(w, log(z))), ofZero), [one, zero]);
}

export const sinh = ([x, y]: Element): Element => [
  x.maths("sinh").mul(y.maths("cos")),
  timesOrZero(x.maths("cosh"), y.maths("sin")),
];

export const cosh = ([x, y]: Element): Element => [
  x.maths("cosh").mul(y.maths("cos")),
  timesOrZero(x.maths("sinh"), y.maths("sin")),
];

export function tanh([x, y]: Element): Element {
  const [t, s] = [y.maths("tan"), x.maths("sinh")];
  const secantSquared = t.mul(t).add(1);
  const denominator = secantSquared.mul(s).mul(s).add(1);
  const near = [secantSquared.mul(s.mul(s).add(1).sqrt()).mul(s).div(denominator), t.div(denominator)];
  const far = [x.like(1).copySign(x), t.div(secantSquared).mul(4).mul(x.abs().mul(-2).maths("exp"))];
  return select(x.abs().gt(20), far, near);
}

const rootOfOneMinus = ([x, y]: Element): Element => sqrt([x.like(1).sub(x), y.neg()]);
const rootOfOnePlus = ([x, y]: Element): Element => sqrt([x.add(1), y]);

export function asin(z: Element): Element {
  const [minus, plus] = [rootOfOneMinus(z), rootOfOnePlus(z)];
  return [z[0].maths("atan2", mul(minus, plus)[0]), mul(conj(minus), plus)[1].maths("asinh")];
}

export function acos(z: Element): Element {
  const [minus, plus] = [rootOfOneMinus(z), rootOfOnePlus(z)];
  return [minus[0].maths("atan2", plus[0]).mul(2), mul(conj(plus), minus)[1].maths("asinh")];
}

export function acosh(z: Element): Element {
  const [minus, plus] = [sqrt([z[0].sub(1), z[1]]), rootOfOnePlus(z)];
  return [mul(conj(minus), plus)[0].maths("asinh"), minus[1].maths("atan2", plus[0]).mul(2)];
}

export function atanh([x, y]: Element): Element {
  const size = x.abs();
  const gap = x.like(1).sub(size);
  const real = size
    .mul(4)
    .div(gap.mul(gap).add(y.mul(y)))
    .maths("log1p")
    .mul(0.25);
  return [
    real.copySign(x),
    y
      .mul(2)
      .maths("atan2", gap.mul(size.add(1)).sub(y.mul(y)))
      .mul(0.5),
  ];
}
