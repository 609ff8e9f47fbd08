// The types that pixels are computed in.
import {
  bytesOf,
  type DType,
  type FloatDType,
  inexactOf,
  integerRange,
  isFloat,
  isSigned,
  signedOfBytes,
  unsignedOfBytes,
} from "../core/dtype.js";
import type { ScalarType } from "../ir/kernel.js";

export const whiteOf = (dtype: DType): number => (isFloat(dtype) ? 1 : Number(integerRange(dtype)[1]));

export const floatTypeOf = (dtype: DType): FloatDType => inexactOf(dtype) as FloatDType;

/** The narrowest type that holds any sum of pixels whose weights add up, in magnitude, to `weight`. */
export function sumTypeOf(dtype: ScalarType, weight: number, signed = isSigned(dtype)): ScalarType {
  if (isFloat(dtype)) return dtype;
  const bits = 8 * bytesOf(dtype) + Math.log2(weight) + Number(signed && !isSigned(dtype));
  return (signed ? signedOfBytes : unsignedOfBytes)(bits <= 16 ? 2 : bits <= 32 ? 4 : 8);
}
