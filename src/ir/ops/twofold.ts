// Real or complex numbers of twice a float's precision, each the sum of two. None of it needs a fused `mad`.
import { exactSum, leadingBits, type Sum } from "../maths/floats.js";
import type { Value } from "../value.js";
import type { Element } from "./complex.js";

/** The high and the low float of the real part, and then those of any imaginary part. */
export type Twofold = readonly Value[];

export const widened = (z: Element): Twofold => z.flatMap((part) => [part, part.like(0).splat(part.lanes)]);

export const narrowed = (z: Twofold): Element => z.filter((_, k) => k % 2 === 0);

/** Dekker's product, added with Knuth's sum. */
function realMultiplyAdd([x, xLow]: Twofold, [y, yLow]: Twofold, [z, zLow]: Twofold): Sum {
  const [xHead, yHead, product] = [leadingBits(x), leadingBits(y), x.mul(y)];
  const [xTail, yTail] = [x.sub(xHead), y.sub(yHead)];
  const lostInProduct = xTail.mad(yTail, xTail.mad(yHead, xHead.mad(yTail, xHead.mul(yHead).sub(product))));
  const sum = product.add(z);
  const share = sum.sub(product);
  const lostInSum = product.sub(sum.sub(share)).add(z.sub(share));
  return exactSum(sum, lostInSum.add(x.mad(yLow, xLow.mad(y, lostInProduct)).add(zLow)));
}

/** `x * y + z` */
export function twofoldMultiplyAdd(x: Twofold, y: Twofold, z: Twofold): Twofold {
  if (x.length === 2) return realMultiplyAdd(x, y, z);
  const [xIm, yIm, zIm] = [x, y, z].map((each) => each.slice(2));
  const lessIm = xIm.map((part) => part.neg());
  return [
    ...realMultiplyAdd(lessIm, yIm, realMultiplyAdd(x, y, z)),
    ...realMultiplyAdd(xIm, y, realMultiplyAdd(x, yIm, zIm)),
  ];
}
