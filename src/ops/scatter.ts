// Writing by an array of positions. Input 1 holds row-major positions in input 0, and input 2 a value for each.
import { positionTypeFor } from "../core/dtype.js";
import { sizeOf } from "../core/shape.js";
import { primitive } from "../graph/primitive.js";
import type { RoutineKernel, RoutinePlan, Slot } from "../graph/routine.js";
import { type Coords, flatten, unflatten } from "../graph/symbolic.js";
import type { Value } from "../ir/value.js";

export const placeIn = ({ shape }: Slot, k: RoutineKernel, at: Coords): Coords =>
  unflatten(k.index(k.read(1, at)[0], sizeOf(shape)), shape);

/** Items run in no order, so unless positions are known to be `distinct`, those that share one first agree on the last. */
export function writeInto(plan: RoutinePlan, target: Slot, distinct: boolean): void {
  const { shape } = plan.inputs[1];
  const write = (k: RoutineKernel, at: Coords): void => k.store(target, placeIn(target, k, at), k.read(2, at));
  if (distinct) {
    plan.forEach("scatter", shape, write);
    return;
  }
  const type = positionTypeFor(sizeOf(shape));
  // Only the elements at the positions are ever touched.
  const winners = plan.temporary({ shape: [sizeOf(target.shape)], dtype: type });
  const forEachPosition = (
    name: string,
    body: (k: RoutineKernel, position: Value, turn: Value, at: Coords) => void,
  ): void =>
    plan.forEach(name, shape, (k, at) => body(k, k.read(1, at)[0], k.valueAt(flatten(at, shape)).cast(type), at), 1);
  forEachPosition("scatter_clear", (k, position) => k.b.atomic("exchange", k.memory(winners, "write"), position, 0));
  forEachPosition("scatter_claim", (k, position, turn) =>
    k.b.atomic("max", k.memory(winners, "write"), position, turn),
  );
  forEachPosition("scatter", (k, position, turn, at) =>
    k.b.if(k.b.load(k.memory(winners, "read"), position).eq(turn), () => write(k, at)),
  );
}

/** A copy of input 0 with the values written. */
export const scatter = primitive<{ readonly distinct: boolean }>({
  name: "scatter",
  kind: "routine",
  type: (inputs) => inputs[0],
  lower: ([{ shape }], { distinct }) => ({
    kind: "routine",
    name: "scatter",
    readCounts: [1, distinct ? 1 : 3, 1],
    plan(plan): void {
      plan.forEach("copy", shape, (k, at) => k.store(plan.result(), at, k.read(0, at)));
      writeInto(plan, plan.result(), distinct);
    },
  }),
});
