// How many bits of an unsigned integer are set.
import type { DType } from "../core/dtype.js";
import { pointwise, sharedParams } from "./pointwise.js";

export const countBitsParams = sharedParams((from: DType) => ({ dtype: "uint8" as const, from }));

export const countBits = pointwise<ReturnType<typeof countBitsParams>>("bitwiseCount", () => ({
  cost: 4,
  emit: ({ args: [[x]] }) => [x.popcount().cast("uint8")],
}));
