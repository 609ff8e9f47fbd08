// LEGACY
export type { Operand } from "./operands.js";
