// An FFT pass on a CPU. Each lane takes a column, so butterflies need no shuffles, and the points stay in the cache.

import { forEachUnit } from "../../codegen/launch.js";
import { transposed } from "../../codegen/shuffles.js";
import { bytesOf, type ComplexDType, partOf } from "../../core/dtype.js";
import { gcd, powerOfTwoBelow, range, roundUp, sizeOf } from "../../core/shape.js";
import type { Lanes, RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import { MAX_LANES, type ScalarType } from "../../ir/kernel.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { radicesOf } from "./factors.js";
import {
  type Column,
  Columns,
  coordinatesIn,
  extentsOf,
  type FftPass,
  INNER,
  OUTER,
  type PassSchedule,
  PLACE,
  resultCountOf,
  type Side,
  SMALL_RADIX,
  SMALL_SIZE,
  spacingOf,
} from "./pass.js";
import type { Lines } from "./site.js";

/** Where neighbouring columns are neighbours in memory, a task takes enough to use up each cache line that it loads. */
const COLUMN_BYTES = 64;
/** The most that each of the two copies of a task's columns takes. */
const TILE_BYTES = 2 ** 17;
/** A larger butterfly runs out of registers. The first stage has no twiddles, and so has room for more. */
const STAGE_RADIX = { first: 8, later: 4 };
/** Keeps the two copies out of each other's sets in the cache. */
const STAGGER = 272;
/** The last vector along an axis starts early, so as to end with it. At least this share of all lanes must be new. */
const USEFUL_LANES = 0.7;

/** A task takes `width` columns along an axis at once, and transforms `lanes` of them at a time. */
interface Tile {
  readonly axis: number;
  readonly width: number;
  readonly lanes: number;
}

function tileOf(pass: FftPass, widest: number, register: number): Tile {
  const extents = extentsOf(pass);
  for (let width = widest; width > 1; width /= 2) {
    const suits = (axis: number): boolean =>
      extents[axis] >= Math.max(width, USEFUL_LANES * roundUp(extents[axis], width));
    const axis = (width > register ? [INNER, PLACE] : [INNER, PLACE, OUTER]).find(suits);
    if (axis !== undefined) return { axis, width, lanes: Math.min(width, register) };
  }
  return { axis: INNER, width: 1, lanes: 1 };
}

function stagesOf(radix: number): number[] {
  const radices = radicesOf(radix, STAGE_RADIX.later);
  const joined = sizeOf(radices.slice(-2));
  return joined <= STAGE_RADIX.first ? [joined, ...radices.slice(0, -2)] : radices;
}

function buildTile(k: RoutineKernel, pass: FftPass, type: ScalarType, tile: Tile, at: readonly Value[]): void {
  const { b } = k;
  const { radix } = pass;
  const { axis, width, lanes } = tile;
  const columns = new Columns(k, pass);
  const extent = extentsOf(pass)[axis];
  const strips = width / lanes;
  /** So many of the task's columns, from the one at `first` on. */
  const columnsFrom = (first: Value, count: number): Column => ({
    at: at.with(axis, at[axis].plus(first.cast(k.indexType))),
    ...(count > 1 && { across: { axis, lanes: { count, multipleOf: extent % width === 0 ? count : 1 } } }),
  });

  // Stages go back and forth between two sides, which have a strip for each register of columns.
  const sides = [0, 1].map(() => b.scratch("private", type, 2 * radix * width + STAGGER));
  const partAt = (strip: Value, point: Value, part: number): Value => {
    // A constant that is added last becomes part of the instruction.
    const [first, ahead] = point.instruction.op === "plus" ? point.args : [];
    if (ahead?.known !== undefined) return partAt(strip, first, part + 2 * Number(ahead.known));
    return strip
      .times(radix)
      .plus(point)
      .times(2 * lanes)
      .plus(part * lanes);
  };
  const load = (side: number, strip: Value, point: Value): Element =>
    [0, 1].map((part) => b.load(sides[side % 2], partAt(strip, point, part), { lanes, aligned: true }));
  const store = (side: number, strip: Value, point: Value, element: Element): void => {
    for (const [part, value] of element.entries())
      b.store(sides[side % 2], partAt(strip, point, part), value.splat(lanes), true);
  };

  /** Where the points of a column are neighbours and the columns are not, squares of them are transposed. */
  const liesAlong = (side: Side): boolean =>
    lanes > 1 &&
    pass.inner === 1 &&
    spacingOf(pass, side) === 1 &&
    radix >= lanes &&
    (axis === OUTER || side === "written");
  const inSquares = (count: number, body: (strip: Value, point: Value, own: Column[], run: Lanes) => void): void =>
    b.for(0, strips, 1, (strip) => {
      const own = range(lanes).map((lane) => columnsFrom(strip.times(lanes).plus(lane), 1));
      const run = { count: lanes, multipleOf: gcd(count, lanes) };
      b.for(0, count, lanes, (point) => body(strip, count % lanes === 0 ? point : point.min(count - lanes), own, run));
    });
  const all = columnsFrom(b.int(0), width);

  if (liesAlong("read"))
    inSquares(radix, (strip, point, own, run) => {
      const square = transposed(own.map((column) => columns.load(column, point, run)));
      for (const [ahead, element] of square.entries()) store(0, strip, point.plus(ahead), element);
    });
  else
    b.for(0, radix, 1, (point) => {
      const element = columns.load(all, point).map((part) => part.splat(width));
      for (const strip of range(strips)) {
        const own = element.map((part) => part.shuffle(range(lanes).map((lane) => strip * lanes + lane)));
        store(0, b.int(strip), point, own);
      }
    });

  const stages = columns.stages();
  b.for(0, strips, 1, (strip) => {
    const column = columnsFrom(strip.times(lanes), lanes);
    for (const [number, stage] of stages.entries())
      b.for(0, radix / stage.radix, 1, (butterfly) => {
        for (const { point, element } of stage.run(column, butterfly, (point) => load(number, strip, point)))
          store(number + 1, strip, point, element);
      });
  });

  const result = (strip: Value, point: Value): Element =>
    columns.result(point, (own) => load(stages.length, strip, own));
  if (liesAlong("written"))
    inSquares(resultCountOf(pass), (strip, point, own, run) => {
      const square = transposed(range(lanes).map((ahead) => result(strip, point.plus(ahead))));
      for (const [lane, element] of square.entries()) columns.store(own[lane], point, element, run);
    });
  else
    b.for(0, resultCountOf(pass), 1, (point) => {
      const [first, ...others] = range(strips).map((strip) => result(b.int(strip), point));
      const element = first.map((part, own) => part.shuffle(range(width), ...others.map((other) => other[own])));
      columns.store(all, point, element);
    });
}

export function cpuPasses(plan: RoutinePlan, dtype: ComplexDType, { outer, length, inner }: Lines): PassSchedule {
  const [type, size] = [partOf(dtype), outer * length * inner];
  const capacity = TILE_BYTES / bytesOf(dtype);
  const large = size >= SMALL_SIZE;
  const register = Math.min(MAX_LANES / 2, plan.traits.vectorBytes / bytesOf(type));
  const widest = large ? Math.max(register, COLUMN_BYTES / bytesOf(dtype)) : 1;
  return {
    passRadix: large ? Math.min(capacity, size) / register : SMALL_RADIX,
    stagesOf: (radix) => (large ? stagesOf(radix) : [radix]),
    launch(pass): void {
      const tile = tileOf(pass, Math.min(widest, powerOfTwoBelow(capacity / pass.radix)), register);
      const { axis, width } = tile;
      const extents = extentsOf(pass);
      const tiles = extents.with(axis, Math.ceil(extents[axis] / width));
      const work = 8 * size * Math.max(1, Math.log2(pass.radix));
      forEachUnit(plan, { name: "fft", count: sizeOf(tiles), work }, (k, unit) => {
        const at = coordinatesIn(k, tiles)(unit);
        const first = width > 1 ? at[axis].times(width).min(k.sizes(extents[axis] - width)[0]) : at[axis];
        buildTile(k, pass, type, tile, at.with(axis, first));
      });
    },
  };
}
