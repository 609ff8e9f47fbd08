// An FFT pass on a GPU. A group takes a tile of columns. Butterflies are in registers, and between stages the points
// change hands in local memory.

import { groupSizeFor } from "../../codegen/launch.js";
import { bytesOf, type ComplexDType, partOf } from "../../core/dtype.js";
import { powerOfTwoBelow, range, roundUp } from "../../core/shape.js";
import { localBudget } from "../../device/backend.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { butterfliesOf, Columns, type FftPass, type PassSchedule, runsOf, SMALL_RADIX, SMALL_SIZE } from "./pass.js";

/** An item holds about this many points. */
const STAGE_RADIX = 16;
/** An emulated operation is as long as a hundred others, and a butterfly of 16 points would take minutes to build. */
const EMULATED_RADIX = 4;

const TILE_BYTES = 2 ** 15;
/** Tiles are made smaller if there would be fewer than this. */
const ENOUGH_GROUPS = 256;
/** Groups are a multiple of the usual width of a GPU's instructions. */
const GROUP_MULTIPLE = 32;
/** Neighbouring columns should cover this much memory. */
const RUN_BYTES = 64;
/** A gap after this many points spreads strided accesses over the banks. */
const BANKS = 16;

/** Odd, so that the same point of neighbouring columns is in different banks. */
const pitchOf = (radix: number): number => (radix + Math.floor(radix / BANKS)) | 1;

function buildTile(k: RoutineKernel, pass: FftPass, dtype: ComplexDType, width: number): void {
  const { b } = k;
  const { radix, stages } = pass;
  const [groupSize] = b.groupSize;
  const runs = runsOf(pass);
  const [columnCount] = k.sizes(pass.size / radix);
  const firstColumn = b.groupId().cast(k.indexType).times(width);
  const tile = b.scratch("local", partOf(dtype), stages.length > 1 ? 2 * width * pitchOf(radix) : 1);
  const placeOf = (column: Value, point: Value): Value =>
    column
      .times(pitchOf(radix))
      .plus(point)
      .plus(point.shr(Math.log2(BANKS)))
      .times(2);
  const loadPoint = (column: Value, point: Value): Element => {
    const pair = b.load(tile, placeOf(column, point), { lanes: 2, aligned: true });
    return [pair.lane(0), pair.lane(1)];
  };

  const columns = new Columns(k, pass);
  for (const [number, stage] of stages.entries()) {
    const [isFirst, isLast] = [number === 0, number === stages.length - 1];
    const perColumn = radix / stage.radix;
    // Neighbouring items take whichever is next in global memory: the next column, or the next point of one.
    const acrossColumns = (isFirst ? runs.read : runs.written) * bytesOf(dtype) >= RUN_BYTES / 2;
    const run = butterfliesOf(k, pass, stage);
    const turns = range(Math.ceil((width * perColumn) / groupSize)).map((turn) => {
      const own = b.localId().plus(turn * groupSize);
      const whole = (turn + 1) * groupSize <= width * perColumn;
      const task = (whole ? own : own.min(width * perColumn - 1)).cast("uint32");
      const [column, butterfly] = (
        acrossColumns ? [task.rem(width), task.div(width)] : [task.div(perColumn), task.rem(perColumn)]
      ).map((value) => value.cast("int32"));
      const global = firstColumn.plus(column.cast(k.indexType));
      const results = run(butterfly, (point) => (isFirst ? columns.load(global, point) : loadPoint(column, point)));
      return { column, global, results, active: whole ? b.constant("bool", 1) : own.lt(width * perColumn) };
    });
    if (!isFirst && !isLast) b.barrier();
    for (const { column, global, results, active } of turns) {
      b.if(isLast ? active.and(global.lt(columnCount)) : active, () => {
        for (const { point, element } of results) {
          if (isLast) columns.store(global, point, element);
          else b.store(tile, placeOf(column, point), b.pack(element), true);
        }
      });
    }
    if (!isLast) b.barrier();
  }
}

export function gpuPasses(
  plan: RoutinePlan,
  dtype: ComplexDType,
  size: number,
  length: number,
  inner: number,
): PassSchedule {
  const { traits } = plan;
  const bytes = bytesOf(dtype);
  // The gaps add an eighth at most.
  const capacity = powerOfTwoBelow(Math.min(TILE_BYTES, (localBudget(traits.localMemoryBytes) * 8) / 9) / bytes);
  const run = Math.ceil(RUN_BYTES / bytes);
  const whole = length * Math.min(inner, run) <= capacity;
  return {
    passRadix: size >= SMALL_SIZE ? (whole ? length : capacity / run) : SMALL_RADIX,
    stageRadix: dtype === "complex128" && !traits.float64 ? EMULATED_RADIX : STAGE_RADIX,
    launch(pass): void {
      const { radix, stages } = pass;
      const fewest = whole ? Math.min(inner, run) : run;
      const usual = powerOfTwoBelow(Math.min(capacity, size / ENOUGH_GROUPS) / radix);
      const width = stages.length === 1 ? groupSizeFor(traits) : Math.max(fewest, usual);
      const items = roundUp((width * radix) / stages[0].radix, GROUP_MULTIPLE);
      const groupSize = Math.min(items, groupSizeFor(traits));
      plan.kernel("fft", groupSize, (k) => buildTile(k, pass, dtype, width))(Math.ceil(size / radix / width));
    },
  };
}
