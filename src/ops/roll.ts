// Reads ahead along one axis, which is the params, by the node's number, and wraps round the end.

import { primitive } from "../graph/primitive.js";
import { view } from "../graph/rule.js";
import { partOf } from "../graph/tape.js";

export const roll = primitive<number>({
  name: "roll",
  kind: "other",
  type: (inputs) => inputs[0],
  lower: ([{ shape }], axis) =>
    view((at, [ahead]) => at.with(axis, at[axis].plus(ahead).mod(shape[axis])), { offsetLimits: [shape[axis] - 1] }),
  interpret(tape, { params: axis, shape, numbers }) {
    const [result, source, ahead] = [tape.result(), tape.input(0), numbers[0] as number];
    const rest = shape[axis] - ahead;
    tape.copy(partOf(result, axis, 0, rest), partOf(source, axis, ahead, rest));
    tape.copy(partOf(result, axis, rest, ahead), partOf(source, axis, 0, ahead));
    return result;
  },
});
