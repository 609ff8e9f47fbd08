// Roots of unity, and the discrete Fourier transforms that are short enough to be written out in registers.
import type { FloatDType } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import { type Element, scale, select } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";

/** The primes that have a butterfly. A length with any other factor is transformed as a convolution. */
export const PRIMES = [2, 3, 5, 7, 11, 13];

// A change of sign costs WebAssembly three instructions. These take it into the next sum, which gives the same number.
const isNegated = (x: Value): boolean => x.instruction.op === "neg";
const negated = (x: Value): Value => (isNegated(x) ? x.args[0] : x.neg());
function plus(x: Value, y: Value): Value {
  if (isNegated(y)) return x.sub(negated(y));
  return isNegated(x) ? y.sub(negated(x)) : x.add(y);
}
const neg = (z: Element): Element => z.map(negated);
export const conj = ([re, im]: Element): Element => [re, negated(im)];
export const timesI = ([re, im]: Element): Element => [negated(im), re];
export const add = (z: Element, w: Element): Element => z.map((part, k) => plus(part, w[k]));
export const sub = (z: Element, w: Element): Element => add(z, neg(w));

/** The product, fused where the device can. */
export function rotate([a, b]: Element, [c, d]: Element): Element {
  if (isNegated(d)) return [a.mad(c, b.mul(negated(d))), b.mad(c, a.mul(negated(d)).neg())];
  return [a.mad(c, b.mul(d).neg()), a.mad(d, b.mul(c))];
}

/**
 * `exp(-2 pi i * turn / period)`, for integers with `0 <= turn < period`. Whole quarters are taken out exactly, so the
 * angle loses no digits however long the period.
 */
export function unitRoot(turn: Value, period: Value, type: FloatDType): Element {
  const quarters = turn.cast(type).mul(4).div(period.cast(type)).rint().cast("int32");
  const rest = turn.mul(4).sub(quarters.cast(turn.type).mul(period));
  const angle = rest
    .cast(type)
    .div(period.cast(type))
    .mul(-Math.PI / 2);
  const near = [angle.maths("cos"), angle.maths("sin")];
  const turned = select(quarters.and(1).ne(0), neg(timesI(near)), near);
  return select(quarters.and(2).ne(0), neg(turned), turned);
}

/** `z * exp(-2 pi i * turn / period)`, for numbers known as the kernel is built. */
function turnedBy(z: Element, turn: number, period: number): Element {
  if (turn === 0) return z;
  if (4 * turn >= period) return neg(timesI(turnedBy(z, 4 * turn - period, 4 * period)));
  if (8 * turn === period) return scale(sub(z, timesI(z)), Math.SQRT1_2);
  const angle = (-2 * Math.PI * turn) / period;
  return rotate(z, [z[0].like(Math.cos(angle)), z[0].like(Math.sin(angle))]);
}

/** For an odd prime. Points that mirror each other share their cosines and sines. */
function primeTransform([first, ...others]: readonly Element[]): Element[] {
  const n = others.length + 1;
  const pairs = range((n - 1) / 2);
  const [sums, differences] = [add, sub].map((op) => pairs.map((j) => op(others[j], others[n - 2 - j])));
  const weighted = (terms: readonly Element[], wave: (angle: number) => number, k: number, start?: Element): Element =>
    terms.reduce<Element | undefined>((total, term, j) => {
      const weight = wave((2 * Math.PI * (((j + 1) * (k + 1)) % n)) / n);
      return total ? term.map((part, own) => part.mad(weight, total[own])) : scale(term, weight);
    }, start) as Element;
  const even = pairs.map((k) => weighted(sums, Math.cos, k, first));
  const odd = pairs.map((k) => timesI(weighted(differences, Math.sin, k)));
  return [
    sums.reduce(add, first),
    ...pairs.map((k) => sub(even[k], odd[k])),
    ...pairs.map((k) => add(even[k], odd[k])).reverse(),
  ];
}

/** The forward transform of a few points, whose number has only `PRIMES` as factors. */
export function transformPoints(points: readonly Element[]): Element[] {
  const n = points.length;
  if (n === 2) return [add(points[0], points[1]), sub(points[0], points[1])];
  const factor = [4, ...PRIMES].find((candidate) => candidate < n && n % candidate === 0);
  if (!factor) return primeTransform(points);
  const rest = n / factor;
  const parts = range(factor).map((first) => transformPoints(range(rest).map((j) => points[first + j * factor])));
  const joined = range(rest).map((k) => transformPoints(parts.map((part, j) => turnedBy(part[k], j * k, n))));
  return range(n).map((k) => joined[k % rest][Math.floor(k / rest)]);
}
