// JavaScript's conversions between booleans, integers and floats.
import { bytesOf, DTYPES, type FloatDType, signedOfBytes } from "../core/dtype.js";
import type { Value } from "../ir/value.js";
import { isWhole } from "./call.js";
import type { Context } from "./context.js";
import { compareIntegers, divide, int, intConstant, knownInteger, RANGE_OF_TYPE, remainder } from "./integers.js";
import { between } from "./interval.js";
import { fixedRange } from "./ranges.js";
import { refuse } from "./source.js";
import { type Bool, bool, type Float, type Int, type Numeric, nameOf, type Thing, UNDEFINED } from "./things.js";

export const BEYOND_64_BITS = "a bigint has outgrown 64 bits. Wrap it first, as in BigInt.asUintN(64, x).";
const ZERO_OR_ONE = fixedRange(between(0, 1));

export const float = (value: Value): Float => ({ kind: "float", value });

export const floatConstant = (cx: Context, known: number): Float => ({
  kind: "float",
  value: cx.b.constant(cx.settings.float, known),
  known,
});

export const numberConstant = (cx: Context, value: number): Numeric =>
  isWhole(value) ? intConstant(cx, value) : floatConstant(cx, value);

export const boolConstant = (cx: Context, value: boolean): Bool => bool(cx.b.constant("bool", Number(value)));

export const knownNumber = (x: Numeric): number | undefined => (x.kind === "int" ? knownInteger(x) : x.known);

export const not = ({ value, whenTrue, whenFalse }: Bool): Bool => ({
  kind: "bool",
  value: value.not(),
  whenTrue: whenFalse,
  whenFalse: whenTrue,
});

export function toNumeric(cx: Context, thing: Thing = UNDEFINED): Numeric {
  if (thing.kind === "int" || thing.kind === "float") return thing;
  if (thing.kind === "bool") return int(cx, thing.value.cast("int32"), ZERO_OR_ONE);
  if (thing.kind === "bigint") refuse("A bigint and a number can't be mixed. Convert one: Number(x) or BigInt(x).");
  const advice = thing.kind === "array" || thing.kind === "tuple" ? " Pick one element, as in x[i]." : "";
  return refuse(`A number is needed here, not ${nameOf(thing)}.${advice}`);
}

export function toFloat(cx: Context, thing: Thing | undefined, type: FloatDType = cx.settings.float): Value {
  const x = toNumeric(cx, thing);
  const known = knownNumber(x);
  if (known !== undefined) return cx.b.constant(type, known);
  const ready = x.kind === "int" ? x.asFloat : x.element;
  return ready?.type === type ? ready : x.value.cast(type);
}

/** An integer with the same low 32 bits as JavaScript's ToInt32 gives. */
export function truncated(cx: Context, thing: Thing | undefined): Int {
  const x = toNumeric(cx, thing);
  if (x.kind === "int") return x;
  if (x.known !== undefined) return intConstant(cx, x.known | 0);
  if (x.quotient) return divide(cx, ...x.quotient, "trunc", "zero");
  const whole = x.value.trunc();
  const multiples = whole.mul(2 ** -32).rint();
  // Exact, and within ±2^31. An infinity becomes NaN, which the cast makes 0.
  const rest = whole.sub(multiples.mul(2 ** 32));
  const low = rest.eq(2 ** 31).select(-(2 ** 31), rest);
  return int(cx, low.cast("int32"), RANGE_OF_TYPE.int32);
}

/** A number that must be whole, such as an index. If it is not, the item fails and says that `what` was not. */
export function toWhole(cx: Context, thing: Thing | undefined, what: string, type: "int32" | "int64" = "int64"): Int {
  const x = toNumeric(cx, thing);
  if (x.kind === "int") return x;
  if (x.known !== undefined && Number.isSafeInteger(x.known)) return intConstant(cx, x.known + 0);
  const { float: floatType } = cx.settings;
  const bits = signedOfBytes(bytesOf(floatType));
  const complaint = (noted: bigint): string => {
    const [found] = new DTYPES[floatType].Host(BigInt64Array.of(noted).buffer);
    const fault = Number.isInteger(found) ? "out of range" : "not a whole number. Round it, as in Math.floor(x)";
    return `${what} is ${found}, which is ${fault}.`;
  };
  const ok = x.quotient
    ? remainder(cx, ...x.quotient).value.eq(0)
    : x.value.eq(x.value.trunc()).and(x.value.abs().lt(RANGE_OF_TYPE[type].now.hi + 1));
  cx.checks.require(ok, () => complaint, x.value.bitcast(bits));
  if (x.quotient) return divide(cx, ...x.quotient, "trunc", "fail");
  return int(cx, cx.checks.checked(ok, x.value, 0).cast(type), RANGE_OF_TYPE[type]);
}

/** A whole number that the translator must know, such as a length. Arguments that it depends on become constants. */
export function toConstant(cx: Context, thing: Thing | undefined, what: string): number {
  const x = toNumeric(cx, thing);
  for (const part of x.kind === "int" ? [x] : (x.quotient ?? [])) cx.inputs.requireConstant(part);
  const known = knownNumber(x);
  if (known !== undefined && Number.isSafeInteger(known)) return known;
  return refuse(`${what} must be a whole number that is the same for every item, such as a literal or an argument.`);
}

export function truthOf(cx: Context, thing: Thing): Bool {
  switch (thing.kind) {
    case "bool":
      return thing;
    case "int":
      return not(compareIntegers(cx, "eq", thing, intConstant(cx, 0)));
    case "float":
      return thing.known === undefined ? bool(thing.value.abs().gt(0)) : boolConstant(cx, Boolean(thing.known));
    case "bigint":
      cx.checks.demand(thing.exact.or(thing.bits.ne(0)), BEYOND_64_BITS);
      return bool(thing.bits.ne(0));
    default:
      return boolConstant(cx, thing.kind !== "undefined");
  }
}
