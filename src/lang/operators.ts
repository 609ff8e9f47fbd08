// JavaScript's unary and binary operators, on whatever kinds of operand they have.
import type { BinaryOperator } from "acorn";
import type { Value } from "../ir/value.js";
import { bigArithmetic, bigConstant, bigOf, bigToInt, compareBigs } from "./bigints.js";
import type { Context } from "./context.js";
import { arithmetic, type BitwiseOperator, bitwise, compareIntegers, intConstant, remainder } from "./integers.js";
import { boolConstant, float, floatConstant, knownNumber, not, toFloat, toNumeric, truncated } from "./numbers.js";
import { refuse } from "./source.js";
import { type Big, type Bool, bool, type Numeric, type Thing } from "./things.js";

type Handler = (cx: Context, x: Thing, y: Thing) => Thing;

/** Whole exponents up to this multiply. */
const SMALL_EXPONENT = 4;

/** A float operation, done at once by JavaScript itself if its operands are constants. */
export function floatOperation(
  cx: Context,
  operands: readonly Thing[],
  fold: (...operands: number[]) => number,
  build: (...operands: Value[]) => Value,
): Numeric {
  const known = operands.map((operand) => knownNumber(toNumeric(cx, operand)));
  if (known.every((value) => value !== undefined)) return floatConstant(cx, fold(...known));
  return float(build(...operands.map((operand) => toFloat(cx, operand))));
}

function ring(op: "plus" | "minus" | "times", method: "add" | "sub" | "mul", fold: (x: number, y: number) => number) {
  return (cx: Context, left: Thing, right: Thing): Thing => {
    const [x, y] = [toNumeric(cx, left), toNumeric(cx, right)];
    const [p, q] = [knownNumber(x), knownNumber(y)];
    const overflows = p !== undefined && q !== undefined && !Number.isSafeInteger(fold(p, q));
    if (x.kind === "int" && y.kind === "int" && !overflows) return arithmetic(cx, op, x, y);
    return floatOperation(cx, [x, y], fold, (a, b) => a[method](b));
  };
}

function divide(cx: Context, left: Thing, right: Thing): Thing {
  const [x, y] = [toNumeric(cx, left), toNumeric(cx, right)];
  const divisor = knownNumber(y) ?? Number.NaN;
  const scales = Math.abs(Math.log2(divisor)) < 100 && 2 ** Math.round(Math.log2(divisor)) === divisor;
  const result = floatOperation(
    cx,
    [x, y],
    (a, b) => a / b,
    (a, b) => (scales ? a.mul(1 / divisor) : a.div(b)),
  );
  return x.kind === "int" && y.kind === "int" ? { ...result, kind: "float", quotient: [x, y] } : result;
}

function modulo(cx: Context, left: Thing, right: Thing): Thing {
  const [x, y] = [toNumeric(cx, left), toNumeric(cx, right)];
  if (x.kind === "int" && y.kind === "int") return remainder(cx, x, y);
  return floatOperation(
    cx,
    [x, y],
    (a, b) => a % b,
    (a, b) => a.maths("fmod", b),
  );
}

export function power(cx: Context, left: Thing | undefined, right: Thing | undefined): Thing {
  const [x, y] = [toNumeric(cx, left), toNumeric(cx, right)];
  const exponent = knownNumber(y) ?? Number.NaN;
  const constant = (knownNumber(x) ?? Number.NaN) ** exponent;
  // `2 ** 32` is how people write a whole literal.
  if (x.kind === "int" && y.kind === "int" && Number.isSafeInteger(constant)) return intConstant(cx, constant + 0);
  return floatOperation(cx, [x, y], Math.pow, (base, to) => {
    if (Number.isInteger(exponent) && exponent >= 1 && exponent <= SMALL_EXPONENT) {
      return Array.from({ length: exponent }, () => base).reduce((product) => product.mul(base));
    }
    // C gives 1 for 1 ** NaN and for (±1) ** ±Infinity.
    return base.abs().eq(1).and(to.isFinite().not()).select(Number.NaN, base.maths("pow", to));
  });
}

const bits =
  (operator: BitwiseOperator): Handler =>
  (cx, x, y) =>
    bitwise(cx, operator, truncated(cx, x), truncated(cx, y));

export function compare(cx: Context, test: "lt" | "le" | "eq", left: Thing, right: Thing): Bool {
  if (left.kind !== "float" && right.kind !== "float" && (left.kind === "bigint" || right.kind === "bigint")) {
    const widened = (thing: Thing): Big => (thing.kind === "bigint" ? thing : bigOf(cx, toNumeric(cx, thing).value));
    return compareBigs(cx, test, widened(left), widened(right));
  }
  const [x, y] = [left, right].map((thing) => (thing.kind === "bigint" ? bigToInt(cx, thing) : toNumeric(cx, thing)));
  if (x.kind === "int" && y.kind === "int") return compareIntegers(cx, test, x, y);
  return bool(toFloat(cx, x)[test](toFloat(cx, y)));
}

function looselyEqual(cx: Context, x: Thing, y: Thing): Bool {
  if (x.kind === "undefined" || y.kind === "undefined") return boolConstant(cx, x.kind === y.kind);
  return compare(cx, "eq", x, y);
}

export function strictlyEqual(cx: Context, x: Thing, y: Thing): Bool {
  if ([x, y].some((thing) => "maybeBoolean" in thing && thing.maybeBoolean)) {
    refuse("One side of this test is sometimes a number and sometimes a boolean. Make it always one, as in Number(x).");
  }
  const typeOf = ({ kind }: Thing): string => (kind === "int" ? "float" : kind);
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
  "+": ring("plus", "add", (x, y) => x + y),
  "-": ring("minus", "sub", (x, y) => x - y),
  "*": ring("times", "mul", (x, y) => x * y),
  "/": divide,
  "%": modulo,
  "**": power,
  "&": bits("&"),
  "|": bits("|"),
  "^": bits("^"),
  "<<": bits("<<"),
  ">>": bits(">>"),
  ">>>": bits(">>>"),
};

export function binary(cx: Context, operator: BinaryOperator, x: Thing, y: Thing): Thing {
  const comparison = COMPARISONS[operator];
  if (!comparison && x.kind === "bigint" && y.kind === "bigint") return bigArithmetic(cx, operator, x, y);
  const handler = comparison ?? ARITHMETIC[operator];
  return handler ? handler(cx, x, y) : refuse(`A kernel has no \`${operator}\`. Compare numbers instead.`);
}

/** A small whole number, as a bigint if `thing` is one. */
export const constantLike = (cx: Context, thing: Thing, value: number): Thing =>
  thing.kind === "bigint" ? bigConstant(cx, BigInt(value)) : intConstant(cx, value);

export function negate(cx: Context, thing: Thing): Thing {
  if (thing.kind !== "float") return binary(cx, "-", constantLike(cx, thing, 0), thing);
  return floatOperation(
    cx,
    [thing],
    (x) => -x,
    (x) => x.neg(),
  );
}
