// The operations by which values that meet at one position are combined.
import type { DType } from "../../core/dtype.js";
import type { Traits } from "../../device/backend.js";
import { arithmetic, extreme, logical, type Reducer } from "../../ir/ops/reducers.js";

export const COMBININGS = ["add", "mul", "min", "max"] as const;

export type Combining = (typeof COMBININGS)[number];

/** It keeps the dtype. Bools add as "or", and multiply as "and". */
export function reducerOf(op: Combining, dtype: DType): Reducer {
  if (dtype === "bool") return logical(op === "add" || op === "max" ? "any" : "all");
  return op === "min" || op === "max" ? extreme(op, dtype) : arithmetic(op === "add" ? "sum" : "prod", dtype);
}

/** Whether a GPU has an atomic for it whose result is the same in any order. */
export const isAtomic = ({ schedule }: Traits, op: Combining, dtype: DType): boolean =>
  schedule === "gpu" && op !== "mul" && (dtype === "int32" || dtype === "uint32");
