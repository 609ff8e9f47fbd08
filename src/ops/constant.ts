// A 0-d array whose value is the node's numbers.
import { type DType, partTypesOf } from "../core/dtype.js";
import { memo } from "../core/memo.js";
import { identified } from "../graph/primitive.js";
import { pointwise } from "./pointwise.js";

export const constantParams = memo((dtype: DType) => identified({ dtype }));

export const constant = pointwise<ReturnType<typeof constantParams>>("full", ({ dtype }) => ({
  cost: 0,
  scalarTypes: partTypesOf(dtype),
  emit: ({ scalars }) => scalars,
}));
