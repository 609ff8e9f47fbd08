// One IR value as an OpenCL C expression over the names of earlier values.
import { bytesOf, isFloat, isSigned, signedOfBytes, unsignedOfBytes } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import type { AtomicUpdate, Memory, ScalarType } from "../../ir/kernel.js";
import type { Value } from "../../ir/value.js";
import { cLiteral, cType } from "./c-types.js";
import { calleeOf } from "./callees.js";
import type { Dialect } from "./dialect.js";

const OPERATORS: Readonly<Record<string, string>> = {
  add: "+",
  plus: "+",
  sub: "-",
  minus: "-",
  mul: "*",
  times: "*",
  div: "/",
  rem: "%",
  and: "&",
  or: "|",
  xor: "^",
  shl: "<<",
  shr: ">>",
  eq: "==",
  ne: "!=",
  lt: "<",
  le: "<=",
};

const ATOMIC_NAMES: Partial<Record<AtomicUpdate, string>> = { exchange: "xchg", compareExchange: "cmpxchg" };

/** A vector of bools in a variable, or one with no comparison behind it, is a mask of this type. */
export const USUAL_MASK = "int32";

export const lanePick = (vector: string, lane: number): string => `${vector}.s${lane.toString(16)}`;

export class ValuePrinter {
  readonly #dialect: Dialect;
  readonly #names = new Map<Value, string>();
  /** A vector of bools is a mask, all ones or all zeros in each lane, as wide as what was compared. */
  readonly #masks = new Map<Value, ScalarType>();

  constructor(dialect: Dialect) {
    this.#dialect = dialect;
  }

  name(value: Value): string {
    return this.#names.get(value) as string;
  }

  /** A value as an operand. A vector of bools is brought to the width of `mask`. */
  operand(value: Value, mask: ScalarType): string {
    const own = this.#masks.get(value);
    return own && own !== mask ? `convert_${cType(mask, value.lanes)}(${this.name(value)})` : this.name(value);
  }

  /** The line that defines a value, unless the value is short enough to stand wherever it is used. */
  define(value: Value): string | undefined {
    const { instruction } = value;
    if (instruction.op === "parameter") this.#names.set(value, instruction.parameter.name);
    else if (instruction.op === "const" && value.lanes === 1) {
      const literal = cLiteral(value.type, instruction.value);
      this.#names.set(value, /^[\w.]+$/.test(literal) ? literal : `(${literal})`);
    } else {
      const type = value.type === "bool" && value.lanes > 1 ? this.#maskFor(value) : value.type;
      if (type !== value.type) this.#masks.set(value, type);
      this.#names.set(value, `v${this.#names.size}`);
      return `${cType(type, value.lanes)} ${this.name(value)} = ${this.#expression(value, type)};`;
    }
    return undefined;
  }

  #maskFor({ instruction, args }: Value): ScalarType {
    if (instruction.op === "get") return USUAL_MASK;
    const compared = args.find((arg) => arg.type !== "bool");
    if (compared) return signedOfBytes(bytesOf(compared.type));
    const computed = args.find((arg) => arg.args.length > 0 && arg.instruction.op !== "splat");
    return (computed && this.#masks.get(computed)) ?? USUAL_MASK;
  }

  /** `type` is the value's own, or its mask's. */
  #expression(value: Value, type: ScalarType): string {
    const { instruction, args, lanes } = value;
    const vector = cType(type, lanes);
    const isMask = type !== value.type;
    const operands = args.map((arg) => (isMask ? this.operand(arg, type) : this.name(arg)));
    const [x, y, z] = operands;
    const callee = calleeOf(value, this.#dialect);
    if (callee) {
      const given = instruction.op === "atomic" ? [`${pointerTo(instruction.memory, x)}`, y] : operands;
      return `${callee.name}(${given.join(", ")})`;
    }
    switch (instruction.op) {
      case "const":
        return `(${vector})(${isMask ? cLiteral(type, -Number(instruction.value)) : cLiteral(type, instruction.value)})`;
      case "localId":
        return `get_local_id(${instruction.dimension})`;
      case "groupId":
        return `get_group_id(${instruction.dimension})`;
      case "groupCount":
        return `get_num_groups(${instruction.dimension})`;
      case "address":
        return `(long)(uintptr_t)${instruction.memory.name}`;
      case "call":
        return `${instruction.subroutine.name}_(${operands.join(", ")})`;
      case "stopRequested":
        return "*stop != 0";
      case "get":
        return `r${instruction.variable.id}`;
      case "load":
        if (instruction.volatile)
          return `((volatile __${instruction.memory.space} ${vector} *)${instruction.memory.name})[${x}]`;
        return printLoad(instruction.memory, x, args[0].lanes > 1, lanes, instruction.aligned);
      case "atomic":
        return printAtomic(instruction.update, instruction.memory, x, y, z);
      case "splat":
      case "pack":
        return `(${vector})(${operands.map((scalar) => (isMask ? `(${cType(type)})-${scalar}` : scalar)).join(", ")})`;
      case "shuffle": {
        const all = args.flatMap((arg, position) =>
          arg.lanes > 1 ? range(arg.lanes).map((lane) => lanePick(operands[position], lane)) : operands[position],
        );
        const picked = instruction.picks.map((pick) => all[pick]).join(", ");
        return lanes > 1 ? `(${vector})(${picked})` : picked;
      }
      case "anyLane":
        return `any(${x})`;
      case "select":
        // Oclgrind misreads a mask that was spread from one bool.
        if (args[0].instruction.op === "splat") return `${this.name(args[0].args[0])} ? ${y} : ${z}`;
        return `${this.operand(args[0], signedOfBytes(bytesOf(type)))} ? ${y} : ${z}`;
      case "cast":
        return this.#cast(args[0], type);
      case "bitcast":
        return `as_${vector}(${x})`;
      default:
        if (args[0].type === "bool") return printLogic(instruction.op, lanes, x, y);
        return isFloat(args[0].type)
          ? this.#float(instruction.op, args[0], operands)
          : printInteger(instruction.op, args[0], x, y);
    }
  }

  #cast(from: Value, to: ScalarType): string {
    const [x, target] = [this.name(from), cType(to, from.lanes)];
    if (from.type === "bool") return from.lanes > 1 ? `convert_${target}(-${x})` : x;
    if (!isFloat(from.type) || isFloat(to)) return `convert_${target}(${x})`;
    // Drivers disagree on what NaN saturates to.
    return `convert_${target}_sat(${x} == ${x} ? ${x} : (${cType(from.type, from.lanes)})(0))`;
  }

  #float(op: string, { type, lanes }: Value, operands: readonly string[]): string {
    const [x, y, z] = operands;
    if ((op === "div" || op === "sqrt") && type === "float32" && !this.#dialect.exactDivision) {
      if (!this.#dialect.float64) return op === "div" ? `EXACT_DIV(${x}, ${y})` : `EXACT_SQRT(${x})`;
      // A double has more than twice the digits, so rounding twice gives the right float.
      const [wideX, wideY] = operands.map((operand) => `convert_${cType("float64", lanes)}(${operand})`);
      return `convert_${cType(type, lanes)}(${op === "div" ? `${wideX} / ${wideY}` : `sqrt(${wideX})`})`;
    }
    if (op in OPERATORS) return `${x} ${OPERATORS[op]} ${y}`;
    if (op === "neg") return `-${x}`;
    if (op === "min") return `${y} < ${x} ? ${y} : ${x}`;
    if (op === "max") return `${x} < ${y} ? ${y} : ${x}`;
    if (op === "mad") return this.#dialect.fusedMultiplyAdd ? `fma(${x}, ${y}, ${z})` : `${x} * ${y} + ${z}`;
    return `${op === "abs" ? "fabs" : op}(${operands.join(", ")})`;
  }
}

/** One Newton step on the exact remainder, for devices with neither IEEE division nor doubles. */
export const EXACT_DIVISION_MACROS = `#define REFINED(r, step) (isnormal(r) && isfinite(step) ? (r) + (step) : (r))
#define EXACT_DIV(x, y) REFINED(x / y, fma(-(x / y), y, x) / y)
#define EXACT_SQRT(x) REFINED(sqrt(x), fma(-sqrt(x), sqrt(x), x) / (2.0f * sqrt(x)))`;

function printLogic(op: string, lanes: number, x: string, y: string): string {
  if (op === "not") return lanes > 1 ? `~${x}` : `!${x}`;
  // In a mask, true is -1, so the order is reversed.
  if (lanes > 1 && (op === "lt" || op === "le")) return `${y} ${OPERATORS[op]} ${x}`;
  return `${x} ${OPERATORS[op === "min" ? "and" : op === "max" ? "or" : op]} ${y}`;
}

function printInteger(op: string, { type, lanes }: Value, x: string, y: string): string {
  const own = cType(type, lanes);
  // Signed overflow is undefined in C, and narrow scalars are promoted to int, so what may wrap is done unsigned.
  const unsigned = (operand: string): string => {
    if (lanes === 1) return `(${bytesOf(type) === 8 ? "ulong" : "uint"})${operand}`;
    return isSigned(type) ? `as_${cType(unsignedOfBytes(bytesOf(type)), lanes)}(${operand})` : operand;
  };
  const back = (result: string): string => (lanes > 1 && isSigned(type) ? `as_${own}(${result})` : result);
  switch (op) {
    case "add":
    case "sub":
    case "mul":
    case "shl":
      return back(`${unsigned(x)} ${OPERATORS[op]} ${unsigned(y)}`);
    case "neg":
      return back(`-${unsigned(x)}`);
    case "abs":
      return `${x} < (${own})(0) ? ${back(`-${unsigned(x)}`)} : ${x}`;
    case "not":
      return `~${x}`;
    case "mulhi":
      if (lanes === 1) return `mul_hi(${x}, ${y})`;
      // PoCL's vector mul_hi multiplies in four pieces, where the processor needs one.
      return `convert_${own}(convert_ulong${lanes}(${x}) * convert_ulong${lanes}(${y}) >> 32)`;
    case "min":
    case "max":
      return `${op}(${x}, ${y})`;
    default:
      return op in OPERATORS ? `${x} ${OPERATORS[op]} ${y}` : `${op}(${x})`;
  }
}

export const pointerTo = ({ name, type, isAnywhere }: Memory, index: string): string =>
  isAnywhere ? `(__global ${cType(type)} *)(uintptr_t)${index}` : `${name} + ${index}`;

export const elementAt = (memory: Memory, index: string): string =>
  memory.isAnywhere ? `*${pointerTo(memory, index)}` : `${memory.name}[${index}]`;

/** The elements from `index` on, as one vector in memory. */
export const vectorAt = (memory: Memory, index: string, lanes: number): string =>
  `*(${memory.writable ? "" : "const "}__${memory.space} ${cType(memory.type, lanes)} *)(${pointerTo(memory, index)})`;

function printLoad(memory: Memory, index: string, gathers: boolean, lanes: number, aligned: boolean): string {
  if (lanes === 1) return `${elementAt(memory, index)}`;
  if (!gathers) return aligned ? vectorAt(memory, index, lanes) : `vload${lanes}(0, ${pointerTo(memory, index)})`;
  const elements = range(lanes).map((lane) => `${memory.name}[${lanePick(index, lane)}]`);
  return `(${cType(memory.type, lanes)})(${elements.join(", ")})`;
}

function printAtomic(update: AtomicUpdate, memory: Memory, index: string, value: string, expected?: string): string {
  const bits = cType(isFloat(memory.type) ? unsignedOfBytes(bytesOf(memory.type)) : memory.type);
  const name = `${bytesOf(memory.type) === 8 ? "atom" : "atomic"}_${ATOMIC_NAMES[update] ?? update}`;
  const operands = (expected === undefined ? [value] : [expected, value]).map((operand) => `as_${bits}(${operand})`);
  const pointer = `(volatile __${memory.space} ${bits} *)(${pointerTo(memory, index)})`;
  return `as_${cType(memory.type)}(${name}(${pointer}, ${operands.join(", ")}))`;
}
