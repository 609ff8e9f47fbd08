// The first pass of a distance transform: how far each pixel of a mask is from a false one in its own column. Columns are
// cut into bands, for more threads and a shorter way through memory. Each band first notes its outermost false pixels.

import { forEachUnit } from "../../codegen/launch.js";
import { foldOver } from "../../codegen/variables.js";
import { inRuns } from "../../codegen/vector-loops.js";
import type { Shape } from "../../core/shape.js";
import { primitive } from "../../graph/primitive.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import { MAX_LANES, type Memory, type ScalarType } from "../../ir/kernel.js";
import type { Value } from "../../ir/value.js";

/** Each band reads the notes of all the others. */
const MAX_BANDS = 64;

/** Farther than any two pixels are apart. It stands for a column with no false pixel. */
export const beyondReach = ([height, width]: Shape): number => height + width;

/** Holds the row of such a pixel, and the distance to it. */
const typeFor = (shape: Shape): ScalarType =>
  2 * beyondReach(shape) < 2 ** 15 ? "int16" : 2 * beyondReach(shape) < 2 ** 31 ? "int32" : "int64";

/** Neighbouring columns of a band. */
interface Strip {
  readonly band: Value;
  readonly top: Value;
  readonly bottom: Value;
  /** In every lane. */
  readonly far: Value;
  /** Takes the strip's columns of a row, of any array as wide as the mask. */
  load(memory: Memory, row: Value): Value;
  store(memory: Memory, row: Value, value: Value): void;
  /** The row's number where its pixel is false, and else `otherwise`. */
  rowIfFalse(row: Value, otherwise: Value): Value;
}

function planColumns(plan: RoutinePlan): void {
  const [mask, result] = [plan.input(0), plan.result()];
  const [[height, width], type] = [mask.shape, typeFor(mask.shape)];
  const rows = Math.ceil(height / MAX_BANDS);
  const bands = Math.ceil(height / rows);
  const [firsts, lasts] = [0, 1].map(() => plan.temporary({ shape: [bands, width], dtype: type }));
  const widest = plan.traits.schedule === "gpu" ? 1 : MAX_LANES;
  const strips = Math.ceil(width / widest);

  const forEachStrip = (name: string, body: (k: RoutineKernel, strip: Strip) => void): void =>
    forEachUnit(plan, { name, count: bands * strips, work: 4 * height * width }, (k, unit) => {
      const { b } = k;
      const [perBand, bandRows, end, pitch, far] = k.sizes(strips, rows, height, width, beyondReach(mask.shape));
      const [band, start] = [unit.div(perBand), unit.rem(perBand).times(widest)];
      inRuns(b, start, start.plus(widest).min(pitch), widest, (run) => {
        const lanes = run.lanes?.count ?? 1;
        const load = (memory: Memory, row: Value): Value => b.load(memory, row.times(pitch).plus(run.first), { lanes });
        body(k, {
          band,
          top: band.times(bandRows),
          bottom: band.plus(1).times(bandRows).min(end),
          far: far.cast(type).splat(lanes),
          load,
          store: (memory, row, value) => b.store(memory, row.times(pitch).plus(run.first), value),
          rowIfFalse: (row, otherwise) => load(k.memory(mask, "read"), row).eq(0).select(row.cast(type), otherwise),
        });
      });
    });

  forEachStrip("column_ends", (k, { band, top, bottom, far, store, rowIfFalse }) => {
    const [first, last] = foldOver(k.b, top, bottom, [far.plus(far), far.neg()], (row, [first, last]) => [
      first.min(rowIfFalse(row, first)),
      rowIfFalse(row, last),
    ]);
    store(k.memory(firsts, "write"), band, first);
    store(k.memory(lasts, "write"), band, last);
  });

  forEachStrip("column_distances", (k, { band, top, bottom, far, load, store, rowIfFalse }) => {
    const { b } = k;
    const distances = k.memory(result, "write");
    const above = foldOver(b, band.like(0), band, [far.neg()], (other, [last]) => [
      last.max(load(k.memory(lasts, "read"), other)),
    ]);
    const below = foldOver(b, band.plus(1), k.sizes(bands)[0], [far.plus(far)], (other, [first]) => [
      first.min(load(k.memory(firsts, "read"), other)),
    ]);
    foldOver(b, top, bottom, above, (row, [before]) => {
      const nearest = rowIfFalse(row, before);
      store(distances, row, row.cast(type).minus(nearest).min(far));
      return [nearest];
    });
    foldOver(b, top, bottom, below, (step, [after]) => {
      const row = bottom.minus(1).minus(step.minus(top));
      const nearest = rowIfFalse(row, after);
      store(distances, row, load(distances, row).min(nearest.minus(row.cast(type))));
      return [nearest];
    });
  });
}

export const columnDistances = primitive<undefined>({
  name: "columnDistances",
  kind: "routine",
  type: ([{ shape }]) => ({ shape, dtype: typeFor(shape) }),
  lower: () => ({ kind: "routine", name: "column_distances", plan: planColumns }),
});
