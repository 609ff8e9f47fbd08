// The same elements in row-major order under another shape, which is the params.
import { type Shape, sameShape } from "../core/shape.js";
import { primitive } from "../graph/primitive.js";
import { view } from "../graph/rule.js";
import { flatten, unflatten } from "../graph/symbolic.js";

export const reshape = primitive<Shape>({
  name: "reshape",
  kind: "view",
  type: (inputs, shape) => ({ shape, dtype: inputs[0].dtype }),
  lower: ([{ shape: from }], to) =>
    view((at) => (sameShape(from, to) ? at : unflatten(flatten(at, to), from)), { sameBytes: true }),
});
