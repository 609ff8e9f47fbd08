// IEEE results from a device whose quotients and roots may be a few ulp off, and whose compiler assumes that there is no
// NaN. Integers correct the first, and tests of bits stand in for the second. Subnormals may still count as 0.
import { bytesOf, integerRange, is64BitInteger } from "../../core/dtype.js";
import type { Builder } from "../builder.js";
import type { ScalarType } from "../kernel.js";
import type { Value } from "../value.js";
import { narrow, widen } from "./float64.js";
import { fromInteger } from "./soft-float.js";
import { call, Legaliser, passOf } from "./subroutines.js";

const SIGN = 1 << 31;
const INFINITY = 0x7f800000;
const NAN = 0x7fc00000;

const bitsOf = (x: Value): Value => x.bitcast("int32");
const float = (x: Value): Value => x.cast("float32");
const fieldOf = (x: Value): Value => bitsOf(x).shr(23).and(0xff);
const significandOf = (x: Value): Value =>
  bitsOf(x)
    .and(0x7fffff)
    .or(1 << 23);

const isNotANumber = (x: Value): Value =>
  x.known === undefined ? bitsOf(x).and(~SIGN).gt(INFINITY) : x.emitter.constant("bool", Number(Number.isNaN(x.known)));

const compare = (op: "eq" | "lt" | "le", x: Value, y: Value): Value =>
  x[op](y).and(isNotANumber(x).or(isNotANumber(y)).not());

/** The device's own quotient of the significands is a guess, which the exact remainder corrects. */
function divide(_: Builder, x: Value, y: Value): Value {
  const [above, below] = [significandOf(x), significandOf(y)];
  const isLess = above.lt(below).cast("int32");
  const dividend = above.shl(isLess);
  const remainderOf = (quotient: Value): Value => dividend.shl(23).sub(quotient.mul(below));
  const inverse = float(below).like(1).div(float(below));
  const guess = float(dividend)
    .mul(inverse)
    .mul(2 ** 23)
    .cast("int32");
  const near = guess.add(float(remainderOf(guess)).mul(inverse).rint().cast("int32"));
  const twice = remainderOf(near).shl(1);
  const quotient = near.add(twice.gt(below).cast("int32")).sub(twice.neg().gt(below).cast("int32"));
  const field = fieldOf(x).sub(fieldOf(y)).add(126).sub(isLess);
  const [isHuge, isTiny] = [fieldOf(x).eq(0xff).or(fieldOf(y).eq(0)), fieldOf(x).eq(0).or(fieldOf(y).eq(0xff))];
  const finite = field
    .lt(0)
    .or(isTiny)
    .select(0, field.ge(254).select(INFINITY, field.shl(23).add(quotient)));
  const isUndefined = isHuge.and(isTiny).or(isNotANumber(x)).or(isNotANumber(y));
  const magnitude = isUndefined.select(NAN, isHuge.select(INFINITY, finite));
  return magnitude.or(bitsOf(x).xor(bitsOf(y)).and(SIGN)).bitcast("float32");
}

function squareRoot(_: Builder, x: Value): Value {
  const field = fieldOf(x);
  const square = significandOf(x).shl(field.not().and(1));
  const remainderOf = (root: Value): Value => square.shl(23).sub(root.mul(root));
  const rough = float(square)
    .mul(2 ** 23)
    .sqrt();
  const guess = rough.cast("int32");
  const near = guess.add(float(remainderOf(guess)).div(rough).mul(0.5).rint().cast("int32"));
  const remainder = remainderOf(near);
  const root = near.add(remainder.gt(near).cast("int32")).sub(remainder.neg().ge(near).cast("int32"));
  const usual = field.eq(0xff).select(bitsOf(x), field.add(125).shr(1).shl(23).add(root));
  return field.eq(0).select(bitsOf(x).and(SIGN), bitsOf(x).lt(0).select(NAN, usual)).bitcast("float32");
}

/** The device's own conversion is trusted only within the type's range. */
function toInteger(b: Builder, x: Value, type: ScalarType): Value {
  if (is64BitInteger(type)) return narrow(b, widen(b, x), type);
  const [least, greatest] = integerRange(type);
  const within = x.cast(bytesOf(type) === 4 ? type : "int32");
  const clamped = x.ge(Number(greatest + 1n)).select(greatest, x.le(Number(least)).select(least, within));
  return isNotANumber(x).select(0, clamped).cast(type);
}

const fromWideInteger = (_: Builder, x: Value): Value => fromInteger(x, "float32").cast("uint32").bitcast("float32");

/** Some devices round twice from 2^31 up. Halving keeps the last bit, which is all that rounding needs of it. */
function fromUnsigned(x: Value): Value {
  const half = x.shr(1).or(x.and(1));
  return bitsOf(x)
    .lt(0)
    .select(float(bitsOf(half)).mul(2), float(bitsOf(x)));
}

const isPowerOfTwo = ({ known }: Value): boolean => {
  const exponent = Math.log2(Math.abs(Number(known)));
  return Number.isInteger(exponent) && Math.abs(exponent) <= 126;
};

class Float32Tightener extends Legaliser {
  protected override value(old: Value, args: readonly Value[]): Value {
    const { b } = this;
    const { op } = old.instruction;
    const [x, y] = args;
    if (op === "cast" && old.type === "float32" && is64BitInteger(x.type))
      return call(b, "round", fromWideInteger, args);
    if (op === "cast" && old.type === "float32" && x.type === "uint32") return fromUnsigned(x);
    if (x?.type !== "float32") return super.value(old, args);
    switch (op) {
      case "div":
        return isPowerOfTwo(y) ? x.mul(1 / Number(y.known)) : call(b, "divide", divide, args);
      case "sqrt":
        return call(b, "root", squareRoot, args);
      case "neg":
        return bitsOf(x).xor(SIGN).bitcast("float32");
      case "abs":
        return bitsOf(x).and(~SIGN).bitcast("float32");
      case "eq":
      case "lt":
      case "le":
        return compare(op, x, y);
      case "ne":
        return x === y ? isNotANumber(x) : compare("eq", x, y).not();
      case "min":
        return compare("lt", y, x).select(y, x);
      case "max":
        return compare("lt", x, y).select(y, x);
      case "cast":
        return toInteger(b, x, old.type);
      default:
        return super.value(old, args);
    }
  }
}

export const tightenFloat32 = passOf(Float32Tightener);
