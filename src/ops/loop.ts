// A loop that runs on the device. Its inputs are its body's parameters, and its numbers are those of the body's nodes.
// Its results are the count of steps, the last carries, and the stacks.
import type { Device } from "../device/device.js";
import { type Body, firstNumberOf } from "../graph/body.js";
import type { Node } from "../graph/node.js";
import { type ArrayType, type Identified, primitive } from "../graph/primitive.js";
import type { Rule } from "../graph/rule.js";
import { planResidentLoop } from "../routines/loop/resident.js";
import { makePlan, type Plan } from "../schedule/plan.js";

/** A body with its plan for one device. It serves every body of the same structure. */
export interface PlannedBody extends Identified {
  readonly body: Body;
  readonly device: Device;
  readonly plan: Plan;
}

export interface LoopParams {
  readonly planned: PlannedBody;
  /** Without it, the loop goes on for as long as its first carry is true. */
  readonly length: number | undefined;
}

export const STEP_COUNT: ArrayType = { shape: [], dtype: "int64" };

export const loopResultTypes = ({ results, carries }: Body, length = 0): ArrayType[] =>
  results.map(({ shape, dtype }, k) => ({ shape: k < carries ? shape : [length, ...shape], dtype }));

export const rootsOf = ({ results }: Body): Node[] => [...new Set(results.filter(({ op }) => op))];

export const loop = primitive<LoopParams>({
  name: "loop",
  kind: "routine",
  type: () => STEP_COUNT,
  moreTypes: (_, { planned, length }) => loopResultTypes(planned.body, length),
  mayFail: ({ planned }) => planned.plan.fallible.length > 0,
  lower(_, { planned: { body, device, plan }, length }): Rule {
    const rules = body.nodes.map((node) => node.op?.lower?.(node.inputs, node.params, node));
    return {
      kind: "routine",
      name: "loop",
      scalarTypes: rules.flatMap((rule) => [
        ...(rule?.offsetLimits ?? []).map(() => "int64" as const),
        ...(rule?.scalarTypes ?? []),
      ]),
      explainFault(site, value, numbers) {
        const position = site % rules.length;
        const own = numbers?.slice(firstNumberOf(body, position), firstNumberOf(body, position + 1));
        return rules[position]?.explainFault?.(Math.floor(site / rules.length), value, own) as Error;
      },
      plan(outer): void {
        const own = outer.device === device ? plan : makePlan(outer.device, body.nodes, rootsOf(body), false);
        planResidentLoop(outer, own, body, length);
      },
    };
  },
});
