// Reads ahead along one axis, which is the params, by the node's number, and wraps round the end.
import { primitive } from "../graph/primitive.js";
import { view } from "../graph/rule.js";

export const roll = primitive<number>({
  name: "roll",
  kind: "view",
  type: (inputs) => inputs[0],
  lower: ([{ shape }], axis) =>
    view((at, [ahead]) => at.with(axis, at[axis].plus(ahead).mod(shape[axis])), { offsetLimits: [shape[axis] - 1] }),
});
