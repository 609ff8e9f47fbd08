// The pointwise steps of reading an image at any places. The reads themselves are a `gather`.

import { type FloatDType, isFloat } from "../../core/dtype.js";
import type { ScalarType } from "../../ir/kernel.js";
import type { Value } from "../../ir/value.js";
import { type PointwiseParams, pointwise, sharedParams } from "../../ops/pointwise.js";
import { floatTypeOf } from "../pixel-types.js";
import { type Rounding, roundToPixel } from "./to-pixels.js";

export const centreParams = sharedParams((from: ScalarType, type: FloatDType, whole: boolean) => ({
  dtype: whole ? ("int32" as const) : type,
  from,
  type,
}));

/**
 * From a position along a resized axis to its place in the source: as the index of a pixel, or as a float with the
 * pixels' centres at whole numbers. The node's numbers are the ratio, as a fraction, and the source's last index.
 */
export const centre = pointwise<ReturnType<typeof centreParams>>("resize", ({ dtype, type }) => ({
  cost: 2,
  scalarTypes: [type, type, "int32"],
  emit({ args: [[position]], scalars: [times, over, last] }) {
    const own = position.cast(type).add(0.5);
    // Arm rounds the ratio first. Dividing last is exact where a centre falls on the edge between two pixels.
    const place = type === "float32" ? own.mul(times) : own.mul(times).div(over);
    return [dtype === "int32" ? place.cast(dtype).min(last) : place.sub(0.5)];
  },
}));

export const pixelAtParams = sharedParams((from: FloatDType, mirrors: boolean) => ({
  dtype: "int32" as const,
  from,
  mirrors,
}));

/** The index of the pixel that a place falls in, plus `shift`, clamped or mirrored into the range from 0 to `last`. */
export const pixelAt = pointwise<ReturnType<typeof pixelAtParams>>("sample", ({ from, mirrors }) => ({
  cost: mirrors ? 12 : 4,
  scalarTypes: [from, "int32"],
  emit({ args: [[place]], scalars: [shift, last] }) {
    const pixel = place.floor().add(shift);
    if (!mirrors) return [pixel.cast("int32").max(0).min(last)];
    const period = last.times(2).max(1);
    const phase = pixel.abs().cast("int32").rem(period);
    return [phase.min(period.minus(phase))];
  },
}));

export const blendParams = sharedParams((dtype: ScalarType, placeType: FloatDType, rounding: Rounding) => ({
  dtype,
  placeType,
  rounding,
}));

/** Between the corners of a square, in row-major order, at the place `y`, `x`. */
export function bilinear(corners: readonly Value[], y: Value, x: Value, mayOverflow: boolean): Value {
  // It steps from one pixel towards the next, so that a flat area stays exactly flat.
  const between = (from: Value, to: Value, place: Value): Value => {
    // A place that is not finite has no fraction.
    const share = place.like(0).max(place.sub(place.floor()));
    const stepped = from.add(to.sub(from).mul(share));
    if (!mayOverflow) return stepped;
    // The difference is useless if it overflows, or if a pixel is infinite.
    const weighted = from.mul(share.neg().add(1)).add(to.mul(share));
    return share.eq(0).select(from, stepped.isFinite().select(stepped, weighted));
  };
  const [topLeft, topRight, bottomLeft, bottomRight] = corners;
  return between(between(topLeft, topRight, x), between(bottomLeft, bottomRight, x), y);
}

/** Takes four pixels, and then `y` and `x`. */
export const blend = pointwise<ReturnType<typeof blendParams>>("bilinear", ({ dtype, rounding }) => ({
  cost: 16,
  emit({ args }) {
    const values = args.map(([part]) => part.cast(floatTypeOf(dtype)));
    return [roundToPixel(bilinear(values.slice(0, 4), values[4], values[5], isFloat(dtype)), dtype, rounding)];
  },
}));

export const scatteredParams = sharedParams((dtype: ScalarType) => ({ dtype }));

/** Changes nothing. It gives a cost to a view that loads its pixels one by one, so that the scheduler doesn't repeat it. */
export const scattered = pointwise<PointwiseParams>("resize", () => ({ cost: 3, emit: ({ args }) => args[0] }));
