// The dtype rules that rows of the op table choose from, and conversion between dtypes.

import {
  type DType,
  type FloatOr,
  type InexactOf,
  inexactOf,
  is64BitInteger,
  isComplex,
  isHalf,
  isInexact,
  isInteger,
  isSigned,
  type PartOf,
  partOf,
  type QuotientOf,
  quotientOf,
} from "../../core/dtype.js";
import { type Element, isNonZero } from "./complex.js";
import { towardHalf } from "./half.js";

/** What each rule gives for operands that meet in `D`. */
export interface ResultOf<D extends DType> {
  same: D;
  signed: D;
  bits: D;
  number: FloatOr<D, D extends "bool" ? "int8" : D>;
  shift: FloatOr<D, D extends "bool" ? "int8" : D>;
  rounded: FloatOr<D, D extends "bool" ? "float32" : D>;
  float: InexactOf<D>;
  quotient: QuotientOf<D>;
  part: PartOf<D>;
  floatPart: FloatOr<D, D extends "bool" ? "float64" : PartOf<InexactOf<D>>>;
  test: "bool";
}

export type Typing = keyof ResultOf<DType>;

const countable = (dtype: DType): DType => (dtype === "bool" ? "int8" : dtype);

/** The dtype in which an op computes, or undefined if it refuses the operands. */
export function workingDType(typing: Typing, dtype: DType): DType | undefined {
  switch (typing) {
    case "signed":
      return dtype === "bool" ? undefined : dtype;
    case "bits":
      return isInexact(dtype) ? undefined : dtype;
    case "shift":
      return isInexact(dtype) ? undefined : countable(dtype);
    case "number":
      return countable(dtype);
    case "rounded":
      return dtype === "bool" ? "float32" : dtype;
    case "float":
      return inexactOf(dtype);
    case "floatPart":
      return dtype === "bool" ? "float64" : inexactOf(dtype);
    case "quotient":
      return quotientOf(dtype);
    default:
      return dtype;
  }
}

export function resultDType(typing: Typing, working: DType): DType {
  if (typing === "test") return "bool";
  return (typing === "part" || typing === "floatPart") && isComplex(working) ? partOf(working) : working;
}

/** The operands of a comparison in `dtype`, but for the integers that it would round. `compare` takes those as they are. */
export function comparable(elements: readonly Element[], dtype: DType): Element[] {
  // A signed integer and a uint64 meet in float64, which the device need not have.
  if (isInexact(dtype) && elements.every(([x]) => isInteger(x.type)))
    return elements.map(([x]) => [x.cast(isSigned(x.type) ? "int64" : "uint64")]);
  return elements.map((z) =>
    convert(z, dtype).map((part, k) => (k === 0 && isInexact(dtype) && is64BitInteger(z[0].type) ? z[0] : part)),
  );
}

/**
 * NumPy's `astype`, except that floats saturate. A complex number loses its imaginary part on the way to a real one. A
 * half is still to be rounded.
 */
export function convert(element: Element, dtype: DType): Element {
  if (dtype === "bool") return [isNonZero(element)];
  if (isHalf(dtype)) return [towardHalf(element[0])];
  const [re, im] = element.map((part) => part.cast(partOf(dtype)));
  return isComplex(dtype) ? [re, im ?? re.like(0)] : [re];
}
