// The second pass of a distance transform. From each pixel's distance to a false one in its own column, it finds the
// column that has its nearest. That column never moves left along a row, so the answers for two pixels bound the search
// for all between them. A group takes a row: it finds those of evenly spaced probes by halving, and then fills the gaps.

import { groupSizeFor } from "../../codegen/launch.js";
import { foldOver } from "../../codegen/variables.js";
import { inRuns } from "../../codegen/vector-loops.js";
import { powerOfTwoBelow } from "../../core/shape.js";
import { primitive } from "../../graph/primitive.js";
import type { RoutinePlan } from "../../graph/routine.js";
import { MAX_LANES, type ScalarType } from "../../ir/kernel.js";
import type { Value } from "../../ir/value.js";
import { beyondReach } from "./column-distances.js";
import { inRow } from "./pieces.js";
import { roundToPixel } from "./to-pixels.js";

const SPACING = MAX_LANES;
const GPU_GROUP_SIZE = 128;

function planRows(plan: RoutinePlan, dtype: ScalarType): void {
  const source = plan.input(0);
  const { shape } = source;
  const far = beyondReach(shape);
  const type = far ** 2 + shape[1] ** 2 < 2 ** 31 ? "int32" : "int64";
  const probes = Math.ceil(shape[1] / SPACING) + 1;
  const found = plan.temporary({ shape: [shape[0], probes], dtype: type });
  const items = groupSizeFor(plan.traits, GPU_GROUP_SIZE);
  const lanes = plan.traits.schedule === "gpu" || shape[1] === 1 ? 1 : SPACING;

  plan.kernel("row_distances", items, (k) => {
    const { b, indexType } = k;
    const [width, count, firstStep, limit] = k.sizes(shape[1], probes, powerOfTwoBelow(probes), far);
    const [row, item] = [b.groupId(), b.localId()].map((id) => id.cast(indexType));
    const [vertical, nearest] = [k.memory(source, "read"), k.memory(found, "write")];
    const verticalAt = (column: Value): Value => b.load(vertical, row.times(width).plus(column));
    const nearestTo = (probe: Value): Value => b.load(nearest, row.times(count).plus(probe)).cast(indexType);
    const square = (x: Value): Value => x.cast(type).times(x.cast(type));
    const squaredDistance = (x: Value, column: Value): Value =>
      square(x.minus(column)).plus(square(verticalAt(column)));
    const unreached = square(limit);

    const findNearest = (probe: Value, step: Value): void => {
      const x = probe.times(SPACING).min(width.minus(1));
      const bound = (other: Value, otherwise: Value): Value =>
        b.choose(
          other.ge(0).and(other.lt(count)),
          x,
          () => nearestTo(other),
          () => otherwise,
        );
      const radius = verticalAt(x).cast(indexType);
      const from = bound(probe.minus(step), x.like(0)).max(x.minus(radius));
      const to = bound(probe.plus(step), width.minus(1)).min(x.plus(radius));
      const [, column] = foldOver(b, from, to.plus(1), [unreached, from], (column, [least, best]) => {
        const distance = squaredDistance(x, column);
        return [least.min(distance), distance.lt(least).select(column, best)];
      });
      b.store(nearest, row.times(count).plus(probe), column.cast(type));
    };
    const spacing = b.variable(firstStep);
    b.loop((label) => {
      const step = b.get(spacing);
      b.breakIf(step.eq(0), label);
      b.for(item.times(2).plus(1).times(step).minus(1), count, step.times(2 * items), (probe) =>
        findNearest(probe, step),
      );
      if (items > 1) b.barrier();
      b.set(spacing, step.shr(1));
    });

    b.for(item.times(lanes), width, items * lanes, (start) => {
      const probe = start.shr(Math.log2(SPACING));
      const [from, to] = [nearestTo(probe), nearestTo(probe.plus(1))];
      inRuns(b, start, start.plus(lanes).min(width), lanes, (pixels) => {
        const at = inRow(k, shape, row, pixels);
        const x = k.valueAt(at[1]);
        const [least] = foldOver(b, from, to.plus(1), [unreached.splat(x.lanes)], (column, [sofar]) => [
          sofar.min(squaredDistance(x, column)),
        ]);
        const distance = least.cast(dtype === "float64" ? dtype : "float32").sqrt();
        k.write(at, [roundToPixel(least.eq(unreached).select(Infinity, distance), dtype, "nearest")]);
      });
    });
  })(shape[0]);
}

/** The params are the result's dtype. */
export const rowDistances = primitive<ScalarType>({
  name: "rowDistances",
  kind: "routine",
  type: ([{ shape }], dtype) => ({ shape, dtype }),
  lower: (_, dtype) => ({
    kind: "routine",
    name: "row_distances",
    streams: true,
    plan: (plan) => planRows(plan, dtype),
  }),
});
