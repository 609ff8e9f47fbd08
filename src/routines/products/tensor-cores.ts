// Multiplies staged slices on NVIDIA's tensor cores. A float32 is split into two TF32 halves, which keeps its accuracy.
import { range } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { Builder } from "../../ir/builder.js";
import type { NativeFunction, ScalarType } from "../../ir/kernel.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { WARP } from "../../schedule/loops/team.js";
import type { Register } from "../places.js";
import type { Engine, Multiply } from "./engine.js";
import { termsOf } from "./tile.js";

/** A plain sum this short has less error than the split, which may drop a factor's last bit. */
const SHORTEST_SPLIT_DEPTH = 128;

/**
 * A warp adds a 16×8 times an 8×8 matrix to a 16×8 one. Item `4g + t` holds rows g and g + 8 of the left and of the sum,
 * column g of the right, depths t and t + 4, and columns 2t and 2t + 1 of the sum.
 */
function instruction(type: string, suffix: string, sum: string, factor: (lane: string) => string): NativeFunction {
  const name = `warp_product_${type}`;
  const lanes = (vector: string, count: number, print: (lane: string) => string): string =>
    range(count)
      .map((lane) => print(`${vector}.s${lane}`))
      .join(", ");
  return {
    name,
    pure: false,
    source: `${type}4 ${name}(${type}4 x, ${type}2 y, ${type}4 sum) {
  ${type} d0, d1, d2, d3;
  asm volatile("mma.sync.aligned.m16n8k8.row.col.${suffix} {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%10,%11,%12,%13};"
    : "=${sum}"(d0), "=${sum}"(d1), "=${sum}"(d2), "=${sum}"(d3)
    : ${lanes("x", 4, factor)}, ${lanes("y", 2, factor)}, ${lanes("sum", 4, (lane) => `"${sum}"(${lane})`)});
  return (${type}4)(d0, d1, d2, d3);
}`,
  };
}

const TF32 = instruction("float", "f32.tf32.tf32.f32", "f", (lane) => `"r"(as_uint(${lane}))`);
const FLOAT64 = instruction("double", "f64.f64.f64.f64", "d", (lane) => `"d"(${lane})`);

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

const roundNatively: Rounding = (b, x) =>
  b.pack(range(x.lanes).map((lane) => b.native(NEAREST_TF32, "float32", 1, [x.lane(lane)])));
const roundByBits: Rounding = (_, x) => x.bitcast("uint32").add(0x1000).and(0xffffe000).bitcast("float32");

/** An item's operand for each instruction along the depth, by part. Any order of depths does, if both factors share it. */
const fragmentsOf = (b: Builder, lines: readonly Element[][]): Value[][] =>
  range(lines[0][0].length).map((part) =>
    range(lines[0].length / 2).map((pair) =>
      b.pack([0, 1].flatMap((step) => lines.map((line) => line[2 * pair + step][part]))),
    ),
  );

/** `sum` plus the products of some pairs of fragments. */
function addProducts(b: Builder, round: Rounding, pairs: readonly (readonly Value[])[], sum: Value): Value {
  const chain = (callee: NativeFunction, operands: typeof pairs, start: Value): Value =>
    operands.reduce((total, [x, y]) => b.native(callee, sum.type, 4, [x, y, total]), start);
  if (sum.type === "float64") return chain(FLOAT64, pairs, sum);
  // The tensor core rounds toward zero. So small terms go first, and the long sum is made outside it.
  const split = pairs.map((pair) => pair.map((x) => ({ high: round(b, x), low: x.sub(round(b, x)) })));
  // biome-ignore format: one pair for each cross term
  const small = split.flatMap(([x, y]) => [[x.low, y.high], [x.high, y.low]]);
  const large = split.map(([x, y]) => [x.high, y.high]);
  return sum.add(chain(TF32, [...small, ...large], b.constant("float32", 0, 4)));
}

/** Adds the product of two rows and a column to the four sums that an item holds of it. */
function addToCells(
  b: Builder,
  round: Rounding,
  rows: Element[][],
  column: Element[],
  cells: readonly Register[],
): void {
  const before = cells.map((cell) => cell.get());
  const negate = (fragments: Value[]): Value[] => fragments.map((x) => x.neg());
  const after = termsOf(fragmentsOf(b, rows), fragmentsOf(b, [column]), negate).map((terms, part) => {
    const pairs = terms.flatMap(([xs, ys]) => xs.map((x, step) => [x, ys[step]]));
    return addProducts(b, round, pairs, b.pack(before.map((element) => element[part])));
  });
  for (const [lane, cell] of cells.entries()) cell.set(after.map((part) => part.lane(lane)));
}

const multiplyInWarps =
  (round: Rounding): Multiply =>
  (b, slices, { tops, lefts }, sums) => {
    const { side } = slices;
    const [g, t] = [b.localId().shr(2).and(7), b.localId().and(3)];
    const slabs = slices.depth / (4 * side);
    // Staging is hidden best behind tensor cores that have just been given work.
    let pairsToRefill = Math.ceil((slabs * sums.length) / 8);
    for (const slab of range(slabs)) {
      const depth = t.plus(4 * slab).times(side);
      // Of eight squares side by side, an item loads the one at g, and sums those at 2t and 2t + 1.
      const spans = range(lefts.length / 2).map((span) =>
        slices.right(lefts[2 * span].plus(g.minus(t.times(2)).times(side)), depth),
      );
      for (const [square, top] of tops.entries()) {
        const rows = slices.left(top, depth);
        for (let i = 0; i < side; i += 2) {
          const ownSums = sums.slice(square * side + i).slice(0, 2);
          for (const [j, column] of spans.flat().entries()) {
            const first = j + (j & -side);
            addToCells(
              b,
              round,
              rows.slice(i, i + 2),
              column,
              ownSums.flatMap((row) => [row[first], row[first + side]]),
            );
          }
          if (--pairsToRefill === 0) slices.refill();
        }
      }
    }
  };

/** The warps of a group down and across, the rows and columns of each, the slices' depth, the prefetch and the speed. */
type Arrangement = readonly [number, number, number, number, number, number, number];

function warpEngine(side: number, round: Rounding, arrangement: Arrangement): Engine {
  const [down, across, height, width, depth, prefetch, speed] = arrangement;
  const span = 8 * side;
  return {
    name: `tensor_${down * height}x${across * width}`,
    groupSize: down * across * WARP,
    rows: down * height,
    columns: across * width,
    depth,
    skew: { outer: 2, depth: 4 },
    prefetch,
    speed,
    finiteOnly: side === 4,
    shareOf(item) {
      const warp = item.shr(Math.log2(WARP));
      const top = warp.shr(Math.log2(across)).times(height).plus(item.shr(2).and(7).times(side));
      const left = warp
        .and(across - 1)
        .times(width)
        .plus(item.and(3).times(2 * side));
      return {
        tops: range(height / span).map((square) => top.plus(square * span)),
        lefts: range(width / span).flatMap((pair) => [left.plus(pair * span), left.plus(pair * span + side)]),
      };
    },
    multiply: multiplyInWarps(round),
  };
}

// biome-ignore format: a table
const ARRANGEMENTS: Readonly<Record<string, readonly Arrangement[]>> = {
  "float32 1": [[2, 2, 64, 32, 16, 1, 150], [2, 2, 32, 32, 16, 1, 125], [1, 4, 32, 32, 16, 1, 115], [4, 1, 32, 32, 16, 1, 115]],
  "float32 2": [[2, 2, 32, 32, 16, 1, 150]],
  "float64 1": [[2, 2, 64, 32, 8, 1, 110], [2, 2, 32, 32, 16, 1, 90], [2, 2, 16, 16, 16, 1, 60]],
  "float64 2": [[2, 2, 32, 16, 8, 1, 110]],
};

/** The engines that this device has for sums of `depth` elements, if any. */
export function tensorEngines(traits: Traits, type: ScalarType, parts: number, depth: number): Engine[] {
  const single = type === "float32";
  if (traits.nvidiaArchitecture < (single ? 80 : 90) || (single && depth < SHORTEST_SPLIT_DEPTH)) return [];
  const round = traits.nvidiaArchitecture >= 90 ? roundNatively : roundByBits;
  return ARRANGEMENTS[`${type} ${parts}`]?.map((arrangement) => warpEngine(single ? 4 : 2, round, arrangement)) ?? [];
}
