// Complex functions in doubles. Infinities and NaN follow Annex G of the C standard, as NumPy's do.
import { copySign } from "./real-functions.js";
import { hasNaN, isNonZero, type Pair, type Round } from "./values.js";

const { abs, atan2, cos, hypot, max, sin } = Math;

/** Beyond this, 1 is nothing beside a number. */
const HUGE = 2 ** 60;

const isInfinite = (x: number): boolean => abs(x) === Infinity;

/** An exact zero stays one, whatever it multiplies. */
const times = (x: number, y: number): number => (x === 0 || y === 0 ? 0 : x * y);

export const scale = ([x, y]: Pair, factor: number, round: Round = Number): Pair => [
  round(x * factor),
  round(y * factor),
];
export const timesI = ([x, y]: Pair): Pair => [-y, x];

/** `f(iz) / i`, which turns a hyperbolic function into a circular one, and back. */
export const turned =
  (f: (z: Pair) => Pair) =>
  (z: Pair): Pair =>
    scale(timesI(f(timesI(z))), -1);

export const mul = ([a, b]: Pair, [c, d]: Pair, round: Round): Pair => [
  round(a * c) - round(b * d),
  round(a * d) + round(b * c),
];

export function div([a, b]: Pair, [c, d]: Pair, round: Round): Pair {
  if (c === 0 && d === 0) return [a / 0, b / 0];
  if (abs(c) < abs(d)) return div([b, -a], [d, -c], round);
  // Quartering is exact for numbers this large, and keeps the sums below from overflowing.
  const isHuge = (x: number, y: number): boolean =>
    [x, y].every(Number.isFinite) && !Number.isFinite(round(2 * max(abs(x), abs(y))));
  if (isHuge(c, d)) return scale(div([a, b], [c / 4, d / 4], round), 1 / 4);
  if (isHuge(a, b)) return scale(div([a / 4, b / 4], [c, d], round), 4);
  const ratio = round(d / c);
  const denominator = round(c + round(d * ratio));
  return [round(a + round(b * ratio)) / denominator, round(b - round(a * ratio)) / denominator];
}

/** Negative, zero or positive in NumPy's order, and NaN if there is no order. */
export function compare(z: Pair, w: Pair): number {
  if (hasNaN(z) || hasNaN(w)) return NaN;
  const part = z[0] === w[0] ? 1 : 0;
  return Number(z[part] > w[part]) - Number(z[part] < w[part]);
}

/** The larger part's size, and the number divided by it, so that no square overflows or vanishes. */
function normalised([x, y]: Pair): { size: number; unit: Pair } {
  const size = max(abs(x), abs(y));
  return { size, unit: [x / size, y / size] };
}

export function sign([x, y]: Pair): Pair {
  if (isInfinite(x)) return isInfinite(y) ? [NaN, NaN] : [Math.sign(x), 0];
  if (isInfinite(y)) return [0, Math.sign(y)];
  const { size, unit } = normalised([x, y]);
  return size === 0 ? [0, 0] : scale(unit, 1 / hypot(...unit));
}

export function sqrt([x, y]: Pair): Pair {
  if (isInfinite(y)) return [Infinity, y];
  if (isInfinite(x)) return x > 0 ? [x, y * 0] : [y * 0, copySign(x, y)];
  const { size, unit } = normalised([x, y]);
  if (size === 0) return [0, 0];
  const [length, angle] = [Math.sqrt(size) * Math.sqrt(hypot(...unit)), atan2(y, x) / 2];
  return [length * cos(angle), length * sin(angle)];
}

/** `share * e^x * factor`, which may be finite although `e^x` is not. */
const grown = (x: number, factor: number, share = 1): number =>
  times(times(share * Math.exp(x / 2), factor), Math.exp(x / 2));

export function exp([x, y]: Pair): Pair {
  if (Number.isFinite(y)) return [grown(x, cos(y)), grown(x, sin(y))];
  return x === -Infinity ? [0, 0] : [x === Infinity ? x : NaN, NaN];
}

export function expm1([x, y]: Pair): Pair {
  const [re, im] = exp([x, y]);
  return abs(x) < 1 ? [Math.expm1(x) - 2 * Math.exp(x) * sin(y / 2) ** 2, im] : [re - 1, im];
}

export function log([x, y]: Pair): Pair {
  const { size, unit } = normalised([x, y]);
  if (size === 0 || !Number.isFinite(size)) return [Math.log(hypot(x, y)), atan2(y, x)];
  return [Math.log(size) + Math.log1p((unit[0] * unit[1]) ** 2) / 2, atan2(y, x)];
}

export function log1p([x, y]: Pair): Pair {
  const [re, im] = log([1 + x, y]);
  return [hypot(x, y) < 0.5 ? Math.log1p(2 * x + x * x + y * y) / 2 : re, im];
}

export function pow(z: Pair, w: Pair, round: Round): Pair {
  if (!isNonZero(w)) return [1, 0];
  if (!isNonZero(z)) return w[0] > 0 ? [0, 0] : [NaN, NaN];
  const [n, imaginary] = w;
  if (imaginary !== 0 || !Number.isInteger(n) || abs(n) >= 100) return exp(mul(w, log(z), round));
  if (n < 0) return div([1, 0], pow(z, [-n, 0], round), round);
  return n === 1 ? z : scale(mul(z, pow(z, [n - 1, 0], round), round), 1, round);
}

const sinhTimes = (x: number, factor: number): number =>
  abs(x) > 40 ? Math.sign(x) * grown(abs(x), factor, 0.5) : times(Math.sinh(x), factor);
const coshTimes = (x: number, factor: number): number =>
  abs(x) > 40 ? grown(abs(x), factor, 0.5) : times(Math.cosh(x), factor);

export const sinh = ([x, y]: Pair): Pair =>
  isInfinite(x) && !Number.isFinite(y) ? [x, NaN] : [sinhTimes(x, cos(y)), coshTimes(x, sin(y))];

export const cosh = ([x, y]: Pair): Pair =>
  isInfinite(x) && !Number.isFinite(y) ? [Infinity, NaN] : [coshTimes(x, cos(y)), sinhTimes(x, sin(y))];

export function tanh([x, y]: Pair): Pair {
  if (isInfinite(x) || (abs(x) > 40 && Number.isFinite(y))) return [Math.sign(x), 0];
  const reciprocal = 1 / (Math.sinh(x) ** 2 + cos(y) ** 2);
  return [times(Math.sinh(x) * Math.cosh(x), reciprocal), times(sin(y) * cos(y), reciprocal)];
}

/**
 * For `z = sin(u + iv)`: a pair in the ratio of `sin u` to `cos u`, and `v`. They follow from the distances to 1 and -1,
 * whose mean is `cosh v`. Each difference of lengths is written as a quotient, so that nothing cancels.
 */
function ellipse([re, im]: Pair): { sine: number; cosine: number; height: number } {
  const [x, y] = [abs(re), abs(im)];
  if (!(hypot(x, y) < HUGE))
    return { sine: re, cosine: re === 0 ? 1 : y, height: copySign(log([x, y])[0] + Math.LN2, im) };
  const [far, near] = [hypot(x + 1, y), hypot(x - 1, y)];
  const rootOfExcess = (length: number, side: number): number =>
    side > 0 ? y / Math.sqrt(length + side) : Math.sqrt(length - side);
  const rootOfGap = (side: number): number => hypot(rootOfExcess(far, x + 1), rootOfExcess(near, side));
  return {
    sine: re,
    cosine: (rootOfGap(x - 1) * Math.sqrt(far + near + 2 * x)) / 2,
    height: copySign(2 * Math.asinh(rootOfGap(1 - x) / 2), im),
  };
}

export function asin(z: Pair): Pair {
  const { sine, cosine, height } = ellipse(z);
  return [atan2(sine, cosine), height];
}

export function acos(z: Pair): Pair {
  const { sine, cosine, height } = ellipse(z);
  return [atan2(cosine, sine), -height];
}

export function acosh(z: Pair): Pair {
  const [re, im] = acos(z);
  return [abs(im), copySign(re, z[1])];
}

export function atanh([x, y]: Pair): Pair {
  if (hypot(x, y) > HUGE) return [0, Number.isNaN(y) ? NaN : copySign(Math.PI / 2, y)];
  const [plus, minus] = [log1p([x, y]), log1p([-x, -y])];
  return [x === 0 ? 0 : (plus[0] - minus[0]) / 2, (plus[1] - minus[1]) / 2];
}
