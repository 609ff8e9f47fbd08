// LEGACY
import type { ReductionName } from "../ops/reduce.js";
import type { NDArray } from "./ndarray.js";
import { type ReduceOptions, reduced } from "./reduced.js";

export * from "../numpy/reductions.js";
export { sumOf } from "../ops/reduce.js";
export type { ReduceOptions };
export const reduce = (name: ReductionName, a: NDArray, options: ReduceOptions, _ = "", ddof = 0) =>
  reduced(name, a, options, ddof);
