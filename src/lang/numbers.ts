// JavaScript's conversions between booleans, integers and floats.
import { bytesOf, DTYPES, type FloatDType, signedOfBytes } from "../core/dtype.js";
import type { Value } from "../ir/value.js";
import { isWhole } from "./call.js";
import type { Context } from "./context.js";
import { compareIntegers, divide, int, intConstant, knownInteger, RANGE_OF_TYPE, remainder } from "./integers.js";
import { between } from "./interval.js";
import { ANY_INTEGER, copyOf, type DataflowNode, FRACTION, integerNode } from "./precision.js";
import { fixedRange, type ValueRange } from "./ranges.js";
import { isNegativeZero } from "./signed-zero.js";
import { refuse } from "./source.js";
import {
  type AbstractValue,
  type Bool,
  bool,
  type Float,
  type Int,
  type Numeric,
  nameOf,
  UNDEFINED,
} from "./values.js";

export const BEYOND_64_BITS = "a bigint has outgrown 64 bits. Wrap it first, as in BigInt.asUintN(64, x).";
const ZERO_OR_ONE = fixedRange(between(0, 1));

export const float = (value: Value, node: DataflowNode): Float => ({ kind: "float", value, node });

/** A float that can be had in either type, so that a float32 kernel needs no float64 to use it. */
export const floatInBothTypes = (node: DataflowNode, make: (type: FloatDType) => Value): Float => ({
  ...float(make("float64"), node),
  asFloat32: make("float32"),
});

export const floatConstant = (cx: Context, known: number): Float => ({
  ...floatInBothTypes(known % 1 ? FRACTION : copyOf(), (type) => cx.b.constant(type, known)),
  known,
});

/** An integer where `finite` holds, and elsewhere `otherwise`, which is NaN or infinite. */
export const integerOr = (cx: Context, int: Int, finite: Value, otherwise: Value): Float => ({
  ...floatInBothTypes(ANY_INTEGER, (type) => finite.select(toFloat(cx, int, type), otherwise.cast(type))),
  integer: { int, finite },
});

export const integerPartOf = (cx: Context, x: Numeric): Float["integer"] =>
  x.kind === "int" ? { int: x, finite: cx.b.constant("bool", 1) } : x.integer;

export const nodeOf = (cx: Context, x: Numeric): DataflowNode =>
  x.kind === "int" ? integerNode(cx, cx.flow.rangeOf(x)) : x.node;

export const numberConstant = (cx: Context, value: number): Numeric =>
  isWhole(value) ? intConstant(cx, value) : floatConstant(cx, value);

export const boolConstant = (cx: Context, value: boolean): Bool => bool(cx.b.constant("bool", Number(value)));

export function knownNumber(x: Numeric): number | undefined {
  if (x.kind === "float") return x.known;
  const known = knownInteger(x);
  return known === 0 && x.negativeZero ? undefined : known;
}

export const not = ({ value, whenTrue, whenFalse }: Bool): Bool => ({
  kind: "bool",
  value: value.not(),
  whenTrue: whenFalse,
  whenFalse: whenTrue,
});

export function toNumeric(cx: Context, value: AbstractValue = UNDEFINED): Numeric {
  if (value.kind === "int" || value.kind === "float") return value;
  if (value.kind === "bool") return int(cx, value.value.cast("int32"), ZERO_OR_ONE);
  if (value.kind === "bigint") refuse("A bigint and a number can't be mixed. Convert one: Number(x) or BigInt(x).");
  const advice = value.kind === "array" || value.kind === "tuple" ? " Pick one element, as in x[i]." : "";
  return refuse(`A number is needed here, not ${nameOf(value)}.${advice}`);
}

export function toFloat(cx: Context, value: AbstractValue | undefined, type: FloatDType = cx.settings.float): Value {
  const x = toNumeric(cx, value);
  const known = knownNumber(x);
  if (known !== undefined) return cx.b.constant(type, known);
  const ready = x.kind === "int" ? x.asFloat : x.asFloat32;
  if (ready?.type === type) return ready;
  const converted = x.value.cast(type);
  return (x.kind === "int" && isNegativeZero(cx, x)?.select(-0, converted)) || converted;
}

/** The type in which a number can be tested with no digit lost that was computed, and no float64 that wasn't. */
export const typeForTest = (cx: Context, x: Numeric): FloatDType =>
  x.kind === "float" && !x.asFloat32 && x.value.type === "float64" ? "float64" : cx.settings.float;

/** A float on its way to being an integer, which needs all its digits. `length` is that of the array that it indexes. */
export function withAllDigits(cx: Context, x: Float, length?: ValueRange): Value {
  cx.precision.addSink(x.node, length);
  return x.value;
}

/** An integer with the same low 32 bits as JavaScript's ToInt32 gives. */
export function truncated(cx: Context, value: AbstractValue | undefined): Int {
  const x = toNumeric(cx, value);
  if (x.kind === "int") return x;
  if (x.known !== undefined) return intConstant(cx, x.known | 0);
  if (x.quotient) return divide(cx, ...x.quotient, "trunc");
  if (x.integer) return int(cx, x.integer.finite.select(x.integer.int.value.cast("int32"), 0), RANGE_OF_TYPE.int32);
  const whole = withAllDigits(cx, x).trunc();
  const multiples = whole.mul(2 ** -32).rint();
  // Exact, and within ±2^31. An infinity becomes NaN, which the cast makes 0.
  const rest = whole.sub(multiples.mul(2 ** 32));
  const low = rest.eq(2 ** 31).select(-(2 ** 31), rest);
  return int(cx, low.cast("int32"), RANGE_OF_TYPE.int32);
}

/** Fails the work-item unless `ok`, and says that `what` was `found`. */
export function requireWhole(cx: Context, ok: Value, what: string, found: Value): void {
  const type = found.type as FloatDType;
  const message = (noted: bigint): string => {
    const [number] = new DTYPES[type].Host(BigInt64Array.of(noted).buffer);
    const advice = Number.isFinite(number) ? ". Round it, as in Math.floor(x)" : "";
    return `${what} is ${number}, which is ${Number.isInteger(number) ? "out of range" : `not a whole number${advice}`}.`;
  };
  cx.checks.require(ok, message, found.bitcast(signedOfBytes(bytesOf(type))));
}

/** An index into something of this length. One that is not whole fails the work-item. */
export function toWhole(cx: Context, value: AbstractValue | undefined, what: string, length: Int): Int {
  const x = toNumeric(cx, value);
  if (x.kind === "int") return x;
  if (x.known !== undefined && Number.isSafeInteger(x.known)) return intConstant(cx, x.known + 0);
  if (x.integer) {
    requireWhole(cx, x.integer.finite, what, toFloat(cx, x));
    return x.integer.int;
  }
  if (x.quotient) {
    requireWhole(cx, x.quotient[1].value.ne(0).and(remainder(cx, ...x.quotient).value.eq(0)), what, toFloat(cx, x));
    return divide(cx, ...x.quotient, "trunc");
  }
  const type = length.value.type === "int32" ? "int32" : "int64";
  const exact = withAllDigits(cx, x, length.range);
  const ok = exact.eq(exact.trunc()).and(exact.abs().lt(RANGE_OF_TYPE[type].now.hi + 1));
  requireWhole(cx, ok, what, exact);
  return int(cx, cx.checks.checked(ok, exact, 0).cast(type), RANGE_OF_TYPE[type]);
}

/** A whole number that the translator must know, such as a length. Arguments that it depends on become constants. */
export function toConstant(cx: Context, value: AbstractValue | undefined, what: string): number {
  const x = toNumeric(cx, value);
  for (const part of x.kind === "int" ? [x] : (x.quotient ?? [])) cx.inputs.requireConstant(part);
  const known = x.kind === "int" ? knownInteger(x) : x.known;
  if (known !== undefined && Number.isSafeInteger(known)) return known;
  return refuse(`${what} must be a whole number that is the same for every item, such as a literal or an argument.`);
}

export function truthOf(cx: Context, value: AbstractValue): Bool {
  switch (value.kind) {
    case "bool":
      return value;
    case "int":
      return not(compareIntegers(cx, "eq", value, intConstant(cx, 0)));
    case "float":
      if (value.known !== undefined) return boolConstant(cx, Boolean(value.known));
      return bool(toFloat(cx, value, typeForTest(cx, value)).abs().gt(0));
    case "bigint":
      cx.checks.demand(value.exact.or(value.bits.ne(0)), BEYOND_64_BITS);
      return bool(value.bits.ne(0));
    default:
      return boolConstant(cx, value.kind !== "undefined");
  }
}
