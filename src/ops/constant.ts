// A 0-d array whose value is the node's numbers.

import { type DType, partTypesOf } from "../core/dtype.js";
import { pointwise, sharedParams } from "./pointwise.js";

export const constantParams = sharedParams((dtype: DType) => ({ dtype }));

export const constant = pointwise<ReturnType<typeof constantParams>>("full", ({ dtype }) => ({
  cost: 0,
  scalarTypes: partTypesOf(dtype),
  emit: ({ scalars }) => scalars,
}));
