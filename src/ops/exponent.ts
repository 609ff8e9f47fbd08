// The exponent that C's `frexp` gives a float.
import type { FloatDType } from "../core/dtype.js";
import { bitsOf, formatOf, smallestNormal } from "../ir/maths/floats.js";
import { pointwise, sharedParams } from "./pointwise.js";

export const exponentParams = sharedParams((from: FloatDType) => ({ dtype: "int32" as const, from }));

export const exponent = pointwise<ReturnType<typeof exponentParams>>("exponent", () => ({
  cost: 8,
  emit({ args: [[x]] }) {
    const { mantissa, bias } = formatOf(x);
    const size = x.abs();
    const isDenormal = size.lt(smallestNormal(x));
    const biased = bitsOf(isDenormal.select(size.mul(2 ** mantissa), size)).shr(mantissa);
    const found = biased.sub(isDenormal.select(biased.like(bias - 1 + mantissa), bias - 1));
    return [size.gt(0).and(size.isFinite()).select(found, 0).cast("int32")];
  },
}));
