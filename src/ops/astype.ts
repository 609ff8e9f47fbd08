// Conversion to another dtype.

import type { DType } from "../core/dtype.js";
import { convert } from "../ir/ops/typing.js";
import { pointwise, sharedParams } from "./pointwise.js";

export const astypeParams = sharedParams((from: DType, dtype: DType) => ({ dtype, from }));

export const astype = pointwise<ReturnType<typeof astypeParams>>("astype", ({ dtype }) => ({
  cost: 1,
  emit: ({ args }) => convert(args[0], dtype),
}));
