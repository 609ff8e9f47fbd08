// Joins two arrays of one dtype along an axis, which is the params.

import { checkShape } from "../core/check.js";
import { primitive } from "../graph/primitive.js";
import { partOf } from "../graph/tape.js";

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
  interpret(tape, { params: axis }) {
    const [result, first, second] = [tape.result(), tape.input(0), tape.input(1)];
    tape.copy(partOf(result, axis, 0, first.shape[axis]), first);
    tape.copy(partOf(result, axis, first.shape[axis], second.shape[axis]), second);
    return result;
  },
});
