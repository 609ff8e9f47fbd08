// JavaScript's unary and binary operators, on whatever kinds of operand they have.

import type { BinaryOperator } from "acorn";
import type { FloatDType } from "../core/dtype.js";
import type { Value } from "../ir/value.js";
import { buildFloat, divide, modulo, negate, power, ring } from "./arithmetic.js";
import { bigArithmetic, bigConstant, bigOf, compareBigs, compareBigWithFloat } from "./bigints.js";
import type { Context } from "./context.js";
import { type BitwiseOperator, bitwise, compareIntegers, intConstant, type Test } from "./integers.js";
import { boolConstant, integerPartOf, not, toFloat, toNumeric, truncated, typeForTest } from "./numbers.js";
import { refuse } from "./source.js";
import { type AbstractValue, type BigIntValue, type Bool, bool, type Float, type Numeric } from "./values.js";

type Handler = (cx: Context, x: AbstractValue, y: AbstractValue) => AbstractValue;

const onNumbers =
  (operate: (cx: Context, x: Numeric, y: Numeric) => Numeric): Handler =>
  (cx, x, y) =>
    operate(cx, toNumeric(cx, x), toNumeric(cx, y));

/** For an operator that looks at the low digits, which past 2^53 would be those that rounding an operand has left. */
function withLowDigits(cx: Context, value: AbstractValue): Numeric {
  const x = toNumeric(cx, value);
  if (cx.hasRoundedOperand && x.kind === "float") {
    const size = toFloat(cx, x).abs();
    cx.checks.demand(
      cx.hasRoundedOperand.and(size.ge(2 ** 53)).not(),
      "this needs digits that a 64-bit element has lost by becoming a number. Use array operations, or cl.kernel, " +
        "where it is a bigint.",
    );
  }
  return x;
}

const bits =
  (operator: BitwiseOperator): Handler =>
  (cx, x, y) =>
    bitwise(cx, operator, truncated(cx, withLowDigits(cx, x)), truncated(cx, withLowDigits(cx, y)));

function compareNumbers(cx: Context, test: Test, x: Numeric, y: Numeric): Bool {
  if (x.kind === "int" && y.kind === "int") return compareIntegers(cx, test, x, y);
  // Zeros of both signs compare alike.
  const sides = [x, y].map((side) => ({ ...side, negativeZero: undefined }));
  const inType = (type: FloatDType): Value => toFloat(cx, sides[0], type)[test](toFloat(cx, sides[1], type));
  const [p, q] = [integerPartOf(cx, x), integerPartOf(cx, y)];
  if (p && q) {
    return bool(
      p.finite.and(q.finite).select(compareIntegers(cx, test, p.int, q.int).value, inType(cx.settings.float)),
    );
  }
  const { value } = buildFloat(cx, "comparison", sides, (a, b) => a[test](b));
  return bool(sides.some((side) => typeForTest(cx, side) === "float64") ? inType("float64") : value);
}

export function compare(cx: Context, test: Test, x: AbstractValue, y: AbstractValue): Bool {
  if (x.kind !== "bigint" && y.kind !== "bigint") return compareNumbers(cx, test, toNumeric(cx, x), toNumeric(cx, y));
  if (x.kind === "float" || y.kind === "float")
    return compareBigWithFloat(cx, test, x as Float | BigIntValue, y as Float | BigIntValue);
  const widened = (value: AbstractValue): BigIntValue =>
    value.kind === "bigint" ? value : bigOf(cx, toNumeric(cx, value).value);
  return compareBigs(cx, test, widened(x), widened(y));
}

function looselyEqual(cx: Context, x: AbstractValue, y: AbstractValue): Bool {
  if (x.kind === "undefined" || y.kind === "undefined") return boolConstant(cx, x.kind === y.kind);
  return compare(cx, "eq", x, y);
}

export function strictlyEqual(cx: Context, x: AbstractValue, y: AbstractValue): Bool {
  if ([x, y].some((value) => "maybeBoolean" in value && value.maybeBoolean)) {
    refuse("One side of this test is sometimes a number and sometimes a boolean. Make it always one, as in Number(x).");
  }
  const typeOf = ({ kind }: AbstractValue): string => (kind === "int" ? "float" : kind);
  return typeOf(x) === typeOf(y) ? looselyEqual(cx, x, y) : boolConstant(cx, false);
}

const COMPARISONS: Partial<Record<BinaryOperator, Handler>> = {
  "<": (cx, x, y) => compare(cx, "lt", x, y),
  "<=": (cx, x, y) => compare(cx, "le", x, y),
  ">": (cx, x, y) => compare(cx, "lt", y, x),
  ">=": (cx, x, y) => compare(cx, "le", y, x),
  "==": looselyEqual,
  "!=": (cx, x, y) => not(looselyEqual(cx, x, y)),
  "===": strictlyEqual,
  "!==": (cx, x, y) => not(strictlyEqual(cx, x, y)),
};

const ARITHMETIC: Partial<Record<BinaryOperator, Handler>> = {
  "+": onNumbers((cx, x, y) => ring(cx, "plus", x, y)),
  "-": onNumbers((cx, x, y) => ring(cx, "minus", x, y)),
  "*": onNumbers((cx, x, y) => ring(cx, "times", x, y)),
  "/": onNumbers(divide),
  "%": (cx, x, y) => modulo(cx, withLowDigits(cx, x), toNumeric(cx, y)),
  "**": onNumbers(power),
  "&": bits("&"),
  "|": bits("|"),
  "^": bits("^"),
  "<<": bits("<<"),
  ">>": bits(">>"),
  ">>>": bits(">>>"),
};

export function binary(cx: Context, operator: BinaryOperator, x: AbstractValue, y: AbstractValue): AbstractValue {
  const comparison = COMPARISONS[operator];
  if (!comparison && x.kind === "bigint" && y.kind === "bigint") return bigArithmetic(cx, operator, x, y);
  const handler = comparison ?? ARITHMETIC[operator];
  return handler ? handler(cx, x, y) : refuse(`A kernel has no \`${operator}\`. Compare numbers instead.`);
}

/** A small whole number, as a bigint if `model` is one. */
export const constantLike = (cx: Context, model: AbstractValue, value: number): AbstractValue =>
  model.kind === "bigint" ? bigConstant(cx, BigInt(value)) : intConstant(cx, value);

export const minus = (cx: Context, value: AbstractValue): AbstractValue =>
  value.kind === "bigint" ? bigArithmetic(cx, "-", bigConstant(cx, 0n), value) : negate(cx, toNumeric(cx, value));
