// Input 0, of shape `[length, width]`, with each row of input 2 added to the row at its position in input 1. The
// result has a first axis of partial sums.
import type { DType } from "../core/dtype.js";
import { memo } from "../core/memo.js";
import { primitive } from "../graph/primitive.js";
import { instruction, viewOf } from "../graph/tape.js";
import { add } from "../ir/ops/complex.js";
import { planAccumulate } from "../routines/index/accumulate.js";
import type { Accumulation } from "../routines/index/accumulation.js";
import { isAtomic } from "../routines/index/combining.js";

/** Up to this many floats, even a GPU adds them one by one. */
const FEW_VALUES = 64;

/** Operand 0 is the first row, and the scalar its width. */
const adding = memo((dtype: DType, positions: DType, atomically: boolean) =>
  instruction({
    name: "accumulate",
    dtypes: [dtype, positions, dtype],
    scalarTypes: ["int64"],
    cost: 4,
    needs: atomically ? "places" : "turns",
    run({ b, read, write, atomic, scalars: [width] }) {
      const ahead = read(1)[0].cast("int64").mul(width);
      b.if(ahead.ge(0), () =>
        atomically ? atomic("add", read(2)[0], ahead) : write(add(read(0, ahead), read(2)), ahead),
      );
    },
  }),
);

export const accumulate = primitive<Accumulation>({
  name: "accumulate",
  kind: "routine",
  type: ([{ shape, dtype }], { copies }) => ({ shape: [copies, ...shape], dtype }),
  lower: (_, job) => ({
    kind: "routine",
    name: job.name,
    readCounts: [job.copies, 1, 1],
    plan: (plan) => planAccumulate(plan, job),
  }),
  positions({ size, dtype, params, inputs: [, , values], placement }) {
    const { traits } = placement.device;
    const suits = traits.schedule === "cpu" || isAtomic(traits, "add", dtype) || values.size <= FEW_VALUES;
    return params.copies === 1 && suits ? size + values.size : Infinity;
  },
  interpret(tape, { shape: [, , width], dtype }) {
    const [result, rows, values] = [tape.result(), tape.input(1), tape.input(2)];
    tape.copy(result, tape.input(0));
    const operands = [viewOf(result, [width], [1]), viewOf(rows, [rows.shape[0], 1], [rows.strides[0], 0]), values];
    tape.emit(adding(dtype, rows.dtype, isAtomic(tape.traits, "add", dtype)), values.shape, operands, [width]);
    return result;
  },
});
