// For each size, the power of two that brings it into a range: near 1, or anywhere that is safe.

import type { DType } from "../../core/dtype.js";
import { clamp, formatOf, smallestNormal } from "../../ir/maths/floats.js";
import { unitScale } from "../../ir/ops/exponents.js";
import type { Value } from "../../ir/value.js";
import { pointwise, sharedParams } from "../../ops/pointwise.js";

/** The room for elements to grow, and for a quotient of two to shrink, in a factorisation. */
const MARGIN = 2 ** 24;

const SCALES = {
  unit: (size: Value): Value => unitScale(size.max(smallestNormal(size))),
  safe(size: Value): Value {
    const target = clamp(size, 1 / MARGIN, 2 ** formatOf(size).bias / MARGIN);
    return size.gt(0).select(unitScale(size).div(unitScale(target)), 1);
  },
};

export const scaleParams = sharedParams((range: keyof typeof SCALES, dtype: DType) => ({ dtype, range }));

export const scale = pointwise<ReturnType<typeof scaleParams>>("scale", ({ range }) => ({
  cost: 8,
  emit: ({ args: [[size]] }) => [SCALES[range](size)],
}));
