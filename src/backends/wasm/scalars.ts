// The IR's operations on scalars. A bool is 0 or 1, and a narrow integer is kept extended to 32 bits.
import { bytesOf, integerRange, isFloat, isSigned } from "../../core/dtype.js";
import type { Primitive, ScalarType } from "../../ir/kernel.js";
import { type Code, i32, op, opWith, type WasmType } from "./code.js";
import { opcodeOf } from "./opcodes.js";

export function wasmTypeOf(type: ScalarType): WasmType {
  if (bytesOf(type) === 8) return isFloat(type) ? "f64" : "i64";
  return isFloat(type) ? "f32" : "i32";
}

export const signOf = (type: ScalarType): "s" | "u" => (isSigned(type) ? "s" : "u");

const SPELLINGS: Partial<Record<Primitive, string>> = {
  plus: "add",
  minus: "sub",
  times: "mul",
  rint: "nearest",
  popcount: "popcnt",
};

/** The one instruction that does `primitive` to a scalar type or vector shape, if there is one. */
export function instructionFor(shape: string, primitive: Primitive, type: ScalarType): string | undefined {
  const name = `${shape}.${SPELLINGS[primitive] ?? primitive}`;
  return [name, `${name}_${signOf(type)}`].find(opcodeOf);
}

export function scalarConstant(type: ScalarType, value: number | bigint): Code {
  const wasmType = wasmTypeOf(type);
  if (wasmType === "i32") return i32(Number(value));
  return opWith(`${wasmType}.const`, wasmType === "i64" ? BigInt.asIntN(64, BigInt(value)) : value);
}

const lowBits = (type: ScalarType, x: Code): Code =>
  op("i32.and", x, i32(type === "bool" ? 1 : 256 ** bytesOf(type) - 1));

function wrap(type: ScalarType, x: Code): Code {
  if (bytesOf(type) >= 4) return x;
  return isSigned(type) ? op(`i32.extend${8 * bytesOf(type)}_s`, x) : lowBits(type, x);
}

const STAYS_IN_RANGE = new Set<Primitive>(["eq", "ne", "lt", "le", "and", "or", "xor", "shr", "div", "rem"]);

/** Operands may be used more than once, so they must be cheap. */
export function scalarOperation(primitive: Primitive, type: ScalarType, operands: readonly Code[]): Code {
  const [x, y, z] = operands;
  const apply = (other: Primitive, ...args: Code[]): Code => scalarOperation(other, type, args);
  const wasmType = wasmTypeOf(type);
  const spareBits = 32 - 8 * bytesOf(type);
  switch (primitive) {
    case "select":
      return op("select", y, z, x);
    case "min":
      return op("select", y, x, apply("lt", y, x));
    case "max":
      return op("select", y, x, apply("lt", x, y));
    case "mad":
      return apply("add", apply("mul", x, y), z);
    case "not":
      return type === "bool" ? op("i32.eqz", x) : wrap(type, apply("xor", x, scalarConstant(type, -1)));
    case "mulhi": {
      const product = op("i64.mul", op("i64.extend_i32_u", x), op("i64.extend_i32_u", y));
      return op("i32.wrap_i64", op("i64.shr_u", product, scalarConstant("int64", 32)));
    }
    case "neg":
      if (!isFloat(type)) return apply("sub", scalarConstant(type, 0), x);
      break;
    case "abs":
      if (!isFloat(type))
        return isSigned(type) ? op("select", apply("neg", x), x, apply("lt", x, scalarConstant(type, 0))) : x;
      break;
    case "clz":
      if (spareBits > 0) return op("i32.sub", op("i32.clz", lowBits(type, x)), i32(spareBits));
      break;
    case "popcount":
      if (spareBits > 0) return op("i32.popcnt", lowBits(type, x));
      break;
  }
  const name = instructionFor(wasmType, primitive, type);
  if (name === undefined) throw new TypeError(`IR: ${primitive} of ${type}`);
  return STAYS_IN_RANGE.has(primitive) ? op(name, ...operands) : wrap(type, op(name, ...operands));
}

export function scalarCast(from: ScalarType, to: ScalarType, x: Code): Code {
  const [source, target] = [wasmTypeOf(from), wasmTypeOf(to)];
  if (isFloat(to)) {
    if (isFloat(from)) return op(to === "float64" ? "f64.promote_f32" : "f32.demote_f64", x);
    return op(`${target}.convert_${source}_${bytesOf(from) < 4 ? "s" : signOf(from)}`, x);
  }
  if (isFloat(from)) {
    if (bytesOf(to) >= 4) return op(`${target}.trunc_sat_${source}_${signOf(to)}`, x);
    const [least, most] = integerRange(to).map((limit) => scalarConstant(from, Number(limit)));
    const clamped = scalarOperation("min", from, [scalarOperation("max", from, [x, least]), most]);
    return op(`i32.trunc_sat_${source}_s`, clamped);
  }
  if (source === target) return wrap(to, x);
  return target === "i64" ? op(`i64.extend_i32_${signOf(from)}`, x) : wrap(to, op("i32.wrap_i64", x));
}

export function scalarBitcast(from: ScalarType, to: ScalarType, x: Code): Code {
  const [source, target] = [wasmTypeOf(from), wasmTypeOf(to)];
  return source === target ? wrap(to, x) : op(`${target}.reinterpret_${source}`, x);
}
