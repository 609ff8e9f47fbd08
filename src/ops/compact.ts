// The row-major positions of a mask's true elements, at the front of a result that has room for them.
import { forEachUnit } from "../codegen/launch.js";
import { range, sizeOf } from "../core/shape.js";
import { type ArrayType, primitive } from "../graph/primitive.js";
import type { RoutineKernel, RoutinePlan } from "../graph/routine.js";
import { flatten as flattenCoords, type Index, unflatten } from "../graph/symbolic.js";
import { instruction, viewOf } from "../graph/tape.js";
import { arithmetic } from "../ir/ops/reducers.js";
import type { Value } from "../ir/value.js";
import { planScan } from "../routines/scan/plan.js";

/** How many true elements lie ahead of a chunk. */
const countAhead = (k: RoutineKernel, chunk: Index): Value => k.read(1, [chunk])[0].cast(k.indexType);

function compactOnGpu(plan: RoutinePlan): void {
  const [{ shape }] = plan.inputs;
  planScan(plan, {
    name: "nonzero",
    shape,
    axis: 1,
    monoid: arithmetic("sum", "int32"),
    read: (k, at) => [k.read(0, at)[0].cast("int32")],
    write(k, at, [count]): void {
      const result = k.memory(plan.result(), "write");
      const [isTrue] = k.read(0, at);
      const position = k.valueAt(flattenCoords(at, shape)).cast(result.type);
      const place = countAhead(k, at[0]).plus(count.cast(k.indexType)).minus(1);
      for (const lane of range(position.lanes))
        k.b.if(isTrue.lane(lane), () => k.b.store(result, place.lane(lane), position.lane(lane)));
    },
  });
}

/** Stores every position, and moves on only past a true one, so that there is no branch to mispredict. */
function compactOnCpu(plan: RoutinePlan): void {
  const [{ shape }] = plan.inputs;
  const [chunks, length] = shape;
  forEachUnit(plan, { name: "nonzero", count: chunks, work: 8 * sizeOf(shape) }, (k, unit) => {
    const { b } = k;
    const result = k.memory(plan.result(), "write");
    const chunk = k.index(unit, chunks);
    const cursor = b.variable(countAhead(k, chunk));
    const end = countAhead(k, chunk.plus(1));
    const first = unit.times(k.sizes(length)[0]);
    b.for(first, first.plus(k.sizes(length)[0]), 1, (position, chunkLoop) => {
      const place = b.get(cursor);
      b.breakIf(place.ge(end), chunkLoop);
      b.store(result, place, position.cast(result.type));
      const [isTrue] = k.read(0, unflatten(k.index(position, sizeOf(shape)), shape));
      b.set(cursor, place.plus(isTrue.cast(k.indexType)));
    });
  });
}

/** Takes the mask as rows of chunks, and the count ahead of each chunk and of the end. */
export const compact = primitive<ArrayType>({
  name: "compact",
  kind: "routine",
  type: (_, type) => type,
  lower: () => ({
    kind: "routine",
    name: "nonzero",
    plan: (plan) => (plan.traits.schedule === "gpu" ? compactOnGpu(plan) : compactOnCpu(plan)),
  }),
});

/** The scalar is where the count is kept. */
const APPEND = instruction({
  name: "nonzero",
  dtypes: ["int32", "bool"],
  scalarTypes: ["int32"],
  cost: 4,
  needs: "turns",
  run({ read, write, position, scalars: [last] }): void {
    const [count] = read(0, last);
    write([position], count);
    write([count.add(read(1)[0].cast("int32"))], last);
  },
});

/** The same for a vector, one position after another and with no plan. The result's last element is the count. */
export const compactInTurn = primitive<undefined>({
  name: "compactInTurn",
  kind: "other",
  type: ([{ shape }]) => ({ shape: [shape[0] + 1], dtype: "int32" }),
  interpret(tape, { inputs: [{ shape, size }] }) {
    const result = tape.result();
    tape.copy(viewOf(result, [], [], size), tape.counting([], "int32", 0, []));
    tape.emit(APPEND, shape, [viewOf(result, [], []), tape.input(0)], [size]);
    return result;
  },
});
