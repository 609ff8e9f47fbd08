// Replaces every float64 with its bits in a uint64, and its operations with those of soft-float.ts.
import { integerRange, is64BitInteger, isSigned } from "../../core/dtype.js";
import type { Builder } from "../builder.js";
import type { ScalarType } from "../kernel.js";
import { constantBits } from "../maths/floats.js";
import type { Value } from "../value.js";
import * as soft from "./soft-float.js";
import { call, Legaliser, passOf } from "./subroutines.js";

const ARITHMETIC = { add: soft.add, mul: soft.mul, div: soft.div, sqrt: soft.sqrt };

const apply = (b: Builder, op: keyof typeof ARITHMETIC, ...args: Value[]): Value =>
  call(b, `soft_${op}`, ARITHMETIC[op], args);

function compare(op: "eq" | "lt" | "le", x: Value, y: Value): Value {
  const isUnordered = soft.isNotANumber(x).or(soft.isNotANumber(y));
  return soft.orderOf(x)[op](soft.orderOf(y)).and(isUnordered.not());
}

/** The bits of `x` as a float64. */
export function widen(b: Builder, x: Value): Value {
  if (x.type === "float32") return call(b, "soft_from", soft.fromFloat32, [x]);
  const integer = x.cast(isSigned(x.type) ? "int64" : "uint64");
  return call(b, "soft_from", (_, n) => soft.fromInteger(n, "float64"), [integer]);
}

/** Converts the float64 whose bits are given. */
export function narrow(b: Builder, bits: Value, type: ScalarType): Value {
  if (type === "float32") return call(b, "soft_to_float32", soft.toFloat32, [bits]);
  const through = type === "uint64" ? type : "int64";
  const whole = call(b, `soft_to_${through}`, (_, x) => soft.toInteger(x, through), [bits]);
  const [least, greatest] = integerRange(type);
  return is64BitInteger(type) ? whole : whole.max(least).min(greatest).cast(type);
}

class Float64Emulator extends Legaliser {
  protected override typeOf(old: ScalarType): ScalarType {
    return old === "float64" ? "uint64" : old;
  }

  protected override value(old: Value, args: readonly Value[]): Value {
    const { b } = this;
    const { instruction, type, lanes } = old;
    const { op } = instruction;
    const [x, y, z] = args;
    if (op === "bitcast") return x.bitcast(this.typeOf(type));
    if (op === "const" && type === "float64")
      return b.constant("uint64", constantBits(old, Number(instruction.value)), lanes);
    if (op === "cast" && type === "float64") return widen(b, x);
    if (old.args[0]?.type !== "float64") return super.value(old, args);
    switch (op) {
      case "add":
      case "mul":
      case "div":
      case "sqrt":
        return apply(b, op, ...args);
      case "sub":
        return apply(b, "add", x, y.xor(soft.SIGN));
      case "mad":
        return apply(b, "add", apply(b, "mul", x, y), z);
      case "neg":
        return x.xor(soft.SIGN);
      case "abs":
        return soft.magnitudeOf(x);
      case "eq":
      case "lt":
      case "le":
        return compare(op, x, y);
      case "ne":
        return x === y ? soft.isNotANumber(x) : compare("eq", x, y).not();
      case "min":
        return compare("lt", y, x).select(y, x);
      case "max":
        return compare("lt", x, y).select(y, x);
      case "floor":
      case "ceil":
      case "trunc":
      case "rint":
        return call(b, `soft_${op}`, (_, bits) => soft.toWhole(bits, op), args);
      case "cast":
        return narrow(b, x, type);
      default:
        return super.value(old, args);
    }
  }
}

/** Maths functions of float64 must have become calls by now. */
export const emulateFloat64 = passOf(Float64Emulator);
