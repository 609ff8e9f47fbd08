// Exact integer arithmetic, each operation in the narrowest type that its range allows.
import type { Value } from "../ir/value.js";
import type { Context } from "./context.js";
import * as I from "./interval.js";
import { derive, either, fixedRange, type ValueRange } from "./ranges.js";
import type { Bool, Induction, Int } from "./values.js";

export type IntegerType = "int32" | "uint32" | "int64";
export type Rounding = "floor" | "ceil" | "trunc";

export const RANGE_OF_TYPE: Readonly<Record<IntegerType, ValueRange>> = {
  int32: fixedRange(I.INT32),
  uint32: fixedRange(I.UINT32),
  int64: fixedRange(I.SAFE),
};
const NATURAL = fixedRange(I.NATURAL);
const POSITIVE = fixedRange(I.POSITIVE);

/** A dry run's code is thrown away, so no guard is added for its sake. */
export const mayRelyOn = (cx: Context, inner: ValueRange, outer: ValueRange): boolean =>
  cx.flow.dryRuns === 0 && cx.proves(inner, outer);

export const typeFor = (cx: Context, range: ValueRange): IntegerType =>
  (["int32", "uint32"] as const).find((type) => mayRelyOn(cx, range, RANGE_OF_TYPE[type])) ?? "int64";

export const int = (cx: Context, value: Value, range: ValueRange, description?: string): Int => ({
  kind: "int",
  value,
  range,
  id: cx.idOf(description),
});

export function intConstant(cx: Context, value: number): Int {
  const range = fixedRange(I.point(value));
  return int(cx, cx.b.constant(typeFor(cx, range), value), range, String(value));
}

/** The value of an integer that is the same in every launch. */
export const knownInteger = ({ range: { order, now } }: Int): number | undefined =>
  order === 0 && now.lo === now.hi ? now.lo + 0 : undefined;

function result(cx: Context, value: Value, range: ValueRange, op: string, ...operands: Int[]): Int {
  const made = int(cx, value, range, `${op} ${operands.map(({ id }) => id)}`);
  const known = knownInteger(made);
  return known === undefined ? made : intConstant(cx, known);
}

const WRAPPING = { plus: "add", minus: "sub", times: "mul" } as const;

/** A value in another integer type. Sums and products whose high half is dropped are computed without it. */
export function wrapTo(value: Value, type: IntegerType, depth = 4): Value {
  const { instruction, args } = value;
  if (value.type !== "int64" || type === "int64") return value.cast(type);
  if (instruction.op === "cast" && Object.hasOwn(RANGE_OF_TYPE, args[0].type)) return args[0].cast(type);
  if (depth === 0 || !Object.hasOwn(WRAPPING, instruction.op)) return value.cast(type);
  const [x, y] = args.map((arg) => wrapTo(arg, type, depth - 1));
  return x[WRAPPING[instruction.op as keyof typeof WRAPPING]](y);
}

/** Two integers in one type that holds both. */
function together(cx: Context, x: Int, y: Int): [Value, Value] {
  if (x.value.type === y.value.type && x.value.type !== "int64") return [x.value, y.value];
  const type = typeFor(cx, either(cx.flow.rangeOf(x), cx.flow.rangeOf(y)));
  return [wrapTo(x.value, type), wrapTo(y.value, type)];
}

const FORMULAS = { plus: I.add, minus: I.subtract, times: I.multiply };

function inductionOf(cx: Context, op: keyof typeof WRAPPING, x: Int, y: Int): Induction | undefined {
  if (op === "times") return undefined;
  const swapped = op === "plus" && !x.induction;
  const [{ induction }, other] = swapped ? [y, cx.flow.rangeOf(x)] : [x, cx.flow.rangeOf(y)];
  return induction && { from: induction.from, by: derive(FORMULAS[op], induction.by, other) };
}

/** Whether the result is proved to be a safe integer, which JavaScript doesn't round. */
export const isExact = (cx: Context, op: keyof typeof WRAPPING, x: Int, y: Int): boolean =>
  cx.proves(derive(FORMULAS[op], cx.flow.rangeOf(x), cx.flow.rangeOf(y)), RANGE_OF_TYPE.int64);

/** The result's range takes it that `isExact` holds. */
export function arithmetic(cx: Context, op: keyof typeof WRAPPING, x: Int, y: Int): Int {
  const exact = derive(FORMULAS[op], cx.flow.rangeOf(x), cx.flow.rangeOf(y));
  const type = typeFor(cx, exact);
  const [p, q] = [wrapTo(x.value, type), wrapTo(y.value, type)];
  const mayWrap = type !== "int64" && (x.value.type !== type || y.value.type !== type);
  const value = p[mayWrap ? WRAPPING[op] : op](q);
  return { ...result(cx, value, derive(I.saturate, exact), op, x, y), induction: inductionOf(cx, op, x, y) };
}

/** An interval can't have a hole, so what `x !== 0` shows is kept as a bound on `Math.abs(x)`. */
const magnitudeId = (cx: Context, x: Int): number => cx.idOf(`abs ${x.id}`);

export const isNonzero = (cx: Context, x: Int): boolean =>
  mayRelyOn(cx, cx.flow.rangeOf({ id: magnitudeId(cx, x), range: derive(I.abs, cx.flow.rangeOf(x)) }), POSITIVE);

/** Two integers ready to divide, unsigned if neither is negative. A zero divisor becomes 1, and `zero` says so. */
function forDivision(cx: Context, x: Int, y: Int): { p: Value; q: Value; zero: Value; natural: boolean } {
  cx.inputs.preferConstant(y);
  const [top, bottom] = [cx.flow.rangeOf(x), cx.flow.rangeOf(y)];
  const natural = mayRelyOn(cx, either(top, bottom), NATURAL);
  // With the negated dividend in the range too, MIN / -1 can't occur.
  const needed = typeFor(cx, natural ? either(top, bottom) : either(either(top, bottom), derive(I.negate, top)));
  const type = needed === "int64" ? needed : natural ? "uint32" : "int32";
  const [p, q] = [wrapTo(x.value, type), wrapTo(y.value, type)];
  if (isNonzero(cx, y)) return { p, q, zero: cx.b.constant("bool", 0), natural };
  return { p, q: q.eq(0).select(1, q), zero: q.eq(0), natural };
}

const log2Of = ({ known }: Value): number | undefined => {
  const power = Math.round(Math.log2(Number(known)));
  return known && 2 ** power === Number(known) ? power : undefined;
};

const narrowed = (cx: Context, value: Value, range: ValueRange): Value => wrapTo(value, typeFor(cx, range));

/** `x / y`, rounded. A zero divisor gives 0, as NaN and Infinity do under a bit operation. */
export function divide(cx: Context, x: Int, y: Int, rounding: Rounding): Int {
  const { p, q, zero, natural } = forDivision(cx, x, y);
  const power = log2Of(q);
  let value: Value;
  if (power !== undefined && (rounding === "floor" || (natural && rounding === "trunc"))) value = p.shr(power);
  else {
    value = p.div(q);
    const rest = p.sub(value.mul(q));
    const below = natural ? cx.b.constant("bool", 0) : rest.xor(q).lt(0);
    if (rounding === "floor") value = value.sub(rest.ne(0).and(below).cast(p.type));
    if (rounding === "ceil") value = value.add(rest.ne(0).and(below.not()).cast(p.type));
  }
  const quotients = derive((a, b) => I.quotient(a, b, Math[rounding]), cx.flow.rangeOf(x), cx.flow.rangeOf(y));
  const range = either(quotients, derive(zeroIfAmong, cx.flow.rangeOf(y)));
  return result(cx, narrowed(cx, zero.select(0, value), range), range, rounding, x, y);
}

const zeroIfAmong = (divisors: I.Interval): I.Interval => I.intersect(I.point(0), divisors);

/** A zero divisor gives 0. */
export function remainder(cx: Context, x: Int, y: Int): Int {
  const { p, q, natural } = forDivision(cx, x, y);
  const range = derive(I.remainder, cx.flow.rangeOf(x), cx.flow.rangeOf(y));
  const [top, bottom] = [knownInteger(x), knownInteger(y)];
  if (top !== undefined && bottom) return intConstant(cx, (top % bottom) + 0);
  const value = natural && log2Of(q) !== undefined ? p.and(q.sub(1)) : p.rem(q);
  return result(cx, narrowed(cx, value, range), range, "%", x, y);
}

export function extreme(cx: Context, op: "min" | "max", x: Int, y: Int): Int {
  const [p, q] = together(cx, x, y);
  const range = derive(op === "min" ? I.min : I.max, cx.flow.rangeOf(x), cx.flow.rangeOf(y));
  return result(cx, narrowed(cx, p[op](q), range), range, op, x, y);
}

export function absolute(cx: Context, x: Int): Int {
  const range = derive(I.abs, cx.flow.rangeOf(x));
  // The bits of abs(MIN) are right as a uint32.
  const value =
    x.value.type === "int32" ? x.value.abs().cast("uint32") : x.value.type === "int64" ? x.value.abs() : x.value;
  return result(cx, narrowed(cx, value, range), range, "abs", x);
}

/** JavaScript's ToInt32 and ToUint32. */
export function wrap(cx: Context, x: Int, type: "int32" | "uint32"): Int {
  const range = derive(type === "int32" ? I.toInt32 : I.toUint32, cx.flow.rangeOf(x));
  const known = knownInteger(x);
  if (known !== undefined) return intConstant(cx, type === "int32" ? known | 0 : known >>> 0);
  return result(cx, wrapTo(x.value, type), range, type, x);
}

const BITWISE = {
  "&": { op: "and", formula: I.and, fold: (x, y) => x & y },
  "|": { op: "or", formula: I.or, fold: (x, y) => x | y },
  "^": { op: "xor", formula: I.or, fold: (x, y) => x ^ y },
  "<<": { op: "shl", formula: I.shiftLeft, fold: (x, y) => x << y },
  ">>": { op: "shr", formula: I.shiftRight, fold: (x, y) => x >> y },
  ">>>": { op: "shr", formula: I.shiftRight, fold: (x, y) => x >>> y },
  imul: { op: "mul", formula: (a, b) => I.toInt32(I.multiply(a, b)), fold: Math.imul },
} as const satisfies Record<
  string,
  { op: keyof Value; formula(a: I.Interval, b: I.Interval): I.Interval; fold(x: number, y: number): number }
>;

export type BitwiseOperator = keyof typeof BITWISE;

export function bitwise(cx: Context, operator: BitwiseOperator, left: Int, right: Int): Int {
  const { op, formula, fold } = BITWISE[operator];
  const type = operator === ">>>" ? "uint32" : "int32";
  const [x, y] = [wrap(cx, left, type), wrap(cx, right, "int32")];
  const [knownX, knownY] = [knownInteger(x), knownInteger(y)];
  if (knownX !== undefined && knownY !== undefined) return intConstant(cx, fold(knownX, knownY));
  if (knownY === 0 && op !== "and" && op !== "mul") return x;
  const [p, q] = [wrapTo(x.value, type), wrapTo(y.value, type)];
  const range = derive(formula, x.range, y.range);
  const value = p[op](op === "shl" || op === "shr" ? q.and(31) : q);
  return result(cx, narrowed(cx, value, range), range, operator, x, y);
}

/** For each test, what its being true and false shows of its left side, and then of its right side. */
const TESTS = {
  lt: [I.lessThan, I.atLeast, I.greaterThan, I.atMost],
  le: [I.atMost, I.greaterThan, I.atLeast, I.lessThan],
  eq: [I.intersect, I.otherThan, I.intersect, I.otherThan],
};

export type Test = keyof typeof TESTS;

export function compareIntegers(cx: Context, test: Test, x: Int, y: Int): Bool {
  if (cx.inLoopTest) for (const side of [x, y]) cx.inputs.preferConstant(side);
  const [p, q] = together(cx, x, y);
  const [left, right] = [cx.flow.rangeOf(x), cx.flow.rangeOf(y)];
  const shown = (outcome: 0 | 1): Bool["whenTrue"] =>
    [
      [x, derive(TESTS[test][outcome], left, right)] as const,
      [y, derive(TESTS[test][outcome + 2], right, left)] as const,
    ].flatMap(([side, range]) => (knownInteger(side) === undefined ? [[side.id, range] as const] : []));
  const nonzero = test !== "eq" ? [] : knownInteger(y) === 0 ? [x] : knownInteger(x) === 0 ? [y] : [];
  const whenFalse = [...shown(1), ...nonzero.map((side) => [magnitudeId(cx, side), POSITIVE] as const)];
  return { kind: "bool", value: p[test](q), whenTrue: shown(0), whenFalse };
}
