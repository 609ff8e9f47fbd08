// The functions that a kernel defines ahead of itself, for the instructions that OpenCL C has no word for.
import { isFloat } from "../../core/dtype.js";
import { isIntrinsic, type Memory, type NativeFunction } from "../../ir/kernel.js";
import type { Value } from "../../ir/value.js";
import { cType } from "./c-types.js";
import type { Dialect } from "./dialect.js";

/** Whoever makes the low half wrap carries the one, so the total is right once all have added. */
function additionInHalves({ space, type }: Memory): NativeFunction {
  const name = `add_${space}_${type}`;
  return {
    name,
    pure: false,
    source: `int ${name}(__${space} ${cType(type)} *place, ${cType(type)} term) {
  volatile __${space} uint *halves = (volatile __${space} uint *)place;
  uint2 parts = as_uint2(term);
  uint high = parts.y + (atomic_add(halves, parts.x) + parts.x < parts.x);
  if (high != 0) atomic_add(halves + 1, high);
  return 0;
}`,
  };
}

export function calleeOf({ instruction, type }: Value, { intrinsics }: Dialect): NativeFunction | undefined {
  if (instruction.op === "native") return instruction.callee;
  if (instruction.op !== "atomic")
    return isIntrinsic(instruction.op) ? intrinsics?.[instruction.op]?.[type] : undefined;
  if (instruction.inHalves) return additionInHalves(instruction.memory);
  return instruction.update === "add" && isFloat(type) ? intrinsics?.atomicAdd?.[type] : undefined;
}
