// The arrangements in which a group's subgroups share a tile on matrix units.
import { range } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { ScalarType } from "../../ir/kernel.js";
import type { Engine, Multiply } from "./engine.js";
import { multiplyDoubles } from "./matrix-doubles.js";
import { multiplySplit } from "./split-tf32.js";

/** The subgroup for which `matrixMultiplyAdd` is defined. */
const SUBGROUP = 32;

/** A plain sum this short has less error than the split, which may drop a factor's last bit. */
const SHORTEST_SPLIT_DEPTH = 128;

/** The subgroups of a group down and across, the rows and columns of each, the slices' depth and the speed. */
type Arrangement = readonly [number, number, number, number, number, number];

function engineFor(side: number, multiply: Multiply, arrangement: Arrangement): Engine {
  const [down, across, height, width, depth, speed] = arrangement;
  const span = 8 * side;
  return {
    name: `tensor_${down * height}x${across * width}x${depth}`,
    groupSize: down * across * SUBGROUP,
    rows: down * height,
    columns: across * width,
    depth,
    skew: side === 4 ? { outer: 2, depth: 4, every: side } : { outer: 4, depth: 2, every: 1 },
    speed,
    // Eight subgroups take all of a compute unit's registers.
    idleSlices: down * across >= 8 ? 9 : 0,
    finiteOnly: side === 4,
    shareOf(item) {
      const subgroup = item.shr(Math.log2(SUBGROUP));
      const top = subgroup.shr(Math.log2(across)).times(height).plus(item.shr(2).and(7).times(side));
      const left = subgroup
        .and(across - 1)
        .times(width)
        .plus(item.and(3).times(2 * side));
      return {
        tops: range(height / span).map((square) => top.plus(square * span)),
        lefts: range(width / span).flatMap((pair) => [left.plus(pair * span), left.plus(pair * span + side)]),
      };
    },
    multiply,
  };
}

/** By type and number of parts. The speeds were measured on the GPU of docs/devices.md. */
// biome-ignore format: a table
const ARRANGEMENTS: Readonly<Record<string, readonly Arrangement[]>> = {
  "float32 1": [[2, 2, 64, 32, 16, 150], [2, 2, 32, 32, 16, 125], [1, 4, 32, 32, 16, 115], [4, 1, 32, 32, 16, 115]],
  "float32 2": [[2, 2, 32, 32, 16, 150]],
  "float64 1": [[2, 4, 64, 32, 16, 135], [2, 2, 32, 32, 16, 118], [2, 2, 16, 16, 16, 66]],
  "float64 2": [[2, 2, 32, 16, 8, 110]],
};

/** What each type asks of a matrix unit. It pays only if the unit is faster than the `products` that stand for one. */
const METHODS = {
  float32: { factors: "tf32", shape: [16, 8, 8], products: 3, side: 4, multiply: multiplySplit },
  float64: { factors: "float64", shape: [16, 8, 4], products: 1, side: 2, multiply: multiplyDoubles },
};

/** The engines that this device has for sums of `depth` elements, if any. */
export function matrixEngines(traits: Traits, type: ScalarType, parts: number, depth: number): Engine[] {
  if (type !== "float64" && (type !== "float32" || depth < SHORTEST_SPLIT_DEPTH)) return [];
  const { factors, shape, products, side, multiply } = METHODS[type];
  const pays = traits.matrixUnits.some(
    (unit) => unit.factors === factors && `${unit.shape}` === `${shape}` && unit.speedup > products,
  );
  return pays ? ARRANGEMENTS[`${type} ${parts}`].map((arrangement) => engineFor(side, multiply, arrangement)) : [];
}
