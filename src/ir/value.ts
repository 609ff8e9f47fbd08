// A value of the IR. Its methods add operations to the kernel being built, so that formulas read left to right.
import { bytesOf, isFloat, isSigned, unsignedOfBytes } from "../core/dtype.js";
import { range } from "../core/shape.js";
import type { Instruction, MathsOp, Primitive, ScalarType, Statement } from "./kernel.js";

/** A number takes the type of the value that it meets, and a scalar spreads over the lanes of a vector. */
export type Operand = Value | number | bigint;

/** A body under construction. */
export interface Scope {
  readonly statements: Statement[];
  readonly depth: number;
  /** The outermost scope to which work may move from here: it never leaves a branch that guards it. */
  readonly guard: number;
  open: boolean;
}

export interface Emitter {
  constant(type: ScalarType, value: number | bigint, lanes?: number): Value;
  /** Applies a lane-wise operation. Its type is that of its operands, or bool for a comparison. */
  apply(op: Primitive, ...operands: Operand[]): Value;
  emit(instruction: Instruction, type: ScalarType, lanes: number, args: readonly Value[]): Value;
}

export class Value {
  readonly kind = "value";
  readonly emitter: Emitter;
  readonly scope: Scope;
  readonly id: number;
  readonly instruction: Instruction;
  readonly type: ScalarType;
  /** 1, 2, 4, 8 or 16. */
  readonly lanes: number;
  readonly args: readonly Value[];

  constructor(
    emitter: Emitter,
    scope: Scope,
    id: number,
    instruction: Instruction,
    type: ScalarType,
    lanes: number,
    args: readonly Value[],
  ) {
    this.emitter = emitter;
    this.scope = scope;
    this.id = id;
    this.instruction = instruction;
    this.type = type;
    this.lanes = lanes;
    this.args = args;
  }

  /** The value of every lane, if it is known at compile time. */
  get known(): number | bigint | undefined {
    return this.instruction.op === "const" ? this.instruction.value : undefined;
  }

  /** A constant of this value's type. */
  like(value: number | bigint): Value {
    return this.emitter.constant(this.type, value);
  }

  add(y: Operand): Value {
    return this.emitter.apply("add", this, y);
  }
  sub(y: Operand): Value {
    return this.emitter.apply("sub", this, y);
  }
  mul(y: Operand): Value {
    return this.emitter.apply("mul", this, y);
  }
  div(y: Operand): Value {
    return this.emitter.apply("div", this, y);
  }
  rem(y: Operand): Value {
    return this.emitter.apply("rem", this, y);
  }
  plus(y: Operand): Value {
    return this.emitter.apply("plus", this, y);
  }
  minus(y: Operand): Value {
    return this.emitter.apply("minus", this, y);
  }
  times(y: Operand): Value {
    return this.emitter.apply("times", this, y);
  }
  min(y: Operand): Value {
    return this.emitter.apply("min", this, y);
  }
  max(y: Operand): Value {
    return this.emitter.apply("max", this, y);
  }
  mad(y: Operand, z: Operand): Value {
    return this.emitter.apply("mad", this, y, z);
  }
  and(y: Operand): Value {
    return this.emitter.apply("and", this, y);
  }
  or(y: Operand): Value {
    return this.emitter.apply("or", this, y);
  }
  xor(y: Operand): Value {
    return this.emitter.apply("xor", this, y);
  }
  shl(y: Operand): Value {
    return this.emitter.apply("shl", this, y);
  }
  shr(y: Operand): Value {
    return this.emitter.apply("shr", this, y);
  }
  mulhi(y: Operand): Value {
    return this.emitter.apply("mulhi", this, y);
  }
  eq(y: Operand): Value {
    return this.emitter.apply("eq", this, y);
  }
  ne(y: Operand): Value {
    return this.emitter.apply("ne", this, y);
  }
  lt(y: Operand): Value {
    return this.emitter.apply("lt", this, y);
  }
  le(y: Operand): Value {
    return this.emitter.apply("le", this, y);
  }
  gt(y: Operand): Value {
    return this.emitter.apply("lt", y, this);
  }
  ge(y: Operand): Value {
    return this.emitter.apply("le", y, this);
  }
  not(): Value {
    return this.emitter.apply("not", this);
  }
  neg(): Value {
    return this.emitter.apply("neg", this);
  }
  abs(): Value {
    return this.emitter.apply("abs", this);
  }
  sqrt(): Value {
    return this.emitter.apply("sqrt", this);
  }
  floor(): Value {
    return this.emitter.apply("floor", this);
  }
  ceil(): Value {
    return this.emitter.apply("ceil", this);
  }
  trunc(): Value {
    return this.emitter.apply("trunc", this);
  }
  rint(): Value {
    return this.emitter.apply("rint", this);
  }
  clz(): Value {
    return this.emitter.apply("clz", this);
  }
  popcount(): Value {
    return this.emitter.apply("popcount", this);
  }
  maths(op: MathsOp, ...others: Operand[]): Value {
    return this.emitter.apply(op, this, ...others);
  }

  /** On a bool: `this ? whenTrue : whenFalse`. At least one of the two must be a value. */
  select(whenTrue: Operand, whenFalse: Operand): Value {
    return this.emitter.apply("select", this, whenTrue, whenFalse);
  }

  isNaN(): Value {
    return isFloat(this.type) ? this.ne(this) : this.emitter.constant("bool", 0);
  }

  isFinite(): Value {
    return isFloat(this.type) ? this.abs().lt(Infinity) : this.emitter.constant("bool", 1);
  }

  /** Whether the sign is set, which it is for -0. */
  signBit(): Value {
    if (isFloat(this.type)) return this.bitcast(this.type === "float32" ? "int32" : "int64").lt(0);
    return isSigned(this.type) ? this.lt(0) : this.emitter.constant("bool", 0);
  }

  /** This float's magnitude with the sign of `y`. */
  copySign(y: Value): Value {
    const bits = unsignedOfBytes(bytesOf(this.type));
    const sign = y.bitcast(bits).and(1n << BigInt(8 * bytesOf(bits) - 1));
    return this.abs().bitcast(bits).or(sign).bitcast(this.type);
  }

  cast(type: ScalarType): Value {
    if (type === this.type) return this;
    if (type === "bool") return this.ne(0);
    if (this.instruction.op === "splat") return this.args[0].cast(type).splat(this.lanes);
    return this.emitter.emit({ op: "cast" }, type, this.lanes, [this]);
  }

  bitcast(type: ScalarType): Value {
    if (type === this.type) return this;
    return this.emitter.emit({ op: "bitcast" }, type, (this.lanes * bytesOf(this.type)) / bytesOf(type), [this]);
  }

  /** This value with `lanes` lanes: a scalar is repeated, and a vector of that many stays. */
  splat(lanes: number): Value {
    if (lanes === this.lanes) return this;
    if (this.lanes !== 1) throw new TypeError(`IR: ${this.lanes} lanes meet ${lanes}`);
    return this.emitter.emit({ op: "splat" }, this.type, lanes, [this]);
  }

  /** Picks lanes from this value followed by `others`. */
  shuffle(picks: readonly number[], ...others: Value[]): Value {
    return this.emitter.emit({ op: "shuffle", picks }, this.type, picks.length, [this, ...others]);
  }

  /** One lane. Every lane of a scalar is that scalar. */
  lane(lane: number): Value {
    return this.lanes === 1 ? this : this.shuffle([lane]);
  }

  anyLane(): Value {
    return this.lanes === 1 ? this : this.emitter.emit({ op: "anyLane" }, "bool", 1, [this]);
  }
}

export const lanesOf = (vector: Value): Value[] => range(vector.lanes).map((lane) => vector.lane(lane));
export const allOf = (conditions: readonly Value[]): Value => conditions.reduce((x, y) => x.and(y));
export const anyOf = (conditions: readonly Value[]): Value => conditions.reduce((x, y) => x.or(y));
