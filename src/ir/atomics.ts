import { bytesOf, isFloat, unsignedOfBytes } from "../core/dtype.js";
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
