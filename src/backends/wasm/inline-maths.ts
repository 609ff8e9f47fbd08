// Decides which maths functions a kernel has inline. The printer makes calls of the rest.

import type { Builder } from "../../ir/builder.js";
import { isMathsOp, type Kernel, type MathsOp, walk } from "../../ir/kernel.js";
import { expandMaths } from "../../ir/maths/expand.js";
import type { Value } from "../../ir/value.js";
import { formOf, partCountOf } from "./lanes.js";

/** How many times longer than most these are. */
const LENGTHS: Partial<Record<MathsOp, number>> = { pow: 3, tgamma: 8, lgamma: 8 };
/** How many registers' worth of ordinary functions one kernel may have inline. Past that, compiling costs too much. */
const INLINE_PARTS = 64;
/** From this many registers, one function alone has enough independent work to fill the processor. */
const SATURATING_PARTS = 4;

const partsOf = ({ type, lanes }: Value): number => partCountOf(formOf(type, lanes));

/**
 * Node 20 orders a basic block by its results. It runs a function on one register after another if they go different
 * ways, which stalls, and runs several functions at once if they can, which spills. A trip through memory, across a
 * branch that is never taken, makes it run one function on all its registers in step.
 */
function finishHere(b: Builder, result: Value): Value {
  if (partsOf(result) < SATURATING_PARTS) return result;
  const passage = b.scratch("private", result.type, result.lanes);
  b.store(passage, 0, result);
  b.if(b.groupCount().eq(0), () => b.store(passage, 0, 0));
  return b.load(passage, 0, { lanes: result.lanes });
}

export function inlineMaths(kernel: Kernel): Kernel {
  const uses: Value[] = [];
  walk(kernel.body, (s) => s.kind === "value" && isMathsOp(s.instruction.op) && uses.push(s));
  // Beside vectors, scalars are the tails of loops, and hardly run.
  const chosen = uses.some(({ lanes }) => lanes > 1) ? uses.filter(({ lanes }) => lanes > 1) : uses;
  const length = chosen.reduce((sum, use) => sum + partsOf(use) * (LENGTHS[use.instruction.op as MathsOp] ?? 1), 0);
  if (length === 0 || length > INLINE_PARTS) return kernel;
  return expandMaths(kernel, { which: (use) => chosen.includes(use), after: finishHere });
}
