// Arrays that a kernel makes for itself: an item's with `new`, and a group's with `t.local`. Both start as zeros.
import { bytesOf } from "../core/dtype.js";
import type { Builder } from "../ir/builder.js";
import type { Memory } from "../ir/kernel.js";
import { storeElements } from "./arrays.js";
import type { Context } from "./context.js";
import { intConstant } from "./integers.js";
import { toConstant } from "./numbers.js";
import { refuse } from "./source.js";
import { elementsOf } from "./tuples.js";
import { type AbstractValue, type ArrayValue, nameOf } from "./values.js";

/** GPUs reserve an item's arrays for each of their hundreds of thousands of threads. */
const MAX_BYTES = { private: 2 ** 16, local: 2 ** 24 };

export function scratchArray(
  cx: Context,
  space: "local" | "private",
  kind: AbstractValue | undefined,
  size: number,
): ArrayValue {
  if (kind?.kind !== "object" || !kind.elements) {
    refuse(`A kernel can only make typed arrays, such as a Float32Array, and not ${nameOf(kind)}.`);
  }
  const { type, conversion } = kind.elements;
  const most = MAX_BYTES[space] / bytesOf(type);
  if (size < 0 || size > most) {
    refuse(`A ${space} ${kind.name} has 0 to ${most} elements, not ${size}. Pass a larger array as an argument.`);
  }
  const memory = cx.b.scratch(space, type, Math.max(1, size));
  const name = `a ${space} ${kind.name}`;
  return { kind: "array", name, memory, conversion, length: intConstant(cx, size), lengthIn: () => size };
}

export function privateArray(cx: Context, kind: AbstractValue, contents: AbstractValue | undefined): ArrayValue {
  const items = contents?.kind === "tuple" ? elementsOf(contents, "A typed array") : undefined;
  const array = scratchArray(cx, "private", kind, items?.length ?? toConstant(cx, contents, "An array's length"));
  if (items) for (const [at, item] of items.entries()) storeElements(cx, array, intConstant(cx, at), [item]);
  else cx.b.for(0, array.memory.length, 1, (at) => cx.b.store(array.memory, at, 0));
  return array;
}

/** Zeroes a group's local arrays, each work-item taking its share. */
export function clearLocalMemory(b: Builder, memories: readonly Memory[]): void {
  const [width, height, depth] = b.groupSize;
  const items = width * height * depth;
  const item = b.localId(2).times(height).plus(b.localId(1)).times(width).plus(b.localId(0));
  for (const memory of memories) {
    const whole = memory.length - (memory.length % items);
    b.for(0, whole, items, (start) => b.store(memory, start.plus(item), 0));
    if (whole < memory.length) b.if(item.lt(memory.length - whole), () => b.store(memory, item.plus(whole), 0));
  }
  if (memories.length > 0) b.barrier();
}
