// Complex numbers from their real and imaginary parts.

import { type DType, partOf } from "../core/dtype.js";
import { convert } from "../ir/ops/typing.js";
import { type OperandTypes, ofOperands, pointwise, sharedParams } from "./pointwise.js";

export const complexParams = sharedParams((dtype: DType, ...operands: OperandTypes) => ({ dtype, operands }));

export const complex = pointwise<ReturnType<typeof complexParams>>("complex", ({ dtype, operands }) => ({
  cost: 0,
  ...ofOperands(operands, partOf(dtype), (parts) => parts.flatMap((part) => convert(part, partOf(dtype)))),
}));
