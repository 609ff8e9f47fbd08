// A view in which each axis of the input follows one of the result. It transposes, broadcasts and takes diagonals.

import type { Shape } from "../core/shape.js";
import { primitive } from "../graph/primitive.js";
import { view } from "../graph/rule.js";
import { ZERO } from "../graph/symbolic.js";
import { viewOf } from "../graph/tape.js";

export interface MapAxesParams {
  readonly shape: Shape;
  /** For each axis of the input, that of the result. An axis of length 1 stays at 0. */
  readonly follows: readonly number[];
}

export const mapAxes = primitive<MapAxesParams>({
  name: "mapAxes",
  kind: "view",
  type: (inputs, { shape }) => ({ shape, dtype: inputs[0].dtype }),
  lower: ([{ shape: from }], { follows }) => view((at) => follows.map((axis, k) => (from[k] === 1 ? ZERO : at[axis]))),
  turns({ shape, size, inputs, params: { follows } }) {
    const isLong = (length: number): boolean => length > 1;
    return size <= inputs[0].size && follows[inputs[0].shape.findLastIndex(isLong)] !== shape.findLastIndex(isLong);
  },
  interpret(tape, { shape, params: { follows } }) {
    const source = tape.source();
    const strides: number[] = new Array(shape.length);
    for (let axis = 0; axis < shape.length; axis++) strides[axis] = 0;
    for (let k = 0; k < follows.length; k++) if (source.shape[k] > 1) strides[follows[k]] += source.strides[k];
    return viewOf(source, shape, strides);
  },
});
