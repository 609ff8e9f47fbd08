// Sorts each row by a network on a CPU, where a cell is a vector of neighbouring records.
import { forEachUnit } from "../../codegen/launch.js";
import { Scratch } from "../../codegen/variables.js";
import { bytesOf } from "../../core/dtype.js";
import { powerOfTwoAbove } from "../../core/shape.js";
import type { RoutinePlan } from "../../graph/routine.js";
import type { Value } from "../../ir/value.js";
import { type Cells, sortCells } from "./network.js";
import { paddingOf, type Records, recordBytesOf } from "./records.js";

/** The most memory that a row takes. */
const ROW_BYTES = 2 ** 17;

export const longestOnCpu = (records: Records): number => ROW_BYTES / powerOfTwoAbove(recordBytesOf(records));

export function planNetworkOnCpu(plan: RoutinePlan, records: Records): void {
  const [rows, length] = plan.inputs[0].shape;
  const register = plan.traits.vectorBytes / bytesOf(records.types[0]);
  // Eight cells of one key leave registers for the exchanges. Wider records, and short rows, go four at a time.
  const taskBits = records.types.length > 1 || length <= 16 ? 2 : 3;
  const widest = Math.min(2 ** taskBits, register);
  const lanes = length >= widest ? widest : 1;
  const padded = Math.max(powerOfTwoAbove(length), lanes * 2 ** taskBits);
  const work = (rows * length * recordBytesOf(records) * Math.log2(padded) ** 2) / 8;
  const laneBits = Math.log2(lanes);
  forEachUnit(plan, { name: "sort", count: rows, work }, (k, number) => {
    const { b } = k;
    // A single row is indexed like any other, so that vectors and matrices share the kernel.
    const row = k.index(number, Math.max(2, rows));
    const [count, end, rowBits] = k.sizes(length, padded, Math.log2(padded / lanes)).map((size) => size.cast("int32"));
    const scratch = new Scratch(b, "private", records.types, longestOnCpu(records));
    const run = lanes > 1 ? { count: lanes, multipleOf: 1 } : undefined;
    /** The last vector starts early, so as to end with the row. */
    const eachVector = (body: (position: Value) => void): void =>
      b.for(0, count, lanes, (position) => body(position.min(count.minus(lanes))));

    b.for(count.and(-lanes), end, lanes, (position) => scratch.store(position, paddingOf(k, records, lanes)));
    eachVector((position) => scratch.store(position, records.read(k, row, position, run)));
    const used = count.plus(lanes - 1).shr(laneBits);
    const cells: Cells = {
      lanes,
      taskBits,
      placeOf: (cell) => cell.shl(laneBits),
      load: (place) => scratch.load(place, lanes),
      store: (place, cell) => scratch.store(place, cell),
      sweep(shift, body): void {
        // The tasks after these have nothing but padding.
        const blocks = used.shr(shift.plus(taskBits));
        const inLast = used.minus(blocks.shl(shift.plus(taskBits))).min(b.int(1).shl(shift));
        b.for(0, blocks.shl(shift).plus(inLast), 1, body);
      },
    };
    sortCells(b, cells, rowBits);
    eachVector((position) =>
      k.write([row, k.index(position, length, run)], records.result(k, row, scratch.load(position, lanes))),
    );
  });
}
