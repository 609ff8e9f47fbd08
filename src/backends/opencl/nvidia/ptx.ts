// Makes one instruction of NVIDIA's assembly language callable from the IR.
import type { NativeFunction } from "../../../ir/kernel.js";

const REGISTER_KINDS = { float: "f", uint: "r" };

/** The result and all operands are of `type`. */
export function ptxFunction(
  name: string,
  instruction: string,
  type: keyof typeof REGISTER_KINDS,
  operands: readonly string[],
): NativeFunction {
  const register = REGISTER_KINDS[type];
  const parameters = operands.map((operand) => `${type} ${operand}`).join(", ");
  const places = operands.map((_, k) => `%${k + 1}`).join(", ");
  const inputs = operands.map((operand) => `"${register}"(${operand})`).join(", ");
  return {
    name,
    pure: true,
    source: `${type} ${name}(${parameters}) {
  ${type} result;
  asm("${instruction} %0, ${places};" : "=${register}"(result) : ${inputs});
  return result;
}`,
  };
}
