// Sorts short rows: each element counts those that go ahead of it. That has no branch, and fills every lane and item.
import type { RoutinePlan } from "../../graph/routine.js";
import type { ScalarType } from "../../ir/kernel.js";
import { keyBytesOf, keysOf, sortsAhead } from "./keys.js";
import type { Ordering } from "./radix.js";

export function planRankSort(plan: RoutinePlan, { origins, descending }: Ordering): void {
  const [input, result] = [plan.input(0), plan.result()];
  const { shape } = input;
  const [, length] = shape;
  const slots = keyBytesOf(input.dtype).map((bytes) => plan.temporary({ shape, dtype: bytes > 4 ? "int64" : "int32" }));
  plan.forEach("sort_keys", shape, (k, at) => {
    for (const [position, key] of keysOf(k.load(input, at), descending).entries()) k.store(slots[position], at, [key]);
  });
  plan.forEach("sort_ranks", shape, (k, [row, column]) => {
    const { b } = k;
    const own = slots.map((slot) => k.load(slot, [row, column])[0]);
    const position = k.valueAt(column).cast("int32");
    const rank = b.variable(b.int(0).splat(own[0].lanes));
    b.for(0, k.sizes(length)[0].cast("int32"), 1, (other) => {
      const at = [row, k.index(other, length)];
      const keys = slots.map((slot) => k.load(slot, at)[0]);
      b.set(rank, b.get(rank).plus(sortsAhead(keys, own, other.lt(position)).cast("int32")));
    });
    const element = origins ? [position.cast(result.dtype as ScalarType)] : k.load(input, [row, column]);
    k.store(result, [row, k.index(b.get(rank), length)], element);
  });
}
