// Atomic addition, which for floats most devices have no instruction for.
import { bytesOf, is64BitInteger, isFloat, unsignedOfBytes } from "../core/dtype.js";
import type { Abilities } from "./abilities.js";
import type { Builder } from "./builder.js";
import type { Memory } from "./kernel.js";
import type { Value } from "./value.js";

/** Adds to an element of 32 or 64 bits, float or integer, and gives its old value. */
export function atomicAdd(b: Builder, memory: Memory, index: Value, value: Value): Value {
  if (!isFloat(memory.type)) return b.atomic("add", memory, index, value);
  const bits = unsignedOfBytes(bytesOf(memory.type));
  const seen = b.variable(b.constant(memory.type, 0));
  b.loop((retry) => {
    const expected = b.get(seen);
    const found = b.atomic("compareExchange", memory, index, expected.add(value), expected);
    b.set(seen, found);
    b.breakIf(found.bitcast(bits).eq(expected.bitcast(bits)), retry);
  });
  return b.get(seen);
}

/** The float32 instruction may flush subnormals to 0, which changes no sum with a term of at least this size. */
const SAFE_FROM_FLUSHING = 2 ** -100;

/** `atomicAdd` without the old value, which leaves a device more ways to do it. */
export function atomicAccumulate(b: Builder, abilities: Abilities, memory: Memory, index: Value, value: Value): void {
  const { type, space } = memory;
  const inHardware = (): unknown => b.atomic("add", memory, index, value);
  if (is64BitInteger(type) && !abilities.atomics64) {
    b.emit({ op: "atomic", memory, update: "add", inHalves: true }, type, 1, [index, value]);
  } else if (!isFloat(type) || !abilities.floatAtomics || space !== "global") atomicAdd(b, memory, index, value);
  else if (type === "float64") inHardware();
  else {
    const isTiny = value.abs().lt(SAFE_FROM_FLUSHING).and(value.ne(0));
    b.if(
      isTiny,
      () => atomicAdd(b, memory, index, value),
      () => b.if(value.ne(0), inHardware),
    );
  }
}
