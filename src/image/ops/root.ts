// Roots of ordinary positive numbers, which are far cheaper than `cbrt` or `pow` with all their special cases.

import type { Value } from "../../ir/value.js";

/** Those of float32's 1, less what evens out the error of taking a float's bits for its logarithm. */
const BITS_OF_ONE = (127 - 0.045) * 2 ** 23;

/** Each triples the correct digits of the first guess, which is within 4%. */
const HALLEY_STEPS = { float32: 2, float64: 3 };

/** For `x` within the normal range of float32, and a small `degree` above 1. */
export function rootOf(x: Value, degree: number): Value {
  const logarithm = x.cast("float32").bitcast("uint32").shr(16);
  const bits = logarithm.mul(Math.round(2 ** 16 / degree)).add(Math.round(BITS_OF_ONE * (1 - 1 / degree)));
  const lean = (degree + 1) / (degree - 1);
  let root = bits.bitcast("float32").cast(x.type);
  for (let step = 0; step < HALLEY_STEPS[x.type as keyof typeof HALLEY_STEPS]; step++) {
    const own = power(root, degree);
    root = root.mul(own.add(x.mul(lean)).div(own.mul(lean).add(x)));
  }
  return root;
}

function power(x: Value, exponent: number): Value {
  if (exponent === 1) return x;
  const half = power(x, exponent >> 1);
  return exponent % 2 ? half.mul(half).mul(x) : half.mul(half);
}
