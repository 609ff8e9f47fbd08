// The IR's lane-wise operations and casts: in SIMD where there is a way, and otherwise one lane at a time.

import { bytesOf, isFloat, isSigned, isUnsigned } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import type { Primitive, ScalarType } from "../../ir/kernel.js";
import { hasRelaxedSimd } from "./assemble.js";
import { type Code, type FunctionCode, i32, op } from "./code.js";
import {
  atWidth,
  type Form,
  formOf,
  type Held,
  hold,
  integerLanes,
  laneOf,
  narrow,
  pack,
  shapeOf,
  shuffleBytes,
  shuffleWords,
  splat,
  vectorConstant,
  widen,
} from "./lanes.js";
import { instructionFor, scalarBitcast, scalarCast, scalarOperation, signOf, wasmTypeOf } from "./scalars.js";

type PartOperation = (...parts: Code[]) => Code;

function instruction(name: string): PartOperation {
  return (...parts) => op(name, ...parts);
}

const isFilledWith = (filler: number, { name, immediate }: Code): boolean =>
  name === "v128.const" && (immediate as number[]).every((byte) => byte === filler);

/** V8 spends three instructions on a bitselect, so a side with no bit set, or with all, is worth noticing. */
function select(mask: Code, x: Code, y: Code): Code {
  if (isFilledWith(0, y)) return op("v128.and", x, mask);
  if (isFilledWith(0xff, x)) return op("v128.or", y, mask);
  return isFilledWith(0, x) ? op("v128.andnot", y, mask) : op("v128.bitselect", x, y, mask);
}

const BITWISE: Partial<Record<Primitive, PartOperation>> = {
  and: instruction("v128.and"),
  or: instruction("v128.or"),
  xor: instruction("v128.xor"),
  not: instruction("v128.not"),
  select,
};

const ON_MASKS: Partial<Record<Primitive, PartOperation>> = {
  min: BITWISE.and,
  max: BITWISE.or,
  ne: BITWISE.xor,
  eq: (x, y) => op("v128.not", op("v128.xor", x, y)),
  lt: (x, y) => op("v128.andnot", y, x),
  le: (x, y) => op("v128.or", op("v128.not", x), y),
};

/** The low byte of a 16-bit product is the product of the low bytes. */
function multiplyBytes(x: Code, y: Code): Code {
  const even = op("v128.and", op("i16x8.mul", x, y), integerLanes(2, 0xff));
  const odd = op("i16x8.mul", op("i16x8.shr_u", x, i32(8)), op("v128.and", y, integerLanes(2, 0xff00)));
  return op("v128.or", even, odd);
}

function countBits(width: number, x: Code): Code {
  if (width === 1) return op("i8x16.popcnt", x);
  return op(width === 2 ? "i16x8.extadd_pairwise_i8x16_u" : "i32x4.extadd_pairwise_i16x8_u", countBits(width / 2, x));
}

/** How to do `primitive` to whole registers, if SIMD has a way. `last` is the last operand. */
function partOperation(primitive: Primitive, last: Held): PartOperation | undefined {
  const { type, width, uniform } = last;
  const shape = shapeOf(last);
  if (BITWISE[primitive] || type === "bool") return BITWISE[primitive] ?? ON_MASKS[primitive];
  const name = instructionFor(shape, primitive, type);
  switch (primitive) {
    case "mad":
      if (hasRelaxedSimd()) return instruction(`${shape}.relaxed_madd`);
      return (x, y, z) => op(`${shape}.add`, op(`${shape}.mul`, x, y), z);
    case "abs":
      if (isUnsigned(type)) return (x) => x;
      break;
    case "min":
    case "max": {
      if (isFloat(type)) return instruction(`${shape}.p${primitive}`);
      if (name) break;
      const less = partOperation("lt", last) as PartOperation;
      return (x, y) => select(primitive === "min" ? less(y, x) : less(x, y), y, x);
    }
    case "lt":
    case "le":
      if (name) break;
      return (...parts) =>
        op(`i64x2.${primitive}_s`, ...parts.map((x) => op("v128.xor", x, integerLanes(8, 1n << 63n))));
    case "shl":
    case "shr":
      return uniform && ((x) => op(name as string, x, width === 8 ? op("i32.wrap_i64", uniform) : uniform));
    case "mul":
    case "times":
      if (width === 1) return multiplyBytes;
      break;
    case "mulhi":
      return (x, y) =>
        shuffleWords([1, 3, 5, 7], op("i64x2.extmul_low_i32x4_u", x, y), op("i64x2.extmul_high_i32x4_u", x, y));
    case "popcount":
      return width < 8 ? (x) => countBits(width, x) : undefined;
  }
  return name === undefined ? undefined : instruction(name);
}

function laneByLane(fn: FunctionCode, form: Form, args: readonly Held[], scalar: (operands: Code[]) => Code): Held {
  const results = range(form.lanes).map((lane) =>
    scalar(args.map((x) => fn.hold(wasmTypeOf(x.type), laneOf(x, lane)))),
  );
  return form.lanes === 1 ? hold(fn, form, () => results[0]) : pack(fn, form, results);
}

/** Of operands that may be masks of different widths, the width at which to combine them. */
export function commonWidth(args: readonly Held[]): number {
  const bound = args.filter((x) => !x.uniform);
  return Math.min(...(bound.length > 0 ? bound : args).map((x) => x.width));
}

/** SIMD divides only floats, but a float with twice an integer's bytes gives its quotient exactly. */
function divideIntegers(fn: FunctionCode, primitive: "div" | "rem", [x, y]: readonly Held[]): Held {
  const [float, mantissa] = x.width < 4 ? (["float32", 23] as const) : (["float64", 52] as const);
  const apply = (operation: Primitive, ...args: Held[]): Held => operate(fn, operation, args[0].type, args);
  const number = (value: number): Held => hold(fn, formOf(float, x.lanes), () => vectorConstant(float, value));
  const [dividend, divisor] = [cast(fn, x, float), cast(fn, y, float)];
  // One reciprocal serves all lanes. It errs upwards, by more than rounding can undo and too little to add a whole.
  const ratio = y.uniform
    ? apply("mul", dividend, apply("div", number(1 + 2 ** (3 - mantissa)), divisor))
    : apply("div", dividend, divisor);
  // This leaves the integer in the low bits, at less cost than a conversion that saturates.
  const shifted = apply("add", apply("trunc", ratio), number(1.5 * 2 ** mantissa));
  const quotient = { ...castIntegers(fn, shifted, x.width), type: x.type };
  return primitive === "div" ? quotient : apply("sub", x, apply("mul", quotient, y));
}

/** Shifts each lane by a count of its own, one bit of the count at a time. For narrow lanes that beats scalars. */
function shiftByLanes(fn: FunctionCode, name: string, [x, count]: readonly Held[]): Held {
  const steps = range(Math.log2(8 * x.width)).map((power) => 2 ** power);
  return steps.reduce(({ parts }, step) => {
    const bit = integerLanes(x.width, step);
    const isSet = (part: number): Code => op(`${shapeOf(x)}.eq`, op("v128.and", count.parts[part], bit), bit);
    return hold(fn, x, (part) => select(isSet(part), op(name, parts[part], i32(step)), parts[part]));
  }, x);
}

/** 2 to the power of each 32-bit lane. Each byte looks up its own eight bits, and a swizzle gives 0 off its table. */
function powersOfTwo(exponents: Code): Code {
  const wordStarts = range(16).map((byte) => byte & ~3);
  const lowBytes = shuffleBytes(wordStarts, exponents);
  const table = vectorConstant("uint8", ...range(16).map((bit) => 2 ** bit % 256));
  return op("i8x16.swizzle", table, op("i8x16.sub", lowBytes, vectorConstant("uint8", 0, 8, 16, 24)));
}

/** Shifts each 32-bit lane by a count of its own, as a product with a power of two. */
function shiftWords(fn: FunctionCode, primitive: "shl" | "shr", [x, count]: readonly Held[]): Held {
  const keep = (code: Code): Code => fn.hold("v128", code);
  const logical = (value: Code, by: Code): Code => {
    const factor = keep(powersOfTwo(keep(op("v128.xor", by, integerLanes(4, 31)))));
    const half = (which: string): Code =>
      op("i64x2.shr_u", op(`i64x2.extmul_${which}_i32x4_u`, value, factor), i32(31));
    return shuffleWords([0, 2, 4, 6], half("low"), half("high"));
  };
  return hold(fn, x, (part) => {
    const [value, by] = [x.parts[part], count.parts[part]];
    if (primitive === "shl") return op("i32x4.mul", value, powersOfTwo(by));
    if (!isSigned(x.type)) return logical(value, by);
    const sign = keep(op("i32x4.shr_s", value, i32(31)));
    return op("v128.xor", logical(keep(op("v128.xor", value, sign)), by), sign);
  });
}

/**
 * Whether a scalar is best done in a vector. It must round as a lane does, and only vectors can be fused; and V8 chooses
 * between two floats with a branch, which on most data is mispredicted.
 */
function needsLanes(primitive: Primitive, type: ScalarType): boolean {
  return primitive === "mad" ? hasRelaxedSimd() : isFloat(type) && (primitive === "min" || primitive === "max");
}

export function operate(fn: FunctionCode, primitive: Primitive, type: ScalarType, args: readonly Held[]): Held {
  const last = args[args.length - 1];
  const form = { type, lanes: last.lanes, width: last.type === "bool" ? commonWidth(args) : last.width };
  if (form.lanes > 1 && (primitive === "div" || primitive === "rem") && !isFloat(type) && form.width < 8) {
    return divideIntegers(fn, primitive, args);
  }
  if (form.lanes > 1 && (primitive === "shl" || primitive === "shr") && !last.uniform && form.width < 8) {
    if (form.width === 4) return shiftWords(fn, primitive, args);
    return shiftByLanes(fn, instructionFor(shapeOf(last), primitive, type) as string, args);
  }
  if (form.lanes === 1 && needsLanes(primitive, type)) {
    const vectors = args.map(({ parts }) => splat(fn, { ...form, lanes: 2 }, parts[0]));
    return hold(fn, form, () => laneOf(operate(fn, primitive, type, vectors), 0));
  }
  const operation = form.lanes > 1 && partOperation(primitive, last);
  if (!operation) return laneByLane(fn, form, args, (operands) => scalarOperation(primitive, last.type, operands));
  const operands = args.map((x) => atWidth(fn, x, form.width));
  return hold(fn, form, (part) => operation(...operands.map(({ parts }) => parts[part])));
}

/** Converts four bytes a lane to eight, with an instruction that reads the low half of a register. */
function fromLowHalves(fn: FunctionCode, form: Form, name: string, { parts }: Held): Held {
  return hold(fn, form, (part) => {
    const whole = parts[part >> 1];
    return op(name, part % 2 ? shuffleWords([2, 3, 2, 3], whole, whole) : whole);
  });
}

/** Converts eight bytes a lane to four, with an instruction that writes the low half of a register. */
function toLowHalves(fn: FunctionCode, form: Form, name: string, { parts }: Held): Held {
  return hold(fn, form, (part) => {
    const [low, high] = parts.slice(2 * part, 2 * part + 2).map((x) => op(name, x));
    return high ? shuffleWords([0, 1, 4, 5], low, high) : low;
  });
}

function castIntegers(fn: FunctionCode, x: Held, width: number): Held {
  if (width >= x.width) return widen(fn, x, width, signOf(x.type));
  const words = narrow(fn, x, 4, "s");
  if (width === 4) return words;
  const lowBits = integerLanes(words.width, 256 ** width - 1);
  const masked = hold(fn, words, (part) => op("v128.and", words.parts[part], lowBits));
  return narrow(fn, masked, width, "u");
}

/** Each half becomes the low bits of a large float. Taking the excess off one is exact, so only their sum rounds. */
function longsToDoubles(fn: FunctionCode, x: Held): Held {
  const bias = isSigned(x.type) ? 2 ** 63 : 0;
  const float = (value: number): Code => vectorConstant("float64", value);
  return hold(fn, formOf("float64", x.lanes), (part) => {
    const low = op("v128.or", op("v128.and", x.parts[part], integerLanes(8, 0xffffffff)), float(2 ** 52));
    const high = op("v128.xor", op("i64x2.shr_u", x.parts[part], i32(32)), float(2 ** 84 + bias));
    return op("f64x2.add", op("f64x2.sub", high, float(2 ** 84 + bias + 2 ** 52)), low);
  });
}

export function cast(fn: FunctionCode, x: Held, type: ScalarType): Held {
  const form = formOf(type, x.lanes);
  const convertsLongs =
    isFloat(type) !== isFloat(x.type) && x.type !== "bool" && bytesOf(isFloat(type) ? x.type : type) === 8;
  if (x.lanes > 1 && convertsLongs && type === "float64") return longsToDoubles(fn, x);
  if (x.lanes === 1 || convertsLongs) return laneByLane(fn, form, [x], ([lane]) => scalarCast(x.type, type, lane));
  if (x.type === "bool") {
    const { parts } = atWidth(fn, x, form.width);
    return hold(fn, form, (part) => op("v128.and", parts[part], vectorConstant(type, 1)));
  }
  if (!isFloat(x.type) && !isFloat(type)) return { ...form, parts: castIntegers(fn, x, form.width).parts };
  if (!isFloat(x.type)) {
    const [words, sign] = [castIntegers(fn, x, 4), x.type === "uint32" ? "u" : "s"];
    if (type === "float64") return fromLowHalves(fn, form, `f64x2.convert_low_i32x4_${sign}`, words);
    return hold(fn, form, (part) => op(`f32x4.convert_i32x4_${sign}`, words.parts[part]));
  }
  if (type === "float64") return fromLowHalves(fn, form, "f64x2.promote_low_f32x4", x);
  if (type === "float32") return toLowHalves(fn, form, "f32x4.demote_f64x2_zero", x);
  const [wordForm, sign] = [{ ...form, width: 4 }, type === "uint32" ? "u" : "s"];
  const words =
    x.type === "float64"
      ? toLowHalves(fn, wordForm, `i32x4.trunc_sat_f64x2_${sign}_zero`, x)
      : hold(fn, wordForm, (part) => op(`i32x4.trunc_sat_f32x4_${sign}`, x.parts[part]));
  return narrow(fn, words, form.width, isSigned(type) ? "s" : "u");
}

export function bitcast(fn: FunctionCode, x: Held, form: Form): Held {
  if (x.lanes === 1 && form.lanes === 1) return hold(fn, form, () => scalarBitcast(x.type, form.type, x.parts[0]));
  if (x.lanes === 1) return hold(fn, form, () => op(`${shapeOf(x)}.splat`, x.parts[0]));
  if (form.lanes === 1) return hold(fn, form, () => laneOf({ ...form, lanes: 2, parts: x.parts }, 0));
  return { ...form, parts: x.parts };
}
