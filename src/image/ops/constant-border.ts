// Surrounds an image with the node's number, or with the pixel that is input 1. It reads the nearest pixel and then
// selects. `cl.pad` branches instead, which would keep neighbouring windows from sharing their reads.
import { primitive } from "../../graph/primitive.js";
import { ZERO } from "../../graph/symbolic.js";
import type { ScalarType } from "../../ir/kernel.js";
import { extend, type PadParams } from "../../ops/pad.js";

export const constantBorder = primitive<Omit<PadParams, "mode">>({
  name: "constantBorder",
  kind: "other",
  type: ([{ dtype }], { shape }) => ({ shape, dtype }),
  lower: ([{ shape, dtype }, colour], { before }) => ({
    kind: "map",
    name: "border",
    cost: 1,
    scalarTypes: colour ? [] : [dtype as ScalarType],
    reads: (at) => [
      { input: 0, at: at.map((index, axis) => extend(index.minus(before[axis]), shape[axis], "edge")) },
      ...(colour ? [{ input: 1, at: [at[2] ?? ZERO] }] : []),
    ],
    bounds: (at) => [0, 1].map((axis) => ({ index: at[axis].minus(before[axis]), low: 0, high: shape[axis] - 1 })),
    emit: ({ inside, args, scalars }) => [inside.select(args[0][0], colour ? args[1][0] : scalars[0])],
  }),
});
