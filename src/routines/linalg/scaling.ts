// Scales matrices by powers of two, which rounds nothing, so that no step of a factorisation overflows or underflows.
import type { NDArray } from "../../array/ndarray.js";
import { abs } from "../../array/operators.js";
import { record } from "../../array/record.js";
import { max } from "../../array/reduce.js";
import { type Rule, uniqueRule } from "../../graph/rule.js";
import { clamp, formatOf, smallestNormal } from "../../ir/maths/floats.js";
import { unitScale } from "../../ir/ops/exponents.js";
import type { Value } from "../../ir/value.js";

/** The room for elements to grow, and for a quotient of two to shrink, in a factorisation. */
const MARGIN = 2 ** 24;

const scaleRule = (scaleOf: (largest: Value) => Value): Rule =>
  uniqueRule({ kind: "map", name: "scale", cost: 8, emit: ({ args: [[largest]] }) => [scaleOf(largest)] });

const unitRule = scaleRule((largest) => unitScale(largest.max(smallestNormal(largest))));

const safeRule = scaleRule((largest) => {
  const target = clamp(largest, 1 / MARGIN, 2 ** formatOf(largest).bias / MARGIN);
  return largest.gt(0).select(unitScale(largest).div(unitScale(target)), 1);
});

/** The size of the largest element along some axes, which are kept. */
export const largestOf = (matrices: NDArray, axis: number[]): NDArray => max(abs(matrices), { axis, keepDims: true });

const applying =
  (rule: Rule) =>
  ({ node }: NDArray): NDArray =>
    record(rule, [node], node.shape, node.dtype);

/** The factors that bring sizes near 1. */
export const unitScales = applying(unitRule);

/** The factors that bring huge and tiny sizes into a safe range. They are 1 for all others. */
export const safeScales = applying(safeRule);
