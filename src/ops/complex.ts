// Complex numbers from their real and imaginary parts.
import { type DType, partOf } from "../core/dtype.js";
import { memo } from "../core/memo.js";
import { identified } from "../graph/primitive.js";
import { convert } from "../ir/ops/typing.js";
import { type OperandTypes, ofOperands, pointwise } from "./pointwise.js";

export const complexParams = memo((dtype: DType, ...operands: OperandTypes) => identified({ dtype, operands }));

export const complex = pointwise<ReturnType<typeof complexParams>>("complex", ({ dtype, operands }) => ({
  cost: 0,
  ...ofOperands(operands, partOf(dtype), (parts) => parts.flatMap((part) => convert(part, partOf(dtype)))),
}));
