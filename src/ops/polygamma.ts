// The polygamma function of a fixed order.
import type { FloatDType } from "../core/dtype.js";
import { COST } from "../ir/cost.js";
import { polygamma as formula } from "../ir/maths/polygamma.js";
import { pointwise, sharedParams } from "./pointwise.js";

export const polygammaParams = sharedParams((dtype: FloatDType, order: number) => ({ dtype, order }));

export const polygamma = pointwise<ReturnType<typeof polygammaParams>>("polygamma", ({ order }) => ({
  cost: 3 * COST.maths + (12 + order) * COST.division,
  emit: ({ b, args: [[x]] }) => [formula(b, x, order)],
}));
