// Reduces runs of neighbouring values, each to one result. The order of every sum follows from the bounds alone.
import { identityOf, type Monoid } from "../../codegen/accumulator.js";
import { forEachUnit, lanesFor } from "../../codegen/launch.js";
import { Register } from "../../codegen/variables.js";
import { range } from "../../core/shape.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import { type Index, unflatten, ZERO } from "../../graph/symbolic.js";
import type { State } from "../../ir/ops/reducers.js";
import type { Value } from "../../ir/value.js";
import { MergePath } from "./merge-path.js";
import { planScannedSegments } from "./segments-gpu.js";

/** Steps of the path that one task or item walks. They repay the two bisections that find its ends. */
const WALKED_TILE = { cpu: 2 ** 14, gpu: 2 ** 7 };
/** A short run of single values takes one turn of a loop. That is a fifth faster in WebAssembly. */
const UNROLLED = 8;
/** From this width on, a GPU's items load neighbouring elements by taking a column each. */
const WIDE = 8;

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

export function planSegments(plan: RoutinePlan, name: string, monoid: Monoid): void {
  const { schedule } = plan.traits;
  if (schedule === "gpu" && plan.inputs[0].shape[1] < WIDE) {
    planScannedSegments(plan, name, monoid);
    return;
  }
  const path = new MergePath(plan, name, monoid, WALKED_TILE[schedule]);
  walk(plan, path);
  path.finish();
}
