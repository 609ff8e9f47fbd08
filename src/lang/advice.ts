// What to write in place of names and members that a kernel lacks, many of them known from other kernel languages.
import { SPECIAL_OPS } from "../ir/ops/special.js";
import { UNARY_OPS, type UnaryName } from "../ir/ops/table.js";
import type { AbstractValue } from "./values.js";

const OF_NAMES: readonly (readonly [RegExp, string])[] = [
  [/^console\./, 'A kernel can only print on the "sequential" device. Run it there to debug it.'],
  [
    /^(this\.thread|threadIdx|blockIdx|blockDim|get_\w+_(id|size)|(this\.)?get(Global|Local|Group)(Id|Size))\b/,
    "A kernel's first parameter gives its position. Write (t, out) => { out[t.x] = …; }, with t.x for this.thread.x or the global id.",
  ],
  [/^this\.constants\b/, "Pass constants as an argument, such as a record of numbers."],
  [/^this\.output\b/, "The size of the range is t.globalSize()."],
  [/^Array\b/, "A kernel's arrays have a fixed length. Write a tuple, such as [0, 0, 0], or new Float32Array(3)."],
  [/^Atomics\b/, "Atomics are methods of a kernel's first parameter, as in t.atomicAdd(array, i, 1)."],
  [/^parse(Int|Float)$/, "A kernel has no strings. To drop a fraction, write Math.trunc(x)."],
  [
    /^(Date|performance|process|JSON|Object|String|Map|Set)\b/,
    "That exists only on the host. Pass numbers as arguments.",
  ],
];

export function adviceOnName(name: string): string | undefined {
  return OF_NAMES.find(([pattern]) => pattern.test(name))?.[1];
}

/** How a kernel spells the function of this name, if it has one. */
export function spellingOf(name: string): string | undefined {
  if (Object.hasOwn(Math, name)) return `Math.${name}`;
  if (Object.hasOwn(SPECIAL_OPS, name)) return `cl.special.${name}`;
  return Object.hasOwn(UNARY_OPS, name) && UNARY_OPS[name as UnaryName].typing === "float" ? `cl.${name}` : undefined;
}

export function adviceOnMember(owner: AbstractValue, key: string): string {
  if (owner.kind === "tuple") return owner.keys ? "" : " A tuple has a fixed length, with map, reduce and forEach.";
  if (owner.kind === "array") {
    if (key === "shape") return " Arrays are flat here. Pass their sizes as arguments.";
    return " An array has its elements, as in x[i], and its length: write a loop.";
  }
  if (owner.kind === "object" && owner.name === "t") return " Its position is t.x, t.y and t.z.";
  const spelling = spellingOf(key);
  return spelling ? ` Write ${spelling}(x).` : "";
}
