// Combines runs of the elements or rows of input 0. Run `i` goes from `bounds[i]` up to `bounds[i + 1]`, where input 1 has
// the bounds, which are known to rise from 0 to the length of input 0. An empty run gives the operation's identity.
import { primitive } from "../graph/primitive.js";
import { type Combining, reducerOf } from "../routines/index/combining.js";
import { planSegments } from "../routines/index/segments.js";

export const segments = primitive<Combining>({
  name: "segments",
  kind: "routine",
  type: ([{ shape, dtype }, bounds]) => ({ shape: shape.with(0, bounds.shape[0] - 1), dtype }),
  lower: ([{ dtype }], op) => ({
    kind: "routine",
    name: `segments_${op}`,
    readCounts: [1, 0],
    streams: true,
    plan: (plan) => planSegments(plan, `segments_${op}`, reducerOf(op, dtype)),
  }),
});
