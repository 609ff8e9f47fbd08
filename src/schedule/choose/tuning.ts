// The numbers by which each class of device shapes its tiles.

import { lanesFor } from "../../codegen/launch.js";
import { bytesOf } from "../../core/dtype.js";
import { localBudget, type Traits } from "../../device/backend.js";
import type { ScheduleNode } from "../node.js";

export interface TileStyle {
  readonly groupSize: number;
  /** For all the stages' buffers. */
  readonly bytes: number;
  /** Bounds on a tile's elements. Between them, tiles are as large as leaves `enoughTiles` of them. */
  readonly volume: readonly [number, number];
  readonly enoughTiles: number;
  /** The least width of a tile, and what it costs to start a row, both in elements. */
  readonly width: number;
  readonly rowCost: number;
  /** How many rows are computed together, so that they share loads and what follows from them. */
  readonly rows: number;
  /** Neighbouring tiles both compute their overlap. A stage's elements may be computed this many times on average. */
  readonly repeats: number;
  readonly stages: number;
  /** How many stages of one rule each output may have. More steps of a loop would only add to the build. */
  readonly steps: number;
}

const STYLES: Record<Traits["schedule"], TileStyle> = {
  cpu: {
    groupSize: 1,
    bytes: 256 * 1024,
    volume: [2 ** 14, 2 ** 17],
    enoughTiles: 16,
    width: 64,
    rowCost: 96,
    rows: 4,
    repeats: 1.5,
    stages: 7,
    steps: 3,
  },
  gpu: {
    groupSize: 256,
    bytes: 48 * 1024,
    volume: [2 ** 10, 2 ** 13],
    enoughTiles: 512,
    width: 32,
    rowCost: 8,
    rows: 8,
    repeats: 1.8,
    stages: 7,
    steps: 7,
  },
};

/** Wider vectors than these take more registers than they save loads. */
const GPU_VECTOR = { lanes: 4, bytes: 8 };

export function styleOf({ schedule, maxGroupSize, localMemoryBytes }: Traits): TileStyle {
  const style = STYLES[schedule];
  if (schedule === "cpu") return style;
  return {
    ...style,
    groupSize: Math.min(style.groupSize, maxGroupSize),
    bytes: Math.min(style.bytes, localBudget(localMemoryBytes)),
  };
}

/** How many neighbours along a row are computed as one vector. */
export function lanesOf(traits: Traits, nodes: readonly ScheduleNode[]): number {
  const dtypes = nodes.map(({ dtype }) => dtype);
  if (traits.schedule === "cpu") return lanesFor(traits, dtypes);
  return Math.max(1, Math.min(GPU_VECTOR.lanes, GPU_VECTOR.bytes / Math.max(...dtypes.map(bytesOf))));
}
