// For each element of input 1, its place in the sorted vector input 0: to the left or the right of its equals.
import { primitive } from "../graph/primitive.js";
import { planSearch } from "../routines/order/search.js";

export const search = primitive<"left" | "right">({
  name: "search",
  kind: "routine",
  type: ([, { shape }]) => ({ shape, dtype: "int64" }),
  lower: (_, side) => ({
    kind: "routine",
    name: "searchsorted",
    readCounts: [0, 1],
    streams: true,
    plan: (plan) => planSearch(plan, side),
  }),
});
