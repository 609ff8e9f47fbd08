// Cuts a length into the radices of a transform.
import { powerOfTwoBelow, range } from "../../core/shape.js";
import { PRIMES } from "./butterflies.js";

/** The largest first, or undefined if one of them has no butterfly. */
export function primeFactors(length: number): number[] | undefined {
  const factors: number[] = [];
  let rest = length;
  for (const prime of PRIMES) for (; rest % prime === 0; rest /= prime) factors.unshift(prime);
  return rest === 1 ? factors : undefined;
}

/** Few factors of about one size, the largest first. Only a prime may be over `limit`. */
export function radicesOf(length: number, limit: number): number[] {
  const primes = primeFactors(length) as number[];
  for (let count = 1; ; count++) {
    const radices = range(count).map(() => 1);
    for (const prime of primes) radices[radices.indexOf(Math.min(...radices))] *= prime;
    if (radices.every((radix) => radix <= limit || primes.includes(radix))) return radices.sort((a, b) => b - a);
  }
}

/** A length of at least `least` that transforms quickly. There are only three to an octave, so kernels repeat. */
export function fastLength(least: number): number {
  const unit = powerOfTwoBelow(least / 4);
  return unit * ([4, 5, 6].find((count) => unit * count >= least) ?? 8);
}
