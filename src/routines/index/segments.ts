// Reduces runs of neighbouring values, each to one result. The order of every sum follows from the bounds alone.
import { identityOf, type Monoid } from "../../codegen/accumulator.js";
import { forEachUnit, groupSizeFor, lanesFor } from "../../codegen/launch.js";
import { Register, Scratch } from "../../codegen/variables.js";
import { bytesOf } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import { localBudget } from "../../device/backend.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import { type Index, unflatten, ZERO } from "../../graph/symbolic.js";
import { select } from "../../ir/ops/complex.js";
import type { State } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { runningStates } from "../scan/job.js";
import { scanTeam } from "../scan/team-scan.js";
import { MergePath, type Point } from "./merge-path.js";

/** Steps of the path that one task or item walks. They repay the two bisections that find its ends. */
const WALKED_TILE = { cpu: 2 ** 14, gpu: 2 ** 7 };
/** A short run of single values takes one turn of a loop. That is a fifth faster in WebAssembly. */
const UNROLLED = 8;
/** From this width on, a GPU's items load neighbouring elements by taking a column each. */
const WIDE = 8;
/** Steps for each item of a group that scans a tile. They are odd, which keeps the banks of local memory apart. */
const SCANNED_STEPS = [7, 3, 1];
/** More local memory than this for a group would leave a GPU too few groups to hide its loads behind. */
const SCANNED_BYTES = 2 ** 14;

/** Calls its argument for some columns at a time. */
type Columns = (body: (column: Index, lanes: number) => void) => void;

/** Full vectors in a loop, and then ever shorter ones. */
function inVectors(k: RoutineKernel, width: number, most: number): Columns {
  const whole = width - (width % most);
  return (body) => {
    const at = (first: Value, count: number): void =>
      body(width === 1 ? ZERO : k.index(first, width, { count, multipleOf: count }), count);
    if (whole === most) at(k.b.constant(k.indexType, 0), most);
    else if (whole > 0) k.b.for(0, k.size(whole), most, (first) => at(first, most));
    for (let lanes = most / 2; lanes >= 1; lanes /= 2)
      if (width & lanes) at(k.size(width - (width % (2 * lanes))), lanes);
  };
}

function walkTile(k: RoutineKernel, path: MergePath, tile: Value, columns: Columns, isFirst: Value): void {
  const { b } = k;
  const [from, to] = [tile, tile.plus(1)].map((each) => path.pointAt(k, each));
  const fold = (start: Value, end: Value, column: Index, lanes: number, unrolled = 1): State => {
    const total = new Register(
      b,
      identityOf(b, path.monoid).map((part) => part.splat(lanes)),
    );
    b.for(start, end, unrolled, (first, loop) => {
      for (const step of range(unrolled)) {
        if (step > 0) b.breakIf(first.plus(step).ge(end), loop);
        total.set(path.monoid.combine(total.get(), path.read(k, first.plus(step), column)));
      }
    });
    return total.get();
  };
  const isContinued = path.isContinued(k, from, to);
  b.if(isFirst, () => path.noteContinued(k, tile, from, isContinued));
  const next = b.variable(from.value);
  const upToEndOf = (segment: Value, unrolled: number, use: (column: Index, total: () => State) => void): void => {
    const [start, end] = [b.get(next), path.startOf(k, segment.plus(1))];
    columns((column, lanes) => use(column, () => fold(start, end, column, lanes, unrolled)));
    b.set(next, end);
  };
  b.if(isContinued, () => upToEndOf(from.segment, 1, (column, total) => path.leave(k, "closing", tile, column, total)));
  b.for(from.segment.plus(isContinued.cast(k.indexType)), to.segment, 1, (segment) =>
    upToEndOf(segment, path.width === 1 ? UNROLLED : 1, (column, total) => path.write(k, segment, column, total())),
  );
  columns((column, lanes) => path.leave(k, "open", tile, column, () => fold(b.get(next), to.value, column, lanes)));
}

/** A CPU's task walks whole rows, and a GPU's item one column. */
function walk(plan: RoutinePlan, path: MergePath): void {
  const { name, tiles, width } = path;
  const work = 8 * (path.count + path.segments) * width;
  if (plan.traits.schedule === "cpu") {
    const lanes = lanesFor(plan.traits, [path.dtype], 4);
    forEachUnit(plan, { name, count: tiles, work }, (k, tile) =>
      walkTile(k, path, tile, inVectors(k, width, lanes), k.b.constant("bool", 1)),
    );
    return;
  }
  forEachUnit(plan, { name, count: tiles * width, work }, (k, unit) => {
    const [tile, column] = unflatten(k.index(unit, tiles * width), [tiles, width]);
    walkTile(k, path, k.valueAt(tile), (body) => body(column, 1), k.valueAt(column).eq(0));
  });
}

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

export function planSegments(plan: RoutinePlan, name: string, monoid: Monoid): void {
  const { traits } = plan;
  const [{ shape, dtype }] = plan.inputs;
  const isWalked = traits.schedule === "cpu" || shape[1] >= WIDE;
  const size = groupSizeFor(traits);
  // The other half is for the scan across the group.
  const bytes = Math.min(SCANNED_BYTES, localBudget(traits.localMemoryBytes) / 2);
  const steps = SCANNED_STEPS.find((each) => each * size * (bytesOf(dtype) + 1) <= bytes) ?? 1;
  const path = new MergePath(plan, name, monoid, isWalked ? WALKED_TILE[traits.schedule] : steps * size);
  if (isWalked) walk(plan, path);
  else scanTiles(plan, path, size);
  path.finish();
}
