import { plansOf } from "../schedule/run/realize.js";
import { type Arrays, nodesIn } from "./download.js";
import { addMethods } from "./ndarray.js";

/** A text of the kernels that computing these arrays would launch: what each stores and why, and its source. */
export function explain(...arrays: Arrays[]): string {
  const sections = plansOf(arrays.flatMap((each) => nodesIn("explain", each))).flatMap(
    ({ placement: { device }, plan }) =>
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
}

declare module "./ndarray.js" {
  interface NDArray<D> {
    explain(...others: Arrays[]): string;
  }
}
addMethods({ explain });
