// A pixel's bytes as one 32-bit word, so that reading at scattered places takes one load for all its channels.

import { range } from "../../core/shape.js";
import { primitive } from "../../graph/primitive.js";
import type { Value } from "../../ir/value.js";
import { pointwise, sharedParams } from "../../ops/pointwise.js";
import { unpremultiply } from "./premultiply.js";
import { bilinear } from "./sampling.js";
import { type Rounding, roundToPixel } from "./to-pixels.js";

const wordOf = (bytes: readonly Value[]): Value =>
  bytes.map((byte, c) => byte.cast("uint32").shl(8 * c)).reduce((word, part) => word.or(part));

export const packPixelsParams = sharedParams((channels: number) => ({ dtype: "uint32" as const, channels }));

/** Takes each channel as an input. Its cost includes that of picking them apart. */
export const packPixels = pointwise<ReturnType<typeof packPixelsParams>>("pack", ({ channels }) => ({
  cost: 4 * channels,
  emit: ({ args }) => [wordOf(args.flat())],
}));

export const blendWordsParams = sharedParams((channels: number, alpha: boolean, rounding: Rounding) => ({
  dtype: "uint32" as const,
  channels,
  alpha,
  rounding,
}));

/** As `blend`, for each channel of four words. With `alpha`, the last channel weights the others. */
export const blendWords = pointwise<ReturnType<typeof blendWordsParams>>(
  "bilinear",
  ({ channels, alpha, rounding }) => ({
    cost: 24 * channels,
    emit({ args }) {
      const [corners, [y, x]] = [args.flat().slice(0, 4), args.flat().slice(4)];
      const planes = range(channels).map((c) =>
        corners.map((word) =>
          word
            .shr(8 * c)
            .and(0xff)
            .cast("int32")
            .cast("float32"),
        ),
      );
      const opacities = planes[channels - 1];
      const mixed = planes.map((plane) => {
        if (!alpha || plane === opacities) return bilinear(plane, y, x, false);
        const weighted = plane.map((colour, corner) => colour.mul(opacities[corner]));
        return unpremultiply(bilinear(weighted, y, x, false), bilinear(opacities, y, x, false));
      });
      // A mean of bytes needs no clipping.
      return [wordOf(mixed.map((value) => roundToPixel(value, "int32", rounding)))];
    },
  }),
);

/** From words to `[height, width, channels]`. The params are the count of channels. */
export const unpackPixels = primitive<number>({
  name: "unpackPixels",
  kind: "other",
  type: ([{ shape }], channels) => ({ shape: [...shape, channels], dtype: "uint8" }),
  lower: () => ({
    kind: "map",
    name: "unpack",
    cost: 2,
    reads: (at) => [{ input: 0, at: at.slice(0, 2) }],
    indices: (at) => [at[2]],
    emit: ({ args: [[word]], indices: [channel] }) => [word.shr(channel.cast("uint32").shl(3)).cast("uint8")],
  }),
});
