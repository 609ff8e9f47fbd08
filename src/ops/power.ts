// A power whose exponent is compiled in, and that takes products or a square root in place of `pow`.

import { type DType, isFloat } from "../core/dtype.js";
import { div, type Element, mul } from "../ir/ops/complex.js";
import { convert } from "../ir/ops/typing.js";
import { pointwise, sharedParams } from "./pointwise.js";

/** Whole exponents up to this are multiplied out. */
const MAX_MULTIPLIED = 16;

/** Those of distances and their inverses, which a square root gives within half of `pow`'s error bound. */
const HALVES = [-1.5, -0.5, 1.5];

export const isSimplePower = (exponent: number, dtype: DType): boolean =>
  Number.isInteger(exponent)
    ? exponent >= -2 && exponent <= MAX_MULTIPLIED
    : isFloat(dtype) && HALVES.includes(exponent);

function wholePower(x: Element, exponent: number, dtype: DType): Element {
  if (exponent <= 0) {
    const one = convert([x[0].like(1)], dtype);
    return exponent === 0 ? one : wholePower(div(one, x), -exponent, dtype);
  }
  if (exponent === 1) return x;
  const square = wholePower(mul(x, x), exponent >> 1, dtype);
  return exponent % 2 === 1 ? mul(square, x) : square;
}

function halfPower([x]: Element, exponent: number): Element {
  // As for `pow`, -0 and -Infinity count as positive. Inverting first keeps results that are subnormal.
  const root = x.eq(-Infinity).select(Infinity, x).sqrt().abs();
  if (exponent > 0) return [root.mul(x.abs())];
  const inverse = root.like(1).div(root);
  return [exponent < -1 ? inverse.mul(inverse).mul(inverse) : inverse];
}

export const powerParams = sharedParams((from: DType, dtype: DType, exponent: number) => ({ dtype, from, exponent }));

export const power = pointwise<ReturnType<typeof powerParams>>("power", ({ exponent, dtype }) => {
  const isWhole = Number.isInteger(exponent);
  return {
    name: exponent === -1 ? "div" : "pow",
    cost: (exponent < 0 ? 9 : Math.ceil(Math.log2(exponent + 1))) + (isWhole ? 0 : 10),
    emit: ({ args }) => (isWhole ? wholePower : halfPower)(convert(args[0], dtype), exponent, dtype),
  };
});
