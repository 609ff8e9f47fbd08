// The real functions that `Math` lacks or defines otherwise, by textbook formulas that the kernels don't use.
import type { Round } from "./values.js";

const ROOT_PI = Math.sqrt(Math.PI);
/** Enough for a series or continued fraction to settle on either side of 1. */
const TERMS = 250;
/** From here on, Stirling's series with these terms is good to the last bit. */
const STIRLING_FROM = 16;
const STIRLING_TERMS = [1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360];

export const copySign = (x: number, from: number): number => (from < 0 || 1 / from < 0 ? -Math.abs(x) : Math.abs(x));

/** To the nearest whole number, and halves to the even one. */
export const rint = (x: number): number => (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x));

export const pow = (x: number, y: number): number => (x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y);

export function mod(x: number, y: number): number {
  const remainder = x % y;
  if (remainder === 0) return copySign(0, y);
  return remainder < 0 === y < 0 ? remainder : remainder + y;
}

export function floorDiv(x: number, y: number, round: Round): number {
  if (y === 0) return x / y;
  const remainder = x % y;
  const quotient = round(round(round(x - remainder) / y) - Number(remainder !== 0 && remainder < 0 !== y < 0));
  if (quotient === 0) return copySign(0, x / y);
  return Math.floor(quotient) + Number(quotient - Math.floor(quotient) > 0.5);
}

/** The same angle between -180 and 180 degrees. Every step is exact. */
function principal(degrees: number): number {
  const turn = degrees % 360;
  return Math.abs(turn) > 180 ? turn - copySign(360, turn) : turn;
}

export function sind(degrees: number): number {
  const angle = principal(degrees);
  return Math.sin((Math.abs(angle) > 90 ? copySign(180, angle) - angle : angle + 0) * (Math.PI / 180));
}

export const cosd = (degrees: number): number => sind(90 - Math.abs(principal(degrees)));

export function erf(x: number): number {
  if (Math.abs(x) >= 1) return copySign(1 - erfc(Math.abs(x)), x);
  let series = 1;
  for (let n = TERMS; n > 0; n--) series = 1 + (series * 2 * x * x) / (2 * n + 1);
  return x * ((2 / ROOT_PI) * Math.exp(-x * x) * series);
}

export function erfc(x: number): number {
  if (x <= -1) return 2 - erfc(-x);
  if (!(x >= 1)) return 1 - erf(x);
  if (x > 30) return 0;
  let fraction = x;
  for (let n = TERMS; n > 0; n--) fraction = x + n / 2 / fraction;
  // The square of `head` is exact, and an error in the square would be an error in the exponent.
  const head = Math.fround(x);
  return (Math.exp(-head * head) * Math.exp((head - x) * (head + x))) / (ROOT_PI * fraction);
}

const stirlingSeries = (x: number): number => STIRLING_TERMS.reduceRight((sum, term) => term + sum / (x * x)) / x;

function sinPi(x: number): number {
  const whole = Math.round(x);
  return Math.sin(Math.PI * (x - whole)) * (whole % 2 === 0 ? 1 : -1);
}

export function gamma(x: number): number {
  if (x === 0) return 1 / x;
  if (Number.isNaN(x) || (x < 0 && x === Math.floor(x))) return NaN;
  if (x > 172) return Infinity;
  if (x < -STIRLING_FROM) return Math.PI / (-x * sinPi(x)) / gamma(-x);
  if (x < STIRLING_FROM) return gamma(x + 1) / x;
  const root = x ** (x / 2 - 0.25);
  return Math.SQRT2 * ROOT_PI * root * Math.exp(-x) * root * Math.exp(stirlingSeries(x));
}

export function lgamma(x: number): number {
  if (Math.abs(x) === Infinity || (x <= 0 && x === Math.floor(x))) return Infinity;
  if (x < -STIRLING_FROM) return Math.log(Math.PI / Math.abs(x * sinPi(x))) - lgamma(-x);
  if (x < STIRLING_FROM) return Math.log(Math.abs(gamma(x + 1))) - Math.log(Math.abs(x));
  return (x - 0.5) * (Math.log(x) - 1) + Math.log(Math.SQRT2 * ROOT_PI) - 0.5 + stirlingSeries(x);
}

export const signbit = (x: number): boolean => x < 0 || Object.is(x, -0);

/** Halves the step for as long as it still changes `x`. */
export function nextafter(x: number, y: number, round: (x: number) => number): number {
  if (!(x < y || x > y)) return x === y ? y : NaN;
  const direction = x < y ? 1 : -1;
  if (Math.abs(x) === Infinity) {
    let power = 1;
    while (round(2 * power) < Infinity) power *= 2;
    return -direction * power * nextafter(2, 0, round);
  }
  const moved = (step: number): number => round(x + direction * step);
  let step = Math.abs(x) || 1;
  while (moved(step / 2) !== x) step /= 2;
  return moved(step) === 0 ? 0 * x : moved(step);
}

/** Doubles or halves exactly as long as it can, so that only the last product is rounded. */
export function ldexp(x: number, y: number): number {
  let [value, power] = [x, Math.trunc(Math.min(Math.max(y, -4096), 4096))];
  for (; power > 0; power--) value *= 2;
  for (; power < 0 && Math.abs(value) > 2 ** -1000; power++) value /= 2;
  return value * 2 ** Math.max(power, -1000);
}
