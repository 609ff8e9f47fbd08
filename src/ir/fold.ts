// Identities applied as a kernel is built. Float arithmetic is never folded, so `x * 0` keeps its NaN and its sign.
import { bytesOf, is64BitInteger, isFloat, isSigned } from "../core/dtype.js";
import type { Instruction, ScalarType } from "./kernel.js";
import type { Value } from "./value.js";

/** The constant that `value` becomes in `type`: floats round, and integers wrap. */
export function canonicalConstant(type: ScalarType, value: number | bigint): number | bigint {
  if (type === "float64") return Number(value);
  if (type === "float32") return Math.fround(Number(value));
  if (type === "bool") return value ? 1 : 0;
  if (type === "int32" && typeof value === "number" && Number.isInteger(value)) return value | 0;
  const wrapped = (isSigned(type) ? BigInt.asIntN : BigInt.asUintN)(8 * bytesOf(type), BigInt(value));
  return is64BitInteger(type) ? wrapped : Number(wrapped);
}

const EXACT: Partial<Record<Instruction["op"], (x: bigint, y: bigint) => bigint | boolean>> = {
  add: (x, y) => x + y,
  plus: (x, y) => x + y,
  sub: (x, y) => x - y,
  minus: (x, y) => x - y,
  mul: (x, y) => x * y,
  times: (x, y) => x * y,
  min: (x, y) => (y < x ? y : x),
  max: (x, y) => (x < y ? y : x),
  and: (x, y) => x & y,
  or: (x, y) => x | y,
  xor: (x, y) => x ^ y,
  eq: (x, y) => x === y,
  ne: (x, y) => x !== y,
  lt: (x, y) => x < y,
  le: (x, y) => x <= y,
};

const equals = (value: Value, constant: number): boolean => Number(value.known) === constant;

function foldInteger(op: Instruction["op"], x: Value, y: Value): Value | bigint | undefined {
  const exact = EXACT[op];
  if (exact && x.known !== undefined && y.known !== undefined) return BigInt(exact(BigInt(x.known), BigInt(y.known)));
  switch (op) {
    case "add":
    case "plus":
    case "xor":
      return equals(x, 0) ? y : equals(y, 0) ? x : undefined;
    case "sub":
    case "minus":
    case "shl":
    case "shr":
      return equals(y, 0) ? x : undefined;
    case "div":
      return equals(y, 1) ? x : undefined;
    case "mul":
    case "times":
      if (equals(x, 0) || equals(y, 0)) return 0n;
      return equals(x, 1) ? y : equals(y, 1) ? x : undefined;
    case "and":
    case "or": {
      const [constant, other] = x.known === undefined ? [y, x] : [x, y];
      if (equals(constant, 0)) return op === "and" ? constant : other;
      if (x.type === "bool" && equals(constant, 1)) return op === "and" ? other : constant;
      return undefined;
    }
    default:
      return undefined;
  }
}

/** An existing value or a constant that the instruction is sure to give, if there is one. */
export function fold(instruction: Instruction, args: readonly Value[]): Value | number | bigint | undefined {
  const [x, y, z] = args;
  switch (instruction.op) {
    case "select":
      if (x.known !== undefined) return x.known ? y : z;
      return y === z ? y : undefined;
    case "splat":
    case "anyLane":
      return x.known;
    case "cast":
      // A bigint would round twice on its way to float32, so only numbers fold.
      return isFloat(x.type) || Math.abs(Number(x.known)) > Number.MAX_SAFE_INTEGER ? undefined : x.known;
    case "not":
      if (x.instruction.op === "not") return x.args[0];
      return x.type === "bool" && x.known !== undefined ? 1 - Number(x.known) : undefined;
    case "shuffle": {
      const { picks } = instruction;
      if (picks.length === x.lanes && picks.every((pick, lane) => pick === lane)) return x;
      if (args.length > 1 || picks.length > 1) return undefined;
      if (x.instruction.op === "pack") return x.args[picks[0]];
      return x.instruction.op === "splat" ? x.args[0] : x.known;
    }
    default:
      return args.length === 2 && !isFloat(x.type) ? foldInteger(instruction.op, x, y) : undefined;
  }
}
