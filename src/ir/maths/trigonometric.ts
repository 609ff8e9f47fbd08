// The circular functions, which write their argument as n π/2 + r with |r| ≤ π/4, and their inverses.
import type { Builder } from "../builder.js";
import type { Value } from "../value.js";
import { bitsOf, formatOf, isSingle, oddSeries, polynomial, roundProduct, timesSign, unless } from "./floats.js";
import { reduceHugeAngle } from "./huge-angles.js";

/** r, and an integer whose low two bits are n. */
type Reduced = readonly Value[];

function reduceModestAngle(x: Value): Reduced {
  const { whole, bits } = roundProduct(x, 2 / Math.PI);
  return [formatOf(x).halfPi.reduce((r, part) => whole.mad(-part, r), x), bits];
}

/** Whether the products of n with the parts of π/2 are no longer exact. */
export const isHugeAngle = (x: Value): Value => x.abs().gt(1.5 * 2 ** (isSingle(x) ? 13 : 27));

function reduceAngle(b: Builder, x: Value): Reduced {
  const [modest, skipped] = unless(b, isHugeAngle(x), [x, bitsOf(x).like(0)], () => {
    const [r, quadrant] = reduceHugeAngle(x);
    return [x.isFinite().select(r, NaN), quadrant];
  });
  const [r, quadrant] = reduceModestAngle(modest);
  return [r, quadrant.add(skipped)];
}

/** The sine and the cosine, swapped in odd quadrants. The first of them has the sign that sin(r) or cos(r) has. */
function sineAndCosine([r, quadrant]: Reduced): [Value, Value] {
  const format = formatOf(r);
  const square = r.mul(r);
  // Subtracting from 0 makes the small term -0 only when r is, so the sum keeps the sign of a zero.
  const sine = r.sub(polynomial(square, format.sin).mul(square).mad(r.neg(), 0));
  const cosine = polynomial(square, [1, ...format.cos]);
  const isEven = quadrant.and(1).eq(0);
  return [isEven.select(sine, cosine), isEven.select(cosine, sine)];
}

/** A float that is negative where `bit` of the integer `bits` is set. */
const signFromBit = (like: Value, bits: Value, bit: number): Value =>
  bits.shl((isSingle(like) ? 31 : 63) - bit).bitcast(like.type);

const sineOf = ([r, quadrant]: Reduced): Value =>
  timesSign(sineAndCosine([r, quadrant])[0], signFromBit(r, quadrant, 1));

const cosineOf = ([r, quadrant]: Reduced): Value => sineOf([r, quadrant.add(1)]);

function tangentOf([r, quadrant]: Reduced): Value {
  const [above, below] = sineAndCosine([r, quadrant]);
  return timesSign(above.div(below), signFromBit(r, quadrant, 0));
}

export const sin = (b: Builder, x: Value): Value => sineOf(reduceAngle(b, x));
export const cos = (b: Builder, x: Value): Value => cosineOf(reduceAngle(b, x));
export const tan = (b: Builder, x: Value): Value => tangentOf(reduceAngle(b, x));

/** The same bits from a tenth of the code, for angles that are not huge. */
export const OF_MODEST_ANGLE = {
  sin: (x: Value): Value => sineOf(reduceModestAngle(x)),
  cos: (x: Value): Value => cosineOf(reduceModestAngle(x)),
  tan: (x: Value): Value => tangentOf(reduceModestAngle(x)),
};

/** asin(|x|) where that is small, and otherwise half of acos(|x|). */
function foldedAsin(x: Value): { isSmall: Value; angle: Value } {
  const size = x.abs();
  const isSmall = size.le(0.5);
  const square = isSmall.select(x.mul(x), size.mad(-0.5, 0.5));
  const sine = isSmall.select(size, square.sqrt());
  return { isSmall, angle: polynomial(square, formatOf(x).asin).mad(square.mul(sine), sine) };
}

export function asin(x: Value): Value {
  const { isSmall, angle } = foldedAsin(x);
  return timesSign(isSmall.select(angle, angle.mad(-2, Math.PI / 2)), x);
}

export function acos(x: Value): Value {
  const { isSmall, angle } = foldedAsin(x);
  const nearEnds = x.lt(0).select(angle.mad(-2, Math.PI), angle.mul(2));
  return isSmall.select(x.like(Math.PI / 2).sub(timesSign(angle, x)), nearEnds);
}

/** The angle of a point in the first quadrant, given the ratio of its smaller coordinate to its larger. */
function firstQuadrantAngle(ratio: Value, isSteep: Value): Value {
  const isWide = ratio.gt(Math.SQRT2 - 1);
  const small = isWide.select(ratio.sub(1).div(ratio.add(1)), ratio);
  const angle = oddSeries(small, formatOf(ratio).atan).add(isWide.select(ratio.like(Math.PI / 4), 0));
  return isSteep.select(ratio.like(Math.PI / 2).sub(angle), angle);
}

export function atan(x: Value): Value {
  const size = x.abs();
  return timesSign(firstQuadrantAngle(size.min(x.like(1).div(size)), size.gt(1)), x);
}

export function atan2(y: Value, x: Value): Value {
  const [rise, run] = [y.abs(), x.abs()];
  const ratio = rise.eq(run).select(rise.gt(0).cast(x.type), rise.min(run).div(run.max(rise)));
  const angle = firstQuadrantAngle(ratio, rise.gt(run));
  return timesSign(x.signBit().select(x.like(Math.PI).sub(angle), angle), y);
}
