// Sorts each row of a matrix, or gives the positions that would.
import { positionTypeFor } from "../core/dtype.js";
import { primitive } from "../graph/primitive.js";
import { type Ordering, planRadixSort } from "../routines/order/radix.js";
import { planRankSort } from "../routines/order/ranks.js";

/** Up to this length, comparing all pairs beats the passes of a radix sort. */
const SHORT_ROW = { cpu: 48, gpu: 192 };
/** And this many comparisons in all take less time than launching those passes. */
const FEW_PAIRS = 2 ** 16;

export const sort = primitive<Ordering>({
  name: "sort",
  kind: "routine",
  type: ([{ shape, dtype }], { origins }) => ({ shape, dtype: origins ? positionTypeFor(shape[1]) : dtype }),
  lower: ([{ shape }], ordering) => ({
    kind: "routine",
    name: "sort",
    plan(plan): void {
      const [rows, length] = shape;
      const short = length <= SHORT_ROW[plan.traits.schedule] || rows * length * length <= FEW_PAIRS;
      (short ? planRankSort : planRadixSort)(plan, ordering);
    },
  }),
});
