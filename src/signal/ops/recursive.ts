// Recursive filters. `routines/scan/cascade.ts` has the shapes of their inputs.
import { primitive } from "../../graph/primitive.js";
import { planCascade, planFeedback } from "../../routines/scan/cascade.js";

export const cascade = primitive<undefined>({
  name: "cascade",
  kind: "routine",
  type: ([, signals]) => signals,
  moreTypes: ([, , states]) => [states],
  lower: () => ({ kind: "routine", name: "filter", readCounts: [0, 2, 0], plan: planCascade }),
});

/** Takes a denominator that is led by 1, and the signals. */
export const feedback = primitive<undefined>({
  name: "feedback",
  kind: "routine",
  type: ([, signals]) => signals,
  lower: () => ({ kind: "routine", name: "feedback", readCounts: [0, 1], plan: planFeedback }),
});
