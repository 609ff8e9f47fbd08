// Reads input 0 at places that come from data. Each further input has positions, known to be in range, along one axis.
import { broadcastShapes } from "../core/check.js";
import type { DType } from "../core/dtype.js";
import { memo } from "../core/memo.js";
import type { Shape } from "../core/shape.js";
import { primitive } from "../graph/primitive.js";
import { broadcastCoords, ZERO } from "../graph/symbolic.js";
import { bitsOf, instruction, viewOf } from "../graph/tape.js";

export interface GatherParams {
  readonly shape: Shape;
  /** The axis of input 0 that each further input picks along. */
  readonly picked: readonly number[];
  /** For each other axis of input 0, the axis of the result that it follows. One of length 1 stays at 0. */
  readonly follows: readonly number[];
  /** The positions broadcast to this many leading axes of the result. */
  readonly rank: number;
}

/** Operand 1 is read as far past its own place as operand 2 times the scalar says. */
export const readAt = memo((bits: DType, positions: DType) =>
  instruction({
    name: "take",
    dtypes: [bits, bits, positions],
    scalarTypes: ["int64"],
    cost: 4,
    needs: "places",
    run: ({ read, write, scalars }) => write(read(1, read(2)[0].cast("int64").mul(scalars[0]))),
  }),
);

const addOffset = memo((first: DType, second: DType) =>
  instruction({
    name: "offset",
    dtypes: ["int64", first, second],
    scalarTypes: ["int64", "int64"],
    run: ({ read, write, scalars }) =>
      write([read(1)[0].cast("int64").mul(scalars[0]).add(read(2)[0].cast("int64").mul(scalars[1]))]),
  }),
);

export const gather = primitive<GatherParams>({
  name: "gather",
  kind: "other",
  type: (inputs, { shape }) => ({ shape, dtype: inputs[0].dtype }),
  lower: ([{ shape: from }, ...positions], { picked, follows, rank }) => ({
    kind: "gather",
    name: "take",
    lengths: picked.map((axis) => from[axis]),
    picks: (at) => positions.map(({ shape }, k) => ({ input: k + 1, at: broadcastCoords(at.slice(0, rank), shape) })),
    source: (at, picks) =>
      from.map((length, axis) => picks[picked.indexOf(axis)] ?? (length === 1 ? ZERO : at[follows[axis]])),
  }),
  cost: () => 4,
  interpret(tape, { shape, dtype, params: { picked, follows, rank } }) {
    const result = tape.result();
    const source = tape.input(0);
    let positions = tape.input(1);
    let stride = source.strides[picked[0]];
    for (let k = 1; k < picked.length; k++) {
      const next = tape.input(k + 1);
      const sum = tape.temporary(broadcastShapes(positions.shape, next.shape), "int64");
      tape.emit(
        addOffset(positions.dtype, next.dtype),
        sum.shape,
        [sum, positions, next],
        [stride, source.strides[picked[k]]],
      );
      [positions, stride] = [sum, 1];
    }
    const strides = shape.map(() => 0);
    for (let axis = 0; axis < follows.length; axis++)
      if (source.shape[axis] > 1 && !picked.includes(axis)) strides[follows[axis]] = source.strides[axis];
    const trailing = shape.slice(rank).map(() => 1);
    const aligned =
      rank === shape.length
        ? positions
        : viewOf(positions, [...positions.shape, ...trailing], [...positions.strides, ...trailing]);
    tape.emit(
      readAt(bitsOf(dtype), positions.dtype),
      shape,
      [result, viewOf(source, shape, strides), aligned],
      [stride],
    );
    return result;
  },
});
