// Sorts by a network on a GPU. A group takes a tile in local memory, which is several short rows, or one run of a long row.
import { groupSizeFor } from "../../codegen/launch.js";
import { Scratch } from "../../codegen/variables.js";
import { powerOfTwoAbove, powerOfTwoBelow, range } from "../../core/shape.js";
import { localBudget } from "../../device/backend.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import type { Index } from "../../graph/symbolic.js";
import { select } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import type { Keys } from "./keys.js";
import { sortCells } from "./network.js";
import { paddingOf, type Records, recordBytesOf } from "./records.js";

/** An item holds 16 narrow records, or 8 wide ones. */
const taskBitsFor = (records: Records): number => (recordBytesOf(records) > 8 ? 3 : 4);
/** A group has the larger size only if a row needs it. */
const GROUP_SIZES = { usual: 256, most: 512 };
const BANKS = 32;
/** An item starts this many loads before it waits for any. */
const LOADS_AT_ONCE = 4;

/** Takes the record that belongs at a position. */
export type RecordWriter = (k: RoutineKernel, row: Index, position: Index, record: Keys) => void;

/** How many records a group sorts. */
export function tileFor({ traits, inputs }: RoutinePlan, records: Records): number {
  const perItem = 2 ** taskBitsFor(records);
  const wanted = inputs[0].shape[1] > GROUP_SIZES.usual * perItem ? GROUP_SIZES.most : GROUP_SIZES.usual;
  const fitting = powerOfTwoBelow(localBudget(traits.localMemoryBytes) / recordBytesOf(records));
  return Math.min(groupSizeFor(traits, wanted) * perItem, fitting);
}

/** Sorts each row, or if they are longer than a tile, each run of that length. */
export function planNetworkOnGpu(plan: RoutinePlan, records: Records, write: RecordWriter): void {
  const [rows, length] = plan.inputs[0].shape;
  const [tile, taskBits] = [tileFor(plan, records), taskBitsFor(records)];
  const groupSize = tile / 2 ** taskBits;
  const run = Math.min(tile, Math.max(2 ** taskBits, powerOfTwoAbove(length)));
  const runsPerRow = Math.ceil(length / run);
  const readsAcrossRows = rows > 1 && Math.abs(plan.strideOf(0, 0)) === 1;

  const build = (k: RoutineKernel): void => {
    const { b, indexType } = k;
    const [rowCount, count, perRow, bits] = k.sizes(rows, length, runsPerRow, Math.log2(run));
    const runBits = bits.cast("int32");
    const rowBits = b.int(Math.log2(tile)).minus(runBits);
    const group = b.groupId().cast(indexType);
    const [firstRow, start] = [group.div(perRow).shl(rowBits.cast(indexType)), group.rem(perRow).shl(bits)];
    const scratch = new Scratch(b, "local", records.types, tile);
    // With this, the items of every sweep reach different banks.
    const placeOf = (cell: Value): Value => cell.xor(cell.shr(taskBits).and(BANKS - 1));
    const lowBits = (value: Value, count: Value): Value => value.and(b.int(1).shl(count).minus(1));
    const elementOf = (cell: Value): { row: Index; position: Value; exists: Value } => {
      const row = firstRow.plus(cell.shr(runBits).cast(indexType));
      const position = start.plus(lowBits(cell, runBits).cast(indexType));
      const exists = row.lt(rowCount).and(position.lt(count));
      return { row: k.index(row.min(rowCount.minus(1)), rows), position: position.min(count.minus(1)), exists };
    };

    b.for(0, tile, LOADS_AT_ONCE * groupSize, (first) => {
      const loaded = range(LOADS_AT_ONCE).map((turn) => {
        const own = first.plus(b.localId()).plus(turn * groupSize);
        const cell = readsAcrossRows ? lowBits(own, rowBits).shl(runBits).or(own.shr(rowBits)) : own;
        const { row, position, exists } = elementOf(cell);
        return { cell, record: select(exists, records.read(k, row, position), paddingOf(k, records)) };
      });
      for (const { cell, record } of loaded) scratch.store(placeOf(cell), record);
    });
    b.barrier();
    const sweep = (_: Value, body: (task: Value) => void): void => {
      body(b.localId());
      b.barrier();
    };
    const [load, store] = [
      (place: Value) => scratch.load(place),
      (place: Value, cell: Keys) => scratch.store(place, cell),
    ];
    sortCells(b, { lanes: 1, taskBits, placeOf, load, store, sweep }, runBits);
    b.for(b.localId(), tile, groupSize, (cell) => {
      const { row, position, exists } = elementOf(cell);
      b.if(exists, () => write(k, row, k.index(position, length), scratch.load(placeOf(cell))));
    });
  };
  plan.kernel("sort", groupSize, build)(Math.ceil((rows * run) / tile) * runsPerRow);
}
