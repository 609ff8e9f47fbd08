// Multiplies float32 slices on tensor cores. Each number is split into two TF32 halves, which keeps its accuracy.
import { range } from "../../core/shape.js";
import type { Builder } from "../../ir/builder.js";
import type { NativeFunction } from "../../ir/kernel.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import type { Multiply } from "./engine.js";
import { type AddProducts, addToRows, type Fragments, loadedColumns, warpProduct } from "./warp-product.js";

const TF32 = warpProduct("float", 8, "f32.tf32.tf32.f32", "f", (lane) => `"r"(as_uint(${lane}))`);

const NEAREST_TF32: NativeFunction = {
  name: "nearest_tf32",
  pure: true,
  source: `float nearest_tf32(float x) {
  uint bits;
  asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
  return as_float(bits);
}`,
};

/** Gives the nearest numbers with 11 significant bits. */
type Rounding = (b: Builder, x: Value) => Value;

export const roundNatively: Rounding = (b, x) =>
  b.pack(range(x.lanes).map((lane) => b.native(NEAREST_TF32, "float32", 1, [x.lane(lane)])));
export const roundByBits: Rounding = (_, x) => x.bitcast("uint32").add(0x1000).and(0xffffe000).bitcast("float32");

/** An item's operand for each instruction along the depth, by part. Any order of depths does, if both factors share it. */
const fragmentsOf = (b: Builder, lines: readonly Element[][]): Fragments =>
  range(lines[0][0].length).map((part) =>
    range(lines[0].length / 2).map((pair) =>
      b.pack([0, 1].flatMap((step) => lines.map((line) => line[2 * pair + step][part]))),
    ),
  );

/** The tensor core rounds toward zero. So small terms go first, and the long sum is made outside it. */
const inHalves =
  (b: Builder, round: Rounding): AddProducts =>
  (pairs, sum) => {
    const split = pairs.map((pair) => pair.map((x) => ({ high: round(b, x), low: x.sub(round(b, x)) })));
    // biome-ignore format: one pair for each cross term
    const small = split.flatMap(([x, y]) => [[x.low, y.high], [x.high, y.low]]);
    const large = split.map(([x, y]) => [x.high, y.high]);
    const zero = b.constant("float32", 0, 4);
    return sum.add([...small, ...large].reduce((total, [x, y]) => b.native(TF32, "float32", 4, [x, y, total]), zero));
  };

export const multiplyInHalves =
  (round: Rounding): Multiply =>
  (b, { left, right, side, depth: sliceDepth }, share, sums) =>
  ({ copy, refill, handOver }) => {
    const slabs = sliceDepth / (4 * side);
    // Staging is hidden best behind tensor cores that have just been given work.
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
          addToRows(b, inHalves(b, round), fragmentsOf(b, rows.slice(i, i + 2)), columns, ownSums, side);
          if (--pairsToRefill === 0) refill();
        }
      }
    }
    handOver();
  };
