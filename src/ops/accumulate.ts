// Input 0, of shape `[length, width]`, with each row of input 2 added to the row at its position in input 1. The
// result has a first axis of partial sums.
import { primitive } from "../graph/primitive.js";
import { type Accumulation, planAccumulate } from "../routines/index/accumulate.js";

export const accumulate = primitive<Accumulation>({
  name: "accumulate",
  kind: "routine",
  type: ([{ shape, dtype }], { copies }) => ({ shape: [copies, ...shape], dtype }),
  lower: (_, job) => ({
    kind: "routine",
    name: job.name,
    readCounts: [job.copies, 1, 1],
    plan: (plan) => planAccumulate(plan, job),
  }),
});
