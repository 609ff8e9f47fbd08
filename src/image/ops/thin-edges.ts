// Canny's suppression of non-maxima, with OpenCV's sectors and ties. Its inputs are the gradient's magnitude with a border
// of one pixel, and its two parts. A pixel at the crest of an edge gets the count of the node's two numbers that it exceeds.

import { primitive } from "../../graph/primitive.js";
import type { ScalarType } from "../../ir/kernel.js";
import type { Value } from "../../ir/value.js";
import { floatTypeOf } from "../pixel-types.js";
import { tapsOf } from "./window.js";

/** To 15 bits, so that its products with the gradients of bytes are exact in float32. */
const TAN_22_5 = 13573 / 2 ** 15;

export const thinEdges = primitive<undefined>({
  name: "thinEdges",
  kind: "other",
  type: ([, { shape }]) => ({ shape, dtype: "uint8" }),
  lower: ([{ dtype }]) => ({
    kind: "map",
    name: "thin_edges",
    cost: 36,
    scalarTypes: [dtype as ScalarType, dtype as ScalarType],
    reads: (at) => [...tapsOf(at, [3, 3]), { input: 1, at }, { input: 2, at }],
    emit({ args, scalars: [low, high] }) {
      const [upLeft, up, upRight, left, own, right, downLeft, down, downRight, dx, dy] = args.flat();
      const [across, along] = [dx, dy].map((part) => part.abs());
      const slack = across.cast(floatTypeOf(dx.type)).mul(TAN_22_5);
      const isLevel = along.cast(slack.type).lt(slack);
      const isUpright = along.sub(across).sub(across).cast(slack.type).gt(slack);
      const falls = dx.lt(0).eq(dy.lt(0));
      const diagonal = falls.select(upLeft.max(downRight), upRight.max(downLeft));
      const tops = (before: Value, after: Value): Value => own.gt(before).and(own.ge(after));
      const isCrest = isLevel.select(tops(left, right), isUpright.select(tops(up, down), own.gt(diagonal)));
      const [weak, strong] = [low, high].map((level) => isCrest.and(own.gt(level)).cast("uint8"));
      return [weak.add(strong)];
    },
  }),
});
