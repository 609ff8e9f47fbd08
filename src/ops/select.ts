// The elements that would be at some positions of each row of a matrix, if it were sorted. The node's numbers are those
// positions, and the params their count.
import { type DType, isComplex } from "../core/dtype.js";
import type { Shape } from "../core/shape.js";
import type { Traits } from "../device/backend.js";
import { primitive } from "../graph/primitive.js";
import { planSelection } from "../routines/order/select.js";

/** The counters of all ranks must fit a group's local memory. */
const MAX_RANKS = 14;
/** A row must be long beside the counters of each rank. */
const LENGTH_PER_RANK = 2 ** 12;
/** A smaller array is sorted in fewer launches. */
const MIN_SIZE = { cpu: 2 ** 14, gpu: 2 ** 19 };

/** Whether selecting is possible, and quicker than sorting. */
export const suitsSelection = ({ schedule }: Traits, [rows, length]: Shape, dtype: DType, ranks: number): boolean =>
  !isComplex(dtype) &&
  ranks <= MAX_RANKS &&
  length >= ranks * LENGTH_PER_RANK &&
  length < 2 ** 31 &&
  rows * length >= MIN_SIZE[schedule];

export const select = primitive<number>({
  name: "select",
  kind: "routine",
  type: ([{ shape, dtype }], ranks) => ({ shape: [shape[0], ranks], dtype }),
  lower: (_, ranks) => ({
    kind: "routine",
    name: "select",
    scalarTypes: Array(ranks).fill("int32"),
    plan: (plan) => planSelection(plan, ranks),
  }),
});
