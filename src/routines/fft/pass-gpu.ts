// An FFT pass on a GPU. A group takes a tile of columns. Butterflies are in registers, and between stages the points
// change hands in local memory.

import { groupSizeFor } from "../../codegen/launch.js";
import { bytesOf, type ComplexDType, partOf } from "../../core/dtype.js";
import { powerOfTwoBelow, range, roundUp, sizeOf } from "../../core/shape.js";
import { localBudget } from "../../device/backend.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { fastLength, radicesOf } from "./factors.js";
import {
  type Column,
  Columns,
  coordinatesIn,
  extentsOf,
  type FftPass,
  type PassSchedule,
  resultCountOf,
  type Side,
  SMALL_RADIX,
  SMALL_SIZE,
  spacingOf,
} from "./pass.js";
import type { Lines } from "./site.js";

/** An item holds about this many points. */
const STAGE_RADIX = 16;
/** An emulated operation is as long as a hundred others, and a butterfly of 16 points would take minutes to build. */
const EMULATED_RADIX = 4;

/** The usual size of a tile, and the most that it may grow to if that saves a pass. */
const TILE_BYTES = { usual: 2 ** 15, most: 5 * 2 ** 13 };
/** Tiles are made smaller if there would be fewer than this. */
const ENOUGH_GROUPS = 256;
/** Groups are a multiple of the usual width of a GPU's instructions. */
const GROUP_MULTIPLE = 32;
/** Neighbouring items should cover this much memory, and must cover a sector, the least that memory gives. */
const RUN_BYTES = 64;
const SECTOR_BYTES = 32;
/** An array this small stays in the cache, and a launch costs more than reading it in any order. */
const CACHED_BYTES = 2 ** 21;
/** A gap after this many points spreads strided accesses over the banks. */
const BANKS = 16;

/** Odd, so that the same point of neighbouring columns is in different banks. */
const pitchOf = (radix: number): number => (radix + Math.floor(radix / BANKS)) | 1;

/** The items share `count` tasks for each column. A task takes some points, and gives some. */
interface Sweep {
  readonly count: number;
  run(column: Column, task: Value, load: (point: Value) => Element): { point: Value; element: Element }[];
}

function buildTile(k: RoutineKernel, pass: FftPass, dtype: ComplexDType, width: number): void {
  const { b } = k;
  const { radix } = pass;
  const [groupSize] = b.groupSize;
  const [columns, extents] = [new Columns(k, pass), extentsOf(pass)];
  const coordinatesOf = coordinatesIn(k, extents);
  const [lastColumn] = k.sizes(sizeOf(extents) - 1);
  const firstColumn = b.groupId().cast(k.indexType).times(width);

  const fillsSector = (points: number): boolean => points * bytesOf(dtype) >= SECTOR_BYTES;
  const liesAcross = (side: Side): boolean => fillsSector(spacingOf(pass, side) * pass.inner);
  const sweeps: Sweep[] = columns.stages().map((stage) => ({ count: radix / stage.radix, run: stage.run }));
  // A short column has too few butterflies for their items to cover a sector, so its points are copied first, and last.
  const isLarge = sizeOf(extents) * radix * bytesOf(dtype) > CACHED_BYTES;
  const isCopied = (side: Side, { count }: Sweep): boolean =>
    isLarge && radix * bytesOf(dtype) > SECTOR_BYTES && !liesAcross(side) && !fillsSector(count * pass.inner);
  if (pass.combine || isCopied("written", sweeps[sweeps.length - 1]))
    sweeps.push({
      count: resultCountOf(pass),
      run: (_, point, load) => [{ point, element: columns.result(point, load) }],
    });
  if (isCopied("read", sweeps[0]))
    sweeps.unshift({ count: radix, run: (_, point, load) => [{ point, element: load(point) }] });

  const tile = b.scratch("local", partOf(dtype), sweeps.length > 1 ? 2 * width * pitchOf(radix) : 1);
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

  for (const [number, { count, run }] of sweeps.entries()) {
    const [isFirst, isLast] = [number === 0, number === sweeps.length - 1];
    // Neighbouring items take whichever is next in global memory: the next column, or the next point of one.
    const acrossColumns = liesAcross(isFirst ? "read" : "written");
    const tasks = width * count;
    /** Computes an item's task, and gives what stores its results. Items with no task repeat the last, and store nothing. */
    const prepare = (own: Value, isTask: Value): (() => void) => {
      const task = (isTask.known ? own : own.min(tasks - 1)).cast("uint32");
      const [inTile, inColumn] = (
        acrossColumns ? [task.rem(width), task.div(width)] : [task.div(count), task.rem(count)]
      ).map((value) => value.cast("int32"));
      const global = firstColumn.plus(inTile.cast(k.indexType));
      const column = { at: coordinatesOf(global.min(lastColumn)) };
      const results = run(column, inColumn, (point) =>
        isFirst ? columns.load(column, point) : loadPoint(inTile, point),
      );
      return () =>
        b.if(isLast ? isTask.and(global.le(lastColumn)) : isTask, () => {
          for (const { point, element } of results) {
            if (isLast) columns.store(column, point, element);
            else b.store(tile, placeOf(inTile, point), b.pack(element), true);
          }
        });
    };
    const always = b.constant("bool", 1);
    // Nothing waits for the last sweep's stores, so it can be a loop, which keeps the code of its consumers short.
    if (isLast && tasks > groupSize) b.for(b.localId(), tasks, groupSize, (own) => prepare(own, always)());
    else {
      const stores = range(Math.ceil(tasks / groupSize)).map((turn) => {
        const own = b.localId().plus(turn * groupSize);
        return prepare(own, (turn + 1) * groupSize <= tasks ? always : own.lt(tasks));
      });
      if (!isFirst && !isLast) b.barrier();
      for (const store of stores) store();
      if (!isLast) b.barrier();
    }
  }
}

export function gpuPasses(plan: RoutinePlan, dtype: ComplexDType, { outer, length, inner }: Lines): PassSchedule {
  const { traits } = plan;
  const [bytes, size] = [bytesOf(dtype), outer * length * inner];
  // The gaps add an eighth at most, but for the shortest columns.
  const room = (localBudget(traits.localMemoryBytes) * 8) / 9;
  const capacity = powerOfTwoBelow(Math.min(TILE_BYTES.usual, room) / bytes);
  const run = Math.ceil(RUN_BYTES / bytes);
  const narrowest = size * bytes <= CACHED_BYTES ? 1 : Math.min(inner, Math.ceil(SECTOR_BYTES / bytes));
  const fitting = (radix: number): number => Math.floor(Math.min(TILE_BYTES.most, room) / bytes / radix);
  // There are few fast lengths, so each can have a kernel of its own.
  const isShared = size < SMALL_SIZE && length !== fastLength(length);
  return {
    passRadix: isShared ? SMALL_RADIX : fitting(length) >= narrowest ? length : (capacity * bytes) / SECTOR_BYTES,
    stagesOf: (radix) => radicesOf(radix, dtype === "complex128" && !traits.float64 ? EMULATED_RADIX : STAGE_RADIX),
    launch(pass): void {
      const { radix, stages } = pass;
      const fewest = Math.min(radix === length ? inner : run, run, powerOfTwoBelow(fitting(radix)));
      const usual = powerOfTwoBelow(Math.min(capacity, size / ENOUGH_GROUPS) / radix);
      const eachTakesOne = Math.min(groupSizeFor(traits), powerOfTwoBelow((capacity * 9) / 8 / pitchOf(radix)));
      const width = stages.length === 1 ? eachTakesOne : Math.max(fewest, usual);
      const items = roundUp((width * radix) / stages[0].radix, GROUP_MULTIPLE);
      const groupSize = Math.min(items, groupSizeFor(traits));
      plan.kernel("fft", groupSize, (k) => buildTile(k, pass, dtype, width))(Math.ceil(size / radix / width));
    },
  };
}
