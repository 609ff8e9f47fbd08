// The logistic and the normal distribution functions, and their inverses.
import type { Builder } from "../builder.js";
import type { Value } from "../value.js";
import { centred, fitsOf } from "./fitted.js";
import { clamp, exactSum, leadingBits, smallestNormal, unless } from "./floats.js";

export function expit(x: Value): Value {
  const small = x.abs().neg().maths("exp");
  return x.lt(0).select(small, 1).div(small.add(1));
}

/** From the nearer end, as a `log1p`, which keeps its digits around 1/2. */
export function logit(b: Builder, p: Value): Value {
  const isLow = p.lt(0.5);
  const tail = isLow.select(p, p.like(1).sub(p));
  const usual = tail.mad(-2, 1).div(tail).maths("log1p");
  const [size] = unless(b, tail.lt(smallestNormal(p)), [usual], () => [tail.maths("log").neg()]);
  return isLow.select(size.neg(), size);
}

/** `erfc(-x / √2) / 2`. The lower tail would magnify the quotient's rounding by x², so that is made up for. */
export function ndtr(x: Value): Value {
  const [high, low] = fitsOf(x).rootHalf;
  const bounded = clamp(x.neg(), -40, 40);
  const head = leadingBits(bounded);
  const [t, lost] = exactSum(head.mul(high), bounded.sub(head).mad(high, bounded.mul(low)));
  return t.maths("erfc").mul(t.max(0).mad(lost.neg(), 0.5));
}

/** The `log(w)` at which the two fits of the tail meet. */
const FAR_TAIL = 3.5;

/** `erfinv(x)`, given `1 - x²` with all its digits. The ratio to `x` is smooth in `w = -log(1 - x²)`. */
function erfinvGiven(b: Builder, x: Value, oneLessSquare: Value): Value {
  const { erfinv, erfinvTail, erfinvFarTail } = fitsOf(x);
  const w = oneLessSquare.maths("log").neg();
  const [ratio] = unless(b, w.gt(2 * erfinv[0]), [centred(w, erfinv)], () => {
    const u = w.maths("log");
    const overRoot = u.lt(FAR_TAIL).select(centred(u, erfinvTail), centred(u, erfinvFarTail));
    return [w.eq(Infinity).select(w, overRoot.mul(w.sqrt()))];
  });
  return x.mul(ratio);
}

export const erfinv = (b: Builder, x: Value): Value => erfinvGiven(b, x, x.like(1).sub(x).mul(x.add(1)));

export const ndtri = (b: Builder, p: Value): Value =>
  erfinvGiven(b, p.mad(2, -1), p.mul(4).mul(p.like(1).sub(p))).mul(Math.SQRT2);
