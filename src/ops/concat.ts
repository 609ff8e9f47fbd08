// Joins two arrays of one dtype along an axis, which is the params.
import { checkShape } from "../core/check.js";
import { primitive } from "../graph/primitive.js";

export const concat = primitive<number>({
  name: "concat",
  kind: "other",
  type: ([{ shape, dtype }, second], axis) => ({
    shape: checkShape(shape.with(axis, shape[axis] + second.shape[axis])),
    dtype,
  }),
  lower: ([{ shape }], axis) => ({
    kind: "choose",
    name: "concat",
    choose: (at) => ({
      bounds: [{ index: at[axis], low: 0, high: shape[axis] - 1 }],
      inside: { input: 0, at },
      outside: { input: 1, at: at.with(axis, at[axis].minus(shape[axis])) },
    }),
  }),
});
