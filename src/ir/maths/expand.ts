// Every maths function as plain IR, for devices whose own are missing or slow. docs/accuracy.md has their errors.
import type { Builder } from "../builder.js";
import type { Kernel, MathsOp } from "../kernel.js";
import { Rewriter } from "../rewrite.js";
import type { Value } from "../value.js";
import { cosh, exp, exp2, expm1, sinh, tanh } from "./exponential.js";
import { acosh, asinh, atanh, log, log1p, log2, log10 } from "./logarithm.js";
import { cbrt, fmod, hypot, pow } from "./powers.js";
import { erf, erfc, lgamma, tgamma } from "./special.js";
import { acos, asin, atan, atan2, cos, sin, tan } from "./trigonometric.js";

const STRAIGHT = { exp, exp2, expm1, sinh, cosh, tanh, asin, acos, atan, atan2, hypot, erfc };
/** These need the builder, for loops or for the branches around rare arguments. */
const BRANCHING = { log, log2, log10, log1p, asinh, acosh, atanh, sin, cos, tan, pow, cbrt, fmod, erf, tgamma, lgamma };

const isStraight = (op: string): op is keyof typeof STRAIGHT => op in STRAIGHT;

export const isMathsOp = (op: string): op is MathsOp => isStraight(op) || op in BRANCHING;

export const arityOf = (op: MathsOp): number => (isStraight(op) ? STRAIGHT[op].length : BRANCHING[op].length - 1);

/** A lane's result depends on no other lane, and not on how many there are. */
export function buildMaths(b: Builder, op: MathsOp, [x, y]: readonly Value[]): Value {
  return isStraight(op) ? STRAIGHT[op](x, y) : BRANCHING[op](b, x, y);
}

/** Replaces the uses of maths functions that `which` picks, by default all of them, with their formulas. */
export function expandMaths(kernel: Kernel, which: (use: Value) => boolean = () => true): Kernel {
  class Expander extends Rewriter {
    protected override value(old: Value, args: readonly Value[]): Value {
      const { op } = old.instruction;
      return isMathsOp(op) && which(old) ? buildMaths(this.b, op, args) : super.value(old, args);
    }
  }
  return new Expander(kernel).run();
}
