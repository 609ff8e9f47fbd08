// The same elements in row-major order under another shape, which is the params.

import { type Shape, sameShape, stridesOf } from "../core/shape.js";
import { primitive } from "../graph/primitive.js";
import { view } from "../graph/rule.js";
import { flatten, unflatten } from "../graph/symbolic.js";
import { type Strided, viewOf } from "../graph/tape.js";

/** The strides under which the same memory has another shape, if there are any. */
export function stridesAs({ shape: from, strides: old }: Strided, to: Shape): number[] | undefined {
  const strides: number[] = new Array(to.length);
  // From the last axis on: what is left of a run of old axes that follow each other in memory, and its next stride.
  let axis = from.length;
  let left = 1;
  let stride = 0;
  for (let k = to.length - 1; k >= 0; k--) {
    while (left % to[k] !== 0) {
      if (from[--axis] === 1) continue;
      if (left === 1) stride = old[axis];
      else if (old[axis] !== stride * left) return undefined;
      left *= from[axis];
    }
    strides[k] = stride;
    stride *= to[k];
    left /= to[k];
  }
  return strides;
}

export const reshape = primitive<Shape>({
  name: "reshape",
  kind: "view",
  type: (inputs, shape) => ({ shape, dtype: inputs[0].dtype }),
  lower: ([{ shape: from }], to) =>
    view((at) => (sameShape(from, to) ? at : unflatten(flatten(at, to), from)), { sameBytes: true }),
  interpret(tape, { shape }) {
    const source = tape.source();
    const strides = stridesAs(source, shape);
    if (strides) return viewOf(source, shape, strides);
    const result = tape.result();
    tape.copy(viewOf(result, source.shape, stridesOf(source.shape)), tape.input(0));
    return result;
  },
});
