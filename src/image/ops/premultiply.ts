// Multiplies each colour by its pixel's alpha, which is the last channel, or divides it again.
import { primitive } from "../../graph/primitive.js";
import { Index } from "../../graph/symbolic.js";
import type { ScalarType } from "../../ir/kernel.js";
import type { Value } from "../../ir/value.js";
import { floatTypeOf } from "../pixel-types.js";
import { type Rounding, roundToPixel } from "./to-pixels.js";

/** `factor` is the pixel's alpha for a colour, and 1 for alpha itself. Where nothing is opaque, the colour is 0. */
export const unpremultiply = (value: Value, factor: Value): Value => factor.le(0).select(0, value.div(factor));

/** With `rounding` it divides, and makes pixels of `dtype`. */
export const premultiply = primitive<{ readonly dtype: ScalarType; readonly rounding?: Rounding }>({
  name: "premultiply",
  kind: "other",
  type: ([{ shape }], { dtype }) => ({ shape, dtype }),
  lower: ([{ shape }], { dtype, rounding }) => ({
    kind: "map",
    name: "alpha",
    cost: rounding ? 10 : 3,
    reads: (at) => [at, at.with(2, Index.of(shape[2] - 1))].map((place) => ({ input: 0, at: place })),
    indices: (at) => [at[2]],
    emit({ args, indices: [channel] }) {
      const [value, alpha] = args.map(([part]) => part.cast(floatTypeOf(dtype)));
      const factor = channel.eq(shape[2] - 1).select(1, alpha);
      return [rounding ? roundToPixel(unpremultiply(value, factor), dtype, rounding) : value.mul(factor)];
    },
  }),
});
