// The exponent that C's `frexp` gives a float.
import type { FloatDType } from "../core/dtype.js";
import { bitsOf, formatOf, smallestNormal } from "../ir/maths/floats.js";
import { pointwise, sharedParams } from "./pointwise.js";

export const exponentParams = sharedParams((from: FloatDType) => ({ dtype: "int32" as const, from }));

export const exponent = pointwise<ReturnType<typeof exponentParams>>("exponent", () => ({
  cost: 8,
  emit({ args: [[x]] }) {
    const { mantissa, bias } = formatOf(x);
    const [size, wholeNumbers] = [x.abs(), 2 ** mantissa];
    const isDenormal = size.lt(smallestNormal(x));
    // Put into the last digits of a large float, the exponent's bits become a number.
    const biased = bitsOf(isDenormal.select(size.mul(wholeNumbers), size))
      .shr(mantissa)
      .or(bitsOf(x.like(wholeNumbers)))
      .bitcast(x.type);
    const found = biased.sub(isDenormal.select(x.like(wholeNumbers + bias - 1 + mantissa), wholeNumbers + bias - 1));
    return [size.gt(0).and(size.isFinite()).select(found, 0).cast("int32")];
  },
}));
