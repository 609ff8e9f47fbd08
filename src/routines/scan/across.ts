// Scans along an axis other than the last: lanes and items lie side by side across the lines, and walk down them.

import { Total } from "../../codegen/accumulator.js";
import { forEachUnit, isSpecialised } from "../../codegen/launch.js";
import { powerOfTwoBelow, range, roundUp, sizeOf } from "../../core/shape.js";
import type { RoutinePlan } from "../../graph/routine.js";
import { unflatten } from "../../graph/symbolic.js";
import {
  coordsOf,
  runningStates,
  type Scan,
  scanTile,
  sidesOf,
  type Walk,
  WORK_PER_ELEMENT,
  widestBytes,
} from "./job.js";

/** Rows that are read before any is written, so that their loads overlap. */
const ROWS_AT_ONCE = 4;
/** A CPU's prefetcher follows about this many rows. */
const CPU_CHUNK = 16;
const CACHE_LINE_BYTES = 64;
const GPU_ITEMS = 2 ** 17;
const MIN_GPU_CHUNK = 32;

function layoutOf({ traits }: RoutinePlan, scan: Scan): { lanes: number; chunk: number } {
  const { outer, length, inner } = sidesOf(scan);
  const bytes = widestBytes(scan.monoid);
  if (!isSpecialised(sizeOf(scan.shape))) return { lanes: 1, chunk: length };
  if (traits.schedule === "cpu") {
    const lanes = Math.min(16, CACHE_LINE_BYTES / bytes, powerOfTwoBelow(inner));
    // Narrow rows are one stream of memory, however many of them a chunk has.
    const chunk = Math.max(CPU_CHUNK, roundUp(2 ** 14 / (inner * bytes), ROWS_AT_ONCE));
    return { lanes, chunk: length <= 2 * chunk ? length : chunk };
  }
  const widest = traits.vectorBytes / bytes;
  const lanes = inner % widest === 0 ? widest : 1;
  const chunks = Math.floor((GPU_ITEMS * lanes) / (outer * inner));
  return { lanes, chunk: chunks < 2 ? length : Math.max(MIN_GPU_CHUNK, roundUp(length / chunks, ROWS_AT_ONCE)) };
}

export function walkAcross(plan: RoutinePlan, scan: Scan): Walk {
  const { name, monoid } = scan;
  const { outer, length, inner } = sidesOf(scan);
  const { lanes, chunk } = layoutOf(plan, scan);
  const grid = [outer, Math.ceil(length / chunk), Math.ceil(inner / lanes)];
  const units = { name, count: sizeOf(grid), work: WORK_PER_ELEMENT * sizeOf(scan.shape) };
  return {
    chunks: grid[1],
    launch: (phase) =>
      forEachUnit(plan, units, (k, unit) => {
        const { b } = k;
        const [block, piece, vector] = unflatten(k.index(unit, units.count), grid);
        const [rows, rowsPerChunk, lastColumn] = k.sizes(length, chunk, inner - lanes);
        // The last vector of a row overlaps the one before it, and writes the same values there.
        const column = k.index(k.valueAt(vector).times(lanes).min(lastColumn), inner, {
          count: lanes,
          multipleOf: inner % lanes === 0 ? lanes : 1,
        });
        const chunkAt = coordsOf(scan, [block, piece, column]);
        const carry = new Total(k.b, monoid, phase.start?.(k, chunkAt), lanes);
        const start = k.valueAt(piece).times(rowsPerChunk);
        const end = start.plus(rowsPerChunk).min(rows);
        b.for(start, end, ROWS_AT_ONCE, (first) => {
          const positions = range(ROWS_AT_ONCE).map((row) => first.plus(row));
          const places = positions.map((row) =>
            coordsOf(scan, [block, k.index(row.min(end.minus(1)), length), column]),
          );
          scanTile(k, scan, places, runningStates, ({ combine }, running) => {
            const before = carry.state;
            carry.add(running[ROWS_AT_ONCE - 1]);
            if (phase.total) return;
            for (const [row, at] of places.entries())
              b.if(positions[row].lt(end), () => scan.write(k, at, combine(before, running[row])));
          });
        });
        phase.total?.(k, chunkAt, carry.state);
      }),
  };
}
