// The second operand where the first is true or non-zero, and the third elsewhere.

import type { DType } from "../core/dtype.js";
import { select } from "../ir/ops/complex.js";
import { convert } from "../ir/ops/typing.js";
import { type OperandTypes, ofOperands, pointwise, sharedParams } from "./pointwise.js";

export const whereParams = sharedParams((dtype: DType, ...operands: OperandTypes) => ({ dtype, operands }));

export const where = pointwise<ReturnType<typeof whereParams>>("where", ({ dtype, operands }) => ({
  cost: 1,
  ...ofOperands(operands, dtype, ([test, x, y]) =>
    select(convert(test, "bool")[0], convert(x, dtype), convert(y, dtype)),
  ),
}));
