// One value of a legalised kernel as a WGSL expression over the names of earlier values.
import type { ScalarType } from "../../ir/kernel.js";
import { constantBits } from "../../ir/maths/floats.js";
import type { Value } from "../../ir/value.js";

const TYPES: Partial<Record<ScalarType, string>> = { bool: "bool", int32: "i32", uint32: "u32", float32: "f32" };

export const wgslType = (type: ScalarType, lanes = 1): string =>
  lanes > 1 ? `vec${lanes}<${TYPES[type]}>` : (TYPES[type] as string);

// biome-ignore format: a table
const OPERATORS: Readonly<Record<string, string>> = {
  add: "+", plus: "+", sub: "-", minus: "-", mul: "*", times: "*", div: "/", rem: "%", and: "&", or: "|", xor: "^",
  eq: "==", ne: "!=", lt: "<", le: "<=",
};

const FUNCTIONS: Readonly<Record<string, string>> = {
  clz: "countLeadingZeros",
  popcount: "countOneBits",
  rint: "round",
  mad: "fma",
};

/**
 * WGSL's compilers rearrange float arithmetic, and take `x * 0` for 0. They can't see through this, since `zero` is known
 * only at run time.
 */
export const pinned = (float: string): string => `bitcast<f32>(bitcast<u32>(${float}) ^ zero)`;

function literal(value: Value): string {
  const [known, type] = [Number(value.known), wgslType(value.type)];
  if (type === "bool") return String(known !== 0);
  if (type !== "f32") return `${type}(${known})`;
  const isNormal = Math.abs(known) >= 2 ** -126 && Number.isFinite(known);
  return isNormal ? `${known.toExponential()}f` : `bitcast<f32>(0x${constantBits(value, known).toString(16)}u ^ zero)`;
}

function logic(op: string, x: string, y: string): string {
  const forms: Record<string, string> = {
    not: `!${x}`,
    xor: `${x} != ${y}`,
    lt: `!${x} & ${y}`,
    le: `!${x} | ${y}`,
    min: `${x} & ${y}`,
    max: `${x} | ${y}`,
  };
  return forms[op] ?? `${x} ${OPERATORS[op]} ${y}`;
}

/** For a value that depends on nothing but its operands. */
export function printOperation(value: Value, operands: readonly string[]): string {
  const { instruction, args, type, lanes } = value;
  const { op } = instruction;
  const [x, y, z] = operands;
  switch (op) {
    case "const":
      return lanes > 1 ? `${wgslType(type, lanes)}(${literal(value)})` : literal(value);
    case "cast":
    case "splat":
    case "pack":
      return `${wgslType(type, lanes)}(${operands.join(", ")})`;
    case "bitcast":
      return `bitcast<${wgslType(type)}>(${x})`;
    case "shuffle":
      return `${x}[${instruction.picks[0]}]`;
    case "select":
      return `select(${z}, ${y}, ${x})`;
    case "shl":
      return `${x} << u32(${y})`;
    case "shr":
      return `${x} >> u32(${y})`;
    case "native":
      return `${instruction.callee.name}(${operands.join(", ")})`;
    case "call":
      return `${instruction.subroutine.name}_(${operands.join(", ")})`;
    default:
      if (args[0].type === "bool") return logic(op, x, y);
      if (op === "neg") return `0 - ${x}`;
      if (op === "not") return `~${x}`;
      // An infinity minus itself is not 0.
      if (op === "sub" && type === "float32" && x === y) return `${x} - ${pinned(y)}`;
      return op in OPERATORS ? `${x} ${OPERATORS[op]} ${y}` : `${FUNCTIONS[op] ?? op}(${operands.join(", ")})`;
  }
}
