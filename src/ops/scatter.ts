// Input 0 with values written at row-major positions. Input 1 has the positions, and input 2 a value for each. Where a
// position repeats, the last value wins, or with an `op` all are combined with what was there. It has one form for all
// sizes, on the tape, which does it in place when it may.
import type { DType } from "../core/dtype.js";
import { memo } from "../core/memo.js";
import { sizeOf } from "../core/shape.js";
import type { Traits } from "../device/backend.js";
import { type ArrayType, primitive } from "../graph/primitive.js";
import {
  bitsOf,
  denseOn,
  instruction,
  type Journal,
  type Step,
  type Strided,
  startOf,
  type Tape,
  viewOf,
} from "../graph/tape.js";
import { type Combining, isAtomic, reducerOf } from "../routines/index/combining.js";
import { readAt } from "./gather.js";

/** Up to this many values, even a GPU takes them one by one. */
const FEW_VALUES = 16;

const write = ({ read, write }: Step): void => write(read(2), read(1)[0]);

const writeAt = memo((bits: DType, positions: DType, needs: "places" | "turns") =>
  instruction({ name: "scatter", dtypes: [bits, positions, bits], cost: 4, needs, run: write }),
);

/** Leaves at each position the last turn that writes there: "exchange" clears the places, and "max" then claims them. */
const claim = memo((positions: DType, update: "exchange" | "max") =>
  instruction({
    name: "claim",
    dtypes: ["int32", positions],
    needs: "places",
    run: ({ atomic, read, position }) => atomic(update, update === "max" ? position : position.like(0), read(1)[0]),
  }),
);

const writeIfLast = memo((bits: DType, positions: DType) =>
  instruction({
    name: "scatter",
    dtypes: [bits, positions, bits, "int32"],
    needs: "places",
    run: (step) => step.b.if(step.read(3, step.read(1)[0])[0].eq(step.position), () => write(step)),
  }),
);

const combineAt = memo((op: Combining, dtype: DType, positions: DType, atomically: boolean) =>
  instruction({
    name: `scatter_${op}`,
    dtypes: [dtype, positions, dtype],
    cost: 4,
    needs: atomically ? "places" : "turns",
    run({ read, write, atomic }) {
      const [[ahead], value] = [read(1), read(2)];
      if (atomically && op !== "mul") atomic(op, value[0], ahead);
      else write(reducerOf(op, dtype).combine(read(0, ahead), value), ahead);
    },
  }),
);

/** Whether `scatter` may be given this `op`. A GPU would be slow to take many values one by one. */
export const combinesInPlace = (traits: Traits, op: Combining, { shape, dtype }: ArrayType): boolean =>
  traits.schedule === "cpu" || isAtomic(traits, op, dtype) || sizeOf(shape) <= FEW_VALUES;

function scatterInto(tape: Tape, target: Strided, positions: Strided, values: Strided, distinct: boolean): void {
  const [{ shape, dtype }, bits] = [positions, bitsOf(values.dtype)];
  const operands = [startOf(target), positions, values];
  if (distinct || tape.traits.schedule === "cpu" || sizeOf(shape) <= FEW_VALUES) {
    tape.emit(writeAt(bits, dtype, distinct ? "places" : "turns"), shape, operands);
    return;
  }
  // Only the elements at the positions are ever touched.
  const winners = startOf(tape.temporary(target.shape, "int32"));
  for (const update of ["exchange", "max"] as const) tape.emit(claim(dtype, update), shape, [winners, positions]);
  tape.emit(writeIfLast(bits, dtype), shape, [...operands, winners]);
}

/** Dense and along one axis, so that an element's position on the tape is its turn. */
const flattened = (tape: Tape, array: Strided): Strided => viewOf(denseOn(tape, array), [sizeOf(array.shape)], [1]);

/** The closure in here must not see the tape, which it would keep alive. */
function save(tape: Tape, journal: Journal, target: Strided, positions: Strided): void {
  const [places, saved] = [
    journal.allocate(positions.shape, positions.dtype),
    journal.allocate(positions.shape, target.dtype),
  ];
  tape.copy(places, positions);
  tape.emit(readAt(bitsOf(target.dtype), positions.dtype), positions.shape, [saved, startOf(target), positions], [1]);
  journal.onUndo((later, relocate) => scatterInto(later, relocate(target), relocate(places), relocate(saved), true));
}

export const scatter = primitive<{ readonly distinct: boolean; readonly op?: Combining }>({
  name: "scatter",
  kind: "other",
  type: (inputs) => inputs[0],
  positions: ({ inputs }) => inputs[1].size,
  cost: () => 4,
  interpret(tape, { dtype, params: { distinct, op } }) {
    const result = tape.overwrite();
    const [positions, values] = [1, 2].map((k) => (distinct ? tape.input(k) : flattened(tape, tape.input(k))));
    if (tape.journal) save(tape, tape.journal, result, positions);
    if (op) {
      const combining = combineAt(op, dtype, positions.dtype, isAtomic(tape.traits, op, dtype));
      tape.emit(combining, positions.shape, [startOf(result), positions, values]);
    } else scatterInto(tape, result, positions, values, distinct);
    return result;
  },
});
