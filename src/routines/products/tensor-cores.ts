// The arrangements in which a group's warps share a tile on NVIDIA's tensor cores.
import { range } from "../../core/shape.js";
import type { Traits } from "../../device/backend.js";
import type { ScalarType } from "../../ir/kernel.js";
import { WARP } from "../../schedule/loops/team.js";
import type { Engine, Multiply } from "./engine.js";
import { multiplyDoubles } from "./warp-doubles.js";
import { multiplyInHalves, roundByBits, roundNatively } from "./warp-halves.js";

/** A plain sum this short has less error than the split, which may drop a factor's last bit. */
const SHORTEST_SPLIT_DEPTH = 128;

/** The warps of a group down and across, the rows and columns of each, the slices' depth and the speed. */
type Arrangement = readonly [number, number, number, number, number, number];

function warpEngine(side: number, multiply: Multiply, arrangement: Arrangement): Engine {
  const [down, across, height, width, depth, speed] = arrangement;
  const span = 8 * side;
  return {
    name: `tensor_${down * height}x${across * width}x${depth}`,
    groupSize: down * across * WARP,
    rows: down * height,
    columns: across * width,
    depth,
    skew: side === 4 ? { outer: 2, depth: 4, every: side } : { outer: 4, depth: 2, every: 1 },
    speed,
    // Eight warps take all of a unit's registers.
    idleSlices: down * across >= 8 ? 9 : 0,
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
    multiply,
  };
}

// biome-ignore format: a table
const ARRANGEMENTS: Readonly<Record<string, readonly Arrangement[]>> = {
  "float32 1": [[2, 2, 64, 32, 16, 150], [2, 2, 32, 32, 16, 125], [1, 4, 32, 32, 16, 115], [4, 1, 32, 32, 16, 115]],
  "float32 2": [[2, 2, 32, 32, 16, 150]],
  "float64 1": [[2, 4, 64, 32, 16, 135], [2, 2, 32, 32, 16, 118], [2, 2, 16, 16, 16, 66]],
  "float64 2": [[2, 2, 32, 16, 8, 110]],
};

/** The engines that this device has for sums of `depth` elements, if any. */
export function tensorEngines(traits: Traits, type: ScalarType, parts: number, depth: number): Engine[] {
  const single = type === "float32";
  if (traits.nvidiaArchitecture < (single ? 80 : 90) || (single && depth < SHORTEST_SPLIT_DEPTH)) return [];
  const round = traits.nvidiaArchitecture >= 90 ? roundNatively : roundByBits;
  const [side, multiply] = single ? [4, multiplyInHalves(round)] : [2, multiplyDoubles];
  return ARRANGEMENTS[`${type} ${parts}`]?.map((arrangement) => warpEngine(side, multiply, arrangement)) ?? [];
}
