// LEGACY
import type { Placement } from "../device/registry.js";
import type { NDArray } from "./ndarray.js";
import { positionsIn } from "./positions.js";
import type { IndexArray } from "./selection.js";

export * from "../numpy/indexing.js";
export type { AxisOptions } from "./reduced.js";
export function indicesOnDevice(indices: IndexArray, length: number, placement: Placement): NDArray {
  return positionsIn(indices, length, placement) as NDArray;
}
