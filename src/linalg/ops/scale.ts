// For each size, the power of two that brings it into a range: near 1, or anywhere that is safe.

import type { DType } from "../../core/dtype.js";
import { smallestNormal } from "../../ir/maths/floats.js";
import { safeScale, unitScale } from "../../ir/ops/exponents.js";
import type { Value } from "../../ir/value.js";
import { pointwise, sharedParams } from "../../ops/pointwise.js";

const SCALES = {
  unit: (size: Value): Value => unitScale(size.max(smallestNormal(size))),
  safe: safeScale,
};

export const scaleParams = sharedParams((range: keyof typeof SCALES, dtype: DType) => ({ dtype, range }));

export const scale = pointwise<ReturnType<typeof scaleParams>>("scale", ({ range }) => ({
  cost: 8,
  emit: ({ args: [[size]] }) => [SCALES[range](size)],
}));
