// Batcher's bitonic network, over rows of a power of two in fast memory. Every exchange puts the lesser record first, so
// padding at the end of a row stays there. A sweep loads a few cells, does several stages in registers, and stores them.
import { transposed, zipped } from "../../codegen/shuffles.js";
import { powerOfTwoAbove, range } from "../../core/shape.js";
import type { Builder } from "../../ir/builder.js";
import { select } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { type Keys, sortsAhead } from "./keys.js";

/** Fast memory, as cells of one record for each lane. */
export interface Cells {
  readonly lanes: number;
  /** A task holds 2 to the power of this many cells, which are at least as many as the lanes. */
  readonly taskBits: number;
  /** Where a cell is. The place of `x ^ y` must be `placeOf(x) ^ placeOf(y)`. */
  placeOf(cell: Value): Value;
  load(place: Value): Keys;
  store(place: Value, records: Keys): void;
  /** Runs the tasks of a sweep whose cells are 2 to the power of `shift` apart, and waits for them. */
  sweep(shift: Value, body: (task: Value) => void): void;
}

function exchanged(x: Keys, y: Keys): Keys[] {
  const [{ type, lanes }] = x;
  if (x.length === 1 && (type !== "int64" || lanes === 1)) return [[x[0].min(y[0])], [x[0].max(y[0])]];
  const swaps = sortsAhead(y.slice(0, -1), x.slice(0, -1), y[y.length - 1].lt(x[x.length - 1]));
  if (lanes === 1) return [select(swaps, y, x), select(swaps, x, y)];
  // In vectors this takes four instructions, and two choices take six.
  const changes = x.map((key, own) => swaps.select(key.xor(y[own]), 0));
  return [x, y].map((keys) => keys.map((key, own) => key.xor(changes[own])));
}

const reversed = (cell: Keys): Keys => cell.map((key) => key.shuffle(range(key.lanes).reverse()));

/** Exchanges each cell with the one whose number differs in the bits of `mask`. */
function stage(cells: readonly Keys[], mask: number, turn = (cell: Keys): Keys => cell): Keys[] {
  const result = [...cells];
  for (const low of range(cells.length).filter((cell) => cell < (cell ^ mask))) {
    const [lesser, greater] = exchanged(cells[low], turn(cells[low ^ mask]));
    [result[low], result[low ^ mask]] = [lesser, turn(greater)];
  }
  return result;
}

/** The stages that halve blocks of `size` cells, down to single ones. */
const halved = (cells: readonly Keys[], size: number): readonly Keys[] =>
  size > 1 ? halved(stage(cells, size / 2), size / 2) : cells;

/** The stages that go on within each cell. Each zip of two cells brings the next bit of the lanes between them. */
function withinCells(cells: readonly Keys[]): readonly Keys[] {
  const [[{ lanes }]] = cells;
  if (lanes === 1) return cells;
  return range(cells.length / 2).flatMap((pair) => {
    let [x, y] = zipped(cells[2 * pair], cells[2 * pair + 1]);
    for (let left = lanes; left > 1; left /= 2) [x, y] = zipped(...(exchanged(x, y) as [Keys, Keys]));
    return [x, y];
  });
}

/** Sorts all the records of a task: each lane for itself, and then those runs are merged. */
function sortedInRegisters(given: readonly Keys[], lanes: number): readonly Keys[] {
  let cells = given;
  for (let size = 2; size <= cells.length; size *= 2) cells = halved(stage(cells, size - 1), size / 2);
  if (lanes === 1) return cells;
  cells = transposed(cells, lanes);
  for (let size = (2 * cells.length) / lanes; size <= cells.length; size *= 2)
    cells = withinCells(halved(stage(cells, size - 1, reversed), size / 2));
  return cells;
}

/** Sorts each run of 2 to the power of `rowBits` cells. A run has at least a task's cells. */
export function sortCells(b: Builder, memory: Cells, rowBits: Value): void {
  const { taskBits, lanes } = memory;
  const count = 2 ** taskBits;
  /** With `mirrors`, the upper half of a task's cells is counted from the other end of their block. */
  const sweep = (shift: Value, mirrors: boolean, work: (cells: readonly Keys[]) => readonly Keys[]): void => {
    const below = b.int(1).shl(shift).minus(1);
    const steps = range(taskBits).map((bit) => {
      const step = b.int(2 ** bit).shl(shift);
      return memory.placeOf(mirrors && bit === taskBits - 1 ? step.or(below) : step);
    });
    memory.sweep(shift, (task) => {
      const first = memory.placeOf(task.and(below.not()).shl(taskBits).or(task.and(below)));
      const places = [first];
      for (const step of steps) places.push(...places.map((place) => place.xor(step)));
      const cells = work(places.map((place) => memory.load(place)));
      for (const [number, place] of places.entries()) memory.store(place, cells[number]);
    });
  };

  sweep(b.int(0), false, (cells) => sortedInRegisters(cells, lanes));
  b.for(1, rowBits.minus(taskBits - 1), 1, (top) => {
    sweep(top, true, (cells) => halved(stage(cells, count - 1, reversed), count / 2));
    b.for(taskBits, top, taskBits, (down) => sweep(top.minus(down), false, (cells) => halved(cells, count)));
    // This may do some stages again, which changes nothing.
    sweep(b.int(0), false, (cells) => withinCells(halved(cells, count)));
  });
}

/** Rows up to this length always go through a network, which reads and writes each element once. */
export const SHORT_ROW = 1024;

export function stagesFor(length: number): number {
  const bits = Math.log2(powerOfTwoAbove(length));
  return (bits * (bits + 1)) / 2;
}
