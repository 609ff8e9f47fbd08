// What the maths functions share: the facts of the two float formats, polynomials, and sums of two floats.
// Every formula here and in its users holds whether or not `mad` is fused.
import type { Precision } from "../../core/dtype.js";
import type { Builder } from "../builder.js";
import type { Value } from "../value.js";
import { COEFFICIENTS } from "./coefficients.js";

const FORMATS = {
  float32: { bits: "uint32", mantissa: 23, bias: 127, halfBits: 12, ...COEFFICIENTS.float32 },
  float64: { bits: "uint64", mantissa: 52, bias: 1023, halfBits: 26, ...COEFFICIENTS.float64 },
} as const;

export const formatOf = (x: Value): (typeof FORMATS)[Precision] => FORMATS[x.type as Precision];
export const isSingle = (x: Value): boolean => x.type === "float32";
export const bitsOf = (x: Value): Value => x.bitcast(formatOf(x).bits);
export const smallestNormal = (x: Value): number => 2 ** (1 - formatOf(x).bias);
export const mantissaMask = (x: Value): bigint => (1n << BigInt(formatOf(x).mantissa)) - 1n;

/** The bits that `constant` has in the format of `x`. */
export function constantBits(x: Value, constant: number): bigint {
  if (isSingle(x)) return BigInt(new Uint32Array(Float32Array.of(constant).buffer)[0]);
  return new BigUint64Array(Float64Array.of(constant).buffer)[0];
}

/** Keeps a NaN. */
export const clamp = (x: Value, least: number, most: number): Value => x.max(least).min(most);

/** The power of two at or below a positive normal number, and 0 for a denormal. */
export const binadeOf = (x: Value): Value => bitsOf(x).and(constantBits(x, Infinity)).bitcast(x.type);

/** `x` with its sign flipped where `y` has its sign set. */
export const timesSign = (x: Value, y: Value): Value =>
  bitsOf(x)
    .xor(bitsOf(y).and(constantBits(x, -0)))
    .bitcast(x.type);

/** Past this many terms, two chains of half the length finish sooner than one. */
const LONGEST_CHAIN = 7;

export function polynomial(x: Value, coefficients: readonly number[]): Value {
  const [lowest, ...rest] = coefficients;
  if (coefficients.length > LONGEST_CHAIN) {
    const [odd, even] = [0, 1].map((parity) =>
      polynomial(
        x.mul(x),
        rest.filter((_, power) => power % 2 === parity),
      ),
    );
    return even.mad(x, odd).mad(x, lowest);
  }
  return rest.length === 0 ? x.like(lowest) : polynomial(x, rest).mad(x, lowest);
}

/** x + x³ P(x²), which keeps the sign of a zero only if P(0) is positive. */
export function oddSeries(x: Value, coefficients: readonly number[]): Value {
  const square = x.mul(x);
  return polynomial(square, coefficients).mad(square.mul(x), x);
}

export interface Rounded {
  readonly whole: Value;
  /** An integer whose low bits are `whole + offset`. */
  readonly bits: Value;
}

/** Rounds `x * scale`, which must be well below 2^mantissa, by adding a number too large to have a fraction. */
export function roundProduct(x: Value, scale: number, offset = 0): Rounded {
  const shifter = 1.5 * 2 ** formatOf(x).mantissa + offset;
  const shifted = scale === 1 ? x.add(shifter) : x.mad(scale, shifter);
  return { whole: shifted.sub(shifter), bits: bitsOf(shifted) };
}

/** A number with more precision than one float, as `high + low`. */
export type Sum = readonly [high: Value, low: Value];

/** The leading bits of `x`: by default so few that the product of two such numbers is exact. */
export function leadingBits(x: Value, count: number = formatOf(x).halfBits): Value {
  return bitsOf(x)
    .and(-1n << BigInt(formatOf(x).mantissa + 1 - count))
    .bitcast(x.type);
}

/** Exact, if `larger` is 0 or its exponent is no less than that of `smaller`. */
export function exactSum(larger: Value, smaller: Value): Sum {
  const high = larger.add(smaller);
  return [high, larger.sub(high).add(smaller)];
}

export function timesSum(y: Value, [high, low]: Sum): Sum {
  const [head, yHead] = [leadingBits(high.add(low)), leadingBits(y)];
  return [yHead.mul(head), y.sub(yHead).mad(head, y.mul(high.sub(head).add(low)))];
}

/** `usual`, except in the lanes that are `rare`. Their values are only computed when there is such a lane. */
export function unless(b: Builder, rare: Value, usual: readonly Value[], instead: () => readonly Value[]): Value[] {
  const variables = usual.map((value) => b.variable(value.splat(rare.lanes)));
  b.if(rare.anyLane(), () => {
    instead().forEach((value, position) => {
      b.set(variables[position], rare.select(value, usual[position]));
    });
  });
  return variables.map((variable) => b.get(variable));
}
