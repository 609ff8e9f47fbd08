// Turns `exp` and the like into calls of our own formulas.
import { isMathsOp, type Kernel, type ScalarType } from "../kernel.js";
import { buildMaths } from "../maths/expand.js";
import { Rewriter } from "../passes/rewrite.js";
import type { Value } from "../value.js";
import { call } from "./subroutines.js";

class MathsCaller extends Rewriter {
  readonly #types: readonly ScalarType[];

  constructor(kernel: Kernel, types: readonly ScalarType[]) {
    super(kernel);
    this.#types = types;
  }

  protected override value(old: Value, args: readonly Value[]): Value {
    const { op } = old.instruction;
    if (!isMathsOp(op) || !this.#types.includes(old.type)) return super.value(old, args);
    return call(this.b, op, (b, ...operands) => buildMaths(b, op, operands), args);
  }
}

export const callMaths = (kernel: Kernel, types: readonly ScalarType[] = ["float32", "float64"]): Kernel =>
  new MathsCaller(kernel, types).run();
