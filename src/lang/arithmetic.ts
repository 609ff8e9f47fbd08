// JavaScript's arithmetic on numbers. It is done on integers where the ranges prove that this gives the same result,
// and on floats everywhere else.

import type { Value } from "../ir/value.js";
import { isWhole } from "./call.js";
import type { Context } from "./context.js";
import * as integers from "./integers.js";
import { float, floatConstant, integerOr, integerPartOf, knownNumber, nodeOf, toFloat } from "./numbers.js";
import type { DataflowNode, NodeKind } from "./precision.js";
import { negated, signed } from "./signed-zero.js";
import type { Float, Int, Numeric } from "./values.js";

type Build = (...operands: Value[]) => Value;

/** Whole exponents up to this multiply. */
const SMALL_EXPONENT = 4;
/** With a larger exponent, no power of 2 or more is below 2^53. */
const EXPONENT_BITS = 6;

const OVERFLOWS = "overflows";

/** Builds an operation on floats, in the type that was chosen for it. */
export function buildFloat(cx: Context, kind: NodeKind, operands: readonly Numeric[], build: Build): Float {
  const key = cx.keyOf(cx.place.node);
  const inputs = operands.map((operand) => nodeOf(cx, operand));
  const node: DataflowNode = { kind, key, inputs, isLarge: () => cx.facts.has(`${key} ${OVERFLOWS}`) };
  cx.precision.addOperation(node);
  return float(build(...operands.map((operand) => toFloat(cx, operand, cx.precision.typeOf(key)))), node);
}

/** The same, but JavaScript itself does it at once if the operands are constants. */
export function floatOperation(
  cx: Context,
  kind: NodeKind,
  operands: readonly Numeric[],
  fold: (...operands: number[]) => number,
  build: Build,
): Float {
  const known = operands.map(knownNumber);
  if (known.every((value) => value !== undefined)) return floatConstant(cx, fold(...known));
  return buildFloat(cx, kind, operands, build);
}

/**
 * Whether the operation being translated stays on integers. A dry run can prove nothing yet, so every round assumes
 * that it does, until `proof` has failed in one.
 */
function staysInteger(cx: Context, failure: string, proof: () => boolean): boolean {
  const fact = `${cx.keyOf(cx.place.node)} ${failure}`;
  if (cx.facts.has(fact)) return false;
  if (cx.flow.dryRuns === 0 && !proof()) cx.facts.suspect(fact);
  return true;
}

const RING = {
  plus: { method: "add", fold: (x: number, y: number) => x + y },
  minus: { method: "sub", fold: (x: number, y: number) => x - y },
  times: { method: "mul", fold: (x: number, y: number) => x * y },
} as const;

/** `+`, `-` and `*`. */
export function ring(cx: Context, op: keyof typeof RING, x: Numeric, y: Numeric): Numeric {
  const { method, fold } = RING[op];
  const [p, q] = [integerPartOf(cx, x), integerPartOf(cx, y)];
  if (!p || !q || !staysInteger(cx, OVERFLOWS, () => integers.isExact(cx, op, p.int, q.int))) {
    return floatOperation(cx, "arithmetic", [x, y], fold, (a, b) => a[method](b));
  }
  const result = signed(cx, op, integers.arithmetic(cx, op, p.int, q.int), p.int, q.int);
  if (x.kind === "int" && y.kind === "int") return result;
  return integerOr(cx, result, p.finite.and(q.finite), toFloat(cx, x)[method](toFloat(cx, y)));
}

export function negate(cx: Context, x: Numeric): Numeric {
  const build: Build = (a) => a.neg();
  if (x.kind === "float") return floatOperation(cx, "copy", [x], (a) => -a, build);
  const result = negated(cx, integers.arithmetic(cx, "minus", integers.intConstant(cx, 0), x), x);
  // One instruction, where testing for zero would take two.
  return x.negativeZero ? result : { ...result, asFloat: toFloat(cx, x).neg() };
}

const isPowerOfTwo = (x: number): boolean => Math.abs(Math.log2(x)) < 100 && 2 ** Math.round(Math.log2(x)) === x;

export function divide(cx: Context, x: Numeric, y: Numeric): Numeric {
  const divisor = knownNumber(y) ?? Number.NaN;
  const build: Build = (a, b) => (isPowerOfTwo(divisor) ? a.mul(1 / divisor) : a.div(b));
  const result = floatOperation(cx, "division", [x, y], (a, b) => a / b, build);
  return x.kind === "int" && y.kind === "int" ? { ...result, quotient: [x, y] } : result;
}

const mayDivideByZero = (cx: Context, divisor: Int): boolean =>
  !staysInteger(cx, "may divide by zero", () => integers.isNonzero(cx, divisor));

export function round(cx: Context, rounding: integers.Rounding, x: Numeric): Numeric {
  if (x.kind === "int" || x.integer) return x;
  if (!x.quotient) return floatOperation(cx, "rounding", [x], Math[rounding], (value) => value[rounding]());
  const [top, bottom] = x.quotient;
  const result = signed(cx, "quotient", integers.divide(cx, top, bottom, rounding), top, bottom);
  return mayDivideByZero(cx, bottom) ? integerOr(cx, result, bottom.value.ne(0), toFloat(cx, x)) : result;
}

/** Drivers' `fmod` is a slow loop. Below 2^52, a quotient by an integer never rounds up to the next whole number. */
function remainderByInteger({ b }: Context, x: Value, y: Value): Value {
  const quick = (): Value => x.sub(x.div(y).trunc().mul(y)).copySign(x);
  if (Number(y.known) >= 1 && isPowerOfTwo(Number(y.known))) return quick();
  return b.choose(x.abs().lt(2 ** 52), x, quick, () => x.maths("fmod", y));
}

export function modulo(cx: Context, x: Numeric, y: Numeric): Numeric {
  if (x.kind === "int" && y.kind === "int") {
    const result = signed(cx, "remainder", integers.remainder(cx, x, y), x, y);
    if (!mayDivideByZero(cx, y)) return result;
    return integerOr(cx, result, y.value.ne(0), cx.b.constant(cx.settings.float, Number.NaN));
  }
  const build: Build = (a, b) =>
    y.kind === "int" && a.type === "float64" ? remainderByInteger(cx, a, b) : a.maths("fmod", b);
  return floatOperation(cx, "arithmetic", [x, y], (a, b) => a % b, build);
}

/** A driver's `pow` may give 999.9999999999999 for 10 ** 3. Squaring is exact for results up to 2^53. */
function exactPower(base: Value, exponent: Value, approximate: Value): Value {
  const bits = exponent.cast("int32");
  let [product, square] = [base.like(1), base];
  for (let bit = 0; bit < EXPONENT_BITS; bit++) {
    product = bits.shr(bit).and(1).ne(0).select(product.mul(square), product);
    square = square.mul(square);
  }
  const isExact = bits
    .cast("uint32")
    .lt(2 ** EXPONENT_BITS)
    .and(product.abs().le(2 ** 53));
  return isExact.select(product, approximate);
}

export function power(cx: Context, x: Numeric, y: Numeric): Numeric {
  const exponent = knownNumber(y) ?? Number.NaN;
  const constant = (knownNumber(x) ?? Number.NaN) ** exponent;
  const ofIntegers = x.kind === "int" && y.kind === "int";
  // `2 ** 32` is how people write a whole literal.
  if (ofIntegers && isWhole(constant)) return integers.intConstant(cx, constant);
  return floatOperation(cx, "other", [x, y], Math.pow, (base, to) => {
    if (Number.isInteger(exponent) && exponent >= 1 && exponent <= SMALL_EXPONENT) {
      return Array.from({ length: exponent }, () => base).reduce((product) => product.mul(base));
    }
    if (ofIntegers && base.type === "float64") return exactPower(base, to, base.maths("pow", to));
    // C gives 1 for 1 ** NaN and for (±1) ** ±Infinity.
    return base.abs().eq(1).and(to.isFinite().not()).select(Number.NaN, base.maths("pow", to));
  });
}
