// `Math`, with JavaScript's results where they differ from C's.
import { MATHS_OPS, type MathsOp } from "../ir/kernel.js";
import type { Value } from "../ir/value.js";
import type { Context } from "./context.js";
import { absolute, bitwise, divide, extreme, int, type Rounding, wrapTo } from "./integers.js";
import { between } from "./interval.js";
import { float, floatConstant, toFloat, toNumeric, truncated } from "./numbers.js";
import { floatOperation, power } from "./operators.js";
import { fixedRange } from "./ranges.js";
import { refuse } from "./source.js";
import { builtIn, type Numeric, type ObjectThing, type Thing } from "./things.js";

type MathFunction = (cx: Context, args: readonly Thing[]) => Thing;
type Unary = (x: number) => number;

const onFloat =
  (fold: Unary, build: (x: Value) => Value): MathFunction =>
  (cx, [x]) =>
    floatOperation(cx, [x], fold, build);

const rounding =
  (name: Rounding): MathFunction =>
  (cx, [thing]) => {
    const x = toNumeric(cx, thing);
    if (x.kind === "int") return x;
    if (x.quotient) return divide(cx, ...x.quotient, name, "fail");
    return floatOperation(cx, [x], Math[name], (value) => value[name]());
  };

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

const extremeOf =
  (op: "min" | "max"): MathFunction =>
  (cx, args) => {
    if (args.length === 0) return floatConstant(cx, Math[op]());
    const pair = (x: Numeric, y: Numeric): Numeric =>
      x.kind === "int" && y.kind === "int"
        ? extreme(cx, op, x, y)
        : floatOperation(cx, [x, y], Math[op], (p, q) => floatExtreme(op, p, q));
    return args.map((arg) => toNumeric(cx, arg)).reduce(pair);
  };

const FUNCTIONS: Readonly<Record<string, MathFunction>> = {
  floor: rounding("floor"),
  ceil: rounding("ceil"),
  trunc: rounding("trunc"),
  round: (cx, [x]) => (x?.kind === "int" ? x : floatOperation(cx, [x], Math.round, roundHalfUp)),
  abs: (cx, [x]) => (x?.kind === "int" ? absolute(cx, x) : floatOperation(cx, [x], Math.abs, (value) => value.abs())),
  sign: onFloat(Math.sign, (x) => x.abs().gt(0).select(x.like(1).copySign(x), x)),
  sqrt: onFloat(Math.sqrt, (x) => x.sqrt()),
  fround: (cx, [x]) => float(toFloat(cx, x, "float32").cast(cx.settings.float)),
  f16round: (cx, [x]) => float(roundToHalf(toFloat(cx, x))),
  min: extremeOf("min"),
  max: extremeOf("max"),
  pow: (cx, [x, y]) => power(cx, x, y),
  atan2: (cx, [y, x]) => floatOperation(cx, [y, x], Math.atan2, (p, q) => p.maths("atan2", q)),
  hypot: (cx, args) =>
    floatOperation(cx, args, Math.hypot, (first, ...rest) =>
      rest.reduce((sofar, next) => sofar.maths("hypot", next), first.abs()),
    ),
  imul: (cx, [x, y]) => bitwise(cx, "imul", truncated(cx, x), truncated(cx, y)),
  clz32: (cx, [x]) => int(cx, wrapTo(truncated(cx, x).value, "int32").clz(), fixedRange(between(0, 32))),
  random: () =>
    refuse("Math.random has no meaning on a device. Write `const random = t.random(seed)`, then `random.uniform()`."),
};

export function mathObject(cx: Context): ObjectThing {
  const member = (key: string): Thing | undefined => {
    if (!Object.hasOwn(Math, key)) return undefined;
    const host = Math[key as keyof Math];
    if (typeof host === "number") return floatConstant(cx, host);
    const op = key as MathsOp;
    const fn = FUNCTIONS[key] ?? (MATHS_OPS.includes(op) && onFloat(host as Unary, (x) => x.maths(op)));
    return fn ? builtIn(`Math.${key}`, (args) => fn(cx, args)) : undefined;
  };
  return { kind: "object", name: "Math", member };
}
