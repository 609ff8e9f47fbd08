// The one cost model. Its unit is an addition, and it is rough: it only has to rank choices, such as whether to compute
// a value twice, run items in vector lanes, or wake another thread.
import { type Body, isMathsOp, walk } from "./kernel.js";

export const COST = {
  /** A division, a remainder or a square root. */
  division: 8,
  /** `exp`, `sin` and the like, and a function in OpenCL C, whose work is unknown. */
  maths: 24,
  /** A loop whose length is unknown, besides one turn of its body. */
  loop: 200,
} as const;

export function costOfOp(op: string): number {
  if (isMathsOp(op) || op === "native") return COST.maths;
  return op === "div" || op === "rem" || op === "sqrt" ? COST.division : 1;
}

/** Counts both sides of every branch. Constants and parameters are free. */
export function costOfBody(body: Body): number {
  let cost = 0;
  walk(body, (s) => {
    if (s.kind === "loop") cost += COST.loop;
    else if (s.kind === "value" && s.args.length > 0) cost += costOfOp(s.instruction.op);
  });
  return cost;
}
