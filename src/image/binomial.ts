// Binomial weights, and sums with such constant weights.
import { isFloat } from "../core/dtype.js";
import { range } from "../core/shape.js";
import type { Value } from "../ir/value.js";

export const sum = (x: Value, y: Value): Value => (isFloat(x.type) ? x.add(y) : x.plus(y));

export function binomials(size: number): number[] {
  const row = [1];
  for (let k = 1; k < size; k++) row.push((row[k - 1] * (size - k)) / k);
  return row;
}

/** For constant weights that are symmetric or antisymmetric, so that each pair takes one multiplication. */
export function mirroredSum(pixels: readonly Value[], weights: readonly number[]): Value {
  const scaled = (x: Value, weight: number): Value =>
    weight === 1 ? x : isFloat(x.type) ? x.mul(weight) : x.times(weight);
  const middle = weights.length >> 1;
  const terms = range(middle).map((k) => {
    const opposite = weights.length - 1 - k;
    const pair = weights[k] < 0 ? pixels[opposite].sub(pixels[k]) : sum(pixels[opposite], pixels[k]);
    return scaled(pair, weights[opposite]);
  });
  if (weights[middle] !== 0) return [...terms, scaled(pixels[middle], weights[middle])].reduce(sum);
  // A NaN stays, though it has no weight.
  const total = terms.reduce(sum);
  return isFloat(total.type) ? pixels[middle].isNaN().select(Number.NaN, total) : total;
}
