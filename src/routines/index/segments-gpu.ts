// Reduces runs of narrow values on a GPU, where each group scans a tile of them.
import { identityOf, type Monoid } from "../../codegen/accumulator.js";
import { groupSizeFor } from "../../codegen/launch.js";
import { Scratch } from "../../codegen/variables.js";
import { bytesOf } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import { localBudget } from "../../device/backend.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import { unflatten } from "../../graph/symbolic.js";
import { select } from "../../ir/ops/complex.js";
import type { State } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { runningStates } from "../scan/job.js";
import { scanTeam } from "../scan/team-scan.js";
import { MergePath, type Point } from "./merge-path.js";

/** Steps for each item of a group that scans a tile. They are odd, which keeps the banks of local memory apart. */
const SCANNED_STEPS = [7, 3, 1];
/** More local memory than this for a group would leave a GPU too few groups to hide its loads behind. */
const SCANNED_BYTES = 2 ** 14;

/** A state is a flag and then a total, which starts anew where the flag is set. */
const restarting = (monoid: Monoid): Monoid => ({
  types: ["bool", ...monoid.types],
  identity: [0, ...monoid.identity],
  combine: ([earlier, ...total], [restarts, ...own]) => [
    earlier.or(restarts),
    ...select(restarts, own, monoid.combine(total, own)),
  ],
});

/** Two items find a tile's ends for the whole group. This has a barrier. */
function sharedEnds(k: RoutineKernel, path: MergePath, tile: Value): Point[] {
  const { b, indexType } = k;
  const ends = new Scratch(b, "local", [indexType, indexType], 2);
  b.for(b.localId(), 2, b.groupSize[0], (end) => {
    const { segment, value } = path.pointAt(k, tile.plus(end.cast(indexType)));
    ends.store(end, [segment, value]);
  });
  b.barrier();
  return range(2).map((end) => {
    const [segment, value] = ends.load(end);
    return { segment, value };
  });
}

/** A group loads one column of a tile in order, and scans it in local memory. A segment's total is then at its last value. */
function scanTiles(plan: RoutinePlan, path: MergePath, size: number): void {
  const { name, tiles, width, monoid } = path;
  const steps = path.tile / size;
  plan.kernel(name, size, (k) => {
    const { b, indexType } = k;
    const [own, column] = unflatten(k.index(b.groupId().cast(indexType), tiles * width), [tiles, width]);
    const [tile, item] = [k.valueAt(own), b.localId().cast(indexType)];
    const totals = new Scratch(b, "local", monoid.types, path.tile);
    const restarts = new Scratch(b, "local", ["bool"], path.tile);
    const striped = range(steps).map((step) => item.plus(step * size));
    const blocked = range(steps).map((step) => item.times(steps).plus(step));
    for (const at of striped) restarts.store(at, restarts.zero);
    const [from, to] = sharedEnds(k, path, tile);

    // Places past the tile's values repeat one, so that no branch keeps the loads from overlapping.
    const last = to.value.minus(1).max(0);
    const values = striped.map((at) => path.read(k, from.value.plus(at).min(last), column));
    for (const [step, at] of striped.entries()) totals.store(at, values[step]);
    const placeOf = (segment: Value): Value => path.startOf(k, segment).minus(from.value).max(0);
    const eachSegment = (body: (segment: Value, start: Value, end: Value) => void): void =>
      b.for(from.segment.plus(item), to.segment, size, (segment) =>
        body(segment, placeOf(segment), placeOf(segment.plus(1))),
      );
    eachSegment((_, start, end) => b.if(start.lt(end), () => restarts.store(end, [b.constant("bool", 1)])));
    b.barrier();

    const scanned = restarting(monoid);
    const states = blocked.map((at) => [...restarts.load(at), ...totals.load(at)]);
    const running = runningStates(scanned, states);
    const { before } = scanTeam(k, plan.traits, scanned, running[steps - 1], size);
    for (const [step, at] of blocked.entries()) totals.store(at, scanned.combine(before, running[step]).slice(1));
    b.barrier();

    // A walk starts from the identity too, which makes a sum of -0 into 0.
    const identity = identityOf(b, monoid);
    const totalOf = (start: Value, end: Value): State =>
      select(start.lt(end), monoid.combine(identity, totals.load(end.minus(1).max(0))), identity);
    const isContinued = path.isContinued(k, from, to);
    eachSegment((segment, start, end) =>
      b.if(
        isContinued.and(segment.eq(from.segment)),
        () => path.leave(k, "closing", tile, column, () => totalOf(start, end)),
        () => path.write(k, segment, column, totalOf(start, end)),
      ),
    );
    b.if(item.eq(0), () => {
      path.leave(k, "open", tile, column, () => totalOf(placeOf(to.segment), to.value.minus(from.value)));
      b.if(k.valueAt(column).eq(0), () => path.noteContinued(k, tile, from, isContinued));
    });
  })(tiles * width);
}

export function planScannedSegments(plan: RoutinePlan, name: string, monoid: Monoid): void {
  const { traits, inputs } = plan;
  const size = groupSizeFor(traits);
  // The other half is for the scan across the group.
  const bytes = Math.min(SCANNED_BYTES, localBudget(traits.localMemoryBytes) / 2);
  const steps = SCANNED_STEPS.find((each) => each * size * (bytesOf(inputs[0].dtype) + 1) <= bytes) ?? 1;
  const path = new MergePath(plan, name, monoid, steps * size);
  scanTiles(plan, path, size);
  path.finish();
}
