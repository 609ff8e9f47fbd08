// For each element of input 1, its place in the sorted vector input 0: to the left or the right of its equals.
import type { DType } from "../core/dtype.js";
import { memo } from "../core/memo.js";
import { primitive } from "../graph/primitive.js";
import { instruction, startOf } from "../graph/tape.js";
import { MAX_LANES } from "../ir/kernel.js";
import { placeIn, type Side, type Sorted } from "../routines/order/search.js";

/** In additions, for a vector of some thousands. */
const COST = 64;
/** Each step of a search waits for its load, so a CPU runs many searches side by side. */
const REGISTERS = 8;

/** The scalars are the vector's length and stride. */
const searching = memo((side: Side, sortedDType: DType, dtype: DType) =>
  instruction({
    name: `searchsorted_${side}`,
    dtypes: ["int64", sortedDType, dtype],
    scalarTypes: ["int64", "int64"],
    cost: COST,
    needs: "places",
    run({ b, read, write, scalars: [length, stride] }) {
      const sorted: Sorted = { dtype: sortedDType, length, at: (position) => read(1, position.mul(stride)) };
      write(placeIn(b, sorted, read(2), dtype, side));
    },
  }),
);

export const search = primitive<Side>({
  name: "search",
  kind: "routine",
  type: ([, { shape }]) => ({ shape, dtype: "int64" }),
  lower: ([vector, { shape, dtype }], side) => ({
    kind: "routine",
    name: "searchsorted",
    readCounts: [0, 1],
    streams: true,
    plan: (plan) =>
      plan.forEach(
        "searchsorted",
        shape,
        (k, at) => {
          const [length] = vector.shape;
          const sorted: Sorted = {
            dtype: vector.dtype,
            length: k.sizes(length)[0],
            at: (position) => k.read(0, [k.index(position, length)]),
          };
          k.write(at, placeIn(k.b, sorted, k.read(1, at), dtype, side));
        },
        MAX_LANES,
        REGISTERS,
      ),
  }),
  cost: () => COST,
  interpret(tape, { shape, params: side }) {
    const [result, sorted, values] = [tape.result(), tape.input(0), tape.input(1)];
    const numbers = [sorted.shape[0], sorted.strides[0]];
    tape.emit(searching(side, sorted.dtype, values.dtype), shape, [result, startOf(sorted), values], numbers);
    return result;
  },
});
