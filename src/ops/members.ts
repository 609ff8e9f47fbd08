// For each element of the vector input 0, whether the vector input 1 has it. Both have one real dtype, and neither is
// empty. One task fills a hash table, so this is for CPUs.
import { forEachUnit } from "../codegen/launch.js";
import { bytesOf } from "../core/dtype.js";
import { powerOfTwoAbove } from "../core/shape.js";
import { primitive } from "../graph/primitive.js";
import type { RoutineKernel, RoutinePlan } from "../graph/routine.js";
import type { Memory } from "../ir/kernel.js";
import type { Value } from "../ir/value.js";
import { keysOf } from "../routines/order/keys.js";

/** In additions, for a load that misses the cache. */
const COST = 32;
/** 2^64 over the golden ratio. The top bits of its multiples are spread evenly. */
const SPREADER = 0x9e3779b97f4a7c15n;

function planMembers(plan: RoutinePlan): void {
  const [[count], [length]] = plan.inputs.map(({ shape }) => shape);
  const size = powerOfTwoAbove(2 * length);
  const table = plan.temporary({ shape: [size], dtype: bytesOf(plan.inputs[1].dtype) === 8 ? "int64" : "int32" });
  const keyAt = (k: RoutineKernel, position: Value): Value => keysOf(k.read(1, [k.index(position, length)]))[0];
  // Any bits may be a key, so empty places hold the first one, which is thus always found.
  const emptyKey = (k: RoutineKernel): Value => keyAt(k, k.b.constant(k.indexType, 0));

  /** Gives the function that finds a key's place, or else the empty one where it belongs. */
  const prober = (k: RoutineKernel, memory: Memory): ((key: Value) => Value) => {
    const { b } = k;
    const [empty, last, shift] = [emptyKey(k), ...k.sizes(size - 1, 64 - Math.log2(size))];
    return (key) => {
      const bits = key.cast("uint64");
      const place = b.variable(bits.xor(bits.shr(32)).mul(SPREADER).shr(shift.cast("uint64")).cast(k.indexType));
      b.loop((probing) => {
        const held = b.load(memory, b.get(place));
        b.breakIf(held.eq(key).or(held.eq(empty)), probing);
        b.set(place, b.get(place).plus(1).and(last));
      });
      return b.get(place);
    };
  };

  plan.forEach("isin_clear", table.shape, (k, at) => k.store(table, at, [emptyKey(k)]));
  plan.kernel("isin_insert", 1, (k) => {
    const memory = k.memory(table, "write");
    const placeOf = prober(k, memory);
    k.b.for(0, k.sizes(length)[0], 1, (position) => {
      const key = keyAt(k, position);
      k.b.store(memory, placeOf(key), key);
    });
  })(1);
  forEachUnit(plan, { name: "isin", count, work: COST * count }, (k, position) => {
    const [memory, at] = [k.memory(table, "read"), [k.index(position, count)]];
    const element = k.read(0, at);
    const [key] = keysOf(element);
    const isHeld = k.b.load(memory, prober(k, memory)(key)).eq(key);
    // All NaNs have one key, but none equals another.
    k.write(at, [isHeld.and(element[0].eq(element[0]))]);
  });
}

export const members = primitive<undefined>({
  name: "members",
  kind: "routine",
  type: ([{ shape }]) => ({ shape, dtype: "bool" }),
  lower: () => ({ kind: "routine", name: "isin", readCounts: [1, 0], streams: true, plan: planMembers }),
  cost: () => COST,
});
