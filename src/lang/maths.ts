// `Math`, with JavaScript's results where they differ from C's.
import { MATHS_OPS, type MathsOp } from "../ir/kernel.js";
import type { Value } from "../ir/value.js";
import { buildFloat, floatOperation, power, round } from "./arithmetic.js";
import type { Context } from "./context.js";
import { absolute, bitwise, extreme, int, intConstant, wrapTo } from "./integers.js";
import { between } from "./interval.js";
import { floatConstant, toNumeric, truncated } from "./numbers.js";
import { fixedRange } from "./ranges.js";
import { signed } from "./signed-zero.js";
import { refuse } from "./source.js";
import { type AbstractValue, builtIn, type Numeric, type ObjectValue } from "./values.js";

type MathFunction = (cx: Context, ...operands: Numeric[]) => Numeric;
type Unary = (x: number) => number;

const onFloat =
  (fold: Unary, build: (x: Value) => Value): MathFunction =>
  (cx, x) =>
    floatOperation(cx, "other", [x], fold, build);

/** Halves go up. Adding 0.5 first would round 0.49999999999999994 to 1. */
function roundHalfUp(x: Value): Value {
  const up = x.ceil();
  return up.sub(0.5).gt(x).select(up.sub(1), up);
}

/** To the nearest float16. Adding a number whose last digit is the float16's, and taking it away, drops the others. */
function roundToHalf(x: Value): Value {
  const [bits, digits] = x.type === "float32" ? (["int32", 23] as const) : (["int64", 52] as const);
  const size = x.abs();
  const leading = size
    .max(2 ** -14)
    .bitcast(bits)
    .shr(digits)
    .shl(digits)
    .bitcast(x.type);
  const large = leading.mul(2 ** (digits - 10));
  return size.ge(65520).select(Infinity, size.add(large).sub(large)).copySign(x);
}

/** NaN wins, and -0 is less than 0. */
function floatExtreme(op: "min" | "max", x: Value, y: Value): Value {
  if (Number(y.known)) return x[op](y);
  if (Number(x.known)) return y[op](x);
  // The two orders differ only for NaN and for zeros of both signs, and there the bits of both decide.
  const bits = x.type === "float32" ? "int32" : "int64";
  const least = (p: Value, q: Value): Value => p.min(q).bitcast(bits).or(q.min(p).bitcast(bits)).bitcast(x.type);
  return op === "min" ? least(x, y) : least(x.neg(), y.neg()).neg();
}

function extremeOf(cx: Context, op: "min" | "max", operands: readonly Numeric[]): Numeric {
  if (operands.length === 0) return floatConstant(cx, Math[op]());
  return operands.reduce((x, y) =>
    x.kind === "int" && y.kind === "int"
      ? signed(cx, op, extreme(cx, op, x, y), x, y)
      : floatOperation(cx, "copy", [x, y], Math[op], (p, q) => floatExtreme(op, p, q)),
  );
}

function sign(cx: Context, x: Numeric): Numeric {
  if (x.kind === "int")
    return extremeOf(cx, "min", [extremeOf(cx, "max", [x, intConstant(cx, -1)]), intConstant(cx, 1)]);
  return floatOperation(cx, "other", [x], Math.sign, (value) =>
    value.abs().gt(0).select(value.like(1).copySign(value), value),
  );
}

/** Each declares the operands that it needs. */
const FUNCTIONS: Readonly<Record<string, MathFunction>> = {
  floor: (cx, x) => round(cx, "floor", x),
  ceil: (cx, x) => round(cx, "ceil", x),
  trunc: (cx, x) => round(cx, "trunc", x),
  round: (cx, x) => (x.kind === "int" ? x : floatOperation(cx, "rounding", [x], Math.round, roundHalfUp)),
  abs: (cx, x) =>
    x.kind === "int" ? absolute(cx, x) : floatOperation(cx, "copy", [x], Math.abs, (value) => value.abs()),
  sign,
  sqrt: onFloat(Math.sqrt, (x) => x.sqrt()),
  fround: onFloat(Math.fround, (x) => x.cast("float32").cast(x.type)),
  f16round: (cx, x) => buildFloat(cx, "other", [x], roundToHalf),
  min: (cx, ...operands) => extremeOf(cx, "min", operands),
  max: (cx, ...operands) => extremeOf(cx, "max", operands),
  pow: power,
  atan2: (cx, y, x) => floatOperation(cx, "other", [y, x], Math.atan2, (p, q) => p.maths("atan2", q)),
  hypot: (cx, ...operands) =>
    floatOperation(cx, "other", operands, Math.hypot, (first, ...rest) =>
      rest.reduce((sofar, next) => sofar.maths("hypot", next), first.abs()),
    ),
  imul: (cx, x, y) => bitwise(cx, "imul", truncated(cx, x), truncated(cx, y)),
  clz32: (cx, x) => int(cx, wrapTo(truncated(cx, x).value, "int32").clz(), fixedRange(between(0, 32))),
  random: (_cx) =>
    refuse("Math.random has no meaning on a device. Write `const random = t.random(seed)`, then `random.uniform()`."),
};

/** As in JavaScript, arguments that the function doesn't take are ignored, such as those that `map` adds. */
function callMath(cx: Context, fn: MathFunction, args: readonly AbstractValue[]): Numeric {
  const count = fn.length - 1;
  const operands = count > 0 ? Array.from({ length: count }, (_, at) => args[at]) : args;
  return fn(cx, ...operands.map((operand) => toNumeric(cx, operand)));
}

export function mathObject(cx: Context): ObjectValue {
  const member = (key: string): AbstractValue | undefined => {
    if (!Object.hasOwn(Math, key)) return undefined;
    const host = Math[key as keyof Math];
    if (typeof host === "number") return floatConstant(cx, host);
    const op = key as MathsOp;
    const fn = FUNCTIONS[key] ?? (MATHS_OPS.includes(op) && onFloat(host as Unary, (x) => x.maths(op)));
    return fn ? builtIn(`Math.${key}`, (args) => callMath(cx, fn, args)) : undefined;
  };
  return { kind: "object", name: "Math", member };
}
