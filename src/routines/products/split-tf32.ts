// Split TF32: multiplies float32 slices on matrix units. Each number is the sum of two TF32 numbers, and three products of
// those keep float32's accuracy.
import { range } from "../../core/shape.js";
import type { Builder } from "../../ir/builder.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import type { Multiply } from "./engine.js";
import { type AddProducts, addToRows, type Fragments, loadedColumns } from "./fragments.js";

const round = (b: Builder, x: Value): Value =>
  b.pack(range(x.lanes).map((lane) => b.intrinsic("roundToTf32", "float32", [x.lane(lane)])));

/** An item's operand for each instruction along the depth, by part. Any order of depths does, if both factors share it. */
const fragmentsOf = (b: Builder, lines: readonly Element[][]): Fragments =>
  range(lines[0][0].length).map((part) =>
    range(lines[0].length / 2).map((pair) =>
      b.pack([0, 1].flatMap((step) => lines.map((line) => line[2 * pair + step][part]))),
    ),
  );

/** The unit rounds toward zero. So small terms go first, and the long sum is made outside it. */
const addSplit =
  (b: Builder): AddProducts =>
  (pairs, sum) => {
    const split = pairs.map((pair) => pair.map((x) => ({ high: round(b, x), low: x.sub(round(b, x)) })));
    // biome-ignore format: one pair for each cross term
    const small = split.flatMap(([x, y]) => [[x.low, y.high], [x.high, y.low]]);
    const large = split.map(([x, y]) => [x.high, y.high]);
    const zero = b.constant("float32", 0, 4);
    const addProduct = (total: Value, [x, y]: Value[]): Value =>
      b.intrinsic("matrixMultiplyAdd", "float32", [x, y, total], 4);
    return sum.add([...small, ...large].reduce(addProduct, zero));
  };

export const multiplySplit: Multiply =
  (b, { left, right, side, depth: sliceDepth }, share, sums) =>
  ({ copy, refill, handOver }) => {
    const slabs = sliceDepth / (4 * side);
    // Staging is hidden best behind matrix units that have just been given work.
    let pairsToRefill = Math.ceil((slabs * sums.length) / 8);
    for (const slab of range(slabs)) {
      const depth = b
        .localId()
        .and(3)
        .plus(4 * slab)
        .times(side);
      const columns = loadedColumns(b, share, side)
        .flatMap((column) => right.square(copy, column, depth))
        .map((column) => fragmentsOf(b, [column]));
      for (const [square, top] of share.tops.entries()) {
        const rows = left.square(copy, top, depth);
        for (let i = 0; i < side; i += 2) {
          const ownSums = sums.slice(square * side + i).slice(0, 2);
          addToRows(b, addSplit(b), fragmentsOf(b, rows.slice(i, i + 2)), columns, ownSums, side);
          if (--pairsToRefill === 0) refill();
        }
      }
    }
    handOver();
  };
