// Attention and its gradients, which never hold more than a block of the scores. The params say whether it is causal.
// Queries, keys and values have the same leading axes, and a mask broadcasts against the scores.

import { type ArrayType, primitive } from "../graph/primitive.js";
import type { RoutinePlan } from "../graph/routine.js";
import type { Rule } from "../graph/rule.js";
import { planBackward, planForward } from "../routines/attention/passes.js";
import { TILE_SIDE } from "./matmul.js";

const typeOf = ({ shape, dtype }: ArrayType): ArrayType => ({ shape, dtype });

function routineOf(inputs: readonly ArrayType[], plan: (plan: RoutinePlan) => void): Rule {
  const uses = 2 * Math.ceil((inputs[1].shape.at(-2) as number) / TILE_SIDE);
  return { kind: "routine", name: "attention", readCounts: inputs.map(() => uses), plan };
}

/** Its inputs and results are those of `planForward`. */
export const attention = primitive<boolean>({
  name: "attention",
  kind: "routine",
  type: ([{ shape, dtype }, , values]) => ({ shape: [...shape.slice(0, -1), ...values.shape.slice(-1)], dtype }),
  moreTypes: ([{ shape, dtype }]) => Array(2).fill({ shape: shape.slice(0, -1), dtype }),
  lower: (inputs, causal) => routineOf(inputs, (plan) => planForward(plan, causal)),
});

/** Its inputs and results are those of `planBackward`. */
export const attentionGradients = primitive<boolean>({
  name: "attentionGradients",
  kind: "routine",
  type: ([queries]) => typeOf(queries),
  moreTypes: ([, keys, values]) => [keys, values].map(typeOf),
  lower: (inputs, causal) => routineOf(inputs, (plan) => planBackward(plan, causal)),
});
