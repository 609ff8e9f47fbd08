// Conversion to another dtype.
import type { DType } from "../core/dtype.js";
import { memo } from "../core/memo.js";
import { identified } from "../graph/primitive.js";
import { convert } from "../ir/ops/typing.js";
import { pointwise } from "./pointwise.js";

export const astypeParams = memo((from: DType, dtype: DType) => identified({ dtype, from }));

export const astype = pointwise<ReturnType<typeof astypeParams>>("astype", ({ dtype }) => ({
  cost: 1,
  emit: ({ args }) => convert(args[0], dtype),
}));
