// Every maths function as plain IR, for devices whose own are missing or slow. docs/accuracy.md has their errors.
import type { Builder } from "../builder.js";
import { isMathsOp, type Kernel, type MathsOp } from "../kernel.js";
import { Rewriter } from "../passes/rewrite.js";
import type { Value } from "../value.js";
import { cosh, exp, exp2, expm1, sinh, tanh } from "./exponential.js";
import { unless } from "./floats.js";
import { acosh, asinh, atanh, log, log1p, log2, log10 } from "./logarithm.js";
import { cbrt, fmod, hypot, pow } from "./powers.js";
import { erf, erfc, lgamma, tgamma } from "./special.js";
import { acos, asin, atan, atan2, cos, isHugeAngle, OF_MODEST_ANGLE, sin, tan } from "./trigonometric.js";

const STRAIGHT = { exp, exp2, expm1, sinh, cosh, tanh, asin, acos, atan, atan2, hypot, erfc };
/** These need the builder, for loops or for the branches around rare arguments. */
const BRANCHING = { log, log2, log10, log1p, asinh, acosh, atanh, sin, cos, tan, pow, cbrt, fmod, erf, tgamma, lgamma };

const isStraight = (op: string): op is keyof typeof STRAIGHT => op in STRAIGHT;

export const arityOf = (op: MathsOp): number => (isStraight(op) ? STRAIGHT[op].length : BRANCHING[op].length - 1);

/** A lane's result depends on no other lane, and not on how many there are. */
export function buildMaths(b: Builder, op: MathsOp, [x, y]: readonly Value[]): Value {
  return isStraight(op) ? STRAIGHT[op](x, y) : BRANCHING[op](b, x, y);
}

export interface Expansion {
  /** Picks the uses to replace. By default, all are. */
  readonly which?: (use: Value) => boolean;
  /** Takes the result of each formula, and gives the value to go on with. */
  readonly after?: (b: Builder, result: Value) => Value;
}

class Expander extends Rewriter {
  readonly #expansion: Expansion;

  constructor(kernel: Kernel, expansion: Expansion) {
    super(kernel);
    this.#expansion = expansion;
  }

  protected override value(old: Value, args: readonly Value[]): Value {
    const { b } = this;
    const { op } = old.instruction;
    const { which, after } = this.#expansion;
    if (!isMathsOp(op) || which?.(old) === false) return super.value(old, args);
    const isCircular = op === "sin" || op === "cos" || op === "tan";
    const formula = isCircular ? OF_MODEST_ANGLE[op](args[0]) : buildMaths(b, op, args);
    const result = after?.(b, formula) ?? formula;
    return isCircular ? unless(b, isHugeAngle(args[0]), [result], () => [super.value(old, args)])[0] : result;
  }
}

/** Replaces maths functions with their formulas. Huge angles still call the function, since theirs is long. */
export function expandMaths(kernel: Kernel, expansion: Expansion = {}): Kernel {
  return new Expander(kernel, expansion).run();
}
