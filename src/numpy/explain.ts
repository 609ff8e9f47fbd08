import { define } from "../array/define.js";
import { nodesOf, type Tree } from "../array/tree.js";
import { plansOf } from "../runtime/realize.js";

/**
 * A text of the fused plan for these arrays: what each kernel stores and why, and its source. Small or new work may be
 * interpreted instead, and then launches other kernels.
 */
export const explain = define("explain", ["operand", "rest"], (arrays: Tree = [], ...others: Tree[]): string => {
  const sections = plansOf(nodesOf([arrays, others])).flatMap(({ placement: { device }, plan }) =>
    plan.steps.map(({ program, groups, purpose }, position) => {
      const { kernel } = program;
      const first = plan.steps.findIndex((step) => step.program === program);
      return [
        `Launch ${position + 1} of ${plan.steps.length} on ${device.name}: ${kernel.name}`,
        `Groups: ${groups.join(" × ")}, of ${kernel.groupSize.join(" × ")} items`,
        `Stores: ${purpose}`,
        first < position ? `Source: as in launch ${first + 1}\n` : `\n${device.backend.source(kernel)}`,
      ].join("\n");
    }),
  );
  return sections.join("\n") || "Nothing to launch: the arrays are computed already.\n";
});
