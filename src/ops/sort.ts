// Sorts each row of a matrix, or gives the positions that would.
import { foldOver } from "../codegen/variables.js";
import { type DType, positionTypeFor } from "../core/dtype.js";
import { memo } from "../core/memo.js";
import { primitive } from "../graph/primitive.js";
import { denseOn, instruction, partOf } from "../graph/tape.js";
import { keysOf, type Ordering, sortsAhead } from "../routines/order/keys.js";
import { SHORT_ROW } from "../routines/order/network.js";
import { planSort } from "../routines/order/plan.js";

/** The tape compares all pairs, and takes this many comparisons at most. */
const FEW_PAIRS = 2 ** 16;

/** Each element counts those of its row that go ahead of it. The operands are the starts of both rows, and its column. */
const ranking = memo((dtype: DType, origins: boolean, descending: boolean) =>
  instruction({
    name: `${origins ? "argsort" : "sort"}${descending ? "_down" : ""}`,
    dtypes: [origins ? "int32" : dtype, dtype, "uint8"],
    scalarTypes: ["int32"],
    cost: 64,
    needs: "places",
    run({ b, read, write, count, scalars: [length] }) {
      const column = count(2).cast("int32");
      const element = read(1, column);
      const own = keysOf(element, descending);
      const [rank] = foldOver(b, b.int(0), length, [b.int(0)], (other, [ahead]) => [
        ahead.plus(sortsAhead(keysOf(read(1, other), descending), own, other.lt(column)).cast("int32")),
      ]);
      write(origins ? [column] : element, rank);
    },
  }),
);

export const sort = primitive<Ordering>({
  name: "sort",
  kind: "routine",
  type: ([{ shape, dtype }], { origins }) => ({ shape, dtype: origins ? positionTypeFor(shape[1]) : dtype }),
  lower: ([{ shape }], ordering) => ({
    kind: "routine",
    name: "sort",
    readCounts: [shape[1] <= SHORT_ROW ? 1 : 0],
    streams: shape[1] <= SHORT_ROW,
    plan: (plan) => planSort(plan, ordering),
  }),
  positions: ({ shape, size }) => (size * shape[1] <= FEW_PAIRS ? size * shape[1] : Infinity),
  interpret(tape, { shape, params: { origins, descending } }) {
    const [result, rows] = [tape.result(), denseOn(tape, tape.input(0))];
    const operands = [partOf(result, 1, 0, 1), partOf(rows, 1, 0, 1), tape.counting([shape[1]], "uint8", 0, [1])];
    tape.emit(ranking(rows.dtype, origins, descending), shape, operands, [shape[1]]);
    return result;
  },
});
