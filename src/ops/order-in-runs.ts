// The positions that would sort each run of the integers in input 0, stably. Input 1 has the bounds, as for `segments`.
// It sorts by insertion, so the runs should be short.
import { forEachUnit } from "../codegen/launch.js";
import { positionTypeFor } from "../core/dtype.js";
import { primitive } from "../graph/primitive.js";
import type { RoutinePlan } from "../graph/routine.js";
import type { Value } from "../ir/value.js";

/** In additions, for each element. */
const COST = 16;

function planInsertions(plan: RoutinePlan): void {
  const [[count], [boundCount]] = plan.inputs.map(({ shape }) => shape);
  forEachUnit(plan, { name: "sort_runs", count: boundCount - 1, work: COST * count }, (k, run) => {
    const { b, indexType } = k;
    const order = k.memory(plan.result(), "write");
    const keyAt = (position: Value): Value => k.read(0, [k.index(position.cast(indexType), count)])[0];
    const [start, end] = [run, run.plus(1)].map((at) => k.read(1, [k.index(at, boundCount)])[0].cast(indexType));
    b.for(start, end, 1, (position) => {
      const [key, gap] = [keyAt(position), b.variable(position)];
      b.loop((shifting) => {
        b.breakIf(b.get(gap).le(start), shifting);
        const earlier = b.load(order, b.get(gap).minus(1));
        b.breakIf(keyAt(earlier).le(key), shifting);
        b.store(order, b.get(gap), earlier);
        b.set(gap, b.get(gap).minus(1));
      });
      b.store(order, b.get(gap), position.cast(order.type));
    });
  });
}

export const orderInRuns = primitive<undefined>({
  name: "orderInRuns",
  kind: "routine",
  type: ([{ shape }]) => ({ shape, dtype: positionTypeFor(shape[0]) }),
  lower: () => ({ kind: "routine", name: "sort_runs", plan: planInsertions }),
  cost: () => COST,
});
