// Plans a scan. Lines that are cut into chunks take three steps: total each chunk, scan the totals, scan each chunk.

import { identityOf, Total } from "../../codegen/accumulator.js";
import { forEachUnit, isSpecialised } from "../../codegen/launch.js";
import { sizeOf } from "../../core/shape.js";
import type { RoutineKernel, RoutinePlan, Slot } from "../../graph/routine.js";
import { type Coords, unflatten } from "../../graph/symbolic.js";
import { select } from "../../ir/ops/complex.js";
import type { State } from "../../ir/ops/reducers.js";
import { walkAcross } from "./across.js";
import { walkAlongOnCpu } from "./along-cpu.js";
import { walkAlongOnGpu } from "./along-gpu.js";
import { coordsOf, type Scan, sidesOf, type Walk, WORK_PER_ELEMENT } from "./job.js";

/** GPU items side by side need this many lines to use a whole memory transaction. */
const MIN_GPU_WIDTH = 8;
/** A small array is not cut into chunks, and one GPU item is slow to walk further than this. */
const MAX_LONE_WALK = 64;

/** Reads and writes states that are kept in one slot for each part. */
const statesIn = (slots: readonly Slot[]): Pick<Scan, "read" | "write"> => ({
  read: (k, at) => slots.map((slot) => k.load(slot, at)[0]),
  write(k, at, state): void {
    for (const [part, slot] of slots.entries()) k.store(slot, at, [state[part]]);
  },
});

function walkOf(plan: RoutinePlan, scan: Scan): Walk {
  const { length, inner } = sidesOf(scan);
  if (plan.traits.schedule === "cpu") return (inner === 1 ? walkAlongOnCpu : walkAcross)(plan, scan);
  const fewAndLong = !isSpecialised(sizeOf(scan.shape)) && length > MAX_LONE_WALK;
  return (inner < MIN_GPU_WIDTH || fewAndLong ? walkAlongOnGpu : walkAcross)(plan, scan);
}

/** One item goes through each line, element by element. */
export function planWalks(plan: RoutinePlan, scan: Scan): void {
  const { outer, length, inner } = sidesOf(scan);
  const count = outer * inner;
  forEachUnit(plan, { name: scan.name, count, work: WORK_PER_ELEMENT * count * length }, (k, line) => {
    const [before, after] = unflatten(k.index(line, count), [outer, inner]);
    const total = new Total(k.b, scan.monoid);
    k.b.for(0, k.sizes(length)[0], 1, (position) => {
      const at = coordsOf(scan, [before, k.index(position, length), after]);
      total.add(scan.read(k, at));
      scan.write(k, at, total.state);
    });
  });
}

export function planScan(plan: RoutinePlan, scan: Scan): void {
  const { axis, monoid } = scan;
  const walk = walkOf(plan, scan);
  const { chunks } = walk;
  if (chunks === 1) {
    walk.launch({});
    return;
  }
  const shape = scan.shape.with(axis, chunks);
  const [totals, scanned] = [0, 1].map(() => statesIn(monoid.types.map((dtype) => plan.temporary({ shape, dtype }))));
  walk.launch({ total: totals.write });
  planScan(plan, { name: `${scan.name}_chunks`, shape, axis, monoid, read: totals.read, write: scanned.write });
  walk.launch({
    start(k: RoutineKernel, at: Coords): State {
      const previous = scanned.read(k, at.with(axis, at[axis].minus(1).clamp(0, chunks - 1)));
      return select(k.valueAt(at[axis]).eq(0), identityOf(k.b, monoid), previous);
    },
  });
}
