// Integers that grow by a fixed stride along each axis, from the node's number on. Row-major strides give positions.
import type { Shape } from "../core/shape.js";
import { primitive } from "../graph/primitive.js";
import { ZERO } from "../graph/symbolic.js";

export interface IotaParams {
  readonly shape: Shape;
  readonly dtype: "int32" | "int64";
  readonly strides: readonly number[];
}

export const iota = primitive<IotaParams>({
  name: "iota",
  kind: "view",
  type: (_, type) => type,
  lower: (_, { dtype, strides }) => ({
    kind: "map",
    name: "iota",
    cost: 0,
    scalarTypes: [dtype],
    indices: (at) => [at.reduce((sum, index, axis) => sum.plus(index.times(strides[axis])), ZERO).rejoin()],
    emit: ({ indices, scalars }) => [indices[0].cast(dtype).plus(scalars[0])],
  }),
  interpret: (tape, { shape, dtype, params, numbers }) =>
    tape.counting(shape, dtype, numbers[0] as number, params.strides),
});
